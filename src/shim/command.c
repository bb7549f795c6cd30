#include "shim/command.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "shim/channel/link.h"
#include "shim/process/rdma.h"
#include "shim/process/tree.h"
#include "shim/protocol.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define LEAST_REPEAT_S 0.01 /* keeps a repeated `true` from becoming a fork storm */

static bool refuse(Report *report, const char *action, const char *name, int error)
{
    snprintf(report->detail, sizeof report->detail, "cannot %s '%.300s': %s", action, name, strerror(error));
    report->end = END_UNSTARTED;
    report->error = error;
    return false;
}

/* Starts the command without posix_spawn, which cannot make the child die with the shim, and without fork,
 * whose copying would add to the measured time. */
static pid_t spawn(char **argv, Report *report)
{
    static volatile int error;
    sigset_t none;
    sigemptyset(&none);
    error = 0;
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(argv[0], argv);
        error = errno;
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid > 0 && !error)
        return pid;
    refuse(report, "run", argv[0], pid < 0 ? errno : error);
    return -1;
}

/* The shim takes a snapshot itself, so that the node needs nothing else. */
static pid_t spawn_snapshot(const Invocation *invocation, Report *report)
{
    enum { MOST_WORDS = 16 };
    char seatrial[PATH_MAX], *argv[MOST_WORDS] = { "/proc/self/exe" };
    int count = 1;
    for (char **word = invocation->argv; *word && count < MOST_WORDS - 2; word++)
        argv[count++] = *word;
    snprintf(seatrial, sizeof seatrial, SNAPSHOT_SEATRIAL "%s", invocation->sensors.gpu_sampler ?: "");
    argv[count] = invocation->sensors.gpu_sampler ? seatrial : NULL;
    return spawn(argv, report);
}

static pid_t spawn_team(char **argv, Report *report)
{
    pid_t pid = team_spawn(argv, link_roster());
    if (pid < 0)
        refuse(report, "run", argv[0], errno);
    return pid;
}

static void take_blame(const Blame *blame, Report *report)
{
    if (!blame)
        return;
    report->rank = blame->rank;
    memcpy(report->detail, blame->detail, sizeof report->detail);
    if ((report->error = blame->error)) {
        report->end = END_UNSTARTED;
    } else if (blame->exit_code || blame->signal) {
        report->exit_code = blame->exit_code;
        report->signal = blame->signal;
    }
}

/* Reaps whatever has ended. Returns whether PID was among it, and then REPORT has its status. */
static bool reap(pid_t pid, Report *report)
{
    bool found = false;
    int status;
    struct rusage usage;
    for (pid_t ended; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;)
        if (ended == pid) {
            found = true;
            report->max_rss = 1024.0 * (double)usage.ru_maxrss;
            report->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            report->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        }
    return found;
}

/* Waits until the command exits or must be stopped. Returns the reason, as an END_ name. */
static const char *supervise(pid_t pid, double deadline, Report *report)
{
    for (;;) {
        double tick = sensors_tick();
        Heard heard = link_wait(tick < deadline ? tick : deadline);
        if (reap(pid, report))
            return END_EXITED;
        if (heard == HEARD_NOTHING && tick >= deadline)
            return END_TIMEOUT;
        if (heard == HEARD_STOP)
            return END_STOPPED;
        if (heard == HEARD_SIGNAL)
            return END_SIGNALLED;
        if (heard == HEARD_HANGUP)
            return END_ABANDONED;
    }
}

static bool have_children(void)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ;
    return waitpid(-1, NULL, WNOHANG) >= 0;
}

/* Ends whatever the command left running, and returns whether all of it has gone. If the runner has died, the
 * processes get no grace period, because a resumed run must find the machine idle. */
static bool end_tree(const Invocation *invocation, const char *end)
{
    if (!have_children())
        return true;
    if (invocation->client || strcmp(end, END_ABANDONED) != 0) {
        if (!invocation->client || strcmp(end, END_EXITED) != 0)
            tree_signal_children(SIGTERM, NULL);
        for (double deadline = clock_now() + SHIM_GRACE_S; have_children() && clock_now() < deadline;)
            usleep(1000);
    }
    return tree_kill(SHIM_KILL_WAIT_S, NULL);
}

/* The script's output goes to a log of its own, so that a `match` or `ready` pattern cannot mistake it for
 * the workload's. */
static pid_t spawn_prepare(const char *script, Report *report)
{
    char *argv[] = { "sh", "-c", "exec sh -c \"$0\" >\"${SEATRIAL_RESULTS:-.}/" PREPARE_LOG "\" 2>&1",
                     (char *)script, NULL };
    return spawn(argv, report);
}

/* The script is stopped a little before the runner would give up waiting, so that the runner can be told
 * why. */
static bool run_prepare(const Invocation *invocation, Report *report)
{
    double patience = 0.9 * invocation->patience,
           limit = invocation->timeout < patience ? invocation->timeout : patience;
    Report own = { .exit_code = -1 };
    pid_t pid = spawn_prepare(invocation->prepare, &own);
    const char *end = pid < 0 ? END_UNSTARTED : supervise(pid, clock_now() + limit, &own);
    /* Anything that the script left running would use the workload's CPUs and be counted in its time. */
    if (pid > 0 && kill(-pid, SIGKILL) == 0)
        for (double deadline = clock_now() + SHIM_KILL_WAIT_S;
             waitpid(-pid, NULL, WNOHANG) >= 0 && clock_now() < deadline;)
            usleep(1000);
    bool exited = strcmp(end, END_EXITED) == 0, late = strcmp(end, END_TIMEOUT) == 0;
    if (exited && own.exit_code == 0)
        return true;
    report->survivors = !end_tree(invocation, end);
    report->end = exited || late ? END_UNSTARTED : end;
    report->unmet = exited || late || pid < 0 ? UNMET_PREPARE : NULL;
    if (pid < 0)
        snprintf(report->detail, sizeof report->detail, "its `prepare` needs a shell: %.400s", own.detail);
    else if (late)
        snprintf(report->detail, sizeof report->detail, "its `prepare` had not ended after %.3g s", limit);
    else if (exited)
        snprintf(report->detail, sizeof report->detail, "its `prepare` ended with %s %d",
                 own.signal ? "signal" : "exit code", own.signal ?: own.exit_code);
    return false;
}

