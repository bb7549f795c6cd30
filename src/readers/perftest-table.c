#include "readers/perftest-table.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { MOST_COLUMNS = 12 };

/* Each column's title starts with # or has a unit in brackets, except for "tps average". */
static int columns_before(const char *heading, const char *end)
{
    int count = 0;
    for (const char *at = heading; at < end; at++)
        count += *at == '#' || *at == '[' || g_str_has_prefix(at, "tps average");
    return count;
}

static int column_of(const char *heading, const char *title)
{
    const char *found = strstr(heading, title);
    return found ? columns_before(heading, found) : -1;
}

bool perftest_heading(const char *line, PerftestLayout *layout)
{
    const char *heading = strstr(line, "#bytes");
    if (!heading)
        return false;
    *layout = (PerftestLayout){
        .columns = columns_before(heading, strchr(heading, '\0')),
        .iterations = column_of(heading, "#iterations"),
        .bandwidth = column_of(heading, "BW average["),
        .messages = column_of(heading, "MsgRate["),
        .median = column_of(heading, "t_typical["),
        .mean = column_of(heading, "t_avg["),
        .p99 = column_of(heading, "99% percentile["),
        .max = column_of(heading, "t_max["),
        .gigabits = strstr(heading, "[Gb/sec]") ? 1 : PERFTEST_MIB_IN_GIGABITS,
    };
    if ((layout->bandwidth >= 0) == (layout->median >= 0 || layout->mean >= 0))
        layout->columns = 0;
    return true;
}

/* Returns how many numbers LINE has, or 0 if it has anything else. */
static int read_numbers(const char *line, double numbers[MOST_COLUMNS])
{
    g_autofree char *copy = g_strdup(line);
    int count = 0;
    for (char *rest, *word = strtok_r(copy, " \t\r", &rest); word; word = strtok_r(NULL, " \t\r", &rest))
        if (count == MOST_COLUMNS || !number_parse(word, &numbers[count], NULL) || numbers[count++] < 0)
            return 0;
    return count;
}

static double cell(const double *numbers, int column)
{
    return column < 0 ? NAN : numbers[column];
}

bool perftest_row(const char *line, const PerftestLayout *layout, PerftestRow *row)
{
    double numbers[MOST_COLUMNS] = { 0 };
    if (!layout->columns || read_numbers(line, numbers) < layout->columns)
        return false;
    *row = (PerftestRow){
        .bytes = numbers[0],
        .iterations = cell(numbers, layout->iterations),
        .bandwidth = cell(numbers, layout->bandwidth) * layout->gigabits,
        .messages = cell(numbers, layout->messages),
        .latency = cell(numbers, layout->median >= 0 ? layout->median : layout->mean),
        .mean_latency = cell(numbers, layout->mean),
        .p99_latency = cell(numbers, layout->p99),
        .max_latency = cell(numbers, layout->max),
    };
    return true;
}

GArray *perftest_rows(const char *text)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(PerftestRow));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    PerftestLayout layout = { 0 };
    PerftestRow row;
    for (char **line = lines; *line; line++)
        if (!perftest_heading(*line, &layout) && perftest_row(*line, &layout, &row))
            g_array_append_val(rows, row);
    return rows;
}
