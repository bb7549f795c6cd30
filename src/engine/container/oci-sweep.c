/* Finding and removing the containers that a killed runner left, and no others. */
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/oci.h"

#include <errno.h>
#include <signal.h>

enum { START_TIME_FIELD = 20 }; /* of /proc/PID/stat, counting from the name's end */
enum { BUSY_S = 10, BUSY_PAUSE_US = 200000 };

/* Returns "HOST/PID/START_TIME", or NULL if the process has ended. The start time tells it from a later
 * process with the same ID. */
static char *owner_name(long pid)
{
    g_autofree char *stat = file_value("/proc/%ld/stat", pid);
    g_auto(GStrv) fields = g_strsplit(stat && strrchr(stat, ')') ? strrchr(stat, ')') : "", " ", -1);
    if (g_strv_length(fields) <= START_TIME_FIELD || text_is(fields[1], "Z"))
        return NULL;
    return g_strdup_printf("%s/%ld/%s", g_get_host_name(), pid, fields[START_TIME_FIELD]);
}

char *oci_owner(void)
{
    return owner_name(getpid());
}

/* A runner on another host, or one that /proc hides from us, is taken to be alive. */
static bool is_dead(const char *owner)
{
    g_auto(GStrv) parts = g_strsplit(owner ? owner : "", "/", -1);
    if (g_strv_length(parts) != 3 || !text_is(parts[0], g_get_host_name()))
        return false;
    long pid = (long)g_ascii_strtoll(parts[1], NULL, 10);
    g_autofree char *now = owner_name(pid);
    return now ? !text_is(now, owner) : pid > 0 && (kill((pid_t)pid, 0) == 0 || errno == ESRCH);
}

static bool is_another_runner(const char *owner)
{
    g_autofree char *ours = oci_owner();
    const char *pid = strchr(owner, '/');
    g_autofree char *now = pid ? owner_name((long)g_ascii_strtoll(pid + 1, NULL, 10)) : NULL;
    return text_is(now, owner) && !text_is(owner, ours);
}

static bool try_to_remove(const Session *session, const char *name, Error **err)
{
    g_clear_pointer(err, error_free);
    g_free(client_call(session, WORDS("rm", "--force", "--volumes", name), CLIENT_TIMEOUT_S, CAPTURE_CLEANUP,
                       err));
    return !*err || strstr((*err)->message, "o such container") ||
           strstr((*err)->message, "already in progress");
}

/* A container that has just been killed is busy for as long as the engine is still taking it down. */
bool oci_remove_container(const Session *session, const char *name)
{
    g_autoptr(Error) err = NULL;
    double deadline = clock_now() + BUSY_S;
    while (!try_to_remove(session, name, &err)) {
        if (clock_now() > deadline) {
            session_say(session, "could not remove the container %s, which `seatrial clean` will find: %s",
                        name, err->message);
            return false;
        }
        g_usleep(BUSY_PAUSE_US);
    }
    return true;
}

static bool is_running(const Session *session, const char *name)
{
    g_autofree char *state =
        client_call(session, WORDS("container", "inspect", "--format", "{{.State.Running}}", name),
                    CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, NULL);
    return state && g_str_has_prefix(state, "true");
}

/* A container that cannot be removed stops a run only if it could still disturb the measurements. */
bool oci_sweep(Session *session, int *count, Error **err)
{
    g_autofree char *filter =
        g_strconcat("label=" LABEL_RUN, session->run_id ? "=" : NULL, session->run_id, NULL);
    g_autofree char *listing =
        client_call(session, WORDS("ps", "--all", "--filter", filter, "--format", "{{.Names}}"),
                    CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, err);
    if (!listing)
        return false;
    g_auto(GStrv) names = g_strsplit(g_strstrip(listing), "\n", -1);
    int stuck = 0;
    for (char **name = names; *name; name++) {
        /* A container inherits the labels of an image that was committed from one of ours. */
        if (!g_str_has_prefix(*name, "seatrial-"))
            continue;
        g_autofree char *owner = client_call(
            session,
            WORDS("container", "inspect", "--format", "{{index .Config.Labels \"" LABEL_OWNER "\"}}", *name),
            CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, NULL);
        if (owner && session->run_id && is_another_runner(g_strstrip(owner))) {
            error_set(err, "the container %s belongs to a seatrial that is still running", *name);
            return error_hint(err, "wait for that one to end; this may be a copy of its directory");
        }
        if (!owner || (!session->run_id && !is_dead(g_strstrip(owner))))
            continue;
        if (!session->dry && !oci_remove_container(session, *name)) {
            stuck += !session->run_id || is_running(session, *name);
            continue;
        }
        session_say(session, "%s the %s container %s", session->dry ? "would remove" : "removed",
                    session->engine->name, *name);
        ++*count;
    }
    return stuck == 0 || error_set(err, "%d containers could not be removed", stuck);
}
