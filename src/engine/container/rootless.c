#include "engine/container/rootless.h"

#include "base/os/cgroup.h"
#include "base/os/sysroot.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/container/diagnose.h"
#include "engine/container/launch.h"
#include "shim/protocol.h"

#include <unistd.h>

enum { USUAL_IDS = 65536 }; /* images commonly have files of nobody, 65534 */

typedef struct {
    const char *unmet; /* which is also its key under resources */
    const char *controller;
} Limit;

enum { CPUS, CPUSET, MEMORY, LIMIT_COUNT };
static const Limit limits[LIMIT_COUNT] = {
    [CPUS] = { UNMET_CPUS, "cpu" },
    [CPUSET] = { UNMET_CPUSET, "cpuset" },
    [MEMORY] = { UNMET_MEMORY, "memory" },
};

/* Returns the "host" part of `podman info`, or NULL unless podman is rootless and on this machine. The
 * command is run only when needed, because it is slow: it queries the package manager. */
static const json_t *ask_host(const Session *session, Error **err)
{
    Client *client = session->state;
    if (!client->podman_host && geteuid() != 0) {
        g_autofree char *text = client_call(session, WORDS("info", "--format=json"), CLIENT_TIMEOUT_S,
                                            CAPTURE_INTERRUPTIBLE, err);
        client->podman_host =
            text ? json_at(json_keep(client->pool, json_parse("podman info", text, err)), "host") : NULL;
    }
    const json_t *host = client->podman_host;
    return json_is_true(json_at(host, "security.rootless")) && !json_is_true(json_at(host, "serviceIsRemote"))
               ? host
               : NULL;
}

/* Under cgroupfs a container's group is made beside podman's own. That works if ours is delegated, or if
 * podman can first ask the user's systemd to move it. */
static bool has_own_cgroup(const Session *session)
{
    char **env = ((const Client *)session->state)->env;
    g_autofree char *own = cgroup_directory(sysroot(), "cpu", NULL), *user = cgroup_user_directory(sysroot());
    return (own && access(own, W_OK) == 0) || (user && (g_environ_getenv(env, "DBUS_SESSION_BUS_ADDRESS") ||
                                                        g_environ_getenv(env, "XDG_RUNTIME_DIR")));
}

/* `podman info` lists the controllers of the group that podman is in. Under systemd more are enabled on
 * demand, so the user's own systemd group is consulted instead. */
static bool has_controller(const json_t *host, bool systemd, const char *controller)
{
    g_autofree char *user = systemd ? cgroup_user_directory(sysroot()) : NULL;
    if (user)
        return cgroup_offers(user, controller);
    EACH_JSON(name, json_at(host, "cgroupControllers"))
        if (text_is(json_string_value(name), controller))
            return true;
    return false;
}

/* Returns true if nothing is known to be in the way. */
static bool can_apply(const Session *session, const json_t *host, const Limit *limit, Error **err)
{
    bool systemd = text_is(json_text_at(host, "cgroupManager"), "systemd");
    if (text_is(json_text_at(host, "cgroupVersion"), "v1")) {
        error_set(err, "rootless podman ignores limits under cgroup v1");
        return error_hint(err, "boot with systemd.unified_cgroup_hierarchy=1, or run seatrial as root");
    }
    if (!systemd && !has_own_cgroup(session)) {
        error_set(err, "rootless podman has no cgroup here in which this user may set limits");
        return error_hint(err, USER_SESSION_HINT);
    }
    if (has_controller(host, systemd, limit->controller))
        return true;
    error_set(err, "the %s controller is not delegated to this user", limit->controller);
    return error_hint(err, CGROUP_DELEGATION_HINT);
}

/* With --cgroup-parent and the like, the user has put the container where we do not look. */
static bool is_placed_by_user(const Session *session, const Workload *workload)
{
    return launch_user_gives(session, workload, "--cgroup-") ||
           launch_user_gives(session, workload, "--cgroups");
}

bool rootless_explain(const Session *session, const Workload *workload, const char *unmet, Error **err)
{
    for (const Limit *limit = limits; limit < limits + LIMIT_COUNT; limit++) {
        const json_t *host = text_is(limit->unmet, unmet) && !is_placed_by_user(session, workload)
                                 ? ask_host(session, NULL)
                                 : NULL;
        if (host && !can_apply(session, host, limit, err))
            return true;
    }
    return false;
}

