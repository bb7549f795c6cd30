/* Reads `dcgmi diag` of DCGM 2, 3 and 4, as JSON or as a table. Both forms have a status for each test and
 * GPU, some warnings, and figures in free text. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"
#include "readers/parts.h"

#include <math.h>

typedef enum { STATUS_PASS, STATUS_SKIP, STATUS_FAIL, STATUS_COUNT } Status;

static const struct {
    const char *label, *metric;
    Measure measure;
} figures[] = {
    { "Host to GPU bandwidth:", "to_device", { "GB/s" } },
    { "GPU to Host bandwidth:", "from_device", { "GB/s" } },
    { "bidirectional bandwidth:", "bidirectional", { "GB/s", .detail = true } },
    { "Host to GPU latency:", "to_device_latency", { "us", .lower = true, .detail = true } },
    { "GPU to Host latency:", "from_device_latency", { "us", .lower = true, .detail = true } },
    { "calculated at approximately", "gflops", { "GFLOP/s" } },
    { "power average:", "power", { "W" } },
    { "average power usage:", "power", { "W" } },
    { "relative stress level", "stress_level", { .detail = true } },
};

typedef struct {
    ToolRun *run;
    json_t *figures;             /* by metric, and then by GPU */
    json_t *tests[STATUS_COUNT]; /* arrays of names */
    GString *hardware_tests;     /* the tests beyond Deployment, which show the level */
    int hardware_passes;
    char *gap;        /* what was skipped and should not have been, or NULL */
    bool persistence; /* a test failed only because persistence mode is off */
    /* Of the test that is being read: */
    char *name;
    bool deployment, seen[STATUS_COUNT];
    bool other_fault; /* it has a warning that is not about persistence mode */
    char *culprit, *warning;
    long line;
} Diagnosis;

static Diagnosis diagnosis_begin(ToolLog *log, long line)
{
    ToolRun *run = tool_run_begin(log);
    run->line = line;
    return (
        Diagnosis){ run, json_object(), { json_array(), json_array(), json_array() }, g_string_new(NULL) };
}

/* Anything but a pass or a skip fails, as DCGM 4 itself shows Warn as Fail. */
static void take_status(Diagnosis *diagnosis, const char *status, const char *gpu)
{
    Status kind = g_str_has_prefix(status, "Pass")                                          ? STATUS_PASS
                  : g_str_has_prefix(status, "Skip") || g_str_has_prefix(status, "Not Run") ? STATUS_SKIP
                                                                                            : STATUS_FAIL;
    if (gpu && kind != STATUS_PASS &&
        (!diagnosis->culprit || (kind == STATUS_FAIL && !diagnosis->seen[kind]))) {
        g_free(diagnosis->culprit);
        diagnosis->culprit = g_strconcat(" on ", gpu, NULL);
    }
    diagnosis->seen[kind] = true;
}

static void take_warning(Diagnosis *diagnosis, const char *text)
{
    if (!text || diagnosis->other_fault)
        return;
    diagnosis->other_fault = !strstr(text, "Persistence mode for GPU");
    g_free(diagnosis->warning);
    diagnosis->warning = g_strdup(text);
}

static void take_info(Diagnosis *diagnosis, const char *text, const char *gpu)
{
    for (size_t i = 0; text && i < G_N_ELEMENTS(figures); i++) {
        Word word = word_after(text, figures[i].label);
        double value = word_number((Word){ word.at, (int)strcspn(word.at, " \t,") });
        if (isnan(value))
            continue;
        if (!json_object_get(diagnosis->figures, figures[i].metric))
            json_object_set_new(diagnosis->figures, figures[i].metric, json_object());
        json_object_set_new(json_object_get(diagnosis->figures, figures[i].metric), gpu ?: "GPU",
                            json_real(value));
    }
}

/* DCGM skips some tests on most models, and all on the models that it does not know. Every level above the
 * first has a memory test and a PCIe test, and without them it has shown nothing about the hardware. */
static bool is_essential(const char *test)
{
    return g_strv_contains(WORDS("memory", "gpu_memory", "pcie"), test);
}

