#include "shim/sensors/gpus.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "gpu/sampling.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_CARDS = 64, ROW_SIZE = 320, LAST_LOOK_S = 2, EXIT_WAIT_S = 2, STARTUP_S = 15 };

typedef struct {
    char before[ROW_SIZE], latest[ROW_SIZE];
    long rows; /* counted from the sampler's start, and again from the command's end */
    double folds[COLUMN_COUNT][FOLD_COUNT];
} SampledGpu;

static struct {
    SampledGpu *cards;    /* NULL until opened */
    int count, pipe, cue; /* the sampler's output and input */
    pid_t sampler_parent;
    bool folding, ours;
    double opened, wait, heard, waited;
    char line[ROW_SIZE], complaint[ROW_SIZE];
    size_t filled;
} state;

/* Writes to IDS the GPUs to sample: those that the command may use, or the one of them that WHICH numbers. An
 * empty list means every GPU. */
static void choose(const GpuVendor *vendor, const char *which, char *ids, size_t size)
{
    const char *visible = getenv(vendor->visibility);
    bool all = strcmp(which, "all") == 0;
    if (!visible || !*visible || *visible == '-') {
        snprintf(ids, size, "%s", all ? "" : which);
        return;
    }
    for (long skip = all ? 0 : strtol(which, NULL, 10); skip > 0 && strchr(visible, ','); skip--)
        visible = strchr(visible, ',') + 1;
    snprintf(ids, size, "%.*s", (int)strcspn(visible, all ? "" : ","), visible);
}

static void become_sampler(const SensorOptions *options)
{
    const GpuVendor *vendor = gpu_vendor_or_usual(options->vendor);
    if (vendor->sample) {
        vendor->sample(vendor, options->gpus);
        _exit(0);
    }
    const char *program = options->gpu_sampler;
    char ids[4096] = "--id=", *list = ids + strlen(ids);
    choose(vendor, options->gpus, list, sizeof ids - strlen(ids));
    if (program)
        execl(program, program, vendor->sample_command, *list ? ids : NULL, NULL);
    else
        program = vendor->exec_sample_tool(*list ? ids : NULL);
    dprintf(STDOUT_FILENO, "cannot run %s\n", program);
    _exit(1);
}

/* A process that ignores SIGCHLD is not charged for its children. With this one between the shim and the
 * sampler, the sampler's time and memory stay out of the workload's. */
static void become_sampler_parent(const SensorOptions *options, int input, int output)
{
    sigset_t set;
    sigemptyset(&set);
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* which the shim has blocked */
    signal(SIGCHLD, SIG_IGN);
    pid_t sampler = fork();
    if (sampler == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_SETMASK, &set, NULL);
        setpgid(0, 0);
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        become_sampler(options);
    }
    close(output);
    sigaddset(&set, SIGTERM);
    while (sampler > 0 && sigwaitinfo(&set, NULL) < 0)
        ;
    if (sampler > 0 && waitpid(sampler, NULL, WNOHANG) == 0 && kill(-sampler, SIGKILL) != 0)
        kill(sampler, SIGKILL);
    wait(NULL);
    _exit(0);
}

void gpus_open(const SensorOptions *options)
{
    int ends[2], cue[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || pipe2(cue, O_CLOEXEC) != 0)
        return;
    if ((state.sampler_parent = fork()) == 0) {
        close(cue[1]);
        become_sampler_parent(options, cue[0], ends[1]);
    }
    close(cue[0]);
    close(ends[1]);
    state.cue = cue[1];
    state.ours = options->gpu_sampler || gpu_vendor_or_usual(options->vendor)->sample;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    state.cards = calloc(MOST_CARDS, sizeof *state.cards);
    state.pipe = ends[0];
    state.opened = clock_now();
    state.wait = options->gpu_wait;
}

static void fold(double *items, double value)
{
    if (items[FOLD_N]++ == 0)
        items[FOLD_FIRST] = items[FOLD_LEAST] = value;
    items[FOLD_LEAST] = value < items[FOLD_LEAST] ? value : items[FOLD_LEAST];
    items[FOLD_MOST] = value > items[FOLD_MOST] ? value : items[FOLD_MOST];
    items[FOLD_SUM] += value;
    items[FOLD_BITS] = (double)((long long)items[FOLD_BITS] | (long long)value);
}