bool rootless_fits(const Session *session, const Resources *resources, Error **err)
{
    double cpus = cgroup_user_cpu_quota(sysroot()), memory = cgroup_user_memory_limit(sysroot());
    if ((resources->cpus <= cpus && resources->memory <= memory) || !ask_host(session, NULL))
        return true;
    if (resources->cpus > cpus)
        error_set(err, "it asks for %s CPU%s, and this user's containers may use %s in all",
                  number_exact(resources->cpus).text, plural(resources->cpus), number_exact(cpus).text);
    else
        error_set(err, "it asks for %s of memory, and this user's containers may use %s in all",
                  bytes_rounded(resources->memory).text, bytes_rounded(memory).text);
    return error_hint(err, "ask for less, or have root raise the limit on this user's slice");
}

static double count_ids(const json_t *host, const char *map)
{
    double count = 0;
    EACH_JSON(range, json_at(host, map))
        count += json_figure_at(range, "size");
    return count;
}

/* Too few subordinate IDs is only a warning, since an image whose files and user are all root's needs
 * none. */
static void inspect_ids(const json_t *host, Node *node, Pool *pool)
{
    double ids = MIN(count_ids(host, "idMappings.uidmap"), count_ids(host, "idMappings.gidmap"));
    if (ids >= USUAL_IDS - 1)
        return;
    Finding *finding = ids <= 1 ? findings_add(node->findings, pool, LAYER_ENGINE, HEALTH_WARN,
                                               "this user has no subordinate IDs, so rootless podman can use "
                                               "no image that has a user or group other than root")
                                : findings_add(node->findings, pool, LAYER_ENGINE, HEALTH_WARN,
                                               "this user has only %.0f subordinate IDs, so rootless podman "
                                               "can use no image that has a higher one",
                                               ids - 1);
    finding->hint = SUBORDINATE_IDS_HINT;
}

/* The first workload that has LIMIT, or NULL. */
static const Workload *first_with(const Session *session, const SuiteNeeds *needs, int limit)
{
    EACH(const Placement, placement, needs->placements) {
        const Resources *asked = &placement->needs.resources;
        bool has = limit == CPUS     ? asked->cpus > 0
                   : limit == MEMORY ? asked->memory > 0
                                     : asked->cpuset != NULL;
        if (has && !is_placed_by_user(session, placement->needs.workload))
            return placement->needs.workload;
    }
    return NULL;
}

/* A limit that cannot be applied would leave a run not judged, so the check is not judged either. Without a
 * suite it is only a warning. */
static void inspect_limits(const Session *session, const json_t *host, Node *node, const SuiteNeeds *needs)
{
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const Workload *workload = first_with(session, needs, i);
        g_autoptr(Error) err = NULL;
        if ((needs->suite && !workload) || can_apply(session, host, &limits[i], &err))
            continue;
        error_prefix(&err, "resources.%s%s%s cannot be applied", limits[i].unmet, workload ? " of " : "",
                     workload ? workload->name : "");
        findings_add_error(node->findings, needs->pool, LAYER_ENGINE,
                           workload ? HEALTH_UNVERIFIED : HEALTH_WARN, err);
    }
    EACH(const Placement, placement, needs->placements) {
        g_autoptr(Error) err = NULL;
        if (rootless_fits(session, &placement->needs.resources, &err))
            continue;
        error_prefix(&err, "%s", placement->needs.workload->name);
        findings_add_error(node->findings, needs->pool, LAYER_ENGINE, HEALTH_UNVERIFIED, err);
    }
}

void rootless_inspect(const Session *session, Node *node, const SuiteNeeds *needs)
{
    g_autoptr(Error) err = NULL;
    const json_t *host = ask_host(session, &err);
    node->findings = node->findings ?: pool_array(needs->pool);
    if (err)
        findings_add_error(node->findings, needs->pool, LAYER_ENGINE, HEALTH_UNVERIFIED, err);
    if (!host)
        return;
    inspect_ids(host, node, needs->pool);
    inspect_limits(session, host, node, needs);
}
