/* Whatever events the record accepts can be judged and shown. */
#include "judge/judge.h"
#include "report/report.h"
#include "suite/load.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Suite *suite;
    g_autoptr(Problems) problems = problems_new();
    if (!suite)
        suite = suite_reload(SOURCE_DIR "/tests/fixtures/run-format-1/suite.json", "/", problems);
    g_autoptr(Record) record = record_new(suite);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        json_auto_t *event = json_loads(*line, 0, NULL);
        if (event && !record_apply(record, event, NULL))
            return 0;
    }
    g_autoptr(Result) result = judge_record(record);
    g_free(report_text(result, "dir", false));
    g_free(report_json(result));
    return 0;
}