static void judge_test(Diagnosis *diagnosis)
{
    ToolRun *run = diagnosis->run;
    const bool *seen = diagnosis->seen;
    const char *name = diagnosis->name, *culprit = diagnosis->culprit ?: "";
    g_autofree char *key = name_from(name);
    Status status = seen[STATUS_FAIL] ? STATUS_FAIL : seen[STATUS_PASS] ? STATUS_PASS : STATUS_SKIP;
    json_array_append_new(diagnosis->tests[status], json_text(name));
    if (status == STATUS_FAIL && diagnosis->warning && !diagnosis->other_fault && diagnosis->deployment)
        diagnosis->persistence = true;
    else if (status == STATUS_FAIL)
        tool_run_fail(run, diagnosis->line, "the test '%s' failed%s%s%s", name, culprit,
                      diagnosis->warning ? ": " : "", diagnosis->warning ?: "");
    if (diagnosis->deployment)
        return;
    g_string_append_printf(diagnosis->hardware_tests, "%s%s", diagnosis->hardware_tests->len ? "," : "", key);
    diagnosis->hardware_passes += status == STATUS_PASS;
    if (!diagnosis->gap && status == STATUS_PASS && seen[STATUS_SKIP])
        diagnosis->gap = g_strdup_printf("the test '%s' was skipped%s, and ran on others", name, culprit);
    else if (!diagnosis->gap && status == STATUS_SKIP && is_essential(key))
        diagnosis->gap = g_strdup_printf("the test '%s' was skipped, so the hardware was not tested", name);
}

/* Ends the previous test and begins the test NAME, which is NULL after the last. */
static void begin_test(Diagnosis *diagnosis, const char *name, bool deployment, long line)
{
    if (diagnosis->name)
        judge_test(diagnosis);
    g_clear_pointer(&diagnosis->culprit, g_free);
    g_clear_pointer(&diagnosis->warning, g_free);
    g_free(diagnosis->name);
    memset(diagnosis->seen, 0, sizeof diagnosis->seen);
    diagnosis->name = g_strdup(name);
    diagnosis->deployment = deployment;
    diagnosis->other_fault = false;
    diagnosis->line = line;
}

/* A run keeps its first failure, so a hardware fault, which has been reported by now, takes precedence over
 * these. */
static void conclude(const Diagnosis *diagnosis)
{
    ToolRun *run = diagnosis->run;
    const json_t *skipped = diagnosis->tests[STATUS_SKIP];
    if (diagnosis->gap)
        tool_run_fail(run, 0, "%s", diagnosis->gap);
    if (diagnosis->hardware_tests->len && !diagnosis->hardware_passes)
        tool_run_fail(run, 0, "every test of the hardware was skipped");
    if (diagnosis->persistence && run->attempt->outcome == OUTCOME_OK) {
        tool_run_fail(run, 0,
                      "it failed only because persistence mode is off, which is no fault of the hardware");
        attempt_hint(run->attempt, "turn it on with `nvidia-smi -pm 1`, and run dcgmi diag again");
    }
    if (!json_array_size(diagnosis->tests[STATUS_PASS]))
        tool_run_fail(run, 0, "it has no test that passed");
    tool_run_label(run->setting, "tests",
                   diagnosis->hardware_tests->len ? diagnosis->hardware_tests->str : "deployment");
    tool_run_add(run, "passed", (double)json_array_size(diagnosis->tests[STATUS_PASS]), (Measure){ 0 });
    tool_run_add(run, "failed", (double)json_array_size(diagnosis->tests[STATUS_FAIL]),
                 (Measure){ .lower = true });
    tool_run_add(run, "skipped", (double)json_array_size(skipped), (Measure){ .lower = true });
    if (json_array_size(skipped))
        attempt_note(run->attempt, "skipped", json_deep_copy(skipped));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (!attempt_sample(run->attempt, figures[i].metric))
            tool_run_add_parts(run, figures[i].metric, json_object_get(diagnosis->figures, figures[i].metric),
                               figures[i].measure);
}

/* If the output is not WHOLE, no counts are added, since they would be too low. */
static void diagnosis_end(Diagnosis *diagnosis, bool whole)
{
    begin_test(diagnosis, NULL, false, 0);
    if (whole)
        conclude(diagnosis);
    for (int i = 0; i < STATUS_COUNT; i++)
        json_decref(diagnosis->tests[i]);
    json_decref(diagnosis->figures);
    g_string_free(diagnosis->hardware_tests, TRUE);
    g_free(diagnosis->gap);
    *diagnosis = (Diagnosis){ 0 };
}

/* Returns a name such as "GPU 3", or NULL. Each release of DCGM uses a different key, whose value is a string
 * or a number. */
static char *entity_of(const json_t *result)
{
    const json_t *id = json_at(result, "entity_id") ?: json_at(result, "gpu_id") ?: json_at(result, "gpu_ids");
    const char *group = json_text_at(result, "entity_group") ?: "GPU";
    return json_is_string(id)   ? g_strdup_printf("%.20s %.40s", group, json_string_value(id))
           : json_is_number(id) ? g_strdup_printf("%.20s %.0f", group, json_number_value(id))
                                : NULL;
}

