#include "judge/coverage.h"

#include "base/text.h"
#include "model/names.h"
#include "model/pairing.h"

#include <math.h>

enum { MOST_NAMES = 6 };

/* Adds a "not covered" claim that names the workloads for which IS_LEFT_OUT is true. FORMAT has one %s, for
 * their names. */
static void leave_out(Result *result, ClaimTopic topic, const char *format,
                      bool (*is_left_out)(const Result *, const Workload *))
{
    GPtrArray *names = pool_array(result->pool);
    EACH(const Workload, workload, result->record->suite->workloads)
        if (!workload->support && is_left_out(result, workload))
            g_ptr_array_add(names, (void *)workload->name);
    if (names->len)
        result_claim(result, (Claim){ topic, CLAIM_NOT_COVERED,
                                      pool_printf(result->pool, format,
                                                  names_list(names, MOST_NAMES, result->pool)) });
}

static bool has_no_limit(const Result *result, const Workload *workload)
{
    EACH(const Contrast, each, result->contrasts)
        if (each->gated &&
            (each->result->bench_case->workload == workload || each->base->bench_case->workload == workload))
            return false;
    bool floors = false;
    EACH(const CaseResult, each, result->record->suite->hardware.enabled ? result->cases : NULL) {
        if (each->bench_case->workload != workload)
            continue;
        floors = false;
        EACH(const MetricResult, metric, each->metrics)
            floors |= metric_has_floor(metric);
        if (!floors)
            break;
    }
    return !floors && !workload_has_gate(workload);
}

/* Whether the run was imported from other tools' logs. An import of seatrial's own runs is a fleet, and keeps
 * all that those runs knew of their nodes. */
static bool is_made_of_logs(const Record *record)
{
    return record->header.imported && !record->suite->fleet.enabled;
}

static bool checks_no_answer(G_GNUC_UNUSED const Result *result, const Workload *workload)
{
    return !workload->builtin && !workload->reads_tool_log;
}

static const Flag *first_flag(const CaseResult *result, FlagKind kind)
{
    EACH(const Flag, flag, result->flags)
        if (flag->kind == kind)
            return flag;
    return NULL;
}

static void claim_hardware(CaseResult *result, const Record *record)
{
    const Flag *unwatched = first_flag(result, FLAG_GPU_UNWATCHED);
    if (first_flag(result, FLAG_SHORTFALL))
        case_claim(result,
                   (Claim){ ABOUT_HARDWARE, CLAIM_NOT_COVERED, "the whole node, since it got only a part" });
    else if (isnan(result->granted.cpus.least))
        case_claim(result, (Claim){ ABOUT_HARDWARE, CLAIM_NOT_COVERED,
                                    "which CPUs, memory and GPUs it had, since that was not read back" });
    else
        case_claim(result, (Claim){ ABOUT_HARDWARE, CLAIM_HELD, "had the hardware that it asked for" });

    if (!needs_gpu(&result->bench_case->needs) || is_made_of_logs(record))
        return;
    if (unwatched && record->suite->fleet.enabled)
        case_claim(
            result,
            (Claim){
                ABOUT_HEALTH, CLAIM_UNPROVEN,
                pool_printf(result->pool, "the health of its GPUs could not be read: %s", unwatched->message),
                "make the GPUs readable where it runs; to accept them unseen, set 'telemetry: false'" });
    else if (unwatched || !record->suite->telemetry.enabled)
        case_claim(result,
                   (Claim){ ABOUT_HEALTH, CLAIM_NOT_COVERED, "the GPUs under load, which were not watched" });
}

/* A failed check stops only the cases that still had to run. In a fleet it also counts against nodes whose
 * cases had finished. */
static void claim_checks(Result *result)
{
    const Record *record = result->record;
    g_autoptr(GHashTable) barring = g_hash_table_new(NULL, NULL);
    EACH(const CaseResult, each, result->cases)
        if (!each->measured)
            g_hash_table_add(barring, (void *)each->bench_case->barred);
    bool failed = false;
    EACH(const RunFinding, each, record->findings) {
        const Finding *finding = &each->finding;
        failed |= finding->health == HEALTH_FAIL;
        if (finding->health == HEALTH_UNKNOWN || finding->health == HEALTH_UNVERIFIED)
            result_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_NOT_COVERED, finding->message, finding->hint });
        if (finding->health != HEALTH_FAIL || g_hash_table_contains(barring, finding) ||
            !(record->resumes->len || record->header.imported || each->of_selection))
            continue;
        if (record->suite->fleet.enabled || each->of_selection)
            result_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_BROKEN, finding->message, finding->hint,
                                          .of_nodes = each->nodes->len || each->of_selection });
        else
            result_warn(result, WARN_RESUMED, "a check failed when the run was resumed: %s",
                        finding->message);
    }
    if (record->findings && !failed)
        result_claim(result,
                     (Claim){ ABOUT_HEALTH, CLAIM_HELD, "the checks before the run found nothing broken" });
    const char *unseen = is_made_of_logs(record) ? "the machines that wrote the logs"
                         : record->engine.place  ? UNSEEN_IN_A_CLUSTER
                                                 : UNSEEN_ON_A_MACHINE;
    if ((record->findings && !record->health) || is_made_of_logs(record))
        result_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_NOT_COVERED, unseen });
}

void judge_coverage(Result *result)
{
    const Record *record = result->record;
    if (result->cases->len == 0) {
        result_claim(result,
                     (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                              record->halt.message ?: "no case has been planned", record->halt.hint });
        return;
    }
    if (record->header.partial)
        result_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_NOT_COVERED,
                                      pool_printf(result->pool, "%s, which --only left out",
                                                  record->header.left_out ?: "some workloads") });
    if (record->header.imported && !is_made_of_logs(record))
        result_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_NOT_COVERED,
                                      "the network between the nodes of different runs" });
    if (!record->suite->fleet.enabled)
        leave_out(result, ABOUT_SPEED, "the speed of %s, which no gate holds", has_no_limit);
    leave_out(result, ABOUT_COMPLETION, "whether the answers of %s are right, beyond the exit code",
              checks_no_answer);
    EACH(CaseResult, each, result->cases) {
        if (!each->measured)
            continue;
        claim_hardware(each, record);
        if (each->bench_case->failures)
            case_claim(each, (Claim){ ABOUT_COMPLETION, CLAIM_NOT_COVERED,
                                      "attempts that failed and were retried" });
    }
    claim_checks(result);
}
