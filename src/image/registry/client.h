/* What the registry calls share: where the registry is, logging in, and explaining its refusals. */
#pragma once

#include "image/registry/credentials.h"
#include "image/registry/http.h"
#include "image/registry/registry.h"

struct Registry {
    const Reference *reference;
    Http *http;
    char *origin;
    bool scheme_known;
    double timeout_s, deadline;
    bool pushing;
    char *authorization; /* NULL until the registry asks for one */
    bool credentials_sought;
    Credentials credentials;
};

/* Starts the deadline for a call, or for one step of a push. */
void registry_allow(Registry *registry, double extra_s);

/* Sends REQUEST, whose URL may be relative to the repository, as in "tags/list", and logs in if asked to.
 * A status other than a refusal is REGISTRY_OK, and the caller's to judge. */
RegistryStatus registry_send(Registry *registry, HttpRequest request, HttpResponse *response, Error **err);

/* Sets ERR for an answer that the caller cannot use, with the registry's own words for it. */
RegistryStatus registry_unexpected(const Registry *registry, const HttpResponse *response, const char *asked,
                                   Error **err);
