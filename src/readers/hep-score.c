/* hep-score's result file, in JSON or YAML, or the HEP Benchmark Suite's report that holds one. */
#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"
#include "readers/summary.h"

#define YAML_LIMIT (16 * MIB)

static void add_scores(ToolRun *run, const char *workload, json_t *scores)
{
    const char *name;
    json_t *value;
    json_object_foreach(scores, name, value)
        if (!g_str_has_suffix(name, "_ref"))
            tool_run_add_of(run, workload, name, json_figure_value(value), (Measure){ 0 });
}

/* hep-score itself calls it a success when a workload with `gpu: true` falls back to the CPU. */
static void check_gpus(ToolRun *run, json_t *benchmarks)
{
    const char *name;
    json_t *entry;
    json_object_foreach(benchmarks, name, entry) {
        g_autoptr(Error) err = NULL;
        if (json_is_true(json_at(entry, "gpu")) && !summary_check_gpu(entry, &err))
            tool_run_fail(run, 0, "%s: %s", name, err->message);
    }
}

static void read_result(ToolRun *run, const json_t *result)
{
    const char *status = json_text_at(result, "status"), *error = json_text_at(result, "error"), *workload;
    double score = json_figure_at(result, "score");
    json_t *scores;
    if (!status)
        tool_run_cut_off(run, 0, "a status");
    else if (!text_is(status, "success"))
        tool_run_fail(run, 0, "its status is '%s'%s%s", status, error ? ", because of " : "",
                      error ? error : "");
    else if (!(score > 0))
        tool_run_fail(run, 0, "it has no score above 0");
    else
        tool_run_add(run, "score", score, (Measure){ 0 });
    check_gpus(run, json_at(result, "benchmarks"));
    json_object_foreach(json_at(result, "wl-scores"), workload, scores)
        add_scores(run, workload, scores);
    json_object_foreach(json_at(result, "benchmarks"), workload, scores)
        if (json_object_size(json_at(result, "wl-scores")) && *workload != '.' &&
            json_at(scores, "version") &&
            !json_object_size(json_object_get(json_at(result, "wl-scores"), workload)))
            tool_run_fail(run, 0, "the workload '%s' has no scores", workload);
    tool_run_label_number(run->variant, "ncores", json_figure_at(result, "settings.ncores"));
    tool_run_label_number(run->variant, "cores", json_figure_at(result, "environment.available_cores"));
    tool_run_label(run->params, "benchmark", json_text_at(result, "app_info.name"));
    tool_run_label(run->params, "benchmark", json_text_at(result, "settings.name"));
    tool_run_label(run->setting, "config", json_text_at(result, "app_info.hash"));
    tool_run_label(run->setting, "config", json_text_at(result, "app_info.config_hash"));
}

static void read_yaml(ToolLog *log, const char *text)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root =
        strlen(text) < YAML_LIMIT ? yaml_parse(log->file, text, YAML_STRICT, problems) : NULL;
    json_auto_t *whole = root ? yaml_node_to_json(root) : NULL;
    ToolRun *run = tool_run_begin(log);
    if (!root)
        tool_run_fail(run, 0, "its YAML is cut off, not valid, or over the limit of 16 MiB");
    read_result(run, json_object_iter_value(json_object_iter(whole)));
}

static void read_hep_score(ToolLog *log)
{
    const char *yaml = strstr(log->text, "hepscore_benchmark:\n");
    if (yaml || (yaml = strstr(log->text, "hepscore:\n"))) {
        read_yaml(log, yaml);
        return;
    }
    Documents documents = { log->text, "benchmarks" };
    while (documents_next(&documents)) {
        ToolRun *run = tool_run_begin(log);
        documents_check(&documents, run);
        read_result(run, documents.object);
    }
    if (!strstr(log->text, "\"profiles\""))
        return;
    /* A report that is broken has been found above. */
    for (documents = (Documents){ log->text, "profiles" }; documents_next(&documents);) {
        const json_t *result = json_at(documents.object, "profiles.hepscore");
        if (!result)
            continue;
        ToolRun *run = tool_run_begin(log);
        read_result(run, result);
        tool_run_label(run->variant, "host", json_text_at(documents.object, "host.hostname"));
    }
}

const ToolFormat format_hep_score = { "hep-score",
                                      { "hepscore_ver", "\"reference_machine\"", "{\"benchmarks\": {" },
                                      "use the JSON or YAML file that hep-score writes",
                                      read_hep_score };
