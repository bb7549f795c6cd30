/* The file that nccl-tests writes with -J. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/nccl-table.h"

#include <math.h>

static void read_json_row(NcclTable *table, const json_t *result, long line)
{
    const char *type_name = json_text_at(result, "type") ?: "", *root = json_text_at(result, "root") ?: "-1";
    const NcclType *type = nccl_type_of((Word){ type_name, (int)strlen(type_name) });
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
        NcclHalf half = { json_figure_value(cpu_time ?: json_at(side, "time")),
                          json_figure_at(side, "alg_bw"), json_figure_at(side, "bus_bw"),
                          json_figure_at(side, "nwrong"), json_is_figure(json_at(side, "nwrong")) };
        if (!(half.time >= 0 && half.algbw >= 0 && half.busbw >= 0))
            break;
        row->half[row->halves++] = half;
        tool_run_label(table->run->variant, "time", cpu_time ? "cputime" : NULL);
    }
    nccl_end_row(table);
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
        nccl_name_program(table, (Word){ program, (int)strlen(program) });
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
    EACH_JSON(variable, json_at(report, "env")) {
        const char *text = json_string_value(variable) ?: "", *value = strchr(text, '=');
        if (value)
            nccl_label_variable(table->run->variant, (Word){ text, (int)(value - text) },
                                (Word){ value + 1, (int)strlen(value + 1) });
    }
}

static void read_json(NcclTable *table, const json_t *report, long line)
{
    ToolRun *run = table->run;
    const json_t *config = json_at(report, "config");
    read_json_command(table, report);
    nccl_label_options(table, json_figure_at(config, "nthreads"), json_figure_at(config, "ngpus"),
                       json_figure_at(config, "aggregated_iterations"), json_figure_at(config, "graph"));
    nccl_label_sizes(run, json_figure_at(config, "minimum_bytes"), json_figure_at(config, "maximum_bytes"));
    tool_run_label(run->variant, "blocking",
                   json_is_true(json_at(config, "blocking_collectives")) ? "yes" : NULL);
    tool_run_label_number(run->variant, "nccl", json_figure_at(report, "nccl_version"));
    /* It lists only the first GPU of each process. */
    EACH_JSON(device, json_at(config, "devices")) {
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

void nccl_read_json(ToolLog *log)
{
    if (!strstr(log->text, "\"nccl_version\""))
        return;
    for (Documents documents = { log->text, "nccl_version" }; documents_next(&documents);) {
        NcclTable table = { 0 };
        nccl_begin_table(&table, log, documents.line);
        documents_check(&documents, table.run);
        read_json(&table, documents.object, documents.line);
        nccl_end_table(&table, documents.line);
    }
}
