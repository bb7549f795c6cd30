#include "server/directories.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "engine/ssh/wire/protocol.h"

#include <ftw.h>
#include <signal.h>
#include <sys/stat.h>

enum { TAKEOVER_S = 45, KILLED_S = 5, PAUSE_US = 20000, OPEN_DIRECTORIES = 16 };

typedef struct {
    const char *path, *run, *node;
    pid_t pid; /* 0 for a run's own directory */
    bool maybe_shared;
} Directory;

static Directory *parse_directory(const char *path, Pool *pool)
{
    const char *name = strrchr(path, '/') + 1;
    if (!g_regex_match_simple("^\\Q" DIRECTORY_PREFIX "\\E[a-z0-9]+\\.[\\w-]+(\\.[0-9]{1,9})?\\z", name,
                              G_REGEX_RAW, 0))
        return NULL;
    char **parts =
        pool_keep(pool, g_strsplit(name + strlen(DIRECTORY_PREFIX), ".", -1), (GDestroyNotify)g_strfreev);
    Directory *directory = pool_alloc(pool, sizeof *directory);
    *directory =
        (Directory){ path, parts[0], parts[1], parts[2] ? (pid_t)g_ascii_strtoll(parts[2], NULL, 10) : 0 };
    return directory;
}

/* Only real directories that this user owns are listed, since anyone can create a name in /tmp. */
static GPtrArray *list_directories(const Server *server, Pool *pool)
{
    GPtrArray *found = pool_array(pool);
    GHashTable *seen = pool_text_table(pool);
    g_autoptr(GPtrArray) places = words_new();
    words_add(places, TEAM_PLACE, NULL);
    words_extend(places, server->places);
    for (const char *const *place = words_end(places); *place; place++) {
        char *real = pool_keep(pool, realpath(*place, NULL), free);
        g_autoptr(GDir) dir = real && g_hash_table_add(seen, real) ? g_dir_open(real, 0, NULL) : NULL;
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            Directory *directory = g_str_has_prefix(name, DIRECTORY_PREFIX)
                                       ? parse_directory(pool_printf(pool, "%s/%s", real, name), pool)
                                       : NULL;
            struct stat about;
            if (!directory || lstat(directory->path, &about) != 0 || !S_ISDIR(about.st_mode) ||
                about.st_uid != geteuid())
                continue;
            directory->maybe_shared = !g_strv_contains(WORDS("/tmp", "/var/tmp", "/dev/shm"), *place);
            g_ptr_array_add(found, directory);
        }
    }
    return found;
}

static bool is_alive(const Directory *directory)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", directory->pid);
    struct stat its, ours;
    return directory->pid && stat(link, &its) == 0 && stat(directory->path, &ours) == 0 &&
           its.st_dev == ours.st_dev && its.st_ino == ours.st_ino;
}

static bool of_one_run(const Directory *one, const Directory *other)
{
    return text_is(one->run, other->run) && text_is(one->node, other->node);
}

static bool is_for_team_of(const Directory *links, const Directory *other)
{
    return text_is(links->run, other->run) && text_is(links->node, TEAM_NODE);
}

static bool end_server(const Directory *directory, int signal_number, double seconds)
{
    if (is_alive(directory)) {
        kill(directory->pid, signal_number);
        kill(directory->pid, SIGCONT);
    }
    for (double deadline = clock_now() + seconds; is_alive(directory); g_usleep(PAUSE_US))
        if (clock_now() > deadline)
            return false;
    return true;
}

bool directories_take(Server *server, bool *existed, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Directory *own = parse_directory(server->programs, pool);
    const GPtrArray *before = list_directories(server, pool);
    EACH(const Directory, other, before) {
        if (!other->pid || text_is(other->path, own->path) || !of_one_run(own, other))
            continue;
        if (!end_server(other, SIGTERM, TAKEOVER_S) && !end_server(other, SIGKILL, KILLED_S)) {
            error_set(err, "the process that served this run before cannot be ended");
            return error_hint(err, "look on the node for processes in state D, and at dmesg");
        }
        file_remove_tree(other->path, NULL);
    }
    const GPtrArray *after = list_directories(server, pool);
    EACH(const Directory, other, after)
        if (is_for_team_of(other, own))
            file_remove_tree(other->path, NULL);
        else if (!other->pid && of_one_run(own, other))
            server->work = pool_text(server->pool, other->path);
    if ((*existed = server->work))
        return true;
    char *work = pool_text(server->pool, server->programs);
    *strrchr(work, '.') = '\0';
    if (mkdir(work, 0700) != 0)
        return error_errno(err, "cannot create %s", work);
    server->work = work;
    return true;
}

bool directories_is_own(const char *path)
{
    g_autoptr(Pool) pool = pool_new();
    const Directory *directory = parse_directory(path, pool);
    return directory && directory->pid == getpid();
}

static int remove_if_empty(const char *path, G_GNUC_UNUSED const struct stat *about, int kind,
                           G_GNUC_UNUSED struct FTW *place)
{
    if (kind == FTW_DP)
        rmdir(path);
    return 0;
}

/* The programs go last, since they are what shows a later server that we are still here. */
bool directories_leave(const Server *server, bool keep, Error **err)
{
    bool removed = true;
    if (server->work) {
        g_autofree char *unwanted = g_build_filename(server->work, keep ? SUITE_COPY : NULL, NULL);
        removed = file_remove_tree(unwanted, err);
        nftw(server->work, remove_if_empty, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    }
    return file_remove_tree(server->programs, removed ? err : NULL) && removed;
}

/* Another node's directories are left alone on a file system that may be shared, since its processes cannot
 * be seen from here. */
bool directories_clean(Server *server, bool dry, int *count, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Directory *own = parse_directory(server->programs, pool);
    const GPtrArray *all = list_directories(server, pool);
    EACH(const Directory, directory, all) {
        bool in_use = directory->maybe_shared && !text_is(directory->node, own->node);
        EACH(const Directory, other, all)
            in_use |= (of_one_run(directory, other) || is_for_team_of(directory, other)) && is_alive(other);
        if (in_use)
            continue;
        if (!dry && !file_remove_tree(directory->path, err))
            return false;
        server_remark(server, pool_printf(pool, "%s %s", dry ? "would remove" : "removed", directory->path));
        ++*count;
    }
    return true;
}
