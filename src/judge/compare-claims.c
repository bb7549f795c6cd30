/* The claims of `compare --fail-on-regression`. docs/compare.md has the rules. */
#include "base/text.h"
#include "judge/compare.h"
#include "judge/ratios.h"
#include "judge/stats.h"

#include <math.h>

#define ONE_RUN "compare the two within one run, where drift cancels: see docs/paired.md"

static void claim(Comparison *comparison, Pool *pool, Claim made)
{
    claims_add(comparison->claims, pool, made);
}

/* "rate of gzip", which also names the run where there are several. */
static const char *name_change(const Comparison *comparison, const ComparedRun *run, const Change *change,
                               Pool *pool)
{
    const char *name = change_name(change, pool);
    return comparison->others->len > 1 ? pool_printf(pool, "%s in %s", name, run->name) : name;
}

static const char *hint_of_less_noise(const Comparison *comparison, Pool *pool)
{
    return pool_printf(pool, "add runs to both (%s), or use a quieter machine",
                       more_runs_remedy(comparison_header(comparison), 5, "DIR", pool));
}

static const char *hint_of_more_runs(const Comparison *comparison, const Change *change, Pool *pool)
{
    long more =
        stats_runs_to_settle(change->ratio, MIN(change->base->samples->len, change->new->samples->len), 1);
    return more ? more_runs_hint(comparison_header(comparison), more, " of each", "DIR", pool)
                : hint_of_less_noise(comparison, pool);
}

static Claim claim_of_trouble(const Comparison *comparison, const Change *change, const char *name,
                              Pool *pool)
{
    if (change->why)
        return (Claim){ ABOUT_GATE, CLAIM_UNPROVEN,
                        pool_printf(pool, "%s was not compared: %s", name, change->why), change->hint };
    const char *worse = isinf(change->loss)
                            ? pool_printf(pool, "%s is worse than the base's 0", name)
                            : pool_printf(pool, "%s is %s worse", name, share_text(change->loss, pool));
    if (change->regression)
        return (Claim){ ABOUT_GATE, CLAIM_BROKEN, worse };
    if (change->doubt == DOUBT_MEAN)
        return (
            Claim){ ABOUT_GATE, CLAIM_UNDECIDED,
                    pool_printf(pool, "%s has kept its median, but some of its runs are much worse", name),
                    "look at its samples, in result.json, for what sets those runs apart" };
    return (Claim){ ABOUT_GATE, CLAIM_UNDECIDED,
                    change->doubt == DOUBT_MEDIAN
                        ? pool_printf(pool, "%s, but these runs cannot tell that from noise", worse)
                        : pool_printf(pool, "%s has too few runs to show a regression", name),
                    change->spread.residuals ? ONE_RUN : hint_of_more_runs(comparison, change, pool) };
}

/* The metrics that did not regress share one claim. It states the smallest regression that the noisiest of
 * them could have shown. */
static void claim_metrics(Comparison *comparison, Pool *pool)
{
    const char *noisiest = NULL;
    double detectable = comparison->threshold;
    guint within = 0;
    EACH(const ComparedRun, run, comparison->others)
        EACH(const Change, change, run->changes) {
            const char *name = name_change(comparison, run, change, pool);
            if (change->added) {
                claim(comparison, pool,
                      (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED,
                               pool_printf(pool, "%s, which the base lacks", name) });
            } else if (change->why || change->regression || change->doubt) {
                claim(comparison, pool, claim_of_trouble(comparison, change, name, pool));
            } else {
                within++;
                noisiest = change->detectable > detectable ? name : noisiest;
                detectable = fmax(detectable, change->detectable);
            }
        }
    if (within == 0)
        return;
    const char *shown = pool_printf(pool, "%u median%s no more than %g%% worse", within,
                                    within == 1 ? " is" : "s are", 100 * comparison->threshold);
    claim(comparison, pool,
          (Claim){ ABOUT_GATE, CLAIM_HELD,
                   pool_printf(pool, "%s; the smallest regression that these runs could have seen%s is %s",
                               shown, within == 1 ? "" : " in all of them", share_text(detectable, pool)) });
    if (noisiest)
        claim(comparison, pool,
              (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED,
                       pool_printf(pool, "a regression of less than %s in %s, which its noise could hide",
                                   share_text(detectable, pool), noisiest),
                       comparison->history ? ONE_RUN : hint_of_less_noise(comparison, pool) });
}

static const char *reason_of(const Result *result, Pool *pool)
{
    EACH(const CaseResult, each, result->cases)
        if (each->verdict == result->verdict)
            return pool_printf(pool, "%s: %s", each->bench_case->label, each->reason);
    const Claim *decisive;
    claims_verdict(result->claims, &decisive);
    return decisive ? decisive->text : "it has no cases";
}

/* Fast figures prove nothing if they came with wrong answers, or from the wrong hardware. A base that failed
 * is allowed, since the new run may be the fix for that failure. */
static void claim_run(Comparison *comparison, const ComparedRun *run, Pool *pool)
{
    const Result *result = run->result;
    bool unsound = result->verdict == VERDICT_NOT_JUDGED ||
                   (result->verdict == VERDICT_FAIL && run != &comparison->base);
    if (!result->record->ended)
        claim(comparison, pool,
              (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN, pool_printf(pool, "%s is unfinished", run->name),
                       "finish it with 'seatrial resume'" });
    else if (result->verdict != VERDICT_PASS)
        claim(comparison, pool,
              (Claim){ ABOUT_COMPLETION, unsound ? CLAIM_UNPROVEN : CLAIM_NOT_COVERED,
                       pool_printf(pool, "the verdict of %s itself%s %s (%s)", run->name,
                                   unsound ? " is" : ", which is", verdict_name(result->verdict),
                                   reason_of(result, pool)),
                       unsound ? "fix what 'seatrial report' shows for it, and run it again" : NULL });
}

/* Other load on the base makes the gate too easy to pass, and other load on a new run makes it look worse
 * than it is. */
static void note_disturbance(Comparison *comparison, const ComparedRun *run, Pool *pool)
{
    if (run->disturbance)
        claim(comparison, pool,
              (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED,
                       pool_printf(pool, "how %s would do on a quiet machine (%s)", run->name,
                                   run->disturbance) });
}

void compare_claim(Comparison *comparison, Pool *pool)
{
    claim_metrics(comparison, pool);
    claim_run(comparison, &comparison->base, pool);
    note_disturbance(comparison, &comparison->base, pool);
    EACH(const ComparedRun, run, comparison->others) {
        claim_run(comparison, run, pool);
        note_disturbance(comparison, run, pool);
        if (text_is(run->result->record->header.id, comparison->base.result->record->header.id))
            claim(comparison, pool,
                  (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED,
                           pool_printf(pool, "any real change, since %s is the same run as the base",
                                       run->name) });
    }
    if (!comparison->history)
        claim(comparison, pool,
              (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED, "drift of the machine between the runs", ONE_RUN });
    claim(comparison, pool,
          (Claim){ ABOUT_GATE, CLAIM_NOT_COVERED, "the score, and metrics other than those compared" });
}
