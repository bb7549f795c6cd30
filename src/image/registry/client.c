#include "image/registry/client.h"

#include "base/data/json.h"
#include "base/os/clock.h"
#include "base/text.h"
#include "image/registry/url.h"

#include <math.h>

#define DEFAULT_TIMEOUT_S 30.0
#define LONGEST_TIMEOUT_S 86400.0

Registry *registry_new(const Reference *reference, const RegistryOptions *options)
{
    const char *host =
        text_is(reference->registry, "docker.io") ? "registry-1.docker.io" : reference->registry;
    g_autofree char *secure = g_strconcat("https://", host, NULL),
                    *plain = g_strconcat("http://", host, NULL);
    bool asked = options && options->plain_http, loopback = url_is_loopback(secure);
    Registry *registry = g_new0(Registry, 1);
    registry->reference = reference;
    registry->origin = url_origin(asked || loopback ? plain : secure);
    registry->scheme_known = asked || !loopback;
    registry->timeout_s =
        options && options->timeout_s > 0 ? fmin(options->timeout_s, LONGEST_TIMEOUT_S) : DEFAULT_TIMEOUT_S;
    registry->http = http_new(asked, loopback, registry->timeout_s);
    return registry;
}

void registry_free(Registry *registry)
{
    if (!registry)
        return;
    http_free(registry->http);
    credentials_clear(&registry->credentials);
    g_free(registry->origin);
    g_free(registry->authorization);
    g_free(registry);
}

void registry_allow(Registry *registry, double extra_s)
{
    registry->deadline = clock_now() + registry->timeout_s + extra_s;
}

/* "HTTP 400", followed by the registry's own words if it has any. */
static char *describe(const HttpResponse *response)
{
    json_auto_t *body = json_parse("", response->body->str, NULL);
    const char *message = json_text_at(json_array_get(json_at(body, "errors"), 0), "message");
    g_autofree char *words = text_excerpt(message ? message : "", 200);
    return g_strdup_printf("HTTP %ld%s%s", response->status, *words ? ": " : "", words);
}

RegistryStatus registry_unexpected(const Registry *registry, const HttpResponse *response, const char *asked,
                                   Error **err)
{
    g_autofree char *answer = describe(response);
    error_set(err, "%s gave an unusable answer when asked %s (%s)", registry->reference->registry, asked,
              answer);
    error_hint(err, response->status >= 500 ? "the fault is the registry's; try again later"
                                            : "check that this is the address of an image registry");
    return REGISTRY_UNREACHABLE;
}

static bool is_refusal(const HttpResponse *response)
{
    return response->status == 401 || response->status == 403;
}

static RegistryStatus denied(const Registry *registry, const HttpResponse *response, Error **err)
{
    const Reference *reference = registry->reference;
    const Credentials *credentials = &registry->credentials;
    g_autofree char *answer = describe(response);
    g_autofree char *login = credentials->source
                                 ? g_strconcat("with the login from ", credentials->source, NULL)
                                 : g_strdup("without a login");
    error_set(err, "%s denied %s %s %s (%s)", reference->registry,
              registry->pushing ? "a push to" : "access to", reference->repository, login, answer);
    if (credentials->trouble)
        error_hint(err, "log in with 'podman login %s'; a saved login may have been missed: %s",
                   reference->registry, credentials->trouble);
    else
        error_hint(err,
                   "log in with 'podman login %s' (or docker's, or apptainer's), and check the name: many "
                   "registries answer so for a repository that does not exist",
                   reference->registry);
    return REGISTRY_DENIED;
}

static char *basic_authorization(const Registry *registry)
{
    return registry->credentials.basic ? g_strconcat("Basic ", registry->credentials.basic, NULL) : NULL;
}

static bool request_token(Registry *registry, GHashTable *challenge, HttpResponse *response, Error **err)
{
    const char *realm = g_hash_table_lookup(challenge, "realm"),
               *service = g_hash_table_lookup(challenge, "service");
    const char *asked = g_hash_table_lookup(challenge, "scope"),
               *refresh = registry->credentials.refresh_token;
    g_autofree char *scope = g_strdup_printf("repository:%s:%s", registry->reference->repository,
                                             registry->pushing ? "pull,push" : "pull");
    g_autoptr(GString) query = g_string_new(refresh ? "" : realm);
    if (service)
        url_add_query(query, "service", service);
    /* A push starts by reading, so the registry's first challenge asks only for pull rights. Ours is used
     * instead, which has push rights too. */
    g_auto(GStrv) scopes = g_strsplit(asked && *asked && !registry->pushing ? asked : scope, " ", -1);
    for (char **each = scopes; *each; each++)
        url_add_query(query, "scope", *each);
    if (!refresh) {
        g_autofree char *basic = basic_authorization(registry);
        HttpRequest get = { "GET", query->str, .authorization = basic, .deadline = registry->deadline };
        return http_send(registry->http, &get, response, err);
    }
    url_add_query(query, "grant_type", "refresh_token");
    url_add_query(query, "refresh_token", refresh);
    url_add_query(query, "client_id", "seatrial");
    g_autoptr(GBytes) form = g_bytes_new(query->str + 1, query->len - 1);
    HttpRequest post = { "POST",
                         realm,
                         .content_type = "application/x-www-form-urlencoded",
                         .body = form,
                         .secret_body = true,
                         .deadline = registry->deadline };
    return http_send(registry->http, &post, response, err);
}

