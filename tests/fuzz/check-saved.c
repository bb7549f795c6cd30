/* Any bytes as a file for `seatrial check --from`, through the rules and into the reports. */
#include "check/check.h"
#include "report/check.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Checkup) checkup = checkup_new();
    g_autoptr(GString) buffer = g_string_new_len((const char *)data, (gssize)size);
    g_autofree char *selector = g_strndup(buffer->str, 40);
    SuiteNeeds *needs = suite_needs_new(pool, NULL, selector);
    suite_needs_parse(needs, NULL);
    needs->require =
        (Require){ .gpus = 1, .gpu_memory = 1e9, .gpu_model = "H100", .driver = ">=535.1, <600" };

    SavedFacts saved = { cluster_new(needs), pool_array(pool), checkup->whole };
    g_autoptr(Error) err = NULL;
    FILE *file = fmemopen(buffer->str, size, "r");
    bool read = saved_read_stream(&saved, "fuzz", file, &err);
    fclose(file);
    if (!read) {
        g_assert_nonnull(err);
        return 0;
    }
    saved_finish(&saved);
    check_saved(checkup, needs, &saved);
    checkup_finish(checkup);
    g_autofree char *text = report_check_text(checkup, false), *json = report_check_json(checkup);
    g_autofree char *brief = report_check_brief(checkup);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_true(strchr(brief, '\n') == strchr(brief, '\0') - 1);
    json_auto_t *parsed = json_parse("report", json, NULL);
    g_assert_nonnull(parsed);
    return 0;
}
