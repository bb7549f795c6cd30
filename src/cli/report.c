#include "report/report.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/conduct.h"
#include "judge/judge.h"

typedef struct {
    const char *format, *output;
} Options;

static const Option options[] = {
    { "format", 'f', OPTION_TEXT, offsetof(Options, format), "FORMAT", "text or json", "text" },
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "FILE",
      "Write it there, not to standard output" },
    { 0 },
};

static int report(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *dir = arguments->operands->pdata[0];
    bool json = g_ascii_strcasecmp(given->format, "json") == 0;
    if (!json && g_ascii_strcasecmp(given->format, "text") != 0)
        return print_usage_error("the formats are: text, json", "unknown format '%s'", given->format);
    g_autoptr(Error) err = NULL;
    g_autoptr(Suite) suite = conduct_suite_of(dir);
    if (!suite)
        return EXIT_USAGE;
    g_autoptr(Run) run = run_open(dir, suite, RUN_READ, &err);
    if (!run)
        return print_error(err, EXIT_USAGE);
    g_autoptr(Result) result = judge_record(run->record);
    g_autofree char *text =
        json ? report_json(result) : report_text(result, dir, !given->output && colour_wanted(STDOUT_FILENO));
    if (given->output)
        return file_write(given->output, text, 0666, &err) ? 0 : print_error(err, EXIT_USAGE);
    print_result(g_steal_pointer(&text));
    return 0;
}

const Command command_report = {
    { "report", "DIR", "Show the result of a run again",
      "It is judged afresh from the journal, so the run may be unfinished or still going. Exits with 0 "
      "whatever the verdict.",
      options,
      "seatrial report results/today\n"
      "seatrial report results/today -f json | jq .score\n" },
    sizeof(Options),
    .least = 1,
    .most = 1,
    .run = report,
};
