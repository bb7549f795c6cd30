#include "server/team-paths.h"

#include "base/os/file.h"
#include "base/text.h"
#include "engine/native/native.h"
#include "engine/ssh/wire/protocol.h"
#include "server/directories.h"
#include "shim/protocol.h"

#include <sys/stat.h>

bool team_paths_are_needed(const Member *member, const Suite *suite)
{
    return member->role.launcher == LAUNCHER_MPI && member->role.nodes > 1 &&
           !member_is_contained(member, suite);
}

static const char *link_path(const Server *server, const char *name, Pool *pool)
{
    return pool_printf(pool, TEAM_PLACE "/" DIRECTORY_PREFIX "%s." TEAM_NODE "%s%s", server->native.run_id,
                       *name ? "/" : "", name);
}

const char *team_paths_suite_dir(const Server *server, Pool *pool)
{
    return link_path(server, SUITE_COPY, pool);
}

void team_paths_remove(const Server *server)
{
    g_autoptr(Pool) pool = pool_new();
    file_remove_tree(link_path(server, "", pool), NULL);
}

static bool make_links(const Server *server, const Member *member, Pool *pool, Error **err)
{
    g_autofree char *results = session_path(&server->native, member->results);
    const char *dir = link_path(server, "", pool);
    return (mkdir(dir, 0700) == 0 && symlink(server->programs, link_path(server, "programs", pool)) == 0 &&
            symlink(server->suite->dir, team_paths_suite_dir(server, pool)) == 0 &&
            symlink(results, link_path(server, "results", pool)) == 0) ||
           error_errno(err, "cannot make the links in %s that MPI needs", dir);
}

/* PWD is set to a link, because mpirun takes its working directory's name from PWD as long as that leads to
 * the same directory. */
bool team_paths_make(const Server *server, Member *member, Pool *pool, Error **err)
{
    Suite linked = *server->suite;
    linked.dir = team_paths_suite_dir(server, pool);
    GPtrArray *words = native_command(&(Session){ .suite = &linked }, member, err), *env = pool_array(pool);
    if (!pool_keep(pool, words, (GDestroyNotify)g_ptr_array_unref) || !make_links(server, member, pool, err))
        return false;
    if (member->builtin) {
        g_free(words->pdata[0]);
        words->pdata[0] = g_strdup(link_path(server, "programs/seatrial-workload", pool));
    }
    const char *workdir = member->workload->workdir;
    g_autofree char *dir = workdir ? file_absolute(linked.dir, workdir) : NULL;
    g_ptr_array_add(env, pool_printf(pool, "PWD=%s", dir ?: link_path(server, "results", pool)));
    g_ptr_array_add(
        env, pool_printf(pool, SHIM_PATH_VARIABLE "=%s", link_path(server, "programs/" SHIM_PROGRAM, pool)));
    for (const char *const *assignment = member->env; *assignment; assignment++)
        g_ptr_array_add(env, (void *)*assignment);
    member->builtin = NULL;
    member->command = words_end(words);
    member->args = member->command + g_strv_length((char **)member->command);
    member->env = words_end(env);
    return true;
}
