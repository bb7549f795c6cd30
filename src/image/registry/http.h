/* One HTTP request with its redirects and retries. Errors name only an origin: a URL can hold a secret. */
#pragma once

#include "base/error.h"

typedef struct Http Http;

/* Unless PLAIN_HTTP is set, unencrypted requests go only to loopback, and only if LOOPBACK is set. */
Http *http_new(bool plain_http, bool loopback, double stall_s);
void http_free(Http *http);

typedef struct {
    const char *method, *url;
    const char *accept, *content_type; /* may be NULL */
    const char *authorization;         /* may be NULL; it goes to the origin of URL and nowhere else */
    GBytes *body;                      /* may be NULL */
    bool mapped_body;                  /* it is part of a file from image/mapped.h */
    bool secret_body;                  /* then no redirect is followed */
    double deadline;                   /* as clock_now counts */
} HttpRequest;

typedef struct {
    long status;        /* 0 if there was no answer */
    bool hung_up;       /* no answer, though something took the connection */
    char *url;          /* that answered, after redirects */
    GHashTable *fields; /* by lower-case name; a repeated one is joined by commas */
    GString *body;
} HttpResponse;

void response_clear(HttpResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpResponse, response_clear)

const char *response_field(const HttpResponse *response, const char *name); /* "" if absent */

/* Replaces RESPONSE, which starts zeroed. Any status is a success, and the caller's to judge. */
bool http_send(Http *http, const HttpRequest *request, HttpResponse *response, Error **err);
