#include "engine/native/quota.h"

#include "base/os/cgroup.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>

#define PREFIX "seatrial-run-" /* then the runner's process ID */

enum { PERIOD_US = 100000, SYSTEMD_S = 30, SYSTEMD_POLL_US = 50000 };
enum { CPU, MEMORY, CONTROLLERS };
static const char *const controllers[CONTROLLERS] = { "cpu", "memory" };

typedef struct {
    char *parent[CONTROLLERS]; /* of the attempts' groups; NULL until it is needed */
    char *leaf_cgroup;         /* in v2, the leaf that we moved to, since a parent may hold no process */
} Quotas;

static bool has(const char *dir, const char *file)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    return access(path, F_OK) == 0;
}

static bool is_v2(const char *dir)
{
    return has(dir, "cgroup.controllers");
}

G_GNUC_PRINTF(4, 5) static bool put(Error **err, const char *dir, const char *file, const char *format, ...)
{
    g_autofree char *path = g_build_filename(dir, file, NULL), *text = FORMAT_ARGUMENTS(format);
    auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && file_write_all(fd, text, strlen(text))) ||
           error_errno(err, "cannot write %s to %s", text, path);
}

static char *group_path(const char *parent, const char *name)
{
    return g_strdup_printf("%s/" PREFIX "%d-%s", parent, getpid(), name);
}

static bool make_group(const char *path, Error **err)
{
    return mkdir(path, 0755) == 0 || errno == EEXIST || error_errno(err, "cannot create the cgroup %s", path);
}

static void leave_leaf_cgroup(Quotas *quotas)
{
    g_autofree char *leaf_cgroup = g_steal_pointer(&quotas->leaf_cgroup),
                    *parent = leaf_cgroup ? g_path_get_dirname(leaf_cgroup) : NULL;
    if (!leaf_cgroup)
        return;
    put(NULL, parent, "cgroup.subtree_control", "-cpu -memory");
    put(NULL, parent, "cgroup.procs", "0");
    rmdir(leaf_cgroup);
}

/* Lets the children of the v2 group OWN be limited, which works only if we are alone in it. */
static bool delegate(Quotas *quotas, const char *own, const char *controller, Error **err)
{
    if (!cgroup_offers(own, controller)) {
        error_set(err, "the %s controller is not delegated to the cgroup %s", controller, own);
        return strstr(own, "/user@") ? error_hint(err, CGROUP_DELEGATION_HINT) : false;
    }
    /* The root group, which is the only one without cgroup.type, may hold processes and still limit its
     * children. */
    if (!has(own, "cgroup.type") || quotas->leaf_cgroup)
        return put(err, own, "cgroup.subtree_control", "+%s", controller);
    quotas->leaf_cgroup = group_path(own, "runner");
    if (make_group(quotas->leaf_cgroup, err) && put(err, quotas->leaf_cgroup, "cgroup.procs", "0") &&
        put(err, own, "cgroup.subtree_control", "+%s", controller))
        return true;
    put(NULL, own, "cgroup.procs", "0");
    rmdir(quotas->leaf_cgroup);
    g_clear_pointer(&quotas->leaf_cgroup, g_free);
    return false;
}

/* A user's scope stays in that user's slice, which is where a login node has its limits. */
static bool scope_keeps_our_limits(void)
{
    bool user = geteuid() != 0;
    return (user ? cgroup_user_cpu_quota("") : INFINITY) <= cgroup_cpu_quota("") &&
           (user ? cgroup_user_memory_limit("") : INFINITY) <= cgroup_memory_limit("");
}

/* Asks systemd for a scope of our own, because a login shell shares our group. This is never done from a
 * batch job or a container, since we would escape its limits and accounting. Returns the new group, or
 * NULL. */