static void read_json_result(Diagnosis *diagnosis, const json_t *result)
{
    if (!json_is_object(result))
        return; /* DCGM 3 leaves null for a GPU that was not chosen */
    g_autofree char *entity = entity_of(result), *gpu = entity ? g_utf8_make_valid(entity, -1) : NULL;
    take_status(diagnosis, json_text_at(result, "status") ?: "", gpu);
    take_warning(diagnosis, json_text_at(result, "warnings"));
    EACH_JSON(warning, json_at(result, "warnings"))
        take_warning(diagnosis, json_text_at(warning, "warning") ?: json_text_at(warning, "warnings") ?: json_string_value(warning));
    take_info(diagnosis, json_text_at(result, "info"), gpu);
    EACH_JSON(info, json_at(result, "info"))
        take_info(diagnosis, json_string_value(info), gpu);
}

/* The output does not name its host, so a GPU's serial number tells the files of two nodes apart. */
static const char *first_serial(const json_t *output)
{
    const json_t *group = json_array_get(json_at(output, "entity_groups"), 0);
    const char *serial = json_text_at(json_array_get(json_at(group, "entities"), 0), "serial_num")
                             ?: json_text_at(output, "GPU Device Serials.0");
    return serial && *serial != '<' ? serial : NULL;
}

static void read_json_output(ToolLog *log, const json_t *output, long line)
{
    const json_t *root = json_at(output, "DCGM Diagnostic") ?: json_at(output, "DCGM GPU Diagnostic");
    const char *error = json_text_at(root, "runtime_error") ?: json_text_at(output, "runtime_error");
    Diagnosis diagnosis = diagnosis_begin(log, line);
    if (error)
        tool_run_fail(diagnosis.run, line, "it could not run: %s", error);
    tool_run_label(diagnosis.run->setting, "first_gpu", first_serial(output));
    EACH_JSON(category, json_is_array(root) ? root : json_at(root, "test_categories"))
        EACH_JSON(test, json_at(category, "tests")) {
            if (!json_is_object(test))
                continue;
            begin_test(&diagnosis, json_text_at(test, "name") ?: "?",
                       text_is(json_text_at(category, "category"), "Deployment"), 0);
            EACH_JSON(result, json_at(test, "results"))
                read_json_result(&diagnosis, result);
            read_json_result(&diagnosis, json_at(test, "test_summary"));
        }
    begin_test(&diagnosis, NULL, false, 0);
    if (!json_at(root, "test_categories"))
        tool_run_fail(diagnosis.run, line, "it lacks test_categories");
    diagnosis_end(&diagnosis, true);
}

static void read_json(ToolLog *log, const char *key)
{
    g_autofree char *quoted = g_strconcat("\"", key, "\"", NULL);
    Documents documents = { strstr(log->text, quoted) ? log->text : "", key };
    while (documents_next(&documents)) {
        const json_t *iterations = json_at(documents.object, "iterations");
        const char *overall = json_text_at(documents.object, "Overall Result");
        if (!documents.object)
            documents_check(&documents, tool_run_begin(log));
        else if (!iterations && !overall)
            read_json_output(log, documents.object, documents.line);
        EACH_JSON(output, iterations)
            read_json_output(log, output, documents.line);
        if (overall && !text_is(overall, "Pass"))
            tool_run_fail(json_array_size(iterations) ? log->runs->pdata[log->runs->len - 1]
                                                      : tool_run_begin(log),
                          documents.line, "its overall result is '%s': %s", overall,
                          json_text_at(documents.object, "warning") ?: "");
    }
}

typedef struct {
    Diagnosis diagnosis;
    enum { IN_METADATA, IN_DEPLOYMENT, IN_HARDWARE } section;
    char *label;    /* of the warning or the info that is being read, or NULL */
    GString *text;  /* which is wrapped over rows without regard to words */
    bool announced; /* a table is about to start */
    bool iterating; /* the line that ends --iterations has yet to come */
} DiagTable;

/* "GPU 3" for a text with "GPU3" or "GPU 3", or NULL. */
static char *gpu_in(const char *text)
{
    const char *number = line_after(text, "GPU");
    return number && g_ascii_isdigit(*number)
               ? g_strdup_printf("GPU %.*s", (int)strspn(number, G_CSET_DIGITS), number)
               : NULL;
}

static void end_message(DiagTable *table)
{
    g_autofree char *label = g_steal_pointer(&table->label);
    g_autofree char *gpu = label ? gpu_in(label) ?: gpu_in(table->text->str) : NULL;
    if (label && g_str_has_prefix(label, "Info"))
        take_info(&table->diagnosis, table->text->str, gpu);
    else if (label)
        take_warning(&table->diagnosis, g_strchomp(table->text->str));
    g_string_truncate(table->text, 0);
}

