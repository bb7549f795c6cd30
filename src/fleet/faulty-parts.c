#include "fleet/faulty-parts.h"

#include "base/text.h"
#include "fleet/mentions.h"
#include "model/fault.h"
#include "model/shortfall.h"

typedef struct {
    Result *result;
    Suspect *suspect;
    const char *node;               /* NULL unless the suspect is one node */
    const NodeInventory *inventory; /* that node's, or NULL */
    NodeInventory *unlisted;        /* the parts that no inventory has, such as paths */
    Pool *scratch;
} Inquiry;

static SuspectPart *blame(const Inquiry *inquiry, const Part *part, const char *node)
{
    EACH(SuspectPart, known, inquiry->suspect->parts)
        if (known->part == part)
            return known;
    Pool *pool = inquiry->result->pool;
    SuspectPart *blamed = pool_alloc(pool, sizeof *blamed);
    *blamed = (SuspectPart){ part, node, pool_array(pool) };
    g_ptr_array_add(inquiry->suspect->parts, blamed);
    return blamed;
}

static const Part *unlisted(const Inquiry *inquiry, Part part)
{
    return node_inventory_find(inquiry->unlisted, part.kind, part.name)
               ?: node_inventory_add(inquiry->unlisted, inquiry->result->pool, part);
}

static const Part *gpu_of(const Inquiry *inquiry, const char *uuid)
{
    return node_inventory_find(inquiry->inventory, PART_GPU, uuid)
               ?: unlisted(inquiry, (Part){ PART_GPU, uuid, .uuid = uuid });
}

static bool is_blamed(const Inquiry *inquiry, const Part *part)
{
    EACH(const SuspectPart, known, inquiry->suspect->parts)
        if (known->part == part)
            return true;
    return false;
}

static void add_fault(const Inquiry *inquiry, const Part *part, const char *text)
{
    GPtrArray *faults = blame(inquiry, part, inquiry->node)->faults;
    if (!g_ptr_array_find_with_equal_func(faults, text, g_str_equal, NULL))
        g_ptr_array_add(faults, (void *)text);
}

/* Blames the parts that FINDING names. Sensors and mounts have common words and paths for names, so they
 * count only in a finding of their own layer, or in a comparison with peers. A BMC numbers GPUs in its own
 * way, so a finding that names a sensor blames no other kind of part. */
static void blame_finding(const Inquiry *inquiry, const Finding *finding)
{
    const GPtrArray *parts = mentions_of_parts(finding->message, inquiry->inventory, inquiry->scratch);
    bool of_peers = finding->layer == LAYER_PEERS, of_bmc = finding->layer == LAYER_CHASSIS;
    EACH(const Part, part, parts)
        of_bmc |= of_peers && part->kind == PART_SENSOR;
    EACH(const Part, part, parts)
        if ((part->kind == PART_SENSOR) == of_bmc &&
            (part->kind != PART_MOUNT || of_peers || finding->layer == LAYER_DISK))
            add_fault(inquiry, part, finding->message);
}

/* Returns the NIC that NAME mentions, or NULL. INVENTORY may be NULL. A rail's name may mention two NICs, one
 * on each node, and then SERIAL tells which one is this node's. */
static const Part *nic_of(const Inquiry *inquiry, const NodeInventory *inventory, const char *name,
                          const char *serial)
{
    const Part *found = NULL;
    EACH(const Part, part, mentions_of_parts(name, inventory, inquiry->scratch))
        if (part->kind == PART_NIC && !part->missing &&
            (!found || (serial && part->serial && strstr(serial, part->serial))))
            found = part;
    return found;
}

/* Returns the part for a rail. Either end may be at fault, so it has the serial numbers of the NICs at
 * both. */
static const Part *rail_of(const Inquiry *inquiry, const char *name, const char *serial)
{
    g_autoptr(GString) serials = g_string_new(NULL);
    if (inquiry->suspect->kind <= SUSPECT_PAIR)
        EACH(const Node, node, inquiry->suspect->nodes) {
            const Part *nic =
                nic_of(inquiry, acceptance_inventory(inquiry->result->acceptance, node->name), name, serial);
            if (nic && nic->serial)
                g_string_append_printf(serials, "%s%s on %s", serials->len ? ", " : "", nic->serial,
                                       node->name);
        }
    return unlisted(inquiry, (Part){ PART_RAIL, name, .serial = serials->str });
}

/* Blames the parts that the message ERROR names. When one rank fails they all do, and each names its own GPU,
 * so for a workload with ranks only NICs count. */
