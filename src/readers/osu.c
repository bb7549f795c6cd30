/* The OSU micro-benchmarks: a title, headings, and a row for each size. Nothing marks the end. */
#include "readers/formats.h"

#include <math.h>

enum { MOST_COLUMNS = 24 };

typedef struct {
    char name[48];
    Measure measure;
    bool check; /* it says Pass or Fail */
} Column;

typedef struct {
    ToolRun *run;
    Column columns[MOST_COLUMNS];
    int count;
    bool sized;
    double size; /* of the last row, or -1 */
} OsuTable;

/* "Avg Latency(us)" is latency, and "MB/s" is bandwidth. */
static Column column_from(const char *heading, bool first)
{
    g_autofree char *plain = g_strndup(heading, strcspn(heading, "(")), *name = name_from(plain);
    bool time = strstr(heading, "(us)"), rate = strstr(heading, "MB/s"),
         messages = strstr(heading, "Messages/s");
    Column column = { .measure = { time                   ? "us"
                                   : rate                 ? "MB/s"
                                   : messages             ? "1/s"
                                   : strchr(heading, '%') ? "%"
                                                          : NULL,
                                   time, !first },
                      .check = strstr(heading, "Validation") };
    if (column.measure.unit)
        g_strlcpy(column.name,
                  rate       ? "bandwidth"
                  : messages ? "messages"
                             : name + (g_str_has_prefix(name, "avg_") ? 4 : 0),
                  sizeof column.name);
    return column;
}

/* Headings have single spaces within them, and end at two or at a unit. */
static void read_headings(OsuTable *table, const char *text)
{
    text += strspn(text, " \t");
    table->sized = g_str_has_prefix(text, "Size");
    table->count = 0;
    for (text += table->sized ? 4 : 0; *(text += strspn(text, " \t")) && table->count < MOST_COLUMNS;) {
        size_t length = 1;
        while (text[length] && text[length] != '\t' && text[length - 1] != ')' &&
               strncmp(text + length, "  ", 2) != 0)
            length++;
        g_autofree char *heading = g_strndup(text, length);
        table->columns[table->count] = column_from(heading, table->count == 0);
        table->count++;
        text += length;
    }
}

static void read_row(OsuTable *table, const Lines *lines)
{
    Word words[MOST_COLUMNS + 2], *cells = words + table->sized;
    int count = line_words(lines->text, words, table->count + table->sized + 1) - table->sized;
    double size = !table->sized ? 0 : count < 0 || word_decimals(words[0]) ? NAN : word_number(words[0]);
    if (!(size >= 0 && size < 0x1p53) ||
        (count > 0 ? !g_ascii_isdigit(*cells[0].at) : lines->ended || !table->sized))
        return;
    if (count > 0 && lines->ended && !word_decimals(cells[0]))
        return; /* other output, since every figure has decimals */
    bool whole = count == table->count && size > table->size;
    for (int i = 0; whole && i < count; i++)
        if (table->columns[i].check && !word_is(cells[i], "Pass")) {
            tool_run_fail(table->run, lines->number, "its validation does not say Pass");
            table->run->attempt->wrong_answer |= word_is(cells[i], "Fail");
        } else if (*table->columns[i].name) {
            whole = word_number(cells[i]) >= 0 && word_decimals(cells[i]) >= 2;
        }
    if (!whole) {
        tool_run_fail(table->run, lines->number, "a row is cut off, or mixed with other output");
        return;
    }
    table->size = size;
    for (int i = 0; i < count; i++) {
        const Column *column = &table->columns[i];
        if (*column->name && table->sized)
            tool_run_add_of(table->run, column->name, size_name((guint64)size).text, word_number(cells[i]),
                            column->measure);
        else if (*column->name)
            tool_run_add(table->run, column->name, word_number(cells[i]), column->measure);
    }
}

static void begin_table(OsuTable *table, ToolLog *log, const char *title)
{
    const char *end = strstr(title, " Test");
    g_autofree char *test = g_strndup(title, end ? (size_t)(end - title) : strlen(title)),
                    *name = name_from(test);
    *table = (OsuTable){ tool_run_begin(log), .size = -1 };
    tool_run_label(table->run->params, "test", name);
}

static bool tells_of_death(const char *line)
{
    static const char *const deaths[] = { "BAD TERMINATION",       "MPI_ABORT was invoked",
                                          "exited on signal",      "non-zero exit code",
                                          "srun: error:",          "DUE TO TIME LIMIT",
                                          "DATA VALIDATION ERROR", "Segmentation fault" };
    for (size_t i = 0; i < G_N_ELEMENTS(deaths); i++)
        if (strstr(line, deaths[i]))
            return true;
    return false;
}

static void read_osu(ToolLog *log)
{
    OsuTable table = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *remark = strchr(lines.text, '#'), *title = remark ? line_after(remark, "# OSU ") : NULL;
        if (title) {
            begin_table(&table, log, title);
        } else if (table.run && remark && strstr(remark, "# Datatype:")) {
            if (table.size >= 0) { /* -T all: the table again */
                json_t *params = table.run->params;
                table = (OsuTable){ tool_run_begin(log), .size = -1 };
                json_object_update(table.run->params, params);
            }
            tool_run_label_word(table.run->setting, "type", word_after(remark, ":"));
        } else if (table.run && remark && (strstr(remark, "(us)") || strstr(remark, "MB/s"))) {
            read_headings(&table, remark + 1);
        } else if (table.count) {
            read_row(&table, &lines);
        }
        if (table.run && !g_ascii_isdigit(*lines.text) && tells_of_death(lines.text))
            tool_run_fail(table.run, lines.number, "the run is cut off: '%s'", lines.text);
    }
}

const ToolFormat format_osu = {
    "osu", { "# OSU " }, "keep all that a program such as osu_bw prints", read_osu
};
