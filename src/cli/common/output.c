#include "cli/common/output.h"

#include "base/os/file.h"
#include "base/text.h"
#include "model/history.h"

const char *output_ending(const char *output)
{
    const char *ending = output ? strrchr(output, '.') : NULL;
    return ending && g_regex_match_simple("^\\.(?!(log|out|text)$)[a-z]{2,6}$", ending, G_REGEX_CASELESS, 0)
               ? ending
               : NULL;
}

int output_choose_format(const char *const *names, const char *format, const char *output)
{
    const char *dot = format ? NULL : output_ending(output), *wanted = dot ? dot + 1 : format;
    if (!wanted || (dot && !g_ascii_strcasecmp(wanted, "txt")))
        return 0;
    for (int i = 0; names[i]; i++)
        if (!g_ascii_strcasecmp(wanted, names[i]))
            return i;
    g_autofree char *hint = text_suggest(wanted, names, dot ? "choose one with --format" : "the formats are");
    if (dot)
        print_usage_error(hint, "no format has files that end with '%s'", dot);
    else
        print_usage_error(hint, "unknown format '%s'", format);
    return -1;
}

int output_deliver(char *text, const char *output, int exit_code)
{
    g_autoptr(Error) err = NULL;
    if (!output) {
        print_result(text);
        return exit_code;
    }
    bool written = file_write(output, text, 0666, &err);
    g_free(text);
    return written ? exit_code : print_error(err, EXIT_USAGE);
}

void output_warn_of_left_out(const GPtrArray *left_out)
{
    EACH(const LeftOut, each, left_out) {
        g_autofree char *text = g_strdup_printf("%s is left out: %s", each->path, each->why),
                        *clean = text_printable(text, strlen(text));
        print_remark("warning: %s\n", clean);
    }
}
