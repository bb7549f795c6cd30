/* The only place that errors are printed. */
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/print-queue.h"

#include <time.h>
#include <unistd.h>

bool colour_wanted(int fd)
{
    const char *no_colour = g_getenv("NO_COLOR"), *terminal = g_getenv("TERM");
    return isatty(fd) && !(no_colour && *no_colour) && terminal && !text_is(terminal, "dumb");
}

void print_remark(const char *format, ...)
{
    print_queue_write(STDERR_FILENO, FORMAT_ARGUMENTS(format));
}

static void print_line(const char *label, const char *colour, const char *text)
{
    g_autofree char *shown = text_printable(text, strlen(text));
    if (colour && colour_wanted(STDERR_FILENO))
        print_remark("\033[1;%sm%s\033[0m %s\n", colour, label, shown);
    else
        print_remark("%s %s\n", label, shown);
}

static void print_with_hint(const Error *error, bool warning)
{
    print_line(warning ? "warning:" : "error:", warning ? "33" : "31", error->message);
    if (error->hint)
        print_line("  hint:", NULL, error->hint);
}

int print_error(const Error *error, int exit_code)
{
    print_with_hint(error, false);
    return exit_code;
}

int print_usage_error(const char *hint, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    return print_error(&(Error){ message, (char *)hint }, EXIT_USAGE);
}

bool print_problems(Problems *problems)
{
    problems_sort(problems);
    const char *last = NULL;
    EACH(const Problem, problem, problems->all) {
        if (!text_is(last, problem->error->message)) /* a mistake in a YAML anchor repeats for each alias */
            print_with_hint(problem->error, problem->warning);
        last = problem->error->message;
    }
    if (problems->errors >= PROBLEMS_KEPT)
        print_remark("stopped after %d mistakes\n", PROBLEMS_KEPT);
    return problems->errors == 0;
}

void print_result(char *text)
{
    print_queue_write(STDOUT_FILENO, text);
}

void print_hep_score_log(const char *level, const char *text)
{
    g_autofree char *shown = text_printable(text, strlen(text));
    char now[32];
    strftime(now, sizeof now, "%Y-%m-%d %H:%M:%S", localtime(&(time_t){ time(NULL) }));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(shown), "\n", -1);
    for (char **line = lines; *line; line++)
        print_remark("%s hepscore [%s] %s\n", now, level, *line);
}
