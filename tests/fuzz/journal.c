/* Whatever events the record accepts can be judged, planned on from, compared and shown. */
#include "fleet/fleet.h"
#include "fleet/stages.h"
#include "fleet/suspect-details.h"
#include "judge/compare.h"
#include "report/report.h"
#include "suite/load.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void replay(const Suite *suite, char **lines)
{
    g_autoptr(Record) record = record_new(suite);
    for (char **line = lines; *line; line++) {
        json_auto_t *event = json_loads(*line, 0, NULL);
        if (event && !record_apply(record, event, NULL))
            return;
    }
    json_decref(stages_next(record, NULL));
    g_autoptr(Result) result = result_from_record(record);
    suspect_details_fill(result, NULL, NULL);
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *runs = pool_array(pool);
    g_ptr_array_add(runs, &(ComparedRun){ "base", result });
    g_ptr_array_add(runs, &(ComparedRun){ "new", result });
    const Comparison *comparison = compare_runs(runs, 0.03, NULL, pool);
    char *texts[] = { report_text(result, "dir"),         report_html(result, "dir"),
                      report_markdown(result, "dir"),     report_json(result, NULL),
                      report_csv(result, NULL),           report_junit(result, NULL),
                      report_prometheus(result, NULL),    report_comparison_text(comparison),
                      report_comparison_json(comparison), report_comparison_html(comparison) };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Suite *sweep, *fleet;
    g_autoptr(Problems) problems = problems_new();
    if (!sweep) {
        sweep = suite_reload(SOURCE_DIR "/tests/fixtures/runs-format-1/retried/suite.json", "/", problems);
        g_autoptr(YamlNode) root = suite_builtin_tree("acceptance", problems);
        fleet = suite_from_node(root, "/", NULL, problems);
    }
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    replay(sweep, lines);
    replay(fleet, lines);
    return 0;
}
