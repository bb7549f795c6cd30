#include "cli/common/metrics-file.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "cli/common/command.h"
#include "fleet/fleet.h"
#include "report/report.h"

#include <stdio.h>

/* Writes are this many times their own duration apart, so they take 1% of the time. */
enum { PAUSE_FACTOR = 100 };

struct MetricsFile {
    const char *path;
    const Record *record;
    guint timer, changes;
    double next;
    bool complained;
};

bool metrics_file_check(const char *path, Error **err)
{
    g_autofree char *dir = path ? g_path_get_dirname(path) : NULL;
    if (!path)
        return true;
    if (!*path || (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        error_set(err, "--metrics-file: '%s' is not a plain file", path);
    else if (access(dir, W_OK | X_OK) != 0)
        error_errno(err, "--metrics-file: cannot write in %s", dir);
    else
        return true;
    return error_hint(err, "name a file in a directory that you can write in");
}

static guint count_changes(const Record *record)
{
    guint count = 0;
    EACH(const Case, bench_case, record->cases)
        count += 1 + 2 * bench_case->steps->len - (case_open_step(bench_case) != NULL);
    return count;
}

/* A failure to write is only a warning, because the run matters more than its metrics file. */
static void write_now(MetricsFile *file)
{
    double start = clock_now();
    g_autoptr(Error) err = NULL;
    g_autoptr(Result) result = result_from_record(file->record);
    g_autofree char *text = report_prometheus(result, NULL);
    file->next = start + PAUSE_FACTOR * (clock_now() - start);
    if (file_replace(file->path, text, &err))
        file->changes = count_changes(file->record);
    else if (!file->complained)
        print_remark("warning: --metrics-file: %s\n", err->message);
    file->complained = err;
}

static gboolean on_tick(void *data)
{
    MetricsFile *file = data;
    if (clock_now() >= file->next && count_changes(file->record) != file->changes)
        write_now(file);
    return G_SOURCE_CONTINUE;
}

MetricsFile *metrics_file_new(const char *path, const Record *record)
{
    if (!path)
        return NULL;
    MetricsFile *file = g_new(MetricsFile, 1);
    *file = (MetricsFile){ path, record, g_timeout_add(1000, on_tick, file) };
    write_now(file);
    return file;
}

void metrics_file_free(MetricsFile *file)
{
    if (!file)
        return;
    write_now(file);
    g_source_remove(file->timer);
    g_free(file);
}
