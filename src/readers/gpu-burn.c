/* Reads gpu-burn, which prints lines of progress with an item for each GPU, and then OK or FAULTY for each.
 * That verdict is not enough, since a GPU that died or hung without a wrong answer still ends as OK. */
#include "readers/formats.h"
#include "readers/parts.h"

#include <math.h>

#define PROGRESS "proc'd:"

enum { MOST_GPUS = 64, MOST_PROGRESS_WORDS = 10 * MOST_GPUS };

/* A GPU has hung if its last silence is at least LEAST_SILENCE per cent of the run, and SILENCE_FACTOR times
 * as long as any earlier one. */
enum { LEAST_SILENCE = 10, SILENCE_FACTOR = 3 };

typedef struct {
    double products, gflops, errors, temperature;
} GpuProgress;

typedef struct {
    GpuProgress last;
    double earlier_errors;     /* its count starts again after each summary */
    double heard, longest_gap; /* in per cent of the run */
} BurnGpu;

typedef struct {
    ToolRun *run;
    BurnGpu gpus[MOST_GPUS];
    int count;
    double percent, hottest;
    double tested; /* the number of GPUs in the final summary, or 0 before that */
    int verdicts;
    Word first_gpu; /* Its UUID. The log does not name its host, so this tells two nodes' logs apart. */
} Burn;

/* Returns how many GPUs TEXT lists, or 0 if it is not whole. The oldest releases give no rates. */
static int parse_progress(const char *text, GpuProgress gpus[MOST_GPUS])
{
    Word words[MOST_PROGRESS_WORDS];
    enum { PRODUCTS, ERRORS, TEMPERATURES } section = PRODUCTS;
    int counts[3] = { 0 }, total = line_words(text, words, MOST_PROGRESS_WORDS);
    for (int i = 0; i < total; i++) {
        double value = word_number(words[i]);
        int *count = &counts[section];
        if (word_is(words[i], "errors:"))
            section = ERRORS;
        else if (word_is(words[i], "temps:"))
            section = TEMPERATURES;
        else if (section == PRODUCTS && *count && *words[i].at == '(')
            gpus[*count - 1].gflops = word_number((Word){ words[i].at + 1, words[i].length - 1 });
        else if (isnan(value) || *count == (section == PRODUCTS ? MOST_GPUS : counts[PRODUCTS]))
            continue;
        else if (section == PRODUCTS)
            gpus[(*count)++] = (GpuProgress){ value, NAN, 0, NAN };
        else if (section == ERRORS)
            gpus[(*count)++].errors = fabs(value); /* its int can overflow */
        else if (i + 1 < total && word_is(words[i + 1], "C"))
            gpus[(*count)++].temperature = value;
    }
    return section == TEMPERATURES && counts[ERRORS] == counts[PRODUCTS] ? counts[PRODUCTS] : 0;
}

static void take_progress(Burn *burn, const GpuProgress *now, int count, long line)
{
    if (burn->count && count != burn->count)
        tool_run_fail(burn->run, line, "the lines of several runs are mixed");
    burn->count = count;
    for (int i = 0; i < count; i++) {
        BurnGpu *gpu = &burn->gpus[i];
        if (now[i].errors > 0) {
            tool_run_fail(burn->run, line, "GPU %d gave wrong answers", i);
            burn->run->attempt->wrong_answer = true;
        }
        if (now[i].products < 0)
            tool_run_fail(burn->run, line, "GPU %d died", i);
        if (now[i].products != gpu->last.products) {
            gpu->longest_gap = fmax(gpu->longest_gap, burn->percent - gpu->heard);
            gpu->heard = burn->percent;
        }
        gpu->last = now[i];
        burn->hottest = fmax(burn->hottest, now[i].temperature);
    }
}

static void add_figures(const Burn *burn, long line)
{
    json_auto_t *rates = json_object();
    double errors = 0, fastest = NAN;
    for (int i = 0; i < burn->count; i++) {
        const BurnGpu *gpu = &burn->gpus[i];
        g_autofree char *name = g_strdup_printf("GPU %d", i);
        if (gpu->last.products == 0)
            tool_run_fail(burn->run, line, "GPU %d finished no work: it hung, or the run was too short", i);
        if (burn->percent - gpu->heard > fmax(LEAST_SILENCE, SILENCE_FACTOR * gpu->longest_gap))
            tool_run_fail(burn->run, line, "GPU %d finished no work after %g%% of the run", i, gpu->heard);
        if (gpu->last.gflops >= 0)
            json_object_set_new(rates, name, json_real(gpu->last.gflops));
        fastest = fmax(fastest, gpu->last.gflops);
        errors += gpu->earlier_errors + gpu->last.errors;
    }
    tool_run_add_parts(burn->run, "gflops", rates, (Measure){ "GFLOP/s" });
    tool_run_add(burn->run, "fastest_gflops", fastest, (Measure){ "GFLOP/s" });
    tool_run_add(burn->run, "errors", errors, (Measure){ .lower = true });
    tool_run_add(burn->run, "gpus", burn->count, (Measure){ 0 });
    tool_run_add(burn->run, "temperature", burn->hottest > 0 ? burn->hottest : NAN,
                 (Measure){ "C", .lower = true, .detail = true });
}

