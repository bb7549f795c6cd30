/* nccl-tests and rccl-tests. A row is printed in three pieces, and other output can land between them. */
#include "base/text.h"
#include "readers/formats.h"
#include "transport/nccl-log.h"

#include <math.h>

enum { MOST_WORDS = 48, HALF = 4 };

typedef struct {
    double time, algbw, busbw;
    double wrong; /* NaN if it is not known */
    bool checked;
} Half;

typedef struct {
    long line; /* 0 when no row is open */
    double size, count;
    int element, halves;
    const char *type;
    char redop[8];
    bool rooted;
    bool strayed; /* its first half did not follow its start, and so may really be its second */
    Half half[2];
} NcclRow;

typedef struct {
    ToolRun *run;
    bool begun, headed, bounded, averaged; /* it has had # nThread; the headings; each line of the footer */
    bool closed;                           /* it has been given its transports */
    bool has_redop, has_root, counts_wrong;
    int width, check; /* the cells in half a row, and which of them is the check */
    long ranks;
    double ranks_each; /* in one process: its threads times their GPUs */
    json_t *hosts;
    double peak, wrong;
    NcclRow row, first, last;
} NcclTable;

typedef struct {
    const char *name;
    int size;
} Type;

/* The longest that WORD starts with, since other output may follow without a space. NULL for none. */
static const Type *type_of(Word word)
{
    static const Type types[] = { { "float", 4 },  { "double", 8 }, { "half", 2 },     { "bfloat16", 2 },
                                  { "int8", 1 },   { "uint8", 1 },  { "char", 1 },     { "int32", 4 },
                                  { "uint32", 4 }, { "int", 4 },    { "int64", 8 },    { "uint64", 8 },
                                  { "f8e4m3", 1 }, { "f8e5m2", 1 }, { "fp8_e4m3", 1 }, { "fp8_e5m2", 1 } };
    const Type *found = NULL;
    for (const Type *type = types; type < types + G_N_ELEMENTS(types); type++)
        if (g_str_has_prefix(word.at, type->name) && (!found || strlen(type->name) > strlen(found->name)))
            found = type;
    return found;
}

static bool is_split(const NcclRow *row)
{
    return row->size > row->count * row->element;
}

/* Output from before 2025 does not name its collective, but the cells of a row mostly tell. */
static const char *infer_collective(const NcclTable *table)
{
    const NcclRow *row = &table->last;
    bool reduces = *row->redop && !text_is(row->redop, "none");
    bool half_checked = row->half[0].checked && !row->half[1].checked;
    if (!is_split(row)) {
        bool direct = table->ranks > 2 && row->half[0].busbw == row->half[0].algbw && row->half[0].busbw > 0;
        return row->rooted              ? reduces ? "reduce" : "broadcast"
               : half_checked || direct ? "sendrecv"
                                        : "all_reduce";
    }
    if (reduces || row->rooted)
        return reduces ? "reduce_scatter" : "gather or scatter";
    if (half_checked || (table->has_redop && !*row->redop))
        return "alltoall";
    return row->half[0].checked ? "all_gather" : "all_gather or alltoall";
}

/* A size that is shared among the ranks is rounded down, and is named after the one that was asked for. */
static Figure name_size(const NcclTable *table, const NcclRow *row)
{
    double asked = exp2(ceil(log2(row->size))), lost = asked - row->size;
    bool rounded = is_split(row) && lost < 16 * (double)table->ranks && lost < asked / 100;
    return size_name((guint64)(rounded ? asked : row->size));
}

