/* nccl-tests and rccl-tests. A row is printed in three pieces, and other output can land between them. */
#include "base/os/file.h"
#include "base/text.h"
#include "readers/documents.h"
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
    long root;
    bool strayed; /* its first half did not follow its start, and so may really be its second */
    Half half[2];
} NcclRow;

typedef struct {
    ToolRun *run;
    bool begun, headed, bounded, averaged; /* it has had # nThread; the headings; each line of the footer */
    bool closed;                           /* it has been given its transports */
    bool has_redop, has_root, counts_wrong;
    int width, check; /* the cells in half a row, and which of them is the check */
    int sides;        /* the halves in a row: rccl-tests can leave one out */
    bool in_place;    /* is the only one */
    bool stamped;     /* a date and a time end each row */
    bool reported;    /* the tool itself has told of a failure */
    long ranks;
    double ranks_each;                /* in one process: its threads times their GPUs */
    json_t *hosts, *devices, *groups; /* sets */
    double peak, peak_algbw, wrong;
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
    if (table->sides == 1)
        table->last.half[1] = row->half[0];
    char root[32] = "";
    if (table->first.rooted && row->root != table->first.root)
        g_snprintf(root, sizeof root, "_root%ld", row->root);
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
            char name[128], *end = stpcpy(stpcpy(name, cells[c].name), size.text);
            if (!usual)
                end = stpcpy(stpcpy(stpcpy(stpcpy(end, "_"), row->type), *row->redop ? "_" : ""), row->redop);
            stpcpy(stpcpy(end, root), i || table->in_place ? "_in_place" : "");
            tool_run_add(table->run, name, cells[c].value, cells[c].measure);
        }
        table->peak = fmax(table->peak, half->busbw);
        table->peak_algbw = fmax(table->peak_algbw, half->algbw);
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
    if (row->halves < table->sides)
        tool_run_cut_off(table->run, row->line, "the rest of this row");
    /* No GPU moves a megabyte to another in no time. Alone and in place, it has nothing to move. */
    for (int i = 0; i < row->halves; i++)
        if (row->size >= MIB && row->half[i].time == 0 && table->ranks != 1)
            tool_run_fail(table->run, row->line, "nothing was moved at %s",
                          size_name((guint64)row->size).text);
    if (row->size > 0 && (row->halves == table->sides || !row->strayed))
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
    for (int i = 0; row->halves < table->sides && i + table->check < count; i++) {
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
    if (row->halves == table->sides)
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
    if (table->has_root && next < count) {
        double root = word_number(words[next]);
        row->rooted = *words[next++].at != '-';
        row->root = root > 0 && root < 1e9 ? (long)root : 0;
    }
    if (!table->headed)
        tool_run_cut_off(table->run, line, "the headings of its table");
    take_halves(table, words + next, count - next,
                count - next == table->sides * table->width + 2 * table->stamped);
    row->strayed |= !row->halves;
}

static void read_headings(NcclTable *table, const Word *words, int count)
{
    int first = -1;
    for (int i = 0; i < count; i++) {
        bool starts_half = i + 1 < count && word_is(words[i + 1], "algbw");
        table->has_redop |= word_is(words[i], "redop");
        table->has_root |= word_is(words[i], "root");
        if (starts_half && first >= 0)
            table->width = MAX(HALF, i - first);
        else if (starts_half)
            first = i;
        if (first >= 0 && i - first >= HALF - 1 && word_is(words[i], "#wrong") && !table->counts_wrong)
            table->counts_wrong = true, table->check = i - first;
    }
    table->stamped = count > 0 && word_is(words[count - 1], "timestamp");
    if (first >= 0 && word_is(words[first], "cputime"))
        tool_run_label(table->run->variant, "time", "cputime");
    table->headed = true;
}

static void add_member(json_t *set, Word word)
{
    g_autofree char *name = g_strndup(word.at, (size_t)word.length);
    if (*name)
        json_object_set_new(set, name, json_null());
}

static void label_members(json_t *labels, const char *key, json_t *set)
{
    g_autofree char *members = json_object_size(set) ? json_list_keys(set) : NULL;
    tool_run_label(labels, key, members);
}

