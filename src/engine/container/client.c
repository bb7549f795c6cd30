#include "engine/container/client.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "engine/container/diagnose.h"
#include "engine/local/local.h"
#include "image/choice.h"

#include <fcntl.h>

#define STORE ".seatrial-images"

Client *client_open(Session *session, const char *program, const char **version, Error **err)
{
    Pool *pool = pool_new();
    Client *client = session->state = pool_alloc(pool, sizeof *client);
    *client = (Client){
        .program = session->suite->engine.program ? session->suite->engine.program : program,
        .env = pool_keep(pool, engine_environment(session->suite), (GDestroyNotify)g_strfreev),
        .images = pool_text_table(pool),
        .limit_probes = pool_text_table(pool),
        .pool = pool,
    };
    *version = "";
    local_tidy(session);
    g_autofree char *path = g_find_program_in_path(client->program);
    if (!path && session->dry)
        return client;
    if (!path) {
        error_set(err, "%s is not installed, or not in PATH", client->program);
        error_hint(err, "install it, or choose another engine");
        return NULL;
    }
    char *line = pool_keep(
        pool, client_call(session, WORDS("--version"), CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, NULL),
        g_free);
    if (line)
        session->facts.version = *version = g_intern_string(g_strstrip(line));
    return client;
}

void client_close(Session *session)
{
    Client *client = g_steal_pointer(&session->state);
    g_autofree char *store = client->stored || session->resumed ? session_path(session, STORE) : NULL;
    if (store)
        file_remove_tree(store, NULL);
    pool_free(client->pool);
}

char *client_call(const Session *session, const char *const *arguments, double seconds, CaptureMode mode,
                  Error **err)
{
    const Client *client = session->state;
    g_autoptr(GPtrArray) words = words_new();
    g_auto(Output) output = { 0 };
    words_add(words, client->program, NULL);
    words_extend(words, arguments);
    if (!process_capture(words_end(words), (const char *const *)client->env, seconds, mode, &output, err)) {
        error_hint(
            err,
            "check that the engine and the registry respond; engine.pull_timeout sets the limit for a pull");
        return NULL;
    }
    if (output.status == 0)
        return g_steal_pointer(&output.out);
    if (!diagnose_known(client->program, output.err, err))
        diagnose_unknown(client->program, output.status, output.err, err);
    return NULL;
}

const char *client_image_name(const Session *session, const Member *member, Error **err)
{
    Client *client = session->state;
    const char *named = member_named_image(member, session->suite);
    if (named)
        return named;
    if (!member->builtin) {
        error_set(err, "it has no image for %s to run", client->program);
        error_hint(err, "give it one with 'image' (or `seatrial run --image`), or use the native engine");
        return NULL;
    }
    if (!client->own)
        client->own = image_gather_for(session->suite, session->survey, client->pool, err);
    return client->own ? image_name(client->own) : NULL;
}

bool client_image_is_ours(const Session *session, const char *name)
{
    const Client *client = session->state;
    return client->own && text_is(name, image_name(client->own));
}

char *client_write_own_image(const Session *session, Error **err)
{
    const ImageContents *own = ((const Client *)session->state)->own;
    g_autofree char *archive = client_image_store(session, "builtin.tar");
    session_say(session, "loading %s", image_name(own));
    return image_write(own, archive, image_name(own), IMAGE_PLAIN, err) ? g_steal_pointer(&archive) : NULL;
}

char *client_image_store(const Session *session, const char *name)
{
    g_autofree char *store = session_path(session, STORE);
    ((Client *)session->state)->stored = true;
    file_make_dirs(store, NULL); /* a failure shows when the image is written */
    return g_build_filename(store, name, NULL);
}

Image *client_image(const Session *session, const Member *member)
{
    const char *name = client_image_name(session, member, NULL);
    return name ? g_hash_table_lookup(((const Client *)session->state)->images, name) : NULL;
}

/* A fleet's later stages and retests are not planned yet, so its images stay until the session closes. */
bool client_retire_image(const Session *session, Image *image)
{
    return --image->users == 0 && !session->suite->fleet.enabled;
}

const char *client_hash_file(const char *path, Pool *pool)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree unsigned char *block = g_malloc(MIB);
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t n = -1;
    while (!interrupt_signal() && (n = read(fd, block, MIB)) > 0)
        g_checksum_update(sum, block, n);
    return n == 0 ? pool_printf(pool, "sha256:%s", g_checksum_get_string(sum)) : NULL;
}

bool client_image_exists(const char *path, Error **err)
{
    if (access(path, R_OK) == 0)
        return true;
    error_errno(err, "the image does not exist at %s", path);
    return error_hint(err, "a relative path starts from the suite's directory");
}

bool client_mounts_exist(const Session *session, const Member *member, Error **err)
{
    EACH(const Mount, mount, member->workload->mounts) {
        g_autofree char *source = mount->source ? file_absolute(session->suite->dir, mount->source) : NULL;
        if (source && access(source, F_OK) != 0) { /* docker would create it, empty */
            error_errno(err, "cannot mount %s", source);
            return error_hint(err, "create it; a relative source starts from the suite's directory");
        }
    }
    return true;
}

bool client_prepare(Session *session, const Member *member, ImageFetch *fetch, CaseFacts *facts, Error **err)
{
    Client *client = session->state;
    const char *name = client_image_name(session, member, err);
    if (!name || !client_mounts_exist(session, member, err))
        return false;
    Image *image = g_hash_table_lookup(client->images, name);
    if (!image) {
        image = pool_alloc(client->pool, sizeof *image);
        image->handle = image->name = pool_text(client->pool, name);
        /* A missing library is only a warning. Workloads that do not need it still run, and the others are
         * not judged. */
        if (client_image_is_ours(session, name))
            EACH(const Error, gap, image_gaps(client->own))
                session_say(session, "warning: %s%s%s", gap->message, gap->hint ? ": " : "", gap->hint ?: "");
        /* A pull can be left to the first start only if the image is not needed before then. The shim needs
         * the entry point that it replaces, and limits are probed inside the image. */
        bool later = session->suite->pull == PULL_ON_USE && !session->suite->shim &&
                     !member_has_limits(member) && !client_image_is_ours(session, name);
        if (!later && !fetch(session, image, err))
            return error_prefix(err, "image %s", name);
        image->fetched |= later;
        g_hash_table_insert(client->images, (void *)image->name, image);
    }
    image->users++;
    facts->image = g_intern_string(name);
    facts->digest = g_intern_string(image->digest);
    return true;
}
