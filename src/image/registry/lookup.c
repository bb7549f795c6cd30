/* The registry calls that only read. */
#include "base/text.h"
#include "image/oci.h"
#include "image/registry/client.h"
#include "image/registry/url.h"

/* Every kind of manifest is accepted, because a registry answers 404 if an image's kind is not listed. */
#define MANIFEST_TYPES OCI_INDEX ", " OCI_MANIFEST ", " DOCKER_INDEX ", " DOCKER_MANIFEST
#define FIRST_PAGE "tags/list?n=" G_STRINGIFY(PAGE_SIZE)
#define PAGE_SIZE 1000
enum { MOST_TAGS = 500000 };

static const char *wanted_version(const Reference *reference)
{
    return reference->digest ? reference->digest : reference->tag;
}

static RegistryStatus no_repository(const Registry *registry, Error **err)
{
    error_set(err, "%s has no repository %s", registry->reference->registry, registry->reference->repository);
    error_hint(err, "check the name, or push the image first");
    return REGISTRY_NO_REPOSITORY;
}

/* The 404 for a manifest is the same whether or not the repository exists; the one for its tags is not. */
static RegistryStatus explain_absence(Registry *registry, const char *version, Error **err)
{
    const Reference *reference = registry->reference;
    g_auto(HttpResponse) response = { 0 };
    RegistryStatus status = registry_send(registry, (HttpRequest){ "GET", "tags/list?n=1" }, &response, NULL);
    if (status == REGISTRY_OK && response.status == 404)
        return no_repository(registry, err);
    error_set(err, "%s/%s has no %s %s", reference->registry, reference->repository,
              reference_is_digest(version) ? "digest" : "tag", version);
    error_hint(err, "'seatrial image check %s/%s:%s' lists its newest tags", reference->registry,
               reference->repository, reference->tag ? reference->tag : "latest");
    return REGISTRY_NO_IMAGE;
}

static RegistryStatus ask_manifest(Registry *registry, const char *method, const char *version,
                                   HttpResponse *response, Error **err)
{
    g_autofree char *path = g_strconcat("manifests/", version, NULL);
    RegistryStatus status =
        registry_send(registry, (HttpRequest){ method, path, MANIFEST_TYPES }, response, err);
    if (status != REGISTRY_OK || response->status == 200)
        return status;
    return response->status == 404 ? explain_absence(registry, version, err)
                                   : registry_unexpected(registry, response, "for a manifest", err);
}

/* The JSON object in RESPONSE, checked against VERSION if that is a digest. */
static RegistryStatus read_document(const Registry *registry, const HttpResponse *response,
                                    const char *version, json_t **document, Error **err)
{
    if (reference_is_digest(version) &&
        !oci_digest_matches(version, response->body->str, response->body->len)) {
        error_set(err, "what %s sent for %s has another digest", registry->reference->registry, version);
        error_hint(err, "the registry's storage, or a cache on the way, is damaged");
        return REGISTRY_UNREACHABLE;
    }
    json_decref(*document);
    *document = json_parse("", response->body->str, NULL);
    return json_is_object(*document) ? REGISTRY_OK : registry_unexpected(registry, response, "for JSON", err);
}

static RegistryStatus get_manifest(Registry *registry, const char *version, HttpResponse *response,
                                   json_t **manifest, Error **err)
{
    RegistryStatus status = ask_manifest(registry, "GET", version, response, err);
    if (status == REGISTRY_OK)
        status = read_document(registry, response, version, manifest, err);
    if (status == REGISTRY_OK && !json_at(*manifest, "schemaVersion"))
        return registry_unexpected(registry, response, "for a manifest", err);
    return status;
}

