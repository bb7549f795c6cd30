#include "cli/common/progress.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/print-queue.h"
#include "fleet/stages.h"
#include "judge/series.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LEAST_REDRAW_S 0.1
enum { BAR = 16, CASES_PER_STEP = 128 };

struct Progress {
    const Record *record;
    Secrets *secrets;
    bool live;
    guint tick;
    const Step *latest;
    int running;
    Estimate estimate;
    Estimate later; /* for the stages that are not planned yet */
    guint planned;
    guint ends; /* steps that have ended since the last estimate */
    double began, estimated, drawn;
    int shown; /* characters on the live line */
};

/* Replaces the live line. It erases with spaces, because NO_COLOR and dumb terminals rule out escape
 * codes. */
static void overwrite(Progress *progress, const char *line)
{
    int length = (int)g_utf8_strlen(line, -1);
    if (length || progress->shown)
        print_remark("\r%s%*s%s", line, MAX(0, progress->shown - length), "", length ? "" : "\r");
    progress->shown = length;
}

static char *describe_step(const Step *step)
{
    const Case *bench_case = step->bench_case;
    long counted = step->ended && step->outcome == OUTCOME_OK;
    if (step->warmup)
        return g_strdup_printf("%s, warm-up %ld", bench_case->label, bench_case->warmups + 1 - counted);
    return g_strdup_printf("%s, run %ld", bench_case->label, bench_case->runs + 1 - counted);
}

static char *describe_left(const Progress *progress)
{
    double left = progress->estimate.seconds - (clock_now() - progress->estimated);
    return left >= 1 ? g_strdup_printf(", about %s left", duration_rounded(round(left)).text) : g_strdup("");
}

static gboolean draw(void *data)
{
    Progress *progress = data;
    struct winsize size = { 0 };
    if (!progress->latest || print_queue_is_behind(STDERR_FILENO))
        return G_SOURCE_CONTINUE;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    Estimate estimate = progress->estimate;
    int filled = (int)(BAR * estimate.done / MAX(1, estimate.total));
    g_autofree char *step = describe_step(progress->latest), *left = describe_left(progress);
    g_autofree char *others =
        progress->running > 1 ? g_strdup_printf(" and %d more", progress->running - 1) : g_strdup("");
    g_autofree char *line = g_strdup_printf(
        "[%.*s%*s] %ld/%ld, %s%s: %s%s", filled, "################", BAR - filled, "", estimate.done,
        estimate.total, duration_rounded(floor(clock_now() - progress->began)).text, left, step, others);
    g_autofree char *fitted = text_excerpt(line, size.ws_col > 4 ? size.ws_col - 1 : 79);
    overwrite(progress, fitted);
    progress->drawn = clock_now();
    return G_SOURCE_CONTINUE;
}

static void say(void *data, const char *text)
{
    Progress *progress = data;
    g_autofree char *shown = text_excerpt(text, 400);
    secrets_mask_text(progress->secrets, shown);
    overwrite(progress, "");
    print_remark("%s\n", shown);
}

static void refresh(Progress *progress)
{
    if (progress->planned != progress->record->cases->len)
        progress->later = stages_estimate(progress->record);
    progress->planned = progress->record->cases->len;
    progress->estimate = plan_estimate(progress->record);
    progress->estimate.total += progress->later.total;
    progress->estimate.seconds += progress->later.seconds;
    progress->estimated = clock_now();
    progress->ends = 0;
}

/* Counts a step that has ended. A new estimate visits every case, so a run with many cases makes one only
 * every few steps. */
static void count_end(Progress *progress, const Step *step)
{
    Estimate *estimate = &progress->estimate;
    guint cases = progress->record->cases->len;
    estimate->done += step->outcome == OUTCOME_OK || outcome_is_failure(step->outcome);
    if (++progress->ends * CASES_PER_STEP >= cases || cases != progress->planned ||
        estimate->done >= estimate->total)
        refresh(progress);
}

static void on_started(void *data, const Step *step)
{
    Progress *progress = data;
    if (!progress->latest) {
        refresh(progress);
        if (!progress->live)
            print_remark("starting: %ld of %ld steps to run\n",
                         progress->estimate.total - progress->estimate.done, progress->estimate.total);
    }
    progress->latest = step;
    progress->running++;
    if (progress->live && (!progress->shown || clock_now() - progress->drawn > LEAST_REDRAW_S))
        draw(progress);
}

static char *describe_end(const Step *step)
{
    if (step->cause)
        return g_strdup(step->cause->reason ? step->cause->reason : outcome_names[step->outcome]);
    const Metric *first = NULL;
    EACH(const Metric, metric, step->bench_case->workload->metrics)
        first = first ?: isnan(series_value(step, metric->name, NULL)) ? NULL : metric;
    first = first ?: &usage_metrics[USAGE_WALL_TIME];
    const char *unit = first->unit;
    double value = series_value(step, first->name, &unit);
    return g_strdup_printf("%s %s%s%s", first->name, number_rounded(value, 4).text, unit ? " " : "",
                           unit ? unit : "");
}

static void on_ended(void *data, const Step *step)
{
    Progress *progress = data;
    progress->running--;
    count_end(progress, step);
    if (progress->live && step->outcome == OUTCOME_OK)
        return;
    g_autofree char *which = describe_step(step), *end = describe_end(step), *left = describe_left(progress);
    g_autofree char *line = g_strdup_printf("[%ld/%ld] %s: %s%s", progress->estimate.done,
                                            progress->estimate.total, which, end, step->cause ? "" : left);
    say(progress, line);
}

Progress *progress_new(const Record *record)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){ .record = record,
                            .secrets = secrets_new(record->suite),
                            .live = isatty(STDERR_FILENO) && !text_is(g_getenv("TERM"), "dumb"),
                            .began = clock_now() };
    if (progress->live)
        progress->tick = g_timeout_add(1000, draw, progress);
    return progress;
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    overwrite(progress, "");
    g_clear_handle_id(&progress->tick, g_source_remove);
    g_ptr_array_unref(progress->secrets);
    g_free(progress);
}

RunObserver progress_observer(Progress *progress)
{
    return (RunObserver){ say, on_started, on_ended, progress };
}
