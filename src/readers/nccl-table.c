#include "readers/nccl-table.h"

#include "base/os/file.h"
#include "base/text.h"

#include <math.h>

const NcclType *nccl_type_of(Word word)
{
    static const NcclType types[] = {
        { "float", 4 },  { "double", 8 }, { "half", 2 },     { "bfloat16", 2 },
        { "int8", 1 },   { "uint8", 1 },  { "char", 1 },     { "int32", 4 },
        { "uint32", 4 }, { "int", 4 },    { "int64", 8 },    { "uint64", 8 },
        { "f8e4m3", 1 }, { "f8e5m2", 1 }, { "fp8_e4m3", 1 }, { "fp8_e5m2", 1 }
    };
    const NcclType *found = NULL;
    for (const NcclType *type = types; type < types + G_N_ELEMENTS(types); type++)
        if (g_str_has_prefix(word.at, type->name) && (!found || strlen(type->name) > strlen(found->name)))
            found = type;
    return found;
}

static bool is_split(const NcclRow *row)
{
    return row->size > row->count * row->element;
}

/* Output from before 2025 does not name its collective, but the cells of a row usually identify it. */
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

/* A size that is split among the ranks gets rounded down, so it is named after the size that was asked
 * for. */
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
        const NcclHalf *half = &row->half[i];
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

void nccl_end_row(NcclTable *table)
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
    /* No GPU moves a megabyte to another in no time. A single rank is exempt, since in place it has nothing
     * to move. */
    for (int i = 0; i < row->halves; i++)
        if (row->size >= MIB && row->half[i].time == 0 && table->ranks != 1)
            tool_run_fail(table->run, row->line, "nothing was moved at %s",
                          size_name((guint64)row->size).text);
    if (row->size > 0 && (row->halves == table->sides || !row->strayed))
        add_row(table);
    row->line = 0;
}

void nccl_add_member(json_t *set, Word word)
{
    g_autofree char *name = g_strndup(word.at, (size_t)word.length);
    if (*name)
        json_object_set_new(set, name, json_null());
}

void nccl_label_members(json_t *labels, const char *key, json_t *set)
{
    g_autofree char *members = json_object_size(set) ? json_list_keys(set) : NULL;
    tool_run_label(labels, key, members);
}

void nccl_label_sizes(ToolRun *run, double least, double most)
{
    if (least >= 0 && most >= least && most < 0x1p53)
        json_object_set_new(
            run->variant, "sizes",
            json_sprintf("%s to %s", size_name((guint64)least).text, size_name((guint64)most).text));
}

void nccl_label_variable(json_t *labels, Word name, Word value)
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

/* A table that was pasted without its list of ranks still shows this, by a bus bandwidth of 0 beside a real
 * rate. */
static bool ran_alone(const NcclTable *table)
{
    return table->ranks ? table->ranks == 1 || (size_t)table->ranks == json_object_size(table->groups)
                        : table->peak == 0 && table->peak_algbw > 0.1;
}

void nccl_judge_nothing(ToolRun *run)
{
    tool_run_not_judged(run, "each process ran alone, so no link was measured",
                        "give it several GPUs with -g, or use a program that was built with MPI=1 against "
                        "the MPI of its launcher");
}

void nccl_end_table(NcclTable *table, long line)
{
    ToolRun *run = table->run;
    if (!run)
        return;
    nccl_end_row(table);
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
    nccl_label_members(run->variant, "devices", table->devices);
    tool_run_label_number(run->variant, "root", (double)table->first.root);
    if (json_object_size(table->groups) > 1)
        tool_run_label_number(run->variant, "groups", (double)json_object_size(table->groups));
    if (table->sides == 1)
        tool_run_label(run->variant, "placement", table->in_place ? "in-place" : "out-of-place");
    if (ran_alone(table))
        nccl_judge_nothing(run);
    else if (table->peak == 0 && table->peak_algbw > 0.1)
        tool_run_fail(run, line, "its bus bandwidth is 0 at every size");
    json_decref(table->hosts);
    json_decref(table->devices);
    json_decref(table->groups);
}

void nccl_begin_table(NcclTable *table, ToolLog *log, long line)
{
    nccl_end_table(table, line);
    *table = (NcclTable){ tool_run_begin(log),
                          .width = NCCL_HALF,
                          .check = NCCL_HALF - 1,
                          .sides = 2,
                          .hosts = json_object(),
                          .devices = json_object(),
                          .groups = json_object(),
                          .peak = NAN,
                          .wrong = NAN };
    table->run->line = line;
}

void nccl_label_options(NcclTable *table, double threads, double gpus, double aggregated, double graphs)
{
    table->ranks_each = threads * gpus;
    tool_run_label_number(table->run->variant, "threads", threads);
    tool_run_label_number(table->run->variant, "gpus_per_thread", gpus);
    tool_run_label_number(table->run->variant, "aggregated", aggregated > 1 ? aggregated : 0);
    tool_run_label_number(table->run->variant, "graphs", graphs);
}

void nccl_name_program(NcclTable *table, Word program)
{
    const char *suffix = g_strstr_len(program.at, program.length, "_perf");
    tool_run_label_word(table->run->params, "collective",
                        (Word){ program.at, suffix ? (int)(suffix - program.at) : program.length });
}