static void begin(Burn *burn, ToolLog *log, long line)
{
    if (burn->run)
        return;
    burn->run = tool_run_begin(log);
    burn->run->line = line;
}

static void finish(Burn *burn, long line)
{
    if (!burn->run)
        return;
    if (!burn->tested || burn->verdicts < burn->tested)
        tool_run_cut_off(burn->run, line, "OK or FAULTY for each GPU");
    else if (burn->count != burn->tested)
        tool_run_fail(burn->run, line, "it lacks the progress of its GPUs, which alone shows one that died");
    else
        add_figures(burn, line);
    if (burn->count)
        json_object_set_new(burn->run->params, "gpus", json_sprintf("%d", burn->count));
    tool_run_label_word(burn->run->setting, "first_gpu", burn->first_gpu);
    if (burn->count != 1) /* each GPU prints that line, in no fixed order */
        json_object_del(burn->run->setting, "device");
    *burn = (Burn){ .first_gpu = { "", 0 } };
}

/* The figure before the per cent sign that comes last between START and END, or NaN. */
static double percent_before(const char *start, const char *end)
{
    const char *sign = memrchr(start, '%', (size_t)(end - start)), *from = sign;
    while (sign && from > start && (g_ascii_isdigit(from[-1]) || from[-1] == '.'))
        from--;
    return sign ? word_number((Word){ from, (int)(sign - from) }) : NAN;
}

/* A log that has lost its carriage returns has many reports on one line. */
static void read_progress(Burn *burn, ToolLog *log, const Lines *lines)
{
    const char *start = lines->text;
    for (const char *at = strstr(start, PROGRESS), *next; at; start = at, at = next) {
        next = strstr(at + 1, PROGRESS);
        g_autofree char *text = next ? g_strndup(at, (size_t)(next - at)) : g_strdup(at);
        GpuProgress now[MOST_GPUS];
        double percent = percent_before(start, at);
        if (percent < burn->percent)
            finish(burn, lines->number);
        begin(burn, log, lines->number);
        burn->percent = fmax(burn->percent, percent);
        int count = parse_progress(text, now);
        if (count)
            take_progress(burn, now, count, lines->number);
        if (strstr(text, "(DIED!)") || strstr(text, "(WARNING!)"))
            tool_run_fail(burn->run, lines->number, "a GPU died, or gave wrong answers");
    }
}

static void read_settings(ToolRun *run, const char *line)
{
    tool_run_label_word(run->setting, "seconds", word_after(line, "Burning for "));
    tool_run_label_word(run->setting, "matrix_bytes", word_after(line, "Results are "));
    if (!strstr(line, "Initialized device "))
        return;
    tool_run_label_word(run->setting, "device", word_after(line, "Initialized device "));
    tool_run_label(run->params, "precision", strstr(line, "DOUBLES") ? "fp64" : "fp32");
    tool_run_label(run->setting, "tensor_cores", strstr(line, "Tensor Cores") ? "yes" : "no");
}

static bool is_complaint(const char *line)
{
    static const char *const complaints[] = { "Couldn't init ", "Failure during compute",
                                              "No clients are alive", "No CUDA devices",
                                              "Unable to determine the device handle" };
    for (size_t i = 0; i < G_N_ELEMENTS(complaints); i++)
        if (strstr(line, complaints[i]))
            return true;
    return false;
}

static void read_verdict(Burn *burn, const Lines *lines)
{
    Word verdict = word_after(line_after(lines->text, "GPU ") ?: "", ": ");
    if (word_is(verdict, "FAULTY")) {
        tool_run_fail(burn->run, lines->number, "GPU %d is FAULTY", burn->verdicts);
        burn->run->attempt->wrong_answer = true;
    } else if (!word_is(verdict, "OK")) {
        return;
    }
    if (++burn->verdicts >= burn->tested)
        finish(burn, lines->number);
}

/* "Burning for" does not mark the start of another run, since each child prints it again into a pipe. */
static void read_gpu_burn(ToolLog *log)
{
    Burn burn = { .first_gpu = { "", 0 } };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *line = lines.text;
        double tested = strstr(line, " GPUs:") ? word_number(word_after(line, "Tested ")) : NAN;
        bool complaint = is_complaint(line);
        read_progress(&burn, log, &lines);
        Word uuid = word_after(line, "(UUID: ");
        if (!burn.first_gpu.length)
            burn.first_gpu = (Word){ uuid.at, (int)strcspn(uuid.at, ") \t") };
        if (complaint || tested > 0 || strstr(line, "Burning for ") || strstr(line, "Initialized device "))
            begin(&burn, log, lines.number);
        if (!burn.run)
            continue;
        read_settings(burn.run, line);
        if (complaint)
            tool_run_fail(burn.run, lines.number, "it reports '%s'", line);
        for (int i = 0; i < burn.count && strstr(line, "Summary at:"); i++) {
            burn.gpus[i].earlier_errors += burn.gpus[i].last.errors;
            burn.gpus[i].last.errors = 0;
        }
        if (tested > 0)
            burn.tested = tested;
        else if (burn.tested)
            read_verdict(&burn, &lines);
    }
    finish(&burn, lines.number);
}

const ToolFormat format_gpu_burn = { "gpu-burn",
                                     { PROGRESS, "Burning for ", "Couldn't init a GPU test" },
                                     "keep all that gpu_burn prints",
                                     read_gpu_burn };
