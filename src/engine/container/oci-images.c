/* Pulling, inspecting and removing images with podman or docker. */
#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/oci.h"
#include "image/reference.h"

static const char *const *words_from(const json_t *list, Pool *pool)
{
    GPtrArray *words = pool_array(pool);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            g_ptr_array_add(words, (void *)json_string_value(json_array_get(list, i)));
    return words_end(words);
}

/* Returns the image's digest in its registry, or its ID if it did not come from one. */
static const char *digest_of(const json_t *about, const char *name, Pool *pool)
{
    const char *id = json_text_at(about, "Id"), *digest = strchr(name, '@') ? strchr(name, '@') + 1 : NULL;
    const json_t *known = json_at(about, "RepoDigests");
    if (!digest && json_array_size(known))
        digest = json_text_at(about, "Digest");
    for (size_t i = json_array_size(known); !digest && i-- > 0;) {
        const char *entry = json_string_value(json_array_get(known, i)),
                   *at = entry ? strchr(entry, '@') : NULL;
        if (at && (i == 0 || strncmp(entry, name, (size_t)(at - entry)) == 0))
            digest = at + 1;
    }
    return digest ? digest : strchr(id, ':') ? id : pool_printf(pool, "sha256:%s", id);
}

static bool inspect(const Session *session, Image *image, Error **err)
{
    Pool *pool = ((Client *)session->state)->pool;
    const char *name = reference_without_scheme(image->name);
    g_autofree char *text =
        client_call(session, WORDS("image", "inspect", name), CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, err);
    if (!text)
        return false;
    const json_t *about = json_array_get(json_keep(pool, json_parse("inspect", text, NULL)), 0);
    if (!json_text_at(about, "Id"))
        return error_set(err, "the engine's description of it has no ID");
    const char *workdir = json_text_at(about, "Config.WorkingDir");
    image->handle = json_text_at(about, "Id");
    image->digest = digest_of(about, name, pool);
    image->entrypoint = words_from(json_at(about, "Config.Entrypoint"), pool);
    image->cmd = words_from(json_at(about, "Config.Cmd"), pool);
    image->workdir = workdir && *workdir ? workdir : NULL;
    return true;
}

static bool bring(const Session *session, const Image *image, Error **err)
{
    double seconds = session->suite->engine.pull_timeout;
    g_autofree char *output = NULL;
    if (client_image_is_ours(session, image->name)) {
        g_autofree char *archive = client_write_own_image(session, err);
        if (!archive)
            return false;
        output = client_call(session, WORDS("load", "--quiet", "--input", archive), seconds,
                             CAPTURE_INTERRUPTIBLE, err);
        unlink(archive);
    } else {
        session_say(session, "pulling %s", image->name);
        output = client_call(session, WORDS("pull", "--quiet", reference_without_scheme(image->name)),
                             seconds, CAPTURE_INTERRUPTIBLE, err);
    }
    return output;
}

bool oci_fetch(Session *session, Image *image, Error **err)
{
    if (strstr(reference_without_scheme(image->name), "://") || g_str_has_suffix(image->name, ".sif") ||
        strchr("./", *image->name)) {
        error_set(err, "only apptainer can run an image of that kind");
        return error_hint(err, "use apptainer, or name an image in a registry");
    }
    Pull pull = client_image_is_ours(session, image->name) ? PULL_MISSING : session->suite->pull;
    bool present = inspect(session, image, pull == PULL_NEVER ? err : NULL);
    if (pull == PULL_NEVER)
        return present || error_hint(err, "pull or load it first: the suite says pull: never");
    image->fetched = !present;
    return (present && pull != PULL_ALWAYS) || (bring(session, image, err) && inspect(session, image, err));
}

static void remove_image(const Session *session, Image *image)
{
    g_autoptr(Error) err = NULL;
    if (!session->suite->remove_images || !image->fetched)
        return;
    image->fetched = false;
    g_free(client_call(session, WORDS("rmi", "-f", reference_without_scheme(image->name)), CLIENT_TIMEOUT_S,
                       CAPTURE_CLEANUP, &err));
    if (err)
        session_say(session, "could not remove %s: %s", image->name, err->message);
}

void oci_retire(Session *session, const Member *member, CaseFacts *facts)
{
    Image *image = client_image(session, member);
    if (!image)
        return;
    /* An image that was pulled on first use can be inspected only now. */
    Image seen = *image;
    if (!image->digest && inspect(session, &seen, NULL))
        facts->digest = g_intern_string(seen.digest);
    if (client_retire_image(session, image))
        remove_image(session, image);
}

void oci_remove_images(Session *session)
{
    g_autoptr(GList) images = g_hash_table_get_values(((Client *)session->state)->images);
    for (const GList *each = images; each; each = each->next)
        if (((Image *)each->data)->digest) /* without a digest, it was never pulled */
            remove_image(session, each->data);
}
