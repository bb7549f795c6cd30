#include "engine/ssh/suite-files.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/ssh/wire/files.h"
#include "engine/ssh/wire/protocol.h"
#include "plan/cases.h"

/* The files are kept in memory as frames, which are a third larger, so that every node gets the same
 * content. */
#define MOST_BYTES (256 * MIB)

static bool mentions(const char *const *words, const char *text)
{
    for (; words && *words; words++)
        if (strstr(*words, text))
            return true;
    return false;
}

/* Every text of MEMBER in which a placeholder may have stood. The array does not own them. */
static const char *const *texts_of(const Member *member, Pool *pool)
{
    GPtrArray *texts = pool_array(pool);
    const char *const *lists[] = { member->command, member->args, member->env, WORDS(member->image),
                                   WORDS(member->prepare) };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *word = lists[i]; word && *word; word++)
            g_ptr_array_add(texts, (void *)*word);
    const char *name;
    json_t *content;
    json_object_foreach(member->files, name, content)
        g_ptr_array_add(texts, (void *)json_string_value(content));
    return words_end(texts);
}

/* The member is expanded again with the token, rather than edited, because the directory's path may also
 * appear in it as the user's own text. */
const Member *suite_files_portable(const Session *session, const Member *member, Pool *pool)
{
    guint position;
    if (!mentions(texts_of(member, pool), session->suite->dir) ||
        !g_ptr_array_find((GPtrArray *)member->step_members, member, &position))
        return member;
    Suite elsewhere = *session->suite;
    elsewhere.dir = SUITE_DIR_TOKEN;
    const GPtrArray *twins =
        members_of(&elsewhere, &(Step){ .bench_case = (Case *)member->bench_case }, pool, NULL);
    if (position >= array_length(twins))
        return member;
    const Member *twin = twins->pdata[position];
    Member *portable = memcpy(pool_alloc(pool, sizeof *member), member, sizeof *member);
    portable->command = twin->command;
    portable->args = twin->args;
    portable->prepare = twin->prepare;
    portable->env = twin->env;
    portable->image = twin->image;
    portable->files = twin->files;
    return portable;
}

/* Returns the path that starts at TEXT, which follows the token in a script or a word. If the path has a
 * wildcard or a variable, this returns the directory above that part. */
static const char *path_at(const char *text, const char *dir, Pool *pool)
{
    text += strspn(text, "\"'");
    if (*text != '/')
        return "";
    text += strspn(text, "/");
    /* A name may have spaces, so the longest that exists wins. */
    for (size_t length = MIN(strcspn(text, "\"'\n"), PATH_MAX); length > 0; length--) {
        if (text[length] && !strchr(" \t\n\"';:,&|<>()`", text[length]))
            continue;
        g_autofree char *path = g_strdup_printf("%s/%.*s", dir, (int)length, text);
        if (access(path, F_OK) == 0)
            return pool_printf(pool, "%.*s", (int)length, text);
    }
    char *start = pool_printf(pool, "%.*s", (int)strcspn(text, " \t\n;&|<>()*?[{$"), text);
    if (!text[strlen(start)] || !strchr("*?[{$", text[strlen(start)]))
        return NULL;
    *(strrchr(start, '/') ?: start) = '\0';
    return start;
}

/* Returns the paths that MEMBER names, relative to the suite's directory. Some may be NULL, absolute or
 * nonexistent. */
static GPtrArray *paths_of(const Member *member, const Suite *suite, Pool *pool)
{
    GPtrArray *paths = pool_array(pool);
    for (const char *const *text = texts_of(member, pool); *text; text++)
        for (const char *at = *text; (at = strstr(at, SUITE_DIR_TOKEN));)
            g_ptr_array_add(paths, (void *)path_at(at += strlen(SUITE_DIR_TOKEN), suite->dir, pool));
    if (member_is_contained(member, suite)) {
        g_ptr_array_add(paths, (void *)member_named_image(member, suite));
        EACH(const Mount, mount, member->workload->mounts)
            g_ptr_array_add(paths, (void *)mount->source);
    } else if (member->workload->workdir) {
        g_ptr_array_add(paths, (void *)member->workload->workdir);
    } else if (member->command && strchr(member->command[0], '/')) {
        g_ptr_array_add(paths, (void *)member->command[0]);
    }
    return paths;
}

typedef struct {
    GPtrArray *frames;
    size_t bytes; /* with those of earlier paths */
} Packing;

static bool pack_frame(GBytes *frame, void *data, Error **err)
{
    Packing *packing = data;
    g_ptr_array_add(packing->frames, frame);
    packing->bytes += g_bytes_get_size(frame) / 4 * 3;
    return packing->bytes <= MOST_BYTES ||
           error_set(err, "the suite's files come to more than %s", bytes_rounded(MOST_BYTES).text);
}

static const GPtrArray *frames_of(Session *session, const char *path, Error **err)
{
    Ssh *ssh = session->state;
    const GPtrArray *known = g_hash_table_lookup(ssh->suite_files, path);
    if (known)
        return known;
    const char *dir = session->suite->dir;
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *runs = g_build_filename(dir, "seatrial-runs", NULL),
                    *git = g_build_filename(dir, ".git", NULL), *whole = g_build_filename(dir, path, NULL);
    Packing packing = { frames, ssh->suite_bytes };
    if (!files_send(&(FileSender){ pack_frame, &packing, .left_out = WORDS(session->dir, runs, git) }, dir,
                    path, true, err)) {
        error_prefix(err, "cannot copy %s to the nodes", whole);
        error_hint(err, "name single files, or put large data on the nodes and give its absolute path");
        return NULL;
    }
    ssh->suite_bytes = packing.bytes;
    g_hash_table_insert(ssh->suite_files, pool_text(ssh->pool, path), frames);
    return pool_keep(ssh->pool, g_steal_pointer(&frames), (GDestroyNotify)g_ptr_array_unref);
}

bool suite_files_send(Session *session, const Member *portable, Host *host, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const char *dir = session->suite->dir;
    const GPtrArray *paths = paths_of(portable, session->suite, pool);
    for (guint i = 0; i < paths->len; i++) {
        const char *written = paths->pdata[i];
        if (!written || *written == '/')
            continue;
        g_autofree char *whole = file_absolute(dir, written), *path = file_absolute("/", written);
        /* Either the workload creates that file, or it will report it missing. */
        if (access(whole, F_OK) != 0)
            continue;
        if (!files_path_is_safe(written)) {
            error_set(err, "%s is outside the suite's directory, so it is not copied to the nodes", whole);
            return error_hint(err,
                              "put it, or a link to it, beside the suite; or give its path on the nodes");
        }
        const GPtrArray *frames = frames_of(session, path + 1, err);
        if (!frames)
            return false;
        if (host && g_hash_table_add(host->sent, (void *)g_intern_string(path)))
            EACH(GBytes, frame, frames)
                connection_send(host->connection, g_bytes_ref(frame));
    }
    return true;
}