bool command_prepare(const Invocation *invocation, Report *report)
{
    if (invocation->dir && chdir(invocation->dir) != 0)
        return refuse(report, "enter", invocation->dir, errno);
    groups_join(&invocation->groups);
    if (invocation->pin && invocation->limits.cpuset)
        limits_pin(invocation->limits.cpuset);
    if (invocation->first_cpu)
        limits_take((int)strtol(invocation->first_cpu, NULL, 10), invocation->limits.cpus);
    report->unmet = limits_unmet(&invocation->limits, report->detail, sizeof report->detail);
    if (invocation->rdma)
        rdma_unlock_memory();
    if (!report->unmet && invocation->needs_rdma && !rdma_is_usable()) {
        snprintf(report->detail, sizeof report->detail,
                 "it asks for RDMA, and can use no device in " RDMA_DEVICE_DIR);
        report->unmet = UNMET_RDMA;
    }
    if (report->unmet) {
        report->end = END_UNSTARTED;
        return false;
    }
    *report->detail = '\0';
    if (invocation->prepare && !run_prepare(invocation, report))
        return false;
    /* An engine's client passes the GPUs to its container in a way that cannot be seen from outside. */
    grant_read(invocation->client ? &(GrantOptions){ 0 } : &invocation->grant);
    /* The sensors are opened before the launcher, or their processes would inherit the launcher's port. */
    sensors_open(&invocation->sensors);
    if (invocation->team.launcher && (report->port = team_open(&invocation->team)) < 0)
        return refuse(report, "set up the launcher", invocation->team.launcher, errno);
    return true;
}

static double cpu_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           1e-6 * (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

void command_run(const Invocation *invocation, Report *report)
{
    /* Apptainer runs children of its own before it execs the shim, so their usage has to be subtracted. */
    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);

    long oom_kills = limits_oom_kills();
    SwapCounts swap = invocation->limits.memory ? limits_swap_counts() : (SwapCounts){ 0 };
    sensors_begin();
    report->started = clock_date();
    double start = clock_now();
    for (bool again = true; again;) {
        double round = clock_now();
        pid_t pid = invocation->team.launcher                       ? spawn_team(invocation->argv, report)
                    : strcmp(*invocation->argv, SHIM_SNAPSHOT) == 0 ? spawn_snapshot(invocation, report)
                                                                    : spawn(invocation->argv, report);
        if (pid < 0)
            break;
        report->exit_code = -1;
        report->end = supervise(pid, start + invocation->timeout, report);
        report->wall = clock_now() - start;
        take_blame(team_blame(), report);
        again = invocation->repeat && report->exit_code == 0;
        if (again && clock_now() - round < LEAST_REPEAT_S) {
            usleep(1e6 * LEAST_REPEAT_S);
            report->paused += clock_now() - start - report->wall;
        }
    }
    sensors_end(strcmp(report->end, END_EXITED) != 0);
    report->survivors = !end_tree(invocation, report->end);

    getrusage(RUSAGE_CHILDREN, &after);
    report->cpu = cpu_seconds(&after) - cpu_seconds(&before);
    if (after.ru_maxrss > before.ru_maxrss)
        report->max_rss = 1024.0 * (double)after.ru_maxrss;
    report->oom_kills = limits_oom_kills() - oom_kills;
    report->swapped = invocation->limits.memory && limits_escaped_to_swap(&swap);
}

/* Prints the version in FILE as KEY, and returns whether there is one. The shim reads it because the runner
 * may be on another machine. */
static bool put_version(FILE *out, const char *key, const char *file)
{
    char version[128];
    if (!file || !read_small(version, sizeof version, "%s%s", sysroot(), file))
        return false;
    version[strcspn(version, "\n")] = '\0';
    fprintf(out, ",\"%s\":", key);
    put_json_string(out, version);
    return true;
}

char *report_format(const Report *report)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out,
            "{\"end\":\"%s\",\"exit_code\":%d,\"signal\":%d,\"started\":%.6f,\"wall\":%.9f,\"cpu\":%.6f,"
            "\"max_rss\":%.0f,\"oom_kills\":%ld,\"survivors\":%s,\"errno\":%d,\"detail\":",
            report->end, report->exit_code, report->signal, report->started, report->wall, report->cpu,
            report->max_rss, report->oom_kills, report->survivors ? "true" : "false", report->error);
    put_json_string(out, report->detail);
    if (report->unmet)
        fprintf(out, ",\"unmet\":\"%s\"", report->unmet);
    if (report->swapped)
        fputs(",\"swapped\":true", out);
    if (report->paused > 0)
        fprintf(out, ",\"paused\":%.6f", report->paused);
    if (report->rank >= 0)
        fprintf(out, ",\"rank\":%d", report->rank);
    put_version(out, "kernel", "/proc/sys/kernel/osrelease");
    EACH_GPU_VENDOR(vendor)
        if (put_version(out, "driver", vendor->version_file))
            break;
    grant_print(out);
    sensors_print(out);
    fputc('}', out);
    fclose(out);
    return text;
}
