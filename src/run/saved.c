#include "run/saved.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "report/report.h"
#include "run/bundle.h"
#include "run/digest-file.h"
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

static const Result *judge_by_added_gates(const Run *run, Suite *suite, const Overrides *gates, Pool *pool,
                                          Problems *problems)
{
    g_autoptr(Result) own = run_result(run);
    if (!overrides_add_gates(gates, suite, problems))
        return NULL;
    Result *result = pool_keep(pool, run_result(run), (GDestroyNotify)result_free);
    g_autoptr(GPtrArray) words = words_new();
    EACH(const char, gate, gates->min)
        words_add(words, "--min", gate, NULL);
    EACH(const char, gate, gates->max)
        words_add(words, "--max", gate, NULL);
    result->added_gates = pool_keep(pool, text_shell_words(words_end(words)), g_free);
    result->own_verdict = own->verdict;
    result_warn(result, WARN_AFTERWARDS, "these gates were added after the run, whose own verdict was %s: %s",
                verdict_name(own->verdict), result->added_gates);
    claims_add(result->all_claims, result->pool,
               (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED,
                        pool_printf(pool, "the run's own verdict, which was %s before %s came afterwards",
                                    verdict_name(own->verdict), result->added_gates) });
    return result;
}

static const Result *read_directory(const char *dir, const Overrides *gates, Pool *pool, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    Suite *suite = pool_keep(pool, run_read_suite(dir, problems), (GDestroyNotify)suite_free);
    const Run *run =
        suite ? pool_keep(pool, run_open(dir, suite, RUN_READ, &err), (GDestroyNotify)run_free) : NULL;
    if (err)
        problems_add_error(problems, err);
    if (run && gates)
        return judge_by_added_gates(run, suite, gates, pool, problems);
    return run ? pool_keep(pool, run_result(run), (GDestroyNotify)result_free) : NULL;
}

const Result *run_read_result(const char *path, Pool *pool, Problems *problems)
{
    return run_read_with_gates(path, NULL, pool, problems);
}

const Result *run_read_with_gates(const char *path, const Overrides *gates, Pool *pool, Problems *problems)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return read_directory(path, gates, pool, problems);
    g_autoptr(Error) err = NULL;
    g_autofree char *dir = g_dir_make_tmp("seatrial-XXXXXX", NULL);
    if (!dir) {
        error_errno(&err, "cannot unpack %s into %s", path, g_get_tmp_dir());
        error_hint(&err, "set TMPDIR to a directory that you can write in");
    }
    const Result *result =
        dir && bundle_unpack(path, dir, &err) ? read_directory(dir, gates, pool, problems) : NULL;
    if (result)
        run_read_zipped_logs(result, path, dir);
    if (dir)
        file_remove_tree(dir, NULL);
    if (err)
        problems_add_error(problems, err);
    return result;
}

/* The directory is created here, so that two runs that start in the same second get different names. */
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
    g_autofree char *digest = saved ? run_digest_text(result, run->dir) : NULL;
    return saved && save_as(run, "report.html", page, err) &&
           (!digest || save_as(run, DIGEST_FILE, digest, err));
}

bool run_write_zip(const Result *result, const char *dir, int fd, GPtrArray *left_out, Error **err)
{
    g_autofree char *json = report_json(result, NULL), *html = report_html(result, dir),
                    *whole = file_absolute(NULL, dir), *digest = run_digest_text(result, dir);
    const Embedded fresh[] = { { "report.html", html, strlen(html) },
                               { "result.json", json, strlen(json) },
                               { digest ? DIGEST_FILE : NULL, digest, digest ? strlen(digest) : 0 },
                               { 0 } };
    return bundle_write(whole, fresh, fd, left_out, err);
}
