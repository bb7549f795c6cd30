/* Whatever digests a history accepts can be searched and shown. Each line is one, and is also read on some
 * later days, so that a short input makes series that are long enough to change. */
#include "history/history.h"
#include "report/history.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 8);
    g_autoptr(Pool) pool = pool_new();
    Collection *collection = collection_new(pool);
    for (char **line = lines; *line; line++) {
        json_auto_t *digest = json_loads(*line, 0, NULL);
        for (int day = 0; day < 6 && collection_add(collection, "run", digest); day++)
            json_object_set_new(digest, "started", json_real(json_figure_at(digest, "started") + 86400));
    }
    History *history = collection_finish(collection);
    history_find_changes(history);
    HistoryWriter *const writers[] = { report_history_text, report_history_html, report_history_json,
                                       report_history_csv };
    for (size_t i = 0; history->runs->len && i < G_N_ELEMENTS(writers); i++)
        g_free(writers[i](history, NULL));
    return 0;
}
