#include "hepscore/score/score.h"

#include "hepscore/score/arithmetic.h"
#include "judge/stats.h"

/* Ties keep their order, which decides whose raw values are reported. */
static int by_score(const void *a, const void *b)
{
    const HepRun *x = *(HepRun *const *)a, *y = *(HepRun *const *)b;
    return x->score != y->score ? (x->score < y->score ? -1 : 1) : x->number < y->number ? -1 : 1;
}

static bool check_count(const HepConfig *config, const HepWorkloadScore *part, guint good, const char *dir,
                        Error **err)
{
    const HepWorkload *workload = part->workload;
    if (good == config->repetitions)
        return true;
    if (good > config->repetitions) {
        error_set(err, "%s has %u good summaries, but repetitions is %ld", workload->name, good,
                  config->repetitions);
        return error_hint(
            err,
            "replay with the run's own config; if a failed run left a summary, move that run out of %s/%s",
            dir, workload->folder);
    }
    const HepRun *bad = NULL;
    EACH(const HepRun, run, part->runs)
        bad = run->error ? run : bad;
    if (!bad)
        return error_set(err, "%s has %u of %ld runs in %s/%s", workload->name, good, config->repetitions,
                         dir, workload->folder);
    error_set(err, "%s has %u of %ld good runs; run%ld: %s", workload->name, good, config->repetitions,
              bad->number, bad->error->message);
    return bad->error->hint && error_hint(err, "%s", bad->error->hint);
}

/* LOW and HIGH are the middle two runs, or both the middle one. */
static json_t *middle_values(const HepWorkload *workload, const HepRun *low, const HepRun *high)
{
    json_t *values = json_object(), *reference;
    const char *name;
    json_object_foreach(workload->references, name, reference) {
        json_t *a = hep_run_value(low, name), *b = hep_run_value(high, name);
        g_autofree char *key = g_strconcat(name, "_ref", NULL);
        json_object_set_new(values, name,
                            low == high ? json_incref(a)
                                        : json_figure((json_figure_value(a) + json_figure_value(b)) / 2));
        json_object_set(values, key, reference);
    }
    return values;
}

static HepWorkloadScore *score_workload(HepScore *score, const HepWorkload *workload, const char *dir,
                                        const Record *record)
{
    HepWorkloadScore *part = pool_alloc(score->pool, sizeof *part);
    *part = (HepWorkloadScore){ workload, hep_runs_read(score->config, workload, dir, record, score->pool) };
    GPtrArray *good = pool_array(score->pool);
    EACH(HepRun, run, part->runs)
        if (run->summary)
            g_ptr_array_add(good, run);
    Error *err = NULL;
    if (!check_count(score->config, part, good->len, dir, &err)) {
        part->error = pool_keep(score->pool, err, (GDestroyNotify)error_free);
        return part;
    }
    g_ptr_array_sort(good, by_score);
    const HepRun *low = good->pdata[(good->len - 1) / 2], *high = good->pdata[good->len / 2];
    g_autofree double *scores = g_new(double, good->len);
    EACH(const HepRun, run, good)
        scores[run_index] = run->score;
    part->score = stats_interval(scores, good->len);
    part->score.value = (low->score + high->score) / 2;
    part->spread = (scores[good->len - 1] - scores[0]) / part->score.value;
    part->values = json_keep(score->pool, middle_values(workload, low, high));
    return part;
}

HepScore *hep_score(const HepConfig *config, const char *dir, const Record *record)
{
    Pool *pool = pool_new();
    HepScore *score = pool_alloc(pool, sizeof *score);
    *score = (HepScore){ config, pool_array(pool), .score = { NAN, NAN, NAN }, .pool = pool };
    HepMean mean = HEP_MEAN_START;
    Blend blend = { 0 };
    EACH(const HepWorkload, workload, config->workloads) {
        HepWorkloadScore *part = score_workload(score, workload, dir, record);
        g_ptr_array_add(score->parts, part);
        if (part->error && !score->failed)
            score->failed = part;
        hep_mean_add(&mean, part->score.value, workload->weight);
        blend_add(&blend, part->score, workload->weight);
        blend_next(&blend);
    }
    double value = hep_round4(hep_mean(mean) * config->scaling);
    if (score->failed) {
        score->error = score->failed->error;
    } else if (value > 0 && isfinite(value)) {
        Interval around = blend_result(&blend);
        score->score = (Interval){ value, hep_round4(value * (around.low / around.value)),
                                   hep_round4(value * (around.high / around.value)) };
    } else {
        Error *err = NULL;
        error_set(&err, "the score %s", value == 0 ? "rounds to 0" : "overflows");
        error_hint(&err, "change scaling or the weights, then score the run again with -r");
        score->error = pool_keep(pool, err, (GDestroyNotify)error_free);
    }
    return score;
}

void hep_score_free(HepScore *score)
{
    if (score)
        pool_free(score->pool);
}