static void add_row(NcclTable *table)
{
    const NcclRow *row = &table->row;
    Figure size = name_size(table, row);
    if (!table->first.line)
        table->first = *row;
    table->last = *row;
    bool usual = text_is(row->type, table->first.type) && text_is(row->redop, table->first.redop);
    for (int i = 0; i < row->halves; i++) {
        const Half *half = &row->half[i];
        const struct {
            const char *name;
            double value;
            Measure measure;
        } cells[] = { { "busbw_", half->busbw, { "GB/s", .detail = i } },
                      { "algbw_", half->algbw, { "GB/s", .detail = true } },
                      { "time_", half->time, { "us", .lower = true, .detail = true } } };
        for (size_t c = 0; c < G_N_ELEMENTS(cells); c++) {
            char name[100], *end = stpcpy(stpcpy(name, cells[c].name), size.text);
            if (!usual)
                end = stpcpy(stpcpy(stpcpy(stpcpy(end, "_"), row->type), *row->redop ? "_" : ""), row->redop);
            stpcpy(end, i ? "_in_place" : "");
            tool_run_add(table->run, name, cells[c].value, cells[c].measure);
        }
        table->peak = fmax(table->peak, half->busbw);
    }
}

static void end_row(NcclTable *table)
{
    NcclRow *row = &table->row;
    if (!row->line)
        return;
    double wrong = NAN;
    for (int i = 0; table->counts_wrong && i < row->halves; i++)
        if (!isnan(row->half[i].wrong))
            wrong = fmax(wrong, 0) + row->half[i].wrong;
    if (!isnan(wrong))
        table->wrong = fmax(table->wrong, 0) + wrong;
    table->run->attempt->wrong_answer |= wrong > 0;
    if (wrong > 0)
        tool_run_fail(table->run, row->line, "%.0f elements are wrong at %s", wrong,
                      size_name((guint64)row->size).text);
    if (row->halves < 2)
        tool_run_cut_off(table->run, row->line, "the rest of this row");
    if (row->size > 0 && (row->halves == 2 || !row->strayed))
        add_row(table);
    row->line = 0;
}

/* Whether the figures belong to ROW: the bandwidth is its size over the time, as far as they are printed. */
static bool adds_up(const NcclTable *table, const NcclRow *row, const Word *cells, const Half *half)
{
    double blur = memchr(cells[0].at, 'e', (size_t)cells[0].length) ? 0.06 : 0.01;
    double rate = row->size / half->time / 1000, n = (double)MAX(table->ranks, 1);
    bool fits = fabs(half->algbw - rate) <= blur * rate + 0.006 ||
                fabs(half->algbw - rate * (n - 1) / n) <= blur * rate + 0.006;
    return fits && half->busbw <= 2 * half->algbw + 0.02 && half->busbw >= (n > 1) * half->algbw / 2 - 0.02 &&
           word_decimals(cells[1]) && word_decimals(cells[2]);
}

/* Takes halves of the open row from WORDS. Unless they are exactly its cells, each must add up. */
static void take_halves(NcclTable *table, const Word *words, int count, bool exact)
{
    NcclRow *row = &table->row;
    for (int i = 0; row->halves < 2 && i + table->check < count; i++) {
        Word check = words[i + table->check];
        Half half = { word_number(words[i]), word_number(words[i + 1]), word_number(words[i + 2]),
                      word_number(check), !g_str_has_prefix(check.at, "N/A") };
        if (!(half.time >= 0 && half.algbw >= 0 && half.busbw >= 0) ||
            (half.checked && (!g_ascii_isdigit(*check.at) || word_decimals(check) == 2)) ||
            !(exact || adds_up(table, row, words + i, &half))) {
            exact = false;
            continue;
        }
        /* Digits may have run into the last cell of a piece, which leaves the verdict to the footer. */
        if (!exact && i + table->width < count && isnan(word_number(words[i + table->width])))
            half.wrong = NAN;
        row->strayed |= i > 0 && !row->halves;
        row->half[row->halves++] = half;
        i += table->width - 1;
    }
    if (row->halves == 2)
        end_row(table);
}