RegistryStatus registry_digest(Registry *registry, char **digest, Error **err)
{
    const char *version = wanted_version(registry->reference);
    g_auto(HttpResponse) response = { 0 };
    registry_allow(registry, 0);
    /* Docker Hub counts a GET as a pull, but not a HEAD. */
    RegistryStatus status = ask_manifest(registry, "HEAD", version, &response, err);
    if (status != REGISTRY_OK)
        return status;
    const char *stated = response_field(&response, "docker-content-digest");
    if (registry->reference->digest ? text_is(stated, version) : reference_is_digest(stated)) {
        *digest = g_strdup(stated);
        return REGISTRY_OK;
    }
    json_auto_t *manifest = NULL;
    status = get_manifest(registry, version, &response, &manifest, err);
    if (status == REGISTRY_OK)
        *digest = registry->reference->digest ? g_strdup(version)
                                              : oci_digest(response.body->str, response.body->len);
    return status;
}

/* Adds one page to SEEN, and replaces *URL by the next page's, or by NULL. */
static RegistryStatus read_page(Registry *registry, char **url, GHashTable *seen, Error **err)
{
    g_auto(HttpResponse) response = { 0 };
    RegistryStatus status = registry_send(registry, (HttpRequest){ "GET", *url }, &response, err);
    g_clear_pointer(url, g_free);
    if (status != REGISTRY_OK)
        return status;
    if (response.status == 404)
        return no_repository(registry, err);
    json_auto_t *page = response.status == 200 ? json_parse("", response.body->str, NULL) : NULL;
    json_t *tags = json_at(page, "tags"), *item;
    if (!json_is_array(tags) && !json_is_null(tags))
        return registry_unexpected(registry, &response, "for its tags", err);

    size_t i, fresh = 0;
    const char *last = NULL;
    json_array_foreach(tags, i, item) {
        if (json_is_string(item) && reference_is_tag(json_string_value(item))) {
            last = json_string_value(item);
            fresh += g_hash_table_add(seen, g_strdup(last));
        }
    }
    if (g_hash_table_size(seen) > MOST_TAGS) {
        error_set(err, "%s has more than %d tags", registry->reference->repository, MOST_TAGS);
        return REGISTRY_UNREACHABLE;
    }
    if (last && fresh == 0) /* the registry is repeating pages */
        return REGISTRY_OK;
    g_autofree char *link = url_next_link(response_field(&response, "link"));
    if (link)
        *url = url_resolve(response.url, link);
    else if (last && json_array_size(tags) == PAGE_SIZE)
        *url = g_strconcat(FIRST_PAGE "&last=", last, NULL);
    return REGISTRY_OK;
}

RegistryStatus registry_tags(Registry *registry, GPtrArray **tags, Error **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    registry_allow(registry, 0);
    for (char *url = g_strdup(FIRST_PAGE); url;) {
        RegistryStatus status = read_page(registry, &url, seen, err);
        if (status != REGISTRY_OK)
            return status;
    }
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(seen, NULL);
    *tags = words_new();
    words_extend(*tags, names);
    reference_sort_tags(*tags);
    return REGISTRY_OK;
}

/* Whether ABOUT, an image's config or an index's note on one, is for PLATFORM. Adds its own to OFFERED. */
static bool is_for(const json_t *about, const char *platform, GString *offered)
{
    const char *os = json_text_at(about, "os"), *architecture = json_text_at(about, "architecture");
    const char *variant = json_text_at(about, "variant");
    if (!os || !architecture)
        return true;
    g_autofree char *general = g_strjoin("/", os, architecture, NULL);
    g_autofree char *exact = g_strjoin("/", os, architecture, variant, NULL);
    if (!text_is(os, "unknown")) /* an attestation */
        g_string_append_printf(offered, "%s%s", offered->len ? ", " : "", exact);
    g_autofree char *any_variant = g_strconcat(general, "/", NULL);
    return text_is(platform, general) || text_is(platform, exact) ||
           (!variant && g_str_has_prefix(platform, any_variant));
}

