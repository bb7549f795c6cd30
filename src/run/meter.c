#include "run/meter.h"

#include "base/os/alarm.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "telemetry/power-reading.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#define NODE_VARIABLE "SEATRIAL_NODE"
#define USUAL_INTERVAL_S 1.0
#define USUAL_TIMEOUT_S 10.0
#define FIRST_READING_S 0.05
#define POLL_S 0.02
#define PLACEMENT_POLL_S 0.25
#define SETTLING_S 1.0  /* A meter lags, so readings this early count only if there is no later one. */
#define MOST_MISSED 0.1 /* share of the time; a BMC drops a request now and then */
/* An attempt may lack readings for this long, or for half of its time if that is longer. */
#define SILENCE_S 3.0

enum { MOST_OUTPUT = 16 << 10 };

typedef struct {
    double ended;   /* a date, as an attempt's times are */
    double seconds; /* the time that it stands for: the interval, or its own duration if longer */
    double watts;
    const char *error; /* interned, or NULL */
} PowerReading;

struct Meter {
    const Job *job;
    double interval, timeout;
    GArray *readings;
    Alarm alarm;
    bool let_go;
    /* The reading in progress, if PID is above 0. Its pipes are read only after it exits, so a command that
     * prints without end blocks, and then times out. */
    pid_t pid;
    int out, errors;
    double began;
};

static void tick(void *data);

static void tick_after(Meter *meter, double seconds)
{
    alarm_set(&meter->alarm, fmax(seconds, POLL_S), tick, meter);
}

static void add_reading(Meter *meter, double watts, const Error *error)
{
    g_autofree char *text = error ? g_strconcat("the power command ", error->message, NULL) : NULL;
    double took = clock_now() - meter->began;
    PowerReading reading = { clock_date(), fmax(took, meter->interval), watts, g_intern_string(text) };
    g_array_append_val(meter->readings, reading);
    tick_after(meter, meter->interval - took);
}

/* NULL while there is nothing to measure yet. */
static const char *node_name(const Meter *meter)
{
    const Job *job = meter->job;
    if (!engine_is_cluster(job->session->engine))
        return meter->let_go ? g_get_host_name() : NULL;
    return job->attempt->node ?: meter->let_go ? job->member->node.name : NULL;
}

static bool begin_reading(Meter *meter, Error **err)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), NODE_VARIABLE, node_name(meter), TRUE);
    const Suite *suite = meter->job->session->suite;
    const char *const *argv = WORDS("sh", "-c", "cd \"$0\" 2>/dev/null; exec sh -c \"$1\"", suite->dir,
                                    suite->telemetry.power_command);
    meter->began = clock_now();
    meter->pid = process_spawn(
        &(Spawn){ argv, (const char *const *)env, .from_child = { NULL, &meter->out, &meter->errors } }, err);
    return meter->pid > 0 || error_prefix(err, "could not be started");
}

/* Kills and reaps the command, along with any background processes, which may have become our children.
 * Returns the wait status. */
static int reap_command(Meter *meter)
{
    kill(-meter->pid, SIGKILL);
    int status = process_reap(meter->pid, 0);
    for (double deadline = clock_now() + POLL_S;
         waitpid(-meter->pid, NULL, WNOHANG) >= 0 && clock_now() < deadline;)
        g_usleep(100);
    meter->pid = 0;
    return status;
}

static char *read_pipe(int fd)
{
    char *text = g_malloc0(MOST_OUTPUT + 1);
    if (fcntl(fd, F_SETFL, O_NONBLOCK) != 0 || read(fd, text, MOST_OUTPUT) < 0)
        *text = '\0';
    return text;
}