static void blame_in_error(const Inquiry *inquiry, const CaseResult *each, const char *error)
{
    const NodeInventory *inventory =
        inquiry->inventory ?: acceptance_inventory(inquiry->result->acceptance, each->bench_case->node.name);
    bool ranks = workload_has_ranks(each->bench_case->workload);
    EACH(const Part, part, mentions_of_parts(error, inventory, inquiry->scratch))
        if (part->kind == PART_NIC || (part->kind == PART_GPU && !ranks && inquiry->node))
            add_fault(inquiry, inquiry->node ? part : rail_of(inquiry, part->name, NULL), each->reason);
}

/* Whether the node has lost a GPU. The driver then renumbers the others, so the copy that fails may belong to
 * a healthy GPU. */
static bool may_be_renumbered(const Inquiry *inquiry)
{
    EACH(const Finding, fault, inquiry->suspect->faults)
        if (fault->layer == LAYER_HARDWARE)
            EACH(const Part, part, mentions_of_parts(fault->message, inquiry->inventory, inquiry->scratch))
                if (part->kind == PART_GPU)
                    return true;
    return false;
}

static void blame_failure(const Inquiry *inquiry, const CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    const Attempt *cause = each->evidence;
    if (inquiry->node && attempt_gpu(bench_case, cause)) {
        if (may_be_renumbered(inquiry))
            return;
        /* The error's text is not searched, because a copy that sees only its own GPU calls it GPU 0. */
        EACH(const Step, step, bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (step->cause == cause && outcome_is_failure(attempt->outcome) &&
                    attempt_gpu(bench_case, attempt))
                    add_fault(inquiry, gpu_of(inquiry, attempt_gpu(bench_case, attempt)),
                              attempt == cause ? each->reason : attempt->reason ?: each->reason);
        return;
    }
    blame_in_error(inquiry, each, cause->reason ?: "");
    blame_in_error(inquiry, each, failure_last_words(cause));
}

/* Blames the GPUs that broken claims name. A measured case can still fail because of a GPU, such as one that
 * never reached its power. */
static void blame_claims(const Inquiry *inquiry, const CaseResult *each)
{
    EACH(const Claim, claim, each->claims)
        if (claim->state == CLAIM_BROKEN && claim->topic != ABOUT_SPEED && claim->topic != ABOUT_GATE)
            EACH(const Part, part, mentions_of_parts(claim->text, inquiry->inventory, inquiry->scratch))
                if (part->kind == PART_GPU)
                    add_fault(inquiry, part, claim->text);
}

static void add_figure(const Inquiry *inquiry, const SuspectPart *part, const CaseResult *each,
                       const MetricResult *metric, const PartSeries *series)
{
    SuspectFigure *figure = pool_alloc(inquiry->result->pool, sizeof *figure);
    bool weakest = metric == each->standing.metric && metric->gate != VERDICT_FAIL;
    *figure = (SuspectFigure){ part,
                               each,
                               metric,
                               series,
                               series    ? series->interval.value
                               : weakest ? each->standing.weakest.value
                                         : metric->interval.value,
                               series ? series->expectation : metric->expectation };
    g_ptr_array_add(inquiry->suspect->figures, figure);
}

static bool falls_short(const CaseResult *each, const PartSeries *series)
{
    return series->shortfall || (each->standing.lag && each->standing.weakest.part == series);
}

/* Whether SERIES has a shortfall only because its GPU was throttled, although its figure is good enough. */
static bool has_only_gpu_fault(const CaseResult *each, const MetricResult *metric, const PartSeries *series)
{
    double sign = metric->better == BETTER_HIGHER ? 1 : -1, value = sign * series->interval.value;
    return each->gpu_faults && metric->by_gpu &&
           !(series->expectation.basis && value < sign * series->expectation.limit) &&
           !(metric->peers && value < sign * metric->peers->limit) &&
           !(each->standing.lag && each->standing.metric == metric);
}

/* Returns the GPUs at the other ends of GPU's paths. With SLOW, only the slow paths count. */
static GPtrArray *far_ends(const Inquiry *inquiry, const CaseResult *each, const MetricResult *metric,
                           const char *gpu, bool slow)
{
    GPtrArray *ends = pool_array(inquiry->scratch);
    EACH(const PartSeries, path, metric->parts)
        for (int end = 0; path->gpus[1] && end < 2; end++)
            if (text_is(path->gpus[end], gpu) && (!slow || falls_short(each, path)) &&
                !g_ptr_array_find_with_equal_func(ends, path->gpus[!end], g_str_equal, NULL))
                g_ptr_array_add(ends, (void *)path->gpus[!end]);
    return ends;
}

/* Whether GPU is the cause of its slow paths. It must have several. Then either no other path is slow, or all
 * of its own are slow while PARTNER has a good one. */
static bool is_common_end(const Inquiry *inquiry, const CaseResult *each, const MetricResult *metric,
                          const char *gpu, const char *partner)
{
    bool in_all = true;
    EACH(const PartSeries, path, metric->parts)
        in_all &= !falls_short(each, path) || text_is(path->gpus[0], gpu) || text_is(path->gpus[1], gpu);
    guint slow = far_ends(inquiry, each, metric, gpu, true)->len,
          all = far_ends(inquiry, each, metric, gpu, false)->len;
    return slow > 1 && (in_all || (slow == all && far_ends(inquiry, each, metric, partner, true)->len < all));
}

static const Part *part_of_path(const Inquiry *inquiry, const CaseResult *each, const MetricResult *metric,
                                const PartSeries *path)
{
    const Part *ends[] = { gpu_of(inquiry, path->gpus[0]), gpu_of(inquiry, path->gpus[1]) };
    guint slow = 0;
    EACH(const PartSeries, other, metric->parts)
        slow += falls_short(each, other);
    if (slow == metric->parts->len && slow > 2)
        return unlisted(inquiry, (Part){ PART_PATH, "every path between its GPUs" });
    for (int end = 0; end < 2; end++)
        if (is_common_end(inquiry, each, metric, path->gpus[end], path->gpus[!end]))
            return ends[end];
    for (int end = 0; end < 2; end++)
        if (is_blamed(inquiry, ends[end]) && far_ends(inquiry, each, metric, path->gpus[end], true)->len > 1)
            return ends[end];
    /* Both directions are one part. */
    int first = strverscmp(ends[0]->name, ends[1]->name) > 0;
    const Part *one = ends[first], *other = ends[!first];
    return unlisted(
        inquiry, (Part){ PART_PATH, pool_printf(inquiry->scratch, "%s to %s", one->name, other->name),
                         .serial = one->serial && other->serial ? pool_printf(inquiry->scratch, "%s and %s",
                                                                              one->serial, other->serial)
                                                                : NULL });
}

static const Part *part_of_series(const Inquiry *inquiry, const CaseResult *each, const MetricResult *metric,
                                  const PartSeries *series)
{
    if (!inquiry->node)
        return rail_of(inquiry, series->name, series->serial);
    if (series->gpus[1])
        return part_of_path(inquiry, each, metric, series);
    if (series->gpus[0])
        return gpu_of(inquiry, series->gpus[0]);
    /* In a team, the serial number in SERIES may belong to a part of another node. */
    bool alone = each->bench_case->team->len == 1;
    return nic_of(inquiry, inquiry->inventory, series->name, series->serial)
               ?: unlisted(inquiry,
                           (Part){ PART_OTHER, series->name, .serial = alone ? series->serial : NULL });
}

/* Blames the suspect's CPUs if the case EACH ran on them and on no other node. Otherwise returns NULL. */
static const SuspectPart *blame_cpus(const Inquiry *inquiry, const CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    if (!inquiry->node || bench_case->team->len > 1 ||
        !text_is(json_text_at(bench_case->facts.app, "device_id"), "cpu"))
        return NULL;
    return blame(
        inquiry,
        unlisted(inquiry, (Part){ PART_CPU, "CPUs and memory", .model = inquiry->inventory->cpu_model }),
        inquiry->node);
}

static void blame_figures(const Inquiry *inquiry, const CaseResult *each)
{
    EACH(const MetricResult, metric, each->metrics) {
        guint before = inquiry->suspect->figures->len;
        EACH(const PartSeries, series, metric->parts)
            if (falls_short(each, series) && !has_only_gpu_fault(each, metric, series))
                add_figure(inquiry,
                           blame(inquiry, part_of_series(inquiry, each, metric, series), inquiry->node), each,
                           metric, series);
        if (inquiry->suspect->figures->len == before &&
            (metric->gate == VERDICT_FAIL || metric->below_floor ||
             (each->standing.lag && each->standing.metric == metric)))
            add_figure(inquiry, blame_cpus(inquiry, each), each, metric, NULL);
    }
}

void culprits_find(Result *result, Suspect *suspect, const GPtrArray *cases)
{
    g_autoptr(Pool) scratch = pool_new();
    const char *node = suspect->kind == SUSPECT_NODE ? suspect->name : NULL;
    const Inquiry inquiry = { result,
                              suspect,
                              node,
                              acceptance_inventory(result->acceptance, node),
                              node_inventory_new(result->pool),
                              scratch };
    suspect->parts = pool_array(result->pool);
    suspect->figures = pool_array(result->pool);
    EACH(const Finding, fault, suspect->faults)
        blame_finding(&inquiry, fault);
    EACH(const CaseResult, each, cases) {
        if (each->evidence)
            blame_failure(&inquiry, each);
        else if (node && !each->measured && each->bench_case->barred)
            blame_finding(&inquiry, each->bench_case->barred);
        else if (node && each->bench_case->team->len == 1)
            blame_claims(&inquiry, each);
        blame_figures(&inquiry, each);
    }
}
