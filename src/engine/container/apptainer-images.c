/* Getting an image into a form that apptainer starts quickly, and finding its entry point. */
#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/apptainer.h"
#include "image/build/build.h"
#include "image/registry/registry.h"

#define RUNSCRIPT "/.singularity.d/runscript"

char *apptainer_source(const Session *session, const char *name)
{
    if (strstr(name, "://") || g_regex_match_simple("^(docker|oci)-(archive|daemon):", name, 0, 0))
        return g_strdup(name);
    g_autofree char *path = file_absolute(session->suite->dir, name);
    if (strchr("./", *name) || g_str_has_suffix(name, ".sif") || access(path, F_OK) == 0)
        return g_steal_pointer(&path);
    return g_strconcat("docker://", name, NULL); /* so that one suite can serve podman and docker too */
}

static const char *const *split_words(const char *assignment, Pool *pool)
{
    char **words = NULL;
    g_shell_parse_argv(strchr(assignment, '=') + 1, NULL, &words, NULL);
    return pool_keep(pool, words, (GDestroyNotify)g_strfreev);
}

/* An image converted from OCI has its entry point in two variables at the top of its runscript. Taking it
 * from there needs no shell in the image, and keeps the script from evaluating the workload's arguments. */
static void read_entrypoint(const Session *session, Image *image)
{
    Pool *pool = ((Client *)session->state)->pool;
    g_autofree char *script = g_file_test(image->handle, G_FILE_TEST_IS_DIR)
                                  ? file_value("%s" RUNSCRIPT, image->handle)
                                  : client_call(session, WORDS("inspect", "--runscript", image->handle),
                                                CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, NULL);
    g_autoptr(GRegex) regex = g_regex_new("^OCI_ENTRYPOINT=.*?^OCI_CMD=.*?'$(?=\n\n#|\nCMDLINE_ARGS)",
                                          G_REGEX_MULTILINE | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *head =
        script && g_regex_match(regex, script, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    g_auto(GStrv) assignments = NULL;
    int count = 0;
    if (head && g_shell_parse_argv(head, &count, &assignments, NULL) && count == 2) {
        image->entrypoint = split_words(assignments[0], pool);
        image->cmd = split_words(assignments[1], pool);
    } else {
        static const char *const runscript[] = { RUNSCRIPT, NULL };
        image->entrypoint = runscript;
    }
}

/* Gets the image's digest and working directory from the registry, because conversion is not reproducible and
 * drops the working directory. Failure is not an error, since apptainer may know a mirror or a login that we
 * do not. */
static void ask_registry(const Session *session, Image *image, const char *source)
{
    Pool *pool = ((Client *)session->state)->pool;
    bool docker = g_str_has_prefix(source, "docker://");
    g_autoptr(Reference) reference =
        docker || g_str_has_prefix(source, "oras://") ? reference_parse(source, NULL) : NULL;
    g_autoptr(Registry) registry = reference ? registry_new(reference, NULL) : NULL;
    g_auto(ImageConfig) config = { 0 };
    g_autoptr(Error) ignored = NULL;
    char *digest = NULL;
    if (!registry || registry_digest(registry, &digest, &ignored) != REGISTRY_OK)
        return;
    image->digest = pool_keep(pool, digest, g_free);
    if (docker && registry_config(registry, image_host_platform(), &config, &ignored) == REGISTRY_OK &&
        *config.working_dir)
        image->workdir = pool_text(pool, config.working_dir);
}

/* Converts SOURCE to a SIF file or to an unpacked sandbox. Without FUSE a user can run only a sandbox, and
 * seatrial's own image starts fastest as one. */
static bool convert(const Session *session, Image *image, const char *source, Error **err)
{
    Client *client = session->state;
    bool unpacked = client_image_is_ours(session, image->name) ||
                    (access("/dev/fuse", R_OK | W_OK) != 0 && !g_str_has_prefix(source, "oras://"));
    /* The name includes our PID, because a batch job may still be running from an earlier runner's image. */
    g_autofree char *name =
        g_strdup_printf("%d-%u%s", getpid(), g_hash_table_size(client->images), unpacked ? "" : ".sif");
    g_autoptr(GPtrArray) words = words_new();
    image->handle = pool_keep(client->pool, client_image_store(session, name), g_free);
    words_add(words, "--quiet", unpacked ? "build" : "pull", "--force", NULL);
    if (unpacked)
        words_add(words, "--sandbox", "--fix-perms", NULL);
    if (session->suite->remove_images || client_image_is_ours(session, image->name))
        words_add(words, "--disable-cache", NULL);
    if (g_regex_match_simple("^[a-z]+://(localhost|127\\.[0-9.]+|\\[::1\\])[:/]", source, 0, 0))
        words_add(words, "--no-https", NULL);
    words_add(words, image->handle, source, NULL);
    g_autofree char *output = client_call(session, words_end(words), session->suite->engine.pull_timeout,
                                          CAPTURE_INTERRUPTIBLE, err);
    image->fetched = true;
    return output;
}

static bool obtain(Session *session, Image *image, Error **err)
{
    Pool *pool = ((Client *)session->state)->pool;
    if (client_image_is_ours(session, image->name)) {
        g_autofree char *archive = client_write_own_image(session, err);
        if (!archive)
            return false;
        bool made = convert(session, image, pool_printf(pool, "docker-archive:%s", archive), err);
        image->digest = client_hash_file(archive, pool);
        unlink(archive);
        return made;
    }
    const char *source = pool_keep(pool, apptainer_source(session, image->name), g_free);
    if (*source == '/') {
        if (!client_image_exists(source, err))
            return false;
        image->handle = source;
        image->digest = client_hash_file(source, pool); /* a sandbox has none */
        return true;
    }
    if (session->suite->pull == PULL_NEVER && strstr(source, "://")) {
        error_set(err, "it would have to be pulled, and the suite says pull: never");
        return error_hint(err, "name a SIF file or a sandbox");
    }
    session_say(session, "pulling %s", source);
    if (!convert(session, image, source, err))
        return false;
    ask_registry(session, image, source);
    return true;
}

bool apptainer_fetch(Session *session, Image *image, Error **err)
{
    if (!obtain(session, image, err))
        return false;
    if (session->suite->shim)
        read_entrypoint(session, image);
    return true;
}

/* Apptainer cannot remove one image from its cache, so the whole cache is removed, but only if it is inside
 * the run directory. */
static void empty_own_cache(const Session *session)
{
    const Client *client = session->state;
    const char *cache = g_environ_getenv(client->env, "APPTAINER_CACHEDIR");
    g_autofree char *inside = g_strconcat(session->dir, "/", NULL);
    if (cache && g_str_has_prefix(cache, inside) && cache[strlen(inside)] &&
        !strstr(cache + strlen(inside), ".."))
        file_remove_tree(cache, NULL);
}

void apptainer_retire(Session *session, const Member *member, G_GNUC_UNUSED CaseFacts *facts)
{
    Image *image = client_image(session, member);
    if (!image || !client_retire_image(session, image) || !image->fetched)
        return;
    if (image->handle != image->name)
        file_remove_tree(image->handle, NULL);
    if (session->suite->remove_images)
        empty_own_cache(session);
}