static void label_sizes(ToolRun *run, double least, double most)
{
    if (least >= 0 && most >= least && most < 0x1p53)
        json_object_set_new(
            run->variant, "sizes",
            json_sprintf("%s to %s", size_name((guint64)least).text, size_name((guint64)most).text));
}

/* Those that only say where to log, or that differ for each job or host, change nothing that is measured. */
static void label_variable(json_t *labels, Word name, Word value)
{
    g_autofree char *key = g_ascii_strdown(name.at, name.length);
    for (const char *const *part =
             WORDS("debug", "_id", "hostid", "_file", "_version", "_home", "_dir", "_path", "_tests_");
         *part; part++)
        if (strstr(key, *part) && !text_is(key, "nccl_topo_file"))
            return;
    if ((g_str_has_prefix(key, "nccl_") || g_str_has_prefix(key, "rccl_")) && name.length < 64 &&
        !key[strspn(key, G_CSET_a_2_z G_CSET_DIGITS "_")] && !json_object_get(labels, key))
        tool_run_label_word(
            labels, key,
            (Word){ value.at, value.length - (value.length && value.at[value.length - 1] == '.') });
}

/* A table that was pasted without its ranks shows it too, by a bus bandwidth of 0 beside a real rate. */
static bool ran_alone(const NcclTable *table)
{
    return table->ranks ? table->ranks == 1 || (size_t)table->ranks == json_object_size(table->groups)
                        : table->peak == 0 && table->peak_algbw > 0.1;
}

static void judge_nothing(ToolRun *run)
{
    tool_run_not_judged(run, "each process ran alone, so no link was measured",
                        "give it several GPUs with -g, or use a program that was built with MPI=1 against "
                        "the MPI of its launcher");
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
    label_members(run->variant, "devices", table->devices);
    tool_run_label_number(run->variant, "root", (double)table->first.root);
    if (json_object_size(table->groups) > 1)
        tool_run_label_number(run->variant, "groups", (double)json_object_size(table->groups));
    if (table->sides == 1)
        tool_run_label(run->variant, "placement", table->in_place ? "in-place" : "out-of-place");
    if (ran_alone(table))
        judge_nothing(run);
    else if (table->peak == 0 && table->peak_algbw > 0.1)
        tool_run_fail(run, line, "its bus bandwidth is 0 at every size");
    json_decref(table->hosts);
    json_decref(table->devices);
    json_decref(table->groups);
}

static void begin_table(NcclTable *table, ToolLog *log, long line)
{
    end_table(table, line);
    *table = (NcclTable){ tool_run_begin(log),
                          .width = HALF,
                          .check = HALF - 1,
                          .sides = 2,
                          .hosts = json_object(),
                          .devices = json_object(),
                          .groups = json_object(),
                          .peak = NAN,
                          .wrong = NAN };
    table->run->line = line;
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
        tool_run_fail(table->run, line, "it reports '%s'", text), table->reported = true;
    table->bounded |= bounds && g_ascii_isdigit(*value.at);
    table->averaged |= !bounds && value.length;
}

static void label_options(NcclTable *table, double threads, double gpus, double aggregated, double graphs)
{
    table->ranks_each = threads * gpus;
    tool_run_label_number(table->run->variant, "threads", threads);
    tool_run_label_number(table->run->variant, "gpus_per_thread", gpus);
    tool_run_label_number(table->run->variant, "aggregated", aggregated > 1 ? aggregated : 0);
    tool_run_label_number(table->run->variant, "graphs", graphs);
}

static void name_program(NcclTable *table, Word program)
{
    const char *suffix = g_strstr_len(program.at, program.length, "_perf");
    tool_run_label_word(table->run->params, "collective",
                        (Word){ program.at, suffix ? (int)(suffix - program.at) : program.length });
}

