/* Compares each case of a paired run with its base. docs/paired.md has the rules. */
#include "base/text.h"
#include "judge/ratios.h"
#include "judge/repeat.h"
#include "judge/studies.h"
#include "model/pairing.h"

#include <math.h>

#define BRIEF_S 0.01 /* below this, starting the program is a large part of its time */

static Claim claim_of_gate(const RunHeader *header, const Contrast *contrast, double threshold, Pool *pool)
{
    Interval ratio = contrast->ratio;
    const char *name = contrast->metric->name, *base = contrast->base->bench_case->label;
    double loss = loss_at(contrast->metric, ratio.value),
           most = fmax(loss_at(contrast->metric, ratio.low), loss_at(contrast->metric, ratio.high));
    threshold += 1e-12; /* so that a loss of exactly the threshold passes */
    if (contrast->kind == CHANGE_WORSE && loss > threshold)
        return (Claim){ ABOUT_GATE, CLAIM_BROKEN,
                        isinf(loss)
                            ? pool_printf(pool, "%s is worse than the 0 of %s", name, base)
                            : pool_printf(pool, "%s is %s worse than that of %s, and %s is allowed", name,
                                          share_text(loss, pool), base, share_text(threshold, pool)),
                        "find what made it worse, or allow it more" };
    if (!(most <= threshold))
        return (
            Claim){ ABOUT_GATE, CLAIM_UNDECIDED,
                    !isfinite(most) || interval_is_vague(ratio)
                        ? pool_printf(pool, "%s has too few runs to be compared with that of %s", name, base)
                        : pool_printf(pool, "%s may be up to %s worse than that of %s, and %s is allowed",
                                      name, share_text(most, pool), base, share_text(threshold, pool)),
                    repeat_hint(header, ratio, contrast->ratios->len,
                                ratio_of_loss(contrast->metric, threshold), pool) };
    if (ratios_mean_loss(contrast->metric, contrast->ratios) > threshold)
        return (Claim){ ABOUT_GATE, CLAIM_UNDECIDED,
                        pool_printf(pool, "%s keeps up with %s in most rounds, but is much worse in some",
                                    name, base),
                        "look at its samples, in result.json, for what sets those runs apart" };
    return (Claim){ ABOUT_GATE, CLAIM_HELD,
                    pool_printf(pool, "%s of %s is no more than %s worse than the base's", name,
                                contrast->result->bench_case->label, share_text(threshold, pool)) };
}

static ChangeKind kind_of(const Contrast *contrast)
{
    double low = loss_at(contrast->metric, contrast->ratio.low),
           high = loss_at(contrast->metric, contrast->ratio.high);
    return isnan(low) || isnan(high) ? CHANGE_UNKNOWN
           : fmin(low, high) > 0     ? CHANGE_WORSE
           : fmax(low, high) < 0     ? CHANGE_BETTER
                                     : CHANGE_NONE;
}

static void warn_of_precision(Result *result, const Contrast *contrast)
{
    const Repeat *repeat = &contrast->base->bench_case->workload->policy.repeat;
    if (repeat->precision && !repeat->until_clear &&
        !repeat_ratio_suffices(contrast->base->bench_case->pairing, contrast->metric, contrast->ratios,
                               contrast->ratio))
        result_warn(result, WARN_IMPRECISE,
                    "%s: the ratio of %s did not reach a precision of %s in %u rounds",
                    contrast->result->bench_case->label, contrast->metric->name,
                    share_text(repeat->precision, result->pool), contrast->ratios->len);
    if (text_is(contrast->metric->name, usage_metrics[USAGE_WALL_TIME].name) &&
        contrast->metric->interval.value < BRIEF_S)
        result_warn(
            result, WARN_STUDY,
            "%s: its runs are so brief that starting them is much of their time, which pulls the ratio "
            "toward 1; give it more work",
            contrast->result->bench_case->label);
}