static RegistryStatus fetch_token(Registry *registry, GHashTable *challenge, Error **err)
{
    if (!g_hash_table_contains(challenge, "realm")) {
        error_set(err, "%s asks for a token, but does not say where to get one", registry->origin);
        return REGISTRY_UNREACHABLE;
    }
    g_auto(HttpResponse) response = { 0 };
    if (!request_token(registry, challenge, &response, err))
        return REGISTRY_UNREACHABLE;
    if (is_refusal(&response) || (response.status == 400 && registry->credentials.refresh_token))
        return denied(registry, &response, err);
    json_auto_t *answer = response.status == 200 ? json_parse("", response.body->str, NULL) : NULL;
    const char *token = json_text_at(answer, "token");
    if (!token || !*token)
        token = json_text_at(answer, "access_token");
    if (!token)
        return registry_unexpected(registry, &response, "for a token", err);
    registry->authorization = g_strconcat("Bearer ", token, NULL);
    return REGISTRY_OK;
}

/* Answers the authentication challenge in REFUSAL. This also replaces a token that has expired. */
static RegistryStatus log_in(Registry *registry, const HttpResponse *refusal, Error **err)
{
    if (!registry->credentials_sought)
        credentials_find(registry->reference, registry->deadline - clock_now(), &registry->credentials);
    registry->credentials_sought = true;
    g_clear_pointer(&registry->authorization, g_free);
    g_autoptr(GHashTable) bearer = url_challenge(response_field(refusal, "www-authenticate"), "Bearer");
    if (bearer)
        return fetch_token(registry, bearer, err);
    registry->authorization = basic_authorization(registry);
    return registry->authorization ? REGISTRY_OK : denied(registry, refusal, err);
}

static bool is_at_registry(const Registry *registry, const char *url)
{
    g_autofree char *origin = url_origin(url);
    return text_is(origin, registry->origin);
}

static bool send_as_logged_in(Registry *registry, HttpRequest request, HttpResponse *response, Error **err)
{
    g_autofree char *base = g_strdup_printf("%s/v2/%s/", registry->origin, registry->reference->repository);
    g_autofree char *url = url_resolve(base, request.url);
    request.url = url;
    request.deadline = registry->deadline;
    request.authorization = is_at_registry(registry, url) ? registry->authorization : NULL;
    return http_send(registry->http, &request, response, err);
}

/* A registry on loopback may speak either protocol. One that wants TLS answers 400, or hangs up. */
static bool send_finding_scheme(Registry *registry, HttpRequest request, HttpResponse *response, Error **err)
{
    if (!registry->scheme_known) {
        registry->scheme_known = true;
        g_auto(HttpResponse) probe = { 0 };
        bool answered = send_as_logged_in(registry, (HttpRequest){ "GET", "/v2/" }, &probe, err);
        if (!answered && !probe.hung_up)
            return false;
        if (err)
            g_clear_pointer(err, error_free);
        if (probe.hung_up || probe.status == 400) {
            g_autofree char *secure = g_strconcat("https://", registry->reference->registry, NULL);
            g_free(registry->origin);
            registry->origin = url_origin(secure);
        }
    }
    return send_as_logged_in(registry, request, response, err);
}

RegistryStatus registry_send(Registry *registry, HttpRequest request, HttpResponse *response, Error **err)
{
    if (!send_finding_scheme(registry, request, response, err))
        return REGISTRY_UNREACHABLE;
    /* A challenge from a host that we were redirected to is not answered, since it could send the login
     * anywhere. */
    if (response->status == 401 && is_at_registry(registry, response->url)) {
        RegistryStatus status = log_in(registry, response, err);
        if (status != REGISTRY_OK)
            return status;
        if (!send_as_logged_in(registry, request, response, err))
            return REGISTRY_UNREACHABLE;
    }
    return is_refusal(response) ? denied(registry, response, err) : REGISTRY_OK;
}