/* TEXT follows a #. Returns whether it is one of the tool's own remarks. */
static bool read_remark(NcclTable *table, ToolLog *log, const char *text, long line)
{
    Word words[MOST_WORDS];
    text += strspn(text, " \t");
    if (g_str_has_prefix(text, "Collective test starting:")) {
        begin_table(table, log, line);
        name_program(table, word_after(text, ":"));
    } else if (g_str_has_prefix(text, "nThread ")) {
        if (!table->run || table->begun || table->headed)
            begin_table(table, log, line);
        table->begun = true;
        label_options(table, word_number(word_after(text, "nThread ")),
                      word_number(word_after(text, "nGpus ")), word_number(word_after(text, "agg iters:")),
                      word_number(word_after(text, "graph:")));
        tool_run_label_number(table->run->variant, "unaligned", word_number(word_after(text, "unalign:")));
        label_sizes(table->run, word_number(word_after(text, "minBytes")),
                    word_number(word_after(text, "maxBytes")));
    } else if (table->run && g_str_has_prefix(text, "Blocking Enabled")) {
        tool_run_label(table->run->variant, "blocking", line_after(text, ":"));
    } else if (g_str_has_prefix(text, "in-place") || g_str_has_prefix(text, "out-of-place")) {
        if (!table->run || table->averaged)
            begin_table(table, log, line);
        table->in_place = *text == 'i';
        table->sides = table->in_place || !strstr(text, "in-place") ? 1 : 2;
    } else if (g_str_has_prefix(text, "size ") && strstr(text, "busbw")) {
        if (!table->run || table->averaged)
            begin_table(table, log, line);
        if (strstr(strstr(text, "busbw") + 1, "busbw"))
            table->sides = 2, table->in_place = false;
        read_headings(table, words, line_words(text, words, MOST_WORDS));
    } else if (table->run && g_str_has_prefix(text, "Rank ") && strstr(text, " Pid ")) {
        const char *address = line_after(text, "[") ?: "";
        add_member(table->hosts, word_after(text, " on "));
        add_member(table->groups, word_after(text, " Group "));
        add_member(table->devices, (Word){ address, (int)strcspn(address, "]") });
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
    if ((failure && g_strrstr_len(text, failure - text, "Test ")) || strstr(text, "Test timeout (") ||
        g_str_has_prefix(text, "Invalid number of GPUs")) {
        if (!table->run)
            begin_table(table, log, line);
        table->reported = true;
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

/* The file of -J */

static void read_json_row(NcclTable *table, const json_t *result, long line)
{
    const char *type_name = json_text_at(result, "type") ?: "", *root = json_text_at(result, "root") ?: "-1";
    const Type *type = type_of((Word){ type_name, (int)strlen(type_name) });
    double size = json_figure_at(result, "size"), number = g_ascii_strtod(root, NULL);
    if (!type || !(size >= 0 && size < 0x1p53)) {
        tool_run_fail(table->run, line, "a result has no size, or a type that is not known");
        return;
    }
    NcclRow *row = &table->row;
    *row = (NcclRow){ line,
                      size,
                      json_figure_at(result, "count"),
                      type->size,
                      .type = type->name,
                      .rooted = number >= 0,
                      .root = number > 0 && number < 1e9 ? (long)number : 0 };
    g_strlcpy(row->redop, json_text_at(result, "redop") ?: "", sizeof row->redop);
    g_strcanon(row->redop, G_CSET_a_2_z, '_');
    table->in_place = json_is_null(json_at(result, "out_of_place"));
    table->sides = 2 - table->in_place;
    for (const char *const *key = WORDS("out_of_place", "in_place") + table->in_place; *key; key++) {
        const json_t *side = json_at(result, *key), *cpu_time = json_at(side, "cpu_time");
        Half half = { json_figure_value(cpu_time ?: json_at(side, "time")), json_figure_at(side, "alg_bw"),
                      json_figure_at(side, "bus_bw"), json_figure_at(side, "nwrong"),
                      json_is_figure(json_at(side, "nwrong")) };
        if (!(half.time >= 0 && half.algbw >= 0 && half.busbw >= 0))
            break;
        row->half[row->halves++] = half;
        tool_run_label(table->run->variant, "time", cpu_time ? "cputime" : NULL);
    }
    end_row(table);
}

/* Only this file shows the options that the table's heading leaves out. */
static void read_json_command(NcclTable *table, const json_t *report)
{
    static const char *const options[][3] = { { "-a", "--average", "average" },
                                              { "-R", "--local_register", "register" },
                                              { "-x", "--cta_policy", "cta_policy" },
                                              { "-D", "--device_implementation", "implementation" },
                                              { "-V", "--device_cta_count", "cta_count" },
                                              { "-u", "--unalign", "unaligned" } };
    const json_t *args = json_at(report, "args");
    g_autofree char *program = g_path_get_basename(json_string_value(json_array_get(args, 0)) ?: "");
    if (strstr(program, "_perf"))
        name_program(table, (Word){ program, (int)strlen(program) });
    EACH_JSON(arg, args)
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *word = json_string_value(arg) ?: "",
                   *next = json_string_value(json_array_get(args, arg_index + 1));
        for (int form = 0; form < 2; form++)
            if (g_str_has_prefix(word, options[i][form])) {
                const char *rest = word + strlen(options[i][form]);
                tool_run_label(table->run->variant, options[i][2], *rest ? rest + (*rest == '=') : next);
            }
    }
    EACH_JSON(variable, json_at(report, "env"))
    {
        const char *text = json_string_value(variable) ?: "", *value = strchr(text, '=');
        if (value)
            label_variable(table->run->variant, (Word){ text, (int)(value - text) },
                           (Word){ value + 1, (int)strlen(value + 1) });
    }
}

static void read_json(NcclTable *table, const json_t *report, long line)
{
    ToolRun *run = table->run;
    const json_t *config = json_at(report, "config");
    read_json_command(table, report);
    label_options(table, json_figure_at(config, "nthreads"), json_figure_at(config, "ngpus"),
                  json_figure_at(config, "aggregated_iterations"), json_figure_at(config, "graph"));
    label_sizes(run, json_figure_at(config, "minimum_bytes"), json_figure_at(config, "maximum_bytes"));
    tool_run_label(run->variant, "blocking",
                   json_is_true(json_at(config, "blocking_collectives")) ? "yes" : NULL);
    tool_run_label_number(run->variant, "nccl", json_figure_at(report, "nccl_version"));
    /* It lists only the first GPU of each process. */
    EACH_JSON(device, json_at(config, "devices"))
    {
        g_autofree char *group = g_strdup_printf("%g", json_figure_at(device, "group"));
        json_object_set_new(table->hosts, json_text_at(device, "hostname"), json_null());
        json_object_set_new(table->devices, json_text_at(device, "device_hex"), json_null());
        json_object_set_new(table->groups, group, json_null());
        table->ranks += (long)fmin(fmax(table->ranks_each, 1), 1e6);
    }
    table->counts_wrong = true;
    EACH_JSON(result, json_at(report, "results"))
    read_json_row(table, result, line);
    double wrong = json_figure_at(report, "out_of_bounds.count"),
           average = json_figure_at(report, "average_bus_bandwidth.bandwidth");
    table->bounded = wrong >= 0, table->averaged = average >= 0;
    if (table->bounded && table->averaged) {
        attempt_note(run->attempt, "out_of_bounds", json_real(wrong));
        attempt_note(run->attempt, "avg_busbw", json_real(average));
    }
    run->attempt->wrong_answer |= wrong > 0;
    if (wrong > 0 || json_is_false(json_at(report, "out_of_bounds.okay")))
        tool_run_fail(run, line, "it reports values that are out of bounds");
    if (json_is_false(json_at(report, "average_bus_bandwidth.okay")))
        tool_run_fail(run, line, "it reports an average below NCCL_TESTS_MIN_BW");
}

/* The whole log */

/* What is said around a table, by NCCL or before the title. */
typedef struct {
    GArray *hosts; /* of NodeTransport */
    json_t *variant;
} Surroundings;

static void read_surroundings(Surroundings *around, const char *text)
{
    nccl_log_read_line(around->hosts, text);
    const char *set = strstr(text, " set by environment to "), *name = set;
    while (name && name > text && name[-1] != ' ')
        name--;
    if (set)
        label_variable(around->variant, (Word){ name, (int)(set - name) }, word_after(set, " to "));
    else if (*text == '#')
        tool_run_label_word(around->variant, "nccl", word_after(text, "nccl-library="));
}

static void add_transports(NcclTable *table, GArray *hosts)
{
    if (json_object_size(table->hosts) == 1)
        return; /* The network was chosen, and never used. */
    json_auto_t *networks = json_object();
    bool indirect = false;
    for (guint i = 0; i < hosts->len; i++) {
        const NodeTransport *node = &g_array_index(hosts, NodeTransport, i);
        const char *network = transport_is_nvlink(node)    ? "NVLink"
                              : transport_is_sockets(node) ? "Socket"
                                                           : node->network;
        add_member(networks, (Word){ network, (int)strlen(network) });
        indirect |= node->gpudirect == DIRECT_OFF && !transport_is_sockets(node);
    }
    label_members(table->run->variant, "network", networks);
    tool_run_label(table->run->variant, "gpudirect", indirect ? "off" : NULL);
    /* Often only the first host's messages are kept, though the table lists the others. */
    const char *name;
    json_t *unused;
    json_object_foreach(table->hosts, name, unused) {
        NodeTransport silent = NODE_TRANSPORT_UNKNOWN;
        g_strlcpy(silent.host, name, sizeof silent.host);
        if (hosts->len == 1 && !text_is(g_array_index(hosts, NodeTransport, 0).host, silent.host))
            g_array_append_val(hosts, silent);
    }
    if (hosts->len > 1)
        table->run->attempt->transports = g_array_ref(hosts);
}

static void read_tables(ToolLog *log)
{
    NcclTable table = { 0 };
    Lines lines = { log->text };
    Surroundings around = { g_array_new(FALSE, FALSE, sizeof(NodeTransport)), json_object() };
    guint first = log->runs->len;
    long starts = 0, ranks = 0, footers = 0;
    bool lone = true; /* no process has had a partner, or has told of a failure */
    while (lines_next(&lines)) {
        read_line(&table, log, lines.text, lines.number);
        read_surroundings(&around, lines.text);
        lone &= !table.reported && !(table.run && table.run->attempt->wrong_answer);
        if (lone && *lines.text == '#') {
            starts += g_str_has_prefix(lines.text, "# nThread 1 nGpus 1 ");
            footers += g_str_has_prefix(lines.text, "# Avg bus bandwidth");
            ranks += !!strstr(lines.text, " Pid ");
            lone = !(word_number(word_after(lines.text, " Rank ")) > 0);
        }
        /* What NCCL says after a table's footer belongs to the next. */
        if (table.run && table.averaged && !table.closed) {
            table.closed = true;
            add_transports(&table, around.hosts);
            json_object_update(table.run->variant, around.variant);
            json_object_clear(around.variant);
            g_array_unref(around.hosts);
            around.hosts = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
        }
    }
    if (table.run && !table.closed)
        json_object_update(table.run->variant, around.variant);
    end_table(&table, lines.number);
    g_array_unref(around.hosts);
    json_decref(around.variant);
    /* Lone processes that all ended well print their tables through each other, which is no crash. */
    for (guint i = first; lone && starts > 1 && ranks == starts && footers == starts && i < log->runs->len;
         i++) {
        ToolRun *run = log->runs->pdata[i];
        run->attempt->outcome = OUTCOME_OK;
        judge_nothing(run);
    }
}

static void read_nccl_tests(ToolLog *log)
{
    read_tables(log);
    if (!strstr(log->text, "\"nccl_version\""))
        return;
    for (Documents documents = { log->text, "nccl_version" }; documents_next(&documents);) {
        NcclTable table = { 0 };
        begin_table(&table, log, documents.line);
        documents_vouch(&documents, table.run);
        read_json(&table, documents.object, documents.line);
        end_table(&table, documents.line);
    }
}

const ToolFormat format_nccl_tests = { "nccl-tests",
                                       { "# nThread ", "# Collective test starting", "# Avg bus bandwidth",
                                         "\"nccl_version\"" },
                                       "keep all that a program such as all_reduce_perf prints",
                                       read_nccl_tests,
                                       .counts_processes = true,
                                       .writers = WRITERS_FIRST };