/* Why the case's figure cannot be divided by METRIC, which is the base's; or NULL if it can. */
static const char *find_mismatch(const CaseResult *each, const MetricResult *metric, const GArray *ratios)
{
    const MetricResult *own = case_metric(each, metric->name);
    if (!own || ratios->len < each->bench_case->runs)
        return "some runs have no value of it";
    if (!text_is(own->unit, metric->unit))
        return "its unit is not the base's";
    return own->better == metric->better ? NULL : "it is better in the other direction than the base's";
}

/* A faster revision could hide a regression, and a slower one could pass for a regression. */
static Claim claim_across_revisions(const Case *own, const Case *base, Pool *pool)
{
    return (Claim){
        ABOUT_GATE, CLAIM_UNPROVEN,
        pool_printf(
            pool,
            "it ran revision %d of %s and its base ran revision %d, so their ratio cannot show a regression",
            own->revision, own->workload->builtin, base->revision),
        "build both images from the same seatrial, or see just the ratio without `seatrial run "
        "--fail-on-regression`"
    };
}

static void contrast_case(Result *result, CaseResult *each, const CaseResult *base)
{
    Pool *pool = result->pool;
    const Pairing *pairing = base->bench_case->pairing;
    double threshold = pairing->threshold, chance = ratios_chance(pairing, base->metrics);
    guint before = result->contrasts->len;
    const Case *own = each->bench_case;
    bool across_revisions = own->workload->builtin &&
                            text_is(own->workload->builtin, base->bench_case->workload->builtin) &&
                            own->revision != base->bench_case->revision;
    if (across_revisions && threshold)
        case_claim(each, claim_across_revisions(own, base->bench_case, pool));
    EACH(const MetricResult, metric, base->metrics) {
        if (!metric->primary)
            continue;
        GArray *ratios = ratios_by_round(each->bench_case, base->bench_case, metric->name, pool);
        const char *mismatch = find_mismatch(each, metric, ratios);
        if (mismatch) {
            case_claim(each, (Claim){ ABOUT_GATE, CLAIM_UNPROVEN,
                                      pool_printf(pool, "%s cannot be compared with that of %s: %s",
                                                  metric->name, base->bench_case->label, mismatch),
                                      "declare the same metrics for both" });
            continue;
        }
        Contrast *contrast = pool_alloc(pool, sizeof *contrast);
        *contrast = (Contrast){ base, each, metric, ratios, ratios_interval(ratios, chance) };
        contrast->kind = kind_of(contrast);
        g_ptr_array_add(result->contrasts, contrast);
        warn_of_precision(result, contrast);
        if (!threshold || across_revisions)
            continue;
        Claim claim = claim_of_gate(&result->record->header, contrast, threshold, pool);
        contrast->gated = true;
        contrast->gate = claim.state == CLAIM_BROKEN ? VERDICT_FAIL
                         : claim.state == CLAIM_HELD ? VERDICT_PASS
                                                     : VERDICT_INCONCLUSIVE;
        case_claim(each, claim);
    }
    if (result->contrasts->len == before && each->verdict == VERDICT_PASS)
        case_claim(each, (Claim){ ABOUT_GATE, CLAIM_UNPROVEN, "its base has no figure to compare it with" });
}

void judge_contrasts(Result *result)
{
    EACH(CaseResult, each, result->cases) {
        const Pairing *pairing = each->bench_case->pairing;
        if (!pairing || !each->measured)
            continue;
        const CaseResult *base = pairing->base ? result->cases->pdata[pairing->base->index] : NULL;
        if (!base || pairing->cases->len < 2)
            case_claim(each, (Claim){ ABOUT_GATE, CLAIM_UNPROVEN,
                                      base ? "no case on its node was compared with it"
                                           : "its base did not run on the same node",
                                      "give the workloads that are compared the same nodes and GPUs" });
        else if (base != each && base->measured)
            contrast_case(result, each, base);
    }
}
