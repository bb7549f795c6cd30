/* URLs, and the HTTP header fields that registries answer with. Returned strings are the caller's. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "https://host:port" in lower case and without a default port; NULL unless URL is plainly HTTP or HTTPS. */
char *url_origin(const char *url);

/* Whether URL names this machine, whatever a resolver says. */
bool url_is_loopback(const char *url);

/* TARGET, which may be relative, as seen from BASE, which has an origin. */
char *url_resolve(const char *base, const char *target);

/* Appends NAME=VALUE to the query of URL. */
void url_add_query(GString *url, const char *name, const char *value);

/* The target with rel="next" in a Link field, or NULL. */
char *url_next_link(const char *field);

/* The parameters, by lower-case name, of SCHEME's challenge in a WWW-Authenticate field; NULL without one. */
GHashTable *url_challenge(const char *field, const char *scheme);