static bool end_reading(Meter *meter, bool exited, double *watts, Error **err)
{
    int status = reap_command(meter);
    if (!exited)
        return error_set(err, "did not finish within %s", duration_rounded(meter->timeout).text);
    g_autofree char *out = read_pipe(meter->out), *errors = read_pipe(meter->errors);
    if (status == 0)
        return power_reading_parse(out, watts, err);
    g_autofree char *words = text_excerpt(g_strstrip(*errors ? errors : out), 120),
                    *end =
                        process_describe_end(WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    return error_set(err, "ended with %s%s%s", end, *words ? ": " : "", words);
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void tick(void *data)
{
    Meter *meter = data;
    g_autoptr(Error) err = NULL;
    double watts = NAN;
    bool going = meter->pid > 0, exited = going && has_exited(meter->pid);
    if (!going && !node_name(meter)) {
        tick_after(meter, PLACEMENT_POLL_S);
        return;
    }
    if (going ? !exited && clock_now() - meter->began < meter->timeout : begin_reading(meter, &err)) {
        tick_after(meter, POLL_S);
        return;
    }
    if (going)
        end_reading(meter, exited, &watts, &err);
    fd_close(&meter->out);
    fd_close(&meter->errors);
    add_reading(meter, watts, err);
}

/* A command that does not use $SEATRIAL_NODE would report this machine's power for every node of a
 * cluster. */
static bool measures_wrong_machine(const Job *job)
{
    return engine_is_cluster(job->session->engine) &&
           !strstr(job->session->suite->telemetry.power_command, NODE_VARIABLE);
}

Meter *meter_start(const Job *job)
{
    const TelemetrySettings *settings = &job->session->suite->telemetry;
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){ job,
                      settings->power_interval ?: USUAL_INTERVAL_S,
                      settings->power_timeout ?: USUAL_TIMEOUT_S,
                      g_array_new(FALSE, FALSE, sizeof(PowerReading)),
                      .out = -1,
                      .errors = -1 };
    if (!measures_wrong_machine(job))
        tick_after(meter, PLACEMENT_POLL_S);
    return meter;
}

void meter_go(Meter *meter)
{
    meter->let_go = true;
    if (alarm_is_set(&meter->alarm) && meter->pid <= 0)
        tick_after(meter, FIRST_READING_S);
}

typedef struct {
    double joules, seconds; /* of the good readings */
    double missed;          /* the seconds of the failed readings */
    const char *error;      /* of the first failed reading */
} MeterTotal;

static MeterTotal add_up(const Meter *meter, double from, double to)
{
    MeterTotal total = { 0 };
    for (guint i = 0; i < meter->readings->len; i++) {
        const PowerReading *reading = &g_array_index(meter->readings, PowerReading, i);
        if (reading->ended < from || reading->ended > to)
            continue;
        total.error = total.error ?: reading->error;
        *(reading->error ? &total.missed : &total.seconds) += reading->seconds;
        total.joules += reading->error ? 0 : reading->watts * reading->seconds;
    }
    return total;
}

/* Only readings taken during the attempt count. Before and after it, the node is idle. */
static bool mean_watts(const Meter *meter, double *watts, Error **err)
{
    const Attempt *attempt = meter->job->attempt;
    if (measures_wrong_machine(meter->job))
        return error_set(err, "the power command runs on this machine, and does not mention $" NODE_VARIABLE
                              ", which names the node that it should measure");
    double seconds = attempt->ended - attempt->started;
    MeterTotal all = add_up(meter, attempt->started, attempt->ended),
               settled = add_up(meter, attempt->started + SETTLING_S, attempt->ended);
    if (all.missed > MOST_MISSED * (all.missed + all.seconds))
        return error_set(err, "%s", all.error);
    if (!all.seconds || seconds - all.seconds > fmax(SILENCE_S, seconds / 2))
        return error_set(err, "the power command %s an attempt of %s",
                         all.seconds ? "answered for less than half of" : "did not answer within",
                         duration_rounded(seconds).text);
    *watts = settled.seconds ? settled.joules / settled.seconds : all.joules / all.seconds;
    return true;
}

void meter_conclude(Meter *meter)
{
    g_autoptr(Error) err = NULL;
    Attempt *attempt = meter->job->attempt;
    if (attempt->outcome != OUTCOME_OK || mean_watts(meter, &attempt->metered_watts, &err))
        return;
    attempt->meter_error = g_intern_string(err->message);
}

void meter_free(Meter *meter)
{
    if (meter->pid > 0)
        reap_command(meter);
    fd_close(&meter->out);
    fd_close(&meter->errors);
    alarm_clear(&meter->alarm);
    g_array_unref(meter->readings);
    g_free(meter);
}