static RegistryStatus no_platform(const Registry *registry, const char *platform, const GString *offered,
                                  Error **err)
{
    g_autofree char *name = reference_format(registry->reference), *others = text_excerpt(offered->str, 200);
    error_set(err, "%s is not built for %s", name, platform);
    if (*others)
        error_hint(err, "it is built for %s", others);
    return REGISTRY_NO_IMAGE;
}

/* Goes down through any indexes to the manifest for PLATFORM. */
static RegistryStatus find_manifest(Registry *registry, const char *platform, json_t **manifest, Error **err)
{
    g_autofree char *version = g_strdup(wanted_version(registry->reference));
    for (int depth = 0; depth <= OCI_DEEPEST_INDEX; depth++) {
        g_auto(HttpResponse) response = { 0 };
        RegistryStatus status = get_manifest(registry, version, &response, manifest, err);
        if (status != REGISTRY_OK || !json_at(*manifest, "manifests"))
            return status;
        g_autoptr(GString) offered = g_string_new(NULL);
        g_clear_pointer(&version, g_free);
        size_t i;
        json_t *child;
        json_array_foreach(json_at(*manifest, "manifests"), i, child) {
            if (!version && is_for(json_at(child, "platform"), platform, offered))
                version = g_strdup(oci_descriptor_digest(child));
        }
        if (!version)
            return no_platform(registry, platform, offered, err);
    }
    error_set(err, "the image's indexes are nested more than %d deep", OCI_DEEPEST_INDEX);
    return REGISTRY_UNREACHABLE;
}

static char **copy_words(const json_t *array)
{
    char **words = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0, n = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            words[n++] = g_strdup(json_string_value(json_array_get(array, i)));
    return words;
}

static char *copy_text(const json_t *value)
{
    return g_strdup(json_is_string(value) ? json_string_value(value) : "");
}

static RegistryStatus not_runnable(const Registry *registry, Error **err)
{
    g_autofree char *name = reference_format(registry->reference);
    error_set(err, "%s is not a container image, but some other artifact, such as a SIF file", name);
    return REGISTRY_NO_IMAGE;
}

RegistryStatus registry_config(Registry *registry, const char *platform, ImageConfig *config, Error **err)
{
    json_auto_t *manifest = NULL, *document = NULL;
    registry_allow(registry, 0);
    RegistryStatus status = find_manifest(registry, platform, &manifest, err);
    if (status != REGISTRY_OK)
        return status;
    const char *digest = oci_descriptor_digest(json_at(manifest, "config"));
    const char *type = json_text_at(manifest, "config.mediaType");
    if (!digest || !(text_is(type, OCI_CONFIG) || text_is(type, DOCKER_CONFIG)))
        return not_runnable(registry, err);

    g_autofree char *path = g_strconcat("blobs/", digest, NULL);
    g_auto(HttpResponse) response = { 0 };
    status = registry_send(registry, (HttpRequest){ "GET", path }, &response, err);
    if (status == REGISTRY_OK)
        status = response.status == 200
                     ? read_document(registry, &response, digest, &document, err)
                     : registry_unexpected(registry, &response, "for the image's config", err);
    if (status != REGISTRY_OK)
        return status;
    g_autoptr(GString) offered = g_string_new(NULL);
    if (!is_for(document, platform, offered))
        return no_platform(registry, platform, offered, err);
    *config = (ImageConfig){ copy_words(json_at(document, "config.Entrypoint")),
                             copy_words(json_at(document, "config.Cmd")),
                             copy_text(json_at(document, "config.User")),
                             copy_text(json_at(document, "config.WorkingDir")),
                             json_incref(json_at(document, "config.Labels")) };
    return REGISTRY_OK;
}

void image_config_clear(ImageConfig *config)
{
    g_strfreev(config->entrypoint);
    g_strfreev(config->cmd);
    g_free(config->user);
    g_free(config->working_dir);
    json_decref(config->labels);
    *config = (ImageConfig){ 0 };
}
