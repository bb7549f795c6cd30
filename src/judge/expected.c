#include "judge/expected.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/flags.h"
#include "judge/gpu-load.h"
#include "judge/series.h"

#include <math.h>

#define LEAST_MEMORY 0.9  /* of the data sheet's, of which the driver and ECC take some */
#define MOST_OF_PEAK 1.15 /* a card may boost above the clock that its data sheet assumes */

/* Records that an expected figure was not applied, since it is for another revision. If the user gave the
 * figure, the case is unproven. If it is a shipped figure, it is only listed as not covered, as an unknown
 * device is. */
static void claim_other_revision(CaseResult *result, const MetricResult *metric, const Expectation *unused)
{
    const Case *bench_case = result->bench_case;
    const char *text = pool_printf(
        result->pool,
        unused->stated ? "the expected %s of %s is for revision %ld, and %s ran revision %d"
                       : "the expected %s of %s, which is for revision %ld while %s ran revision %d",
        metric->name, unused->basis, unused->revision, bench_case->workload->name, bench_case->revision);
    EACH(const Claim, claim, result->claims)
        if (text_is(claim->text, text))
            return;
    case_claim(result,
               (Claim){ ABOUT_SPEED, unused->stated ? CLAIM_UNPROVEN : CLAIM_NOT_COVERED, text,
                        unused->stated ? "run the suite on healthy nodes without that figure, and save "
                                         "theirs with `seatrial report DIR -f hardware`"
                                       : "use a seatrial and an image of the same release" });
}

/* What METRIC should be on the device that ORIGIN names. ORIGIN may be NULL. LINK is the rate of a part's own
 * link, or NaN. */
static Expectation expect(const Suite *suite, CaseResult *result, const MetricResult *metric,
                          const Breakdown *origin, double link)
{
    const Case *bench_case = result->bench_case;
    FigureChoice choice = breakdown_figure(origin, metric->name);
    Expectation found = hardware_expect(
        &suite->hardware, &suite->shipped_hardware,
        &(HardwareQuery){ bench_case->workload->name, metric->name, metric->unit,
                          metric->better == BETTER_LOWER, choice.figure, origin ? origin->device : NULL,
                          origin ? origin->units : -1, link > 0 ? link : choice.link });
    if (!found.revision || found.revision == bench_case->revision)
        return found;
    claim_other_revision(result, metric, &found);
    return (Expectation){ 0 };
}

/* Describes how VALUE is past its floor or ceiling, or returns NULL if it is not. PART names the part that
 * gave VALUE, and may be NULL. */
static const char *find_shortfall(const MetricResult *metric, const char *part, double value,
                                  const Expectation *expectation, Pool *pool)
{
    bool lower = metric->better == BETTER_LOWER;
    if (!expectation->basis || !(lower ? value > expectation->limit : value < expectation->limit))
        return NULL;
    return pool_printf(pool, "%s%s%s is %s%s%s, %.0f%% of the %s that is expected of %s, and %s of %s",
                       metric->name, part ? " of " : "", part ?: "", number_rounded(value, 4).text,
                       metric->unit ? " " : "", metric->unit ?: "", 100 * value / expectation->expected,
                       number_rounded(expectation->expected, 4).text, expectation->basis,
                       lower ? "above its ceiling" : "below its floor",
                       number_rounded(expectation->limit, 4).text);
}

/* Sets the expectations of METRIC and its parts. Returns a description of the first shortfall, or NULL if
 * there is none. */
static const char *check_floors(CaseResult *result, MetricResult *metric, const Suite *suite)
{
    const Case *bench_case = result->bench_case;
    const char *first = NULL;
    EACH(PartSeries, part, metric->parts) {
        part->expectation = expect(suite, result, metric, part->origin, part->link);
        part->shortfall =
            find_shortfall(metric, part->name, part->interval.value, &part->expectation, result->pool);
        metric->below_floor += part->shortfall != NULL;
        first = first ?: part->shortfall;
    }
    Weakest weakest = series_weakest(bench_case, metric);
    if (weakest.part) {
        metric->expectation = weakest.part->expectation;
        return first;
    }
    metric->expectation = expect(suite, result, metric, case_breakdown(bench_case), NAN);
    first = find_shortfall(metric, NULL, weakest.value, &metric->expectation, result->pool);
    metric->below_floor = first != NULL;
    return first;
}

static void claim_shortfall(CaseResult *result, const MetricResult *metric, const char *shortfall,
                            const Record *record)
{
    Pool *pool = result->pool;
    guint others = metric->below_floor - 1;
    const char *text = others ? pool_printf(pool, "%s; so %s %u more of its %u", shortfall,
                                            others > 1 ? "are" : "is", others, metric->parts->len)
                              : shortfall;
    /* A fleet has its own rule for starved nodes, which covers floors too. */
    const Flag *starved = record->suite->fleet.enabled ? NULL : flags_starvation(record, result);
    case_claim(result, starved ? starvation_claim(starved, text, pool)
                               : (Claim){ ABOUT_SPEED, CLAIM_BROKEN, text,
                                          "look at its clocks, power, cooling and links; if it is meant to "
                                          "be so, give its figures with `seatrial run --hardware`" });
}

/* No hardware beats its peak, so such a VALUE shows a fault in the measurement, or that the model is not the
 * one in the table. Returns whether it made that claim. PART may be NULL. */
