/* OpenALPR's `alpr -j`: a line of JSON for each image. The whole log is one run. */
#include "readers/documents.h"
#include "readers/formats.h"

#include <math.h>

static void add_times(ToolRun *run, GArray *times)
{
    static const int percentiles[] = { 50, 90, 95, 99 };
    const Measure latency = { "ms", .lower = true };
    double sum = 0;
    g_array_sort(times, compare_doubles);
    for (guint i = 0; i < times->len; i++)
        sum += g_array_index(times, double, i);
    tool_run_add(run, "images_per_second", 1000 * (times->len / sum), (Measure){ "images/s" });
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++) {
        g_autofree char *name = g_strdup_printf("latency_p%d", percentiles[i]);
        size_t rank = ((size_t)percentiles[i] * times->len + 99) / 100;
        tool_run_add(run, name, g_array_index(times, double, rank - 1), latency);
    }
    tool_run_add(run, "latency_mean", sum / times->len, latency);
    tool_run_add(run, "images", times->len, (Measure){ 0 });
}

/* alpr says these, goes on to the next image, and still exits with 0. */
static void find_complaints(ToolRun *run, const char *text)
{
    static const char *const complaints[] = { "Image file not found", "Image invalid",
                                              "Unknown file type",    "Error loading OpenALPR",
                                              "Video file not found", "Caught exception in OpenALPR" };
    for (size_t i = 0; i < G_N_ELEMENTS(complaints); i++) {
        const char *found = strstr(text, complaints[i]);
        if (found)
            tool_run_fail(run, 0, "it reports '%.*s'", (int)strcspn(found, "\n"), found);
    }
}

static void read_openalpr(ToolLog *log)
{
    Documents documents = { log->text, "epoch_time" };
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    ToolRun *run = NULL;
    size_t plates = 0;
    double pixels = 0;
    while (documents_next(&documents)) {
        const json_t *image = documents.object;
        double time = json_figure_at(image, "processing_time_ms");
        run = run ? run : tool_run_begin(log);
        run->line = 1;
        pixels += json_number_value(json_object_get(image, "img_width")) *
                  json_number_value(json_object_get(image, "img_height"));
        documents_check(&documents, run);
        if (!(time > 0))
            tool_run_fail(run, documents.line, "an image has no processing_time_ms above 0");
        else
            g_array_append_val(times, time), plates += json_array_size(json_at(image, "results"));
    }
    if (run)
        find_complaints(run, log->text);
    if (run && times->len) {
        add_times(run, times);
        /* The log does not name the images, so their size tells different sets apart. */
        tool_run_label_number(run->variant, "pixels", round(pixels / times->len));
        tool_run_add(run, "plates", (double)plates, (Measure){ 0 });
    }
}

const ToolFormat format_openalpr = {
    "openalpr", { "\"processing_time_ms\"" }, "run alpr with -j", read_openalpr
};
