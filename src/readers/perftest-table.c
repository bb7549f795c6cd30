#include "readers/perftest-table.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { MOST_COLUMNS = 12 };

typedef struct {
    const char *mark; /* in the heading */
    int columns, column;
    double bits; /* a second, for each unit of bandwidth; 0 for a latency */
} Layout;

/* Until August 2024 perftest wrote MB/sec, and meant 2^20 bytes. */
static const Layout layouts[] = {
    { "BW average[Gb/sec]", 5, 3, 1e9 },
    { "BW average[MiB/sec]", 5, 3, 8 << 20 },
    { "BW average[MB/sec]", 5, 3, 8 << 20 },
    { "t_typical[usec]", 9, 4 },
    { "tps average", 4, 2 },
};

static const Layout *layout_of(const char *heading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (strstr(heading, layouts[i].mark))
            return &layouts[i];
    return NULL;
}

/* Returns how many numbers LINE has, or 0 if it has anything else. */
static int read_numbers(char *line, double numbers[MOST_COLUMNS])
{
    int count = 0;
    for (char *rest, *word = strtok_r(line, " \t\r", &rest); word; word = strtok_r(NULL, " \t\r", &rest))
        if (count == MOST_COLUMNS || !number_parse(word, &numbers[count], NULL) || numbers[count++] < 0)
            return 0;
    return count;
}

GArray *perftest_rows(const char *text)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(PerftestRow));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const Layout *layout = NULL;
    for (char **line = lines; *line; line++) {
        double numbers[MOST_COLUMNS] = { 0 };
        if (strstr(*line, "#bytes")) {
            layout = layout_of(*line);
        } else if (layout && read_numbers(*line, numbers) >= layout->columns) {
            double value = numbers[layout->column];
            PerftestRow row = { numbers[0], numbers[1], layout->bits ? value * (layout->bits / 1e9) : NAN,
                                layout->bits ? NAN : value };
            g_array_append_val(rows, row);
        }
    }
    return rows;
}