/* WORDS start at the size. */
static void begin_row(NcclTable *table, const Word *words, int count, long line)
{
    static const char *const redops[] = { "sum", "none", "prod", "min", "max", "avg", "mulsum", NULL };
    end_row(table);
    NcclRow *row = &table->row;
    const Type *type = type_of(words[2]);
    *row = (NcclRow){ line, word_number(words[0]), word_number(words[1]), type->size, .type = type->name };
    int next = 3;
    for (const char *const *redop = redops; next == 3 && next < count && *redop; redop++)
        if (g_str_has_prefix(words[next].at, *redop))
            g_strlcpy(row->redop, *redop, sizeof row->redop), next++;
    if ((row->size && !(fmod(row->size, row->count * row->element) == 0)) ||
        (*table->last.redop && !*row->redop)) {
        tool_run_fail(table->run, line, "other output has broken the start of this row");
        row->line = 0;
        return;
    }
    if (table->has_root && next < count)
        row->rooted = *words[next++].at != '-';
    if (!table->headed)
        tool_run_cut_off(table->run, line, "the headings of its table");
    take_halves(table, words + next, count - next, count - next == 2 * table->width);
    row->strayed |= !row->halves;
}

static void read_headings(NcclTable *table, const Word *words, int count)
{
    int first = -1;
    for (int i = 0; i + 2 < count; i++) {
        table->has_redop |= word_is(words[i], "redop");
        table->has_root |= word_is(words[i], "root");
        if (word_is(words[i + 1], "algbw") && first >= 0)
            table->width = MAX(HALF, i - first);
        else if (word_is(words[i + 1], "algbw"))
            first = i;
        if (first >= 0 && i - first >= HALF - 1 && word_is(words[i], "#wrong") && !table->counts_wrong)
            table->counts_wrong = true, table->check = i - first;
    }
    table->headed = true;
}

static void end_table(NcclTable *table, long line)
{
    ToolRun *run = table->run;
    if (!run)
        return;
    end_row(table);
    if (!table->bounded || !table->averaged)
        tool_run_cut_off(run, line, "the footer of its table");
    if (!table->last.line)
        tool_run_fail(run, line, "its table has no row with a size above 0");
    else if (!json_at(run->params, "collective"))
        tool_run_label(run->params, "collective", infer_collective(table));
    tool_run_add(run, "peak_busbw", table->peak, (Measure){ "GB/s" });
    tool_run_add(run, "wrong", table->wrong, (Measure){ .lower = true });
    run->processes = (long)((double)table->ranks / fmax(table->ranks_each, 1));
    if (table->ranks) {
        g_autofree char *hosts = json_list_keys(table->hosts);
        json_object_set_new(run->params, "ranks", json_sprintf("%ld", table->ranks));
        tool_run_add(run, "ranks", (double)table->ranks, (Measure){ 0 });
        tool_run_add(run, "hosts", (double)json_object_size(table->hosts), (Measure){ .detail = true });
        tool_run_label(run->setting, "hosts", hosts);
    }
    tool_run_label(run->setting, "type", table->first.type);
    tool_run_label(run->setting, "redop", table->first.redop);
    json_decref(table->hosts);
}

static void begin_table(NcclTable *table, ToolLog *log, long line)
{
    end_table(table, line);
    *table = (NcclTable){ tool_run_begin(log),    .width = HALF, .check = HALF - 1,
                          .hosts = json_object(), .peak = NAN,   .wrong = NAN };
}

static void read_footer(NcclTable *table, const char *text, long line)
{
    Word value = word_after(text, ":");
    bool bounds = g_str_has_prefix(text, "Out");
    end_row(table);
    if (!isnan(word_number(value)))
        attempt_note(table->run->attempt, bounds ? "out_of_bounds" : "avg_busbw",
                     json_real(word_number(value)));
    table->run->attempt->wrong_answer |= bounds && word_number(value) > 0;
    if (strstr(text, "FAILED") || (bounds && word_number(value) > 0))
        tool_run_fail(table->run, line, "it reports '%s'", text);
    table->bounded |= bounds && g_ascii_isdigit(*value.at);
    table->averaged |= !bounds && value.length;
}

