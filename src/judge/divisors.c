#include "judge/divisors.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/cores.h"
#include "judge/power.h"

#include <math.h>

/* Sets the case's cores. They are unknown if it kept more CPUs busy than its batch slot or its number of
 * threads allows. */
static void judge_cores(Result *result, CaseResult *each)
{
    Divisor cores = each->cores = case_cores(each, result->record);
    const Node *node = &each->bench_case->node;
    double busy = case_busy_beyond(each, cores.value);
    bool only_told = cores.value < each->granted.cpus.most;
    if (busy && only_told) {
        const char *reason =
            pool_printf(result->pool, "it kept %s CPUs busy, and not just %s, %s",
                        number_rounded(busy, 2).text, number_exact(cores.value).text, cores.basis);
        each->cores = (Divisor){ NAN, .reason = reason };
        result_warn(result, WARN_DIVISOR, "%s: %s; pass {{threads}} to it", each->bench_case->label, reason);
    } else if (node->slot && cores.value > node->usable_cpus && !result->record->header.hep_score) {
        result_warn(result, WARN_DIVISOR, "%s: it loaded %s CPUs, and $%s declares a slot of %s",
                    each->bench_case->label, number_exact(cores.value).text, node->slot,
                    number_exact(node->usable_cpus).text);
    }
}

static Divisor cores_of(const CaseResult *result)
{
    return result->cores;
}

static Divisor watts_of(const CaseResult *result)
{
    return result->power.watts;
}

/* Averages the cases' divisors in the same way as the score: a geometric mean, with each workload's weight
 * shared among its cases. */
static Divisor blend_divisors(const Result *result, Divisor (*divisor_of)(const CaseResult *))
{
    double sum = 0, weights = 0;
    Divisor first = { NAN, .reason = "there is no score" };
    bool same_value = true, same_basis = true;
    EACH(const Workload, workload, result->record->suite->workloads) {
        double logarithms = 0, cases = 0;
        EACH(const CaseResult, each, workload_references(workload) ? result->cases : NULL) {
            if (each->bench_case->workload != workload || !case_is_scored(each->bench_case))
                continue;
            Divisor own = divisor_of(each);
            if (own.reason)
                return own;
            first = first.reason ? own : first;
            same_value &= own.value == first.value;
            same_basis &= text_is(own.basis, first.basis);
            logarithms += log(own.value);
            cases++;
        }
        sum += cases ? workload->weight * logarithms / cases : 0;
        weights += cases ? workload->weight : 0;
    }
    if (same_value && same_basis)
        return first;
    return (Divisor){ exp(sum / weights), pool_printf(result->pool, "%s, as a geometric mean over the cases",
                                                      same_basis ? first.basis : "what each case had") };
}

void judge_divisors(Result *result)
{
    const Suite *suite = result->record->suite;
    EACH(CaseResult, each, result->cases) {
        judge_cores(result, each);
        each->power = case_power(each->bench_case, suite);
        if (suite->telemetry.power_command && each->bench_case->runs && each->power.watts.reason)
            result_warn(result, WARN_DIVISOR, "%s has no watts: %s", each->bench_case->label,
                        each->power.watts.reason);
    }
    result->cores = blend_divisors(result, cores_of);
    result->watts = blend_divisors(result, watts_of);
}