static char *enter_scope(const char *own)
{
    if (!strstr(own, "/user.slice/") || strstr(own, "/" PREFIX) || !scope_keeps_our_limits())
        return NULL;
    g_autofree char *pid = g_strdup_printf("%d", getpid()), *unit = g_strdup_printf(PREFIX "%s.scope", pid);
    /* Only root's manager may move a process out of a login session; a user's manager asks it to. */
    const char *argv[] = { "busctl",
                           geteuid() ? "--user" : "--system",
                           "call",
                           "org.freedesktop.systemd1",
                           "/org/freedesktop/systemd1",
                           "org.freedesktop.systemd1.Manager",
                           "StartTransientUnit",
                           "ssa(sv)a(sa(sv))",
                           unit,
                           "fail",
                           "2",
                           "PIDs",
                           "au",
                           "1",
                           pid,
                           "Delegate",
                           "b",
                           "true",
                           "0",
                           NULL };
    g_auto(Output) output = { 0 };
    if (!process_capture(argv, NULL, SYSTEMD_S, CAPTURE_INTERRUPTIBLE, &output, NULL) || output.status != 0)
        return NULL;
    for (double deadline = clock_now() + SYSTEMD_S; clock_now() < deadline; g_usleep(SYSTEMD_POLL_US)) {
        g_autofree char *now = cgroup_directory("", "cpu", NULL);
        if (now && g_str_has_suffix(now, unit))
            return g_steal_pointer(&now);
    }
    return NULL;
}

static const char *hint_for(const char *own)
{
    if (!own || !is_v2(own))
        return "with cgroup v1, run seatrial as root; or choose a container engine";
    if (geteuid() == 0)
        return "start seatrial with `systemd-run --scope -p Delegate=yes`; or choose a container engine";
    return "log in as this user by ssh or at a console, not by su or sudo, and start seatrial with "
           "`systemd-run "
           "--user --scope -p Delegate=yes`; in a batch job, ask the scheduler for the limit";
}

static char *find_parent(Quotas *quotas, const char *controller, Error **err)
{
    g_autofree char *own = cgroup_directory("", controller, NULL);
    if (!own) {
        error_set(err, "no cgroup file system with the %s controller is mounted", controller);
        return NULL;
    }
    if (text_is(own, quotas->leaf_cgroup))
        *strrchr(own, '/') = '\0';
    if (!is_v2(own))
        return access(own, W_OK) == 0 || error_errno(err, "cannot create a cgroup in %s", own)
                   ? g_steal_pointer(&own)
                   : NULL;
    if (delegate(quotas, own, controller, err))
        return g_steal_pointer(&own);
    g_autofree char *scope = quotas->leaf_cgroup ? NULL : enter_scope(own);
    if (!scope)
        return NULL;
    g_clear_pointer(err, error_free);
    return delegate(quotas, scope, controller, err) ? g_steal_pointer(&scope) : NULL;
}

static double limit_of(const Member *member, int controller)
{
    return controller == CPU ? member->resources.cpus : member->resources.memory;
}

/* The kernel may accept a limit above our own and still enforce ours, so that is refused here. */
static bool fits(const Member *member, Error **err)
{
    if (member->resources.cpus > cgroup_cpu_quota(""))
        error_set(err, "it asks for %s CPU%s, and seatrial itself may use %s",
                  number_exact(member->resources.cpus).text, plural(member->resources.cpus),
                  number_exact(cgroup_cpu_quota("")).text);
    else if (member->resources.memory > cgroup_memory_limit(""))
        error_set(err, "it asks for %s of memory, and seatrial itself may use %s",
                  bytes_rounded(member->resources.memory).text, bytes_rounded(cgroup_memory_limit("")).text);
    else
        return true;
    return error_hint(err, "ask for less, or run seatrial where it has more");
}

