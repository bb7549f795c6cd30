#include "hepscore/score/runs.h"

#include "base/quantity.h"
#include "base/text.h"
#include "hepscore/score/arithmetic.h"
#include "readers/summary.h"

/* Turns a flat summary, from before 1.0, into the nested layout. The keys in MOVED become its run_info, and
 * all others but app become its report. */
static json_t *nest(const json_t *flat)
{
    static const char *const moved[] = { "copies", "threads_per_copy", "events_per_thread" };
    json_t *report = json_deep_copy(flat), *run_info = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(moved); i++) {
        json_object_set(run_info, moved[i], json_object_get(flat, moved[i]));
        json_object_del(report, moved[i]);
    }
    json_object_del(report, "app");
    return json_pack("{so sO* so}", "run_info", run_info, "app", json_object_get(flat, "app"), "report",
                     report);
}

static bool check_nested(const json_t *summary, Error **err)
{
    for (const char *const *key = WORDS("report", "run_info", "app"); *key; key++) {
        if (json_object_get(summary, *key))
            continue;
        g_autofree char *present = json_list_keys(summary);
        error_set(err, "no key '%s'; it has %s", *key, present);
        return error_hint(err,
                          json_object_get(summary, "wl-scores")
                              ? "this is the flat layout, which needs a config from before 1.0, with app_info"
                              : "a summary needs run_info, app and report");
    }
    return true;
}

json_t *hep_run_value(const HepRun *run, const char *name)
{
    return json_object_get(json_at(run->summary, "report.wl-scores"), name);
}

static bool score_run(HepRun *run, const HepWorkload *workload, Error **err)
{
    HepMean mean = HEP_MEAN_START;
    const char *name;
    json_t *reference;
    json_object_foreach(workload->references, name, reference) {
        const json_t *value = hep_run_value(run, name);
        if (!value) {
            g_autofree char *present = json_list_keys(json_at(run->summary, "report.wl-scores"));
            error_set(err, "no sub-score '%s'; it has %s", name, present);
            return error_hint(err, "name one of those in ref_scores");
        }
        double ratio = hep_round4(json_figure_value(value) / json_number_value(reference));
        g_autofree char *found = json_describe(value);
        if (!(json_figure_value(value) > 0) || !isfinite(ratio)) {
            error_set(err, "the sub-score '%s' is %s, not a finite number above 0", name, found);
            return error_hint(err, "the workload's log, beside its summary, may say why");
        }
        if (ratio == 0) {
            error_set(err, "the sub-score '%s' is %s, and its ratio to the reference %s rounds to 0", name,
                      found, number_exact(json_number_value(reference)).text);
            return error_hint(err,
                              "give a smaller reference in ref_scores, then score the run again with -r");
        }
        hep_mean_add(&mean, ratio, 1);
    }
    run->score = hep_round4(hep_mean(mean));
    return (run->score > 0 && isfinite(run->score)) ||
           error_set(err, "the product of its ratios is beyond the range of a number");
}

static bool read_summary(HepRun *run, const HepConfig *config, const HepWorkload *workload, const char *dir,
                         Pool *pool, Error **err)
{
    g_autofree char *results = g_strdup_printf("%s/%s/run%ld", dir, workload->folder, run->number);
    g_autofree char *path = summary_find(
        &(AttemptOutput){ &(Workload){ .summary = workload->summary }, .results = results }, err);
    if (!path)
        return error_hint(err, "if the workload gives its summary another name, put that in results_file");
    json_auto_t *summary = summary_read(path, err);
    if (!summary)
        return false;
    bool flat = config->release == HEP_PRE_1;
    run->summary = json_keep(pool, flat ? nest(summary) : json_incref(summary));
    bool counts = (flat || check_nested(summary, err)) &&
                  (!workload->gpu || summary_check_gpu(summary, err)) && score_run(run, workload, err);
    return counts || error_prefix(err, "%s", path);
}

/* If the runner rejected the summary, it is read again here, to get a reason that refers to the config and
 * not to a suite. */
static HepRun *read_run(const HepConfig *config, const HepWorkload *workload, const char *dir, long number,
                        const Attempt *attempt, Pool *pool)
{
    HepRun *run = pool_alloc(pool, sizeof *run);
    *run = (HepRun){ .number = number, .attempt = attempt };
    Error *err = NULL;
    bool failed = attempt && attempt->outcome != OUTCOME_OK;
    if (!failed || (attempt->outcome == OUTCOME_FAILED && attempt->exit_code == 0))
        read_summary(run, config, workload, dir, pool, &err);
    if (failed && !err)
        error_copy(&err,
                   &(Error){ attempt->reason ?: (char *)outcome_names[attempt->outcome], attempt->hint });
    run->error = pool_keep(pool, err, (GDestroyNotify)error_free);
    if (run->error)
        run->summary = NULL;
    return run;
}

static int by_number(const void *a, const void *b)
{
    long x = (*(HepRun *const *)a)->number, y = (*(HepRun *const *)b)->number;
    return (x > y) - (x < y);
}

static const Case *find_case(const Record *record, const HepWorkload *workload)
{
    EACH(const Case, bench_case, record->cases)
        if (text_is(bench_case->workload->name, workload->folder))
            return bench_case;
    return NULL;
}

GPtrArray *hep_runs_read(const HepConfig *config, const HepWorkload *workload, const char *dir,
                         const Record *record, Pool *pool)
{
    GPtrArray *runs = pool_array(pool);
    const Case *bench_case = record ? find_case(record, workload) : NULL;
    if (bench_case) {
        EACH(const Step, step, bench_case->steps)
            if (step->ended)
                g_ptr_array_add(
                    runs, read_run(config, workload, dir, step->number, step->attempts->pdata[0], pool));
        return runs;
    }
    g_autofree char *folder = g_build_filename(dir, workload->folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    guint64 number;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, "run") && (name[3] != '0' || !name[4]) &&
            g_ascii_string_to_unsigned(name + 3, 10, 0, G_MAXINT, &number, NULL))
            g_ptr_array_add(runs, read_run(config, workload, dir, (long)number, NULL, pool));
    g_ptr_array_sort(runs, by_number);
    return runs;
}