/* TEXT follows a #. Returns whether it is one of the tool's own remarks. */
static bool read_remark(NcclTable *table, ToolLog *log, const char *text, long line)
{
    Word words[MOST_WORDS];
    text += strspn(text, " \t");
    if (g_str_has_prefix(text, "Collective test starting:")) {
        Word program = word_after(text, ":");
        const char *suffix = g_strstr_len(program.at, program.length, "_perf");
        begin_table(table, log, line);
        tool_run_label_word(table->run->params, "collective",
                            (Word){ program.at, suffix ? (int)(suffix - program.at) : program.length });
    } else if (g_str_has_prefix(text, "nThread ")) {
        if (!table->run || table->begun || table->headed)
            begin_table(table, log, line);
        table->begun = true;
        table->ranks_each =
            word_number(word_after(text, "nThread ")) * word_number(word_after(text, "nGpus "));
    } else if (g_str_has_prefix(text, "size ") && strstr(text, "busbw")) {
        if (!table->run || table->averaged)
            begin_table(table, log, line);
        read_headings(table, words, line_words(text, words, MOST_WORDS));
    } else if (table->run && g_str_has_prefix(text, "Rank ") && strstr(text, " Pid ")) {
        Word host = word_after(text, " on ");
        g_autofree char *name = g_strndup(host.at, (size_t)host.length);
        json_object_set_new(table->hosts, name, json_null());
        table->ranks++;
    } else if (table->run && (g_str_has_prefix(text, "Out of bounds values") ||
                              g_str_has_prefix(text, "Avg bus bandwidth"))) {
        read_footer(table, text, line);
    } else {
        return false;
    }
    return true;
}

static bool is_count(Word word)
{
    return g_ascii_isdigit(*word.at) && !word_decimals(word) && word_number(word) < 0x1p53;
}

static void read_line(NcclTable *table, ToolLog *log, const char *text, long line)
{
    Word words[MOST_WORDS];
    const char *remark = strchr(text, '#');
    if (remark && read_remark(table, log, remark + 1, line))
        return;
    const char *failure = strstr(text, " failure ");
    if (failure && g_strrstr_len(text, failure - text, "Test ")) {
        if (!table->run)
            begin_table(table, log, line);
        tool_run_fail(table->run, line, "it reports '%s'", text);
    }
    /* Columns are set apart by two spaces, which most other output lacks. */
    int count =
        table->row.line || strstr(text, "  ") || strchr(text, '\t') || g_ascii_isdigit(text[*text == ' '])
            ? line_words(text, words, MOST_WORDS)
            : 0;
    for (int i = 0; i + 2 < count; i++)
        if (g_ascii_isalpha(*words[i + 2].at) && is_count(words[i]) && is_count(words[i + 1]) &&
            type_of(words[i + 2])) {
            if (!table->run || table->averaged)
                begin_table(table, log, line);
            begin_row(table, words + i, count - i, line);
            return;
        }
    if (table->row.line)
        take_halves(table, words, count, false);
}

static void read_nccl_tests(ToolLog *log)
{
    NcclTable table = { 0 };
    Lines lines = { log->text };
    g_autoptr(GArray) hosts = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
    while (lines_next(&lines)) {
        read_line(&table, log, lines.text, lines.number);
        nccl_log_read_line(hosts, lines.text);
        /* What NCCL says after a table's footer belongs to the next. */
        if (table.run && table.averaged && !table.closed) {
            table.closed = true;
            if (hosts->len > 1)
                table.run->attempt->transports = g_array_ref(hosts);
            g_array_unref(hosts);
            hosts = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
        }
    }
    end_table(&table, lines.number);
}

const ToolFormat format_nccl_tests = { "nccl-tests",
                                       { "# nThread ", "# Collective test starting", "# Avg bus bandwidth" },
                                       "keep all that a program such as all_reduce_perf prints",
                                       read_nccl_tests,
                                       .counts_processes = true };
