/* hep-score's result file, in JSON or YAML. */
#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"

#define YAML_LIMIT (16 * MIB)

static void add_scores(Trial *trial, const char *workload, json_t *scores)
{
    const char *name;
    json_t *value;
    json_object_foreach(scores, name, value)
        if (!g_str_has_suffix(name, "_ref"))
            trial_add_of(trial, workload, name, json_figure_value(value), (Measure){ 0 });
}

static void read_result(Trial *trial, const json_t *result)
{
    const char *status = json_text_at(result, "status"), *error = json_text_at(result, "error"), *workload;
    double score = json_figure_at(result, "score");
    json_t *scores;
    if (!status)
        trial_cut_off(trial, 0, "a status");
    else if (!text_is(status, "success"))
        trial_fail(trial, 0, "its status is '%s'%s%s", status, error ? ", because of " : "",
                   error ? error : "");
    else if (!(score > 0))
        trial_fail(trial, 0, "it has no score above 0");
    else
        trial_add(trial, "score", score, (Measure){ 0 });
    json_object_foreach(json_at(result, "wl-scores"), workload, scores)
        add_scores(trial, workload, scores);
    trial_label(trial->params, "benchmark", json_text_at(result, "app_info.name"));
    trial_label(trial->params, "benchmark", json_text_at(result, "settings.name"));
    trial_label(trial->setting, "config", json_text_at(result, "app_info.hash"));
    trial_label(trial->setting, "config", json_text_at(result, "app_info.config_hash"));
}

static void read_yaml(Source *source, const char *text)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) root =
        strlen(text) < YAML_LIMIT ? yaml_parse(source->file, text, YAML_STRICT, problems) : NULL;
    json_auto_t *whole = root ? yaml_node_to_json(root) : NULL;
    Trial *trial = trial_begin(source);
    if (!root)
        trial_fail(trial, 0, "its YAML is cut off, not valid, or over the limit of 16 MiB");
    read_result(trial, json_object_iter_value(json_object_iter(whole)));
}

static void read_hep_score(Source *source)
{
    const char *yaml = strstr(source->text, "hepscore_benchmark:\n");
    if (yaml || (yaml = strstr(source->text, "hepscore:\n"))) {
        read_yaml(source, yaml);
        return;
    }
    Documents documents = { source->text, "benchmarks" };
    while (documents_next(&documents)) {
        Trial *trial = trial_begin(source);
        documents_vouch(&documents, trial);
        read_result(trial, documents.object);
    }
}

const Format format_hep_score = { "hep-score",
                                  { "hepscore_ver", "\"reference_machine\"", "{\"benchmarks\": {" },
                                  "use the JSON or YAML file that hep-score writes",
                                  read_hep_score };