static bool claim_if_above_peak(CaseResult *result, const MetricResult *metric, const char *part,
                                double value, const Expectation *expectation)
{
    if (metric->better == BETTER_LOWER || !expectation->peak || !(value > MOST_OF_PEAK * expectation->peak))
        return false;
    const char *text = pool_printf(
        result->pool, "%s%s%s is %s%s%s, above the theoretical peak of %s, which is %s", metric->name,
        part ? " of " : "", part ?: "", number_rounded(value, 4).text, metric->unit ? " " : "",
        metric->unit ?: "", expectation->basis, number_rounded(expectation->peak, 4).text);
    case_claim(result, (Claim){ ABOUT_SPEED, CLAIM_UNPROVEN, text,
                                "check the workload's unit, size and timing; if the figure is right, give "
                                "the model's own with `seatrial run --hardware`" });
    return true;
}

/* Returns whether METRIC, or one of its parts, is above its peak. Copies count singly, not by their sum. */
static bool check_peak(CaseResult *result, const MetricResult *metric)
{
    EACH(const PartSeries, part, metric->parts)
        if (claim_if_above_peak(result, metric, part->name, part->interval.value, &part->expectation))
            return true;
    return claim_if_above_peak(result, metric, NULL, series_weakest(result->bench_case, metric).value,
                               &metric->expectation);
}

void judge_expected(CaseResult *result, const Record *record)
{
    const Suite *suite = record->suite;
    if (!suite->hardware.enabled)
        return;
    EACH(MetricResult, metric, result->metrics) {
        /* A neighbour slows its victim on purpose. */
        if (!metric->declared || result->bench_case->neighbours)
            continue;
        const char *shortfall = check_floors(result, metric, suite);
        if (shortfall)
            claim_shortfall(result, metric, shortfall, record);
        else if (!check_peak(result, metric) && metric_has_floor(metric) && !suite->fleet.enabled)
            case_claim(result, (Claim){ ABOUT_SPEED, CLAIM_HELD,
                                        pool_printf(result->pool, "%s's %s is held to %s",
                                                    result->bench_case->workload->name, metric->name,
                                                    metric_floor_text(metric, result->pool)) });
    }
    judge_gpu_load(result, record);
}

static const HardwareModel *model_of(const Suite *suite, const char *device, int units)
{
    return hardware_own_model(&suite->hardware, &suite->shipped_hardware, device, units)
               ?: hardware_model(&suite->shipped_hardware, device, units);
}

const Finding *judge_expected_memory(const Suite *suite, const NodeGpus *gpus, Pool *pool)
{
    const HardwareModel *model = suite->hardware.enabled ? model_of(suite, gpus->model, -1) : NULL;
    if (model && !model->memory)
        model = hardware_model(&suite->shipped_hardware, gpus->model, -1);
    if (!model || !(gpus->memory < LEAST_MEMORY * model->memory))
        return NULL;
    Finding *finding =
        findings_add(pool_array(pool), pool, LAYER_HARDWARE, HEALTH_FAIL,
                     "a GPU has %s of memory, and the %s should have %s", bytes_rounded(gpus->memory).text,
                     model->name, bytes_rounded(model->memory).text);
    finding->hint =
        "compare it with the order; if it is meant to be so, give its memory with `seatrial run --hardware`";
    return finding;
}

static bool has_stated_figure(const CaseResult *result)
{
    EACH(const MetricResult, metric, result->metrics)
        if (metric->expectation.stated)
            return true;
    return false;
}

void judge_expected_coverage(Result *result)
{
    const Suite *suite = result->record->suite;
    if (!suite->hardware.enabled)
        return;
    g_autoptr(GHashTable) unknown = g_hash_table_new(NULL, NULL); /* names are interned */
    const Breakdown *example = NULL;
    bool applied = false, complete = result->cases->len > 0;
    EACH(const CaseResult, each, result->cases) {
        const Breakdown *origin = case_breakdown(each->bench_case);
        complete &= each->measured;
        applied |= has_stated_figure(each);
        if (!origin || !origin->device)
            continue;
        example = example ?: origin;
        applied |= hardware_own_model(&suite->hardware, &suite->shipped_hardware, origin->device,
                                      origin->units) != NULL;
        if (needs_gpu(&each->bench_case->needs) && !model_of(suite, origin->device, origin->units) &&
            g_hash_table_add(unknown, (void *)origin->device))
            result_claim(result, (Claim){ ABOUT_SPEED, CLAIM_NOT_COVERED,
                                          pool_printf(result->pool,
                                                      "what the %s should do, which seatrial does not know",
                                                      origin->device),
                                          "give its figures with `seatrial run --hardware`" });
    }
    /* The user gave figures and expects them to be checked, so the run is unproven if none applied. A retest
     * or a partial run may rightly lack the hardware that they are for. */
    if (complete && !applied && hardware_has_entries(&suite->hardware) && !suite->fleet.retest &&
        !result->record->header.partial)
        result_claim(
            result,
            (Claim){ ABOUT_SPEED, CLAIM_UNPROVEN,
                     "none of the hardware's figures that were given applies to this run",
                     example ? pool_printf(result->pool,
                                           "name a model as its driver does, such as '%s' with units: %d",
                                           example->device, example->units)
                             : "put them under `figures`, since the workloads name no device" });
}
