#include "run/saved.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "report/report.h"
#include "run/bundle.h"
#include "run/evidence.h"
#include "run/home.h"
#include "suite/load.h"

#include <errno.h>
#include <sys/stat.h>

Suite *run_read_suite(const char *dir, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *header = run_read_header(dir, &err);
    if (!header) {
        problems_add_error(problems, err);
        return NULL;
    }
    g_autofree char *path = run_suite_path(dir);
    return suite_reload(path, json_text_at(header, "suite_dir"), problems);
}

static const Result *read_directory(const char *dir, Pool *pool, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    const Suite *suite = pool_keep(pool, run_read_suite(dir, problems), (GDestroyNotify)suite_free);
    const Run *run =
        suite ? pool_keep(pool, run_open(dir, suite, RUN_READ, &err), (GDestroyNotify)run_free) : NULL;
    if (err)
        problems_add_error(problems, err);
    return run ? pool_keep(pool, run_result(run), (GDestroyNotify)result_free) : NULL;
}

const Result *run_read_result(const char *path, Pool *pool, Problems *problems)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return read_directory(path, pool, problems);
    g_autoptr(Error) err = NULL;
    g_autofree char *dir = g_dir_make_tmp("seatrial-XXXXXX", NULL);
    if (!dir) {
        error_errno(&err, "cannot unpack %s into %s", path, g_get_tmp_dir());
        error_hint(&err, "set TMPDIR to a directory that you can write in");
    }
    const Result *result = dir && bundle_unpack(path, dir, &err) ? read_directory(dir, pool, problems) : NULL;
    if (result)
        run_read_zipped_logs(result, path, dir);
    if (dir)
        file_remove_tree(dir, NULL);
    if (err)
        problems_add_error(problems, err);
    return result;
}

/* The directory is made here, since that is what keeps two runs apart that start in the same second. */
char *run_new_directory(const Suite *suite)
{
    g_autofree char *date = text_date(clock_date()), *name = g_strndup(suite->name, 60);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    g_strdelimit(date, ":", '-');
    mkdir(RUNS_DIR, 0777);
    char *dir = g_strdup_printf(RUNS_DIR "/%s-%s", name, date);
    for (int i = 2; mkdir(dir, 0777) != 0 && errno == EEXIST; i++) {
        g_free(dir);
        dir = g_strdup_printf(RUNS_DIR "/%s-%s-%d", name, date, i);
    }
    return dir;
}

static bool save_as(const Run *run, const char *name, const char *text, Error **err)
{
    g_autofree char *path = g_build_filename(run->dir, name, NULL);
    return home_is_in_place(run, err) &&
           (file_replace(path, text, err) ||
            error_hint(err, "make room on that disk; the journal has every result"));
}

bool run_save_result(const Run *run, const Result *result, char **json, Error **err)
{
    char *text = report_json(result, NULL);
    bool saved = save_as(run, "result.json", text, err);
    if (json)
        *json = text;
    else
        g_free(text);
    g_autofree char *page = saved ? report_html(result, run->dir) : NULL;
    return saved && save_as(run, "report.html", page, err);
}

bool run_write_zip(const Result *result, const char *dir, int fd, GPtrArray *left_out, Error **err)
{
    g_autofree char *json = report_json(result, NULL), *html = report_html(result, dir),
                    *whole = file_absolute(NULL, dir);
    const Embedded fresh[] = { { "report.html", html, strlen(html) },
                               { "result.json", json, strlen(json) },
                               { 0 } };
    return bundle_write(whole, fresh, fd, left_out, err);
}
