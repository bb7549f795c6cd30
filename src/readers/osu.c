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
    double size;           /* of the last row, or -1 */
    const Column *profile; /* what a table with a column for each window holds */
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
    if (column.measure.unit && strstr(heading, "Tail BW"))
        g_strlcpy(column.name, name, sizeof column.name);
    else if (column.measure.unit)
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
        if (g_str_has_prefix(heading, "Transmit Size"))
            tool_run_label(table->run->variant, "derived_type", "yes");
    }
}

/* osu_mbw_mr -V heads each column with the size of a window. */
static void read_windows(OsuTable *table, const char *text)
{
    Word words[MOST_COLUMNS];
    table->count = line_words(text, words, MOST_COLUMNS);
    table->sized = true;
    table->size = -1;
    for (int i = 0; i < table->count; i++) {
        Column *column = &table->columns[i];
        *column = *table->profile;
        column->measure.detail |= i < table->count - 1;
        g_snprintf(column->name, sizeof column->name, "%s_window%.0f", table->profile->name,
                   word_number(words[i]));
    }
}

/* The next size, padded as in a row, or a size beside a figure that could not be computed. */
static bool is_broken_row(const OsuTable *table, const Word *words, int count, double size)
{
    Word cell = count > 0 ? words[table->sized] : (Word){ "", 0 };
    if (word_is(cell, "inf") || word_is(cell, "nan") || word_is(cell, "-nan") || word_is(cell, "-inf") ||
        (word_number(cell) < 0 && word_decimals(cell)))
        return true;
    return table->sized && size == 2 * table->size && size > 0 &&
           (count == 0 || g_str_has_prefix(words[0].at + words[0].length, "  "));
}

static void read_row(OsuTable *table, const Lines *lines)
{
    Word words[MOST_COLUMNS + 2], *cells = words + table->sized;
    int count = line_words(lines->text, words, table->count + table->sized + 1) - table->sized;
    double size = !table->sized ? 0 : count < 0 || word_decimals(words[0]) ? NAN : word_number(words[0]);
    if (!(size >= 0 && size < 0x1p53))
        return;
    if (count > 0 ? !g_ascii_isdigit(*cells[0].at) : lines->ended || !table->sized) {
        if (is_broken_row(table, words, count, size))
            tool_run_fail(table->run, lines->number, "a row has no figure, or is mixed with other output");
        return;
    }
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
    /* The rate of a few bytes may round to 0. */
    if (word_number(cells[0]) == 0 &&
        (table->columns[0].measure.lower ? size > 0 || !table->sized : size >= 1024))
        tool_run_fail(table->run, lines->number, "a row has a figure of 0, so nothing was moved");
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

/* -T all prints the table again for each type, in some releases without its headings. */
static void begin_type(OsuTable *table, ToolLog *log, long line)
{
    const ToolRun *earlier = table->run;
    table->run = tool_run_begin(log);
    table->run->line = line;
    table->size = -1;
    json_object_update(table->run->params, earlier->params);
    json_object_update(table->run->variant, earlier->variant);
}

static void read_remark(OsuTable *table, ToolLog *log, const char *remark, long line)
{
    static const char *const options[][2] = {
        { "# Send Buffer on", "buffers" },
        { "# Rank 0 Memory on", "buffers" },
        { "# Window creation:", "window" },
        { "# Synchronization:", "synchronization" },
        { "# Number of Sender threads:", "senders" },
        { "# Number of Receiver threads:", "receivers" },
        { "# Number of forked processes in sender:", "senders" },
        { "# Number of forked processes in receiver:", "receivers" },
    };
    static const Column bandwidth = { "bandwidth", { "MB/s" } },
                        messages = { "messages", { "1/s", .detail = true } };
    json_t *variant = table->run->variant;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        tool_run_label(variant, options[i][1], line_after(remark, options[i][0]));
    tool_run_label_word(variant, "pairs", word_after(remark, "[ pairs:"));
    tool_run_label_word(variant, "window", word_after(remark, "[ window size:"));
    if (strstr(remark, "# Datatype:")) {
        if (table->size >= 0)
            begin_type(table, log, line);
        tool_run_label_word(table->run->setting, "type", word_after(remark, ":"));
    } else if (strstr(remark, "Bandwidth (MB/sec)") || strstr(remark, "Message Rate Profile")) {
        table->profile = strstr(remark, "Profile") ? &messages : &bandwidth;
    } else if (table->profile && word_number(word_after(remark, "#")) > 0) {
        read_windows(table, remark + 1);
        table->profile = &bandwidth;
    } else if (strstr(remark, "(us)") || strstr(remark, "MB/s") || strstr(remark, "Messages/s")) {
        read_headings(table, remark + 1);
    }
}

static void read_osu(ToolLog *log)
{
    OsuTable table = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *remark = strchr(lines.text, '#'), *title = remark ? line_after(remark, "# OSU ") : NULL;
        if (title) {
            begin_table(&table, log, title);
            table.run->line = lines.number;
        } else if (table.run && remark) {
            read_remark(&table, log, remark, lines.number);
        }
        if (!title && table.count)
            read_row(&table, &lines);
        if (table.run && !g_ascii_isdigit(*lines.text) && strstr(lines.text, "DATA VALIDATION ERROR")) {
            tool_run_fail(table.run, lines.number, "it reports '%s'", lines.text);
            table.run->attempt->wrong_answer = true;
        }
    }
}

const ToolFormat format_osu = {
    "osu", { "# OSU " }, "keep all that a program such as osu_bw prints", read_osu, .writers = WRITERS_FIRST
};
