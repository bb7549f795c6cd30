#include "report/report.h"
#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/runs.h"
#include "fleet/chain.h"
#include "model/tags.h"

#include <fcntl.h>
#include <stdio.h>

typedef struct {
    const char *format, *output;
    GPtrArray *tags;
    Overrides gates;
} Options;

static const Option options[] = {
    OUTPUT_OPTIONS(Options, REPORT_FORMATS(LISTED) "or zip"),
    TAG_OPTION(Options),
    { "min", 0, OPTION_LIST, offsetof(Options, gates.min), "GATE",
      "Add a gate on the lowest figure that passes, as WORKLOAD.METRIC=VALUE; may be repeated" },
    { "max", 0, OPTION_LIST, offsetof(Options, gates.max), "GATE",
      "Add a gate on the highest figure that passes, in the same form; may be repeated" },
    { 0 },
};

typedef struct {
    const char *name, *ending;
    ReportWriter *write; /* NULL for the zip, which is not text */
} ReportFormat;

#define ROW(name, ending) { #name, ending, report_##name },
#define NAME(name, ending) #name,
#define ENDING(name, ending) " " ending

static const ReportFormat formats[] = { REPORT_FORMATS(ROW){ "zip", ".zip" } };

/* Returns NULL if --format, or else the extension of --output, belongs to no format. */
static const ReportFormat *choose_format(const Options *given)
{
    const char *ending = output_ending(given->output);
    for (const ReportFormat *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        if (given->format ? !g_ascii_strcasecmp(given->format, format->name)
                          : ending && !g_ascii_strcasecmp(ending, format->ending))
            return format;
    return !given->format && !ending ? formats : NULL;
}

static bool write_zip(const Result *result, const char *dir, const char *output, Error **err)
{
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
        return error_set(err, "%s is a zip already", dir);
    if (!output && isatty(STDOUT_FILENO)) {
        error_set(err, "a zip cannot be shown on a terminal");
        return error_hint(err, "name a file with --output");
    }
    auto_fd int fd =
        output ? open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : dup(STDOUT_FILENO);
    if (fd < 0)
        return error_errno(err, "cannot write %s", output ? output : "the zip");
    g_autoptr(GPtrArray) left_out = words_new();
    bool written = run_write_zip(result, dir, fd, left_out, err);
    EACH(const char, name, left_out)
        print_remark("warning: the zip leaves out %s, whose secrets are not yet masked\n", name);
    if (written)
        return true;
    if (output && g_file_test(output, G_FILE_TEST_IS_REGULAR))
        unlink(output);
    return false;
}

#define CHAIN_ROW(name) { #name, report_chain_##name },
#define CHAIN_NAME(name) " " #name

static int report_chain(const GPtrArray *dirs, const ReportFormat *format, const char *output)
{
    static const struct {
        const char *name;
        ChainWriter *write;
    } writers[] = { CHAIN_FORMATS(CHAIN_ROW) };
    ChainWriter *write = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        write = text_is(writers[i].name, format->name) ? writers[i].write : write;
    if (!write)
        return print_usage_error("report on one run, or choose one of:" CHAIN_FORMATS(CHAIN_NAME),
                                 "a run and its retests have no format '%s'", format->name);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    GPtrArray *runs = pool_array(pool);
    EACH(const char, dir, dirs) {
        ChainRun *run = pool_alloc(pool, sizeof *run);
        *run = (ChainRun){ command_read_result(dir, pool), dir };
        if (!run->result)
            return EXIT_USAGE;
        g_ptr_array_add(runs, run);
    }
    const Chain *chain = chain_judge(runs, pool, &err);
    if (!chain)
        return print_error(err, EXIT_USAGE);
    bool on_screen = write == report_chain_text && !output;
    return output_deliver(on_screen ? report_chain_terminal(chain, colour_wanted(STDOUT_FILENO))
                                    : write(chain),
                          output, verdict_exit_code(chain->verdict));
}

static int report(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *dir = arguments->operands->pdata[0];
    const ReportFormat *format = choose_format(given);
    if (!format && !given->format)
        return print_usage_error(
            "end it with one of" REPORT_FORMATS(ENDING) " .zip, or choose with --format; "
                                                        "for a PDF, print the HTML from a browser",
            "no format has a name like '%s'", given->output);
    if (!format) {
        g_autofree char *hint =
            text_suggest(given->format, WORDS(REPORT_FORMATS(NAME) "zip"), "the formats are");
        return print_usage_error(hint, "unknown format '%s'", given->format);
    }
    if (arguments->operands->len > 1 && given->tags)
        return print_usage_error("report on one run, or leave out --tag",
                                 "a run and its retests take no tags");
    bool gated = given->gates.min || given->gates.max;
    if (gated && (!format->write || arguments->operands->len > 1))
        return print_usage_error("leave out --min and --max, or report on one run in another format",
                                 "%s cannot have gates that were added afterwards",
                                 format->write ? "a run with its retests"
                                               : "a zip is the run's own record, and");
    if (arguments->operands->len > 1)
        return report_chain(arguments->operands, format, given->output);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    g_autoptr(Problems) problems = problems_new();
    const Result *result = run_read_with_gates(dir, gated ? &given->gates : NULL, pool, problems);
    if (!result) {
        print_problems(problems);
        return EXIT_USAGE;
    }
    if (!tags_add(result->tags, given->tags, &err))
        return print_error(err, EXIT_USAGE);
    bool on_screen = format->write == report_text && !given->output;
    if (!result->record->ended && !on_screen)
        fprintf(stderr, "warning: the run is unfinished\n");
    if (!format->write)
        return write_zip(result, dir, given->output, &err) ? 0 : print_error(err, EXIT_USAGE);
    char *text =
        on_screen ? report_terminal(result, dir, colour_wanted(STDOUT_FILENO)) : format->write(result, dir);
    if (!text)
        return print_usage_error("save a run in which some node passed, and that declares its metrics",
                                 "%s has no figure that could stand for healthy hardware", dir);
    return output_deliver(text, given->output, gated ? verdict_exit_code(result->verdict) : 0);
}

const Command command_report = {
    { "report", "DIR [RETEST...]", "Show the result of a run again, in any format",
      "DIR is a run directory, or a zip that this command has made. The run is judged again from its "
      "journal, so it may be unfinished or still in progress. Exits with 0 whatever the verdict, unless "
      "--min or --max is given. Given a fleet's run and its retests, in any order, it makes one report of "
      "them all, and exits with the code of their joint verdict.",
      options,
      "seatrial report results/today\n"
      "seatrial report results/today -f json | jq .score\n"
      "seatrial report results/today -o today.zip\n"
      "seatrial report results/today --max encode.wall_time=100ms\n"
      "seatrial report first second third -o acceptance.html\n" },
    sizeof(Options),
    .least = 1,
    .most = -1,
    .run = report,
};