bool quota_prepare(Session *session, const Member *member, Error **err)
{
    if (!member->resources.cpus && !member->resources.memory)
        return true;
    if (!fits(member, err))
        return false;
    if (session->dry)
        return true;
    if (!session->state)
        session->state = g_new0(Quotas, 1);
    Quotas *quotas = session->state;
    for (int i = 0; i < CONTROLLERS; i++)
        if (limit_of(member, i) && !quotas->parent[i] &&
            !(quotas->parent[i] = find_parent(quotas, controllers[i], err))) {
            error_prefix(err, "cannot limit %s here", i == CPU ? "CPUs" : "memory");
            g_autofree char *own = cgroup_directory("", controllers[i], NULL);
            return err && !(*err)->hint ? error_hint(err, "%s", hint_for(own)) : false;
        }
    return true;
}

static bool limit_cpus(const char *group, double cpus, Error **err)
{
    long quota = lround(cpus * PERIOD_US);
    if (is_v2(group))
        return put(err, group, "cpu.max", "%ld %d", quota, PERIOD_US);
    return put(err, group, "cpu.cfs_period_us", "%d", PERIOD_US) &&
           put(err, group, "cpu.cfs_quota_us", "%ld", quota);
}

/* Without swap, as on Kubernetes: a workload that is too large should be killed, not merely slow. */
static bool limit_memory(const char *group, double bytes, Error **err)
{
    bool v2 = is_v2(group);
    const char *swap = v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes";
    return put(err, group, v2 ? "memory.max" : "memory.limit_in_bytes", "%.0f", bytes) &&
           (!has(group, swap) || put(err, group, swap, "%.0f", v2 ? 0 : bytes));
}

bool quota_create(const Session *session, const Member *member, GPtrArray *options, Error **err)
{
    const Quotas *quotas = session->state;
    for (int i = 0; i < CONTROLLERS; i++) {
        if (!limit_of(member, i))
            continue;
        g_autofree char *group = group_path(quotas->parent[i], member->id);
        if (!make_group(group, err) ||
            !(i == CPU ? limit_cpus : limit_memory)(group, limit_of(member, i), err))
            return false;
        words_addf(options, "--group=%s", group);
        words_addf(options, "--home=%s",
                   quotas->leaf_cgroup && is_v2(group) ? quotas->leaf_cgroup : quotas->parent[i]);
    }
    return true;
}

void quota_remove(const Session *session, const Member *member)
{
    const Quotas *quotas = session->state;
    for (int i = 0; quotas && i < CONTROLLERS; i++) {
        g_autofree char *group =
            quotas->parent[i] && limit_of(member, i) ? group_path(quotas->parent[i], member->id) : NULL;
        if (group)
            rmdir(group);
    }
}

void quota_close(Session *session)
{
    g_autofree Quotas *quotas = g_steal_pointer(&session->state);
    for (int i = 0; quotas && i < CONTROLLERS; i++)
        g_free(quotas->parent[i]);
    if (quotas)
        leave_leaf_cgroup(quotas);
}

/* Removes the groups of runners that have died. One that still has processes stays, since the kernel refuses
 * to remove it. */
bool quota_clean(Session *session, int *count, G_GNUC_UNUSED Error **err)
{
    g_autofree char *cpu = cgroup_directory("", controllers[CPU], NULL),
                    *memory = cgroup_directory("", controllers[MEMORY], NULL);
    const char *parents[] = { cpu, text_is(cpu, memory) ? NULL : memory };
    for (int i = 0; i < CONTROLLERS; i++) {
        g_autoptr(GDir) dir = parents[i] ? g_dir_open(parents[i], 0, NULL) : NULL;
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            pid_t owner =
                g_str_has_prefix(name, PREFIX) ? (pid_t)g_ascii_strtoll(name + strlen(PREFIX), NULL, 10) : 0;
            g_autofree char *path = g_build_filename(parents[i], name, NULL);
            if (owner <= 0 || kill(owner, 0) == 0 || errno != ESRCH || (!session->dry && rmdir(path) != 0))
                continue;
            session_say(session, "%s the cgroup %s", session->dry ? "would remove" : "removed", path);
            ++*count;
        }
    }
    return true;
}