static void take_line(const char *line)
{
    if (row_number(line, COLUMN_INDEX) < 0) {
        if (!*state.complaint)
            snprintf(state.complaint, sizeof state.complaint, "%s", line);
        return;
    }
    SampledGpu *card = state.cards;
    while (card < state.cards + state.count && strncmp(card->latest, line, strcspn(line, ",") + 1) != 0)
        card++;
    if (card == state.cards + MOST_CARDS)
        return;
    state.count += card == state.cards + state.count;
    snprintf(card->latest, sizeof card->latest, "%s", line);
    card->rows++;
    for (GpuColumn column = COLUMN_UTILISATION; state.folding && column < COLUMN_COUNT; column++)
        if (row_number(line, column) >= 0)
            fold(card->folds[column], row_number(line, column));
}

void gpus_drain(void)
{
    char chunk[4096];
    ssize_t n = -1;
    /* Reads a bounded amount, so that a sampler that prints without pause cannot keep the shim from its
     * deadlines. */
    for (int i = 0;
         i < 64 && state.cards && state.pipe >= 0 && (n = read(state.pipe, chunk, sizeof chunk)) > 0; i++)
        for (const char *c = chunk; c < chunk + n; c++)
            if (*c == '\n') {
                state.line[state.filled] = '\0';
                state.filled = 0;
                take_line(state.line);
            } else if (state.filled < sizeof state.line - 1) {
                state.line[state.filled++] = *c;
            }
    if (n == 0) {
        close(state.pipe);
        state.pipe = -1;
    }
}

/* The sampler prints its GPUs in turn, so all have been seen only when the first one's second row arrives. */
bool gpus_ready(void)
{
    gpus_drain();
    if (!state.cards || state.pipe < 0)
        return true;
    if (state.cards[0].rows < 2)
        return clock_now() > state.opened + STARTUP_S;
    state.heard = state.heard ? state.heard : clock_now();
    state.waited = clock_now() - state.heard;
    for (const SampledGpu *card = state.cards; card < state.cards + state.count; card++)
        if (row_number(card->latest, COLUMN_UTILISATION) > GPU_IDLE_PERCENT)
            return state.waited >= state.wait;
    return true;
}

void gpus_begin(void)
{
    gpus_drain();
    for (int i = 0; state.cards && i < state.count; i++)
        memcpy(state.cards[i].before, state.cards[i].latest, ROW_SIZE);
    state.folding = true;
    if (state.ours)
        dprintf(state.cue, "\n");
}

static void await_fresh_rows(void)
{
    double deadline = clock_now() + LAST_LOOK_S;
    for (int i = 0; i < state.count; i++)
        state.cards[i].rows = 0;
    close(state.cue);
    for (SampledGpu *card = state.cards; card < state.cards + state.count; card++) {
        for (; (state.ours || !card->rows) && state.pipe >= 0 && clock_now() < deadline; gpus_drain())
            poll(&(struct pollfd){ state.pipe, POLLIN, 0 }, 1, 100);
    }
}

void gpus_close(bool last_look)
{
    if (state.sampler_parent <= 0)
        return;
    state.folding = false;
    if (last_look)
        await_fresh_rows();
    if (waitpid(state.sampler_parent, NULL, WNOHANG) == 0)
        kill(state.sampler_parent, SIGTERM);
    for (double deadline = clock_now() + EXIT_WAIT_S;
         waitpid(state.sampler_parent, NULL, WNOHANG) == 0 && clock_now() < deadline;)
        usleep(1000);
    state.sampler_parent = 0;
}

void gpus_put_rows(FILE *sample)
{
    fputs(",\"gpus\":[", sample);
    for (int i = 0; i < state.count; i++) {
        fputs(i ? "," : "", sample);
        put_json_string(sample, state.cards[i].latest);
    }
    fputc(']', sample);
}

void gpus_print(FILE *report)
{
    if (!state.cards)
        return;
    fprintf(report, ",\"gpu\":{\"waited\":%.3f,\"complaint\":", state.waited);
    put_json_string(report, state.complaint);
    fputs(",\"cards\":[", report);
    for (const SampledGpu *card = state.cards; card < state.cards + state.count; card++) {
        fputs(card == state.cards ? "{\"before\":" : ",{\"before\":", report);
        put_json_string(report, card->before);
        fputs(",\"after\":", report);
        put_json_string(report, card->rows ? card->latest : "");
        fputs(",\"folds\":[", report);
        for (int column = 0; column < COLUMN_COUNT; column++)
            for (int item = 0; item < FOLD_COUNT; item++)
                fprintf(report, "%s%.15g%s",
                        item     ? ","
                        : column ? ",["
                                 : "[",
                        card->folds[column][item], item == FOLD_COUNT - 1 ? "]" : "");
        fputs("]}", report);
    }
    fputs("]}", report);
}