/* The status in a cell such as "Pass", "GPU3: Fail" or "Skip - GPUs: 0, 1", or NULL. */
static const char *status_in(const char *cell)
{
    size_t entity = strspn(cell, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *status =
        entity && g_ascii_isdigit(cell[entity - 1]) && cell[entity] == ':' && cell[entity + 1]
            ? cell + entity + 2
            : cell;
    for (const char *const *each = WORDS("Pass", "Fail", "Warn", "Skip", "Not Run"); *each; each++)
        if (g_str_has_prefix(status, *each) && (!status[strlen(*each)] || status[strlen(*each)] == ' '))
            return status;
    return NULL;
}

/* CELL still has the blanks at its end, since a message may have been wrapped at one. */
static void read_table_row(DiagTable *table, const char *name, const char *cell, long line)
{
    const char *status = status_in(cell);
    bool message = g_str_has_prefix(name, "Warning") || g_str_has_prefix(name, "Error") ||
                   g_str_has_prefix(name, "Info:") || text_is(name, "Info");
    if (*name || status)
        end_message(table);
    if (message)
        table->label = g_strdup(name);
    if (table->label) {
        g_string_append(table->text, cell);
        return;
    }
    if (*name && (status || table->section != IN_METADATA))
        begin_test(&table->diagnosis, name, table->section != IN_HARDWARE, line);
    g_autofree char *gpus = g_strchomp(g_strdup(line_after(cell, " - ") ?: "")),
                    *gpu = g_str_has_prefix(gpus, "GPU") ? g_strdup(gpus) : gpu_in(cell);
    if (status || (*name && table->section != IN_METADATA))
        take_status(&table->diagnosis, status ?: "", gpu);
}

static void end_table(DiagTable *table, bool whole, long line)
{
    if (!table->diagnosis.run)
        return;
    end_message(table);
    if (!whole)
        tool_run_cut_off(table->diagnosis.run, line, "the end of its table");
    diagnosis_end(&table->diagnosis, whole);
}

static void read_table_line(DiagTable *table, const char *text, long line)
{
    const char *middle = *text == '|' ? strchr(text + 1, '|') : NULL, *end = strrchr(text, '|');
    if (*text && g_str_has_prefix(text + 1, "-----  ")) {
        table->section = strstr(text, "Metadata")     ? IN_METADATA
                         : strstr(text, "Deployment") ? IN_DEPLOYMENT
                                                      : IN_HARDWARE;
    } else if (g_str_has_prefix(text, "+------") && g_str_has_suffix(text, "-+") &&
               strchr(text + 1, '+') != strrchr(text, '+')) {
        end_table(table, true, line);
    } else if (middle && end - middle > 2) {
        g_autofree char *name = g_strstrip(g_strndup(text + 1, (size_t)(middle - text - 1))),
                        *cell = g_strndup(middle + 2, (size_t)(end - middle - 3));
        read_table_row(table, name, cell, line);
    }
}

static void read_tables(ToolLog *log)
{
    g_autoptr(GString) text = g_string_new(NULL);
    DiagTable table = { .text = text };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *line = lines.text + strspn(lines.text, " \t");
        if (g_str_has_prefix(line, "Successfully ran diagnostic") ||
            (g_str_has_prefix(line, "| Diagnostic ") && strstr(line, "| Result "))) {
            if (*line == 'S' || table.diagnosis.name)
                end_table(&table, false, lines.number);
            if (*line == '|' && !table.diagnosis.run)
                table.diagnosis = diagnosis_begin(log, lines.number);
            table.announced = *line == 'S';
            table.section = IN_METADATA;
        } else if (g_str_has_prefix(line, "Error: Unable to complete diagnostic") ||
                   g_str_has_prefix(line, "Error: Diagnostic c") ||
                   strstr(line, "Aborting the iterative runs")) {
            tool_run_fail(tool_run_begin(log), lines.number, "it reports '%s'", line);
        } else if (table.diagnosis.run) {
            read_table_line(&table, line, lines.number);
        }
        if (g_str_has_prefix(line, "Running iteration ") || g_str_has_prefix(line, "Passed all ") ||
            g_str_has_prefix(line, "Aborting the iterative"))
            table.iterating = *line == 'R';
    }
    end_table(&table, false, lines.number);
    if (table.iterating || table.announced)
        tool_run_cut_off(tool_run_begin(log), lines.number,
                         table.iterating ? "its last iterations" : "its table");
}

static void read_dcgm(ToolLog *log)
{
    read_json(log, "DCGM Diagnostic");
    read_json(log, "DCGM GPU Diagnostic");
    read_json(log, "Overall Result");
    read_tables(log);
}

const ToolFormat format_dcgm = { "dcgm",
                                 { "\"DCGM Diagnostic\"", "\"DCGM GPU Diagnostic\"", "| Diagnostic   ",
                                   "Unable to complete diagnostic" },
                                 "keep all that `dcgmi diag` prints, with -j or without",
                                 read_dcgm };
