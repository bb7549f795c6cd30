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
} PartSearch;

static SuspectPart *blame(const PartSearch *search, const Part *part, const char *node)
{
    EACH(SuspectPart, known, search->suspect->parts)
        if (known->part == part)
            return known;
    Pool *pool = search->result->pool;
    SuspectPart *blamed = pool_alloc(pool, sizeof *blamed);
    *blamed = (SuspectPart){ part, node, pool_array(pool) };
    g_ptr_array_add(search->suspect->parts, blamed);
    return blamed;
}

static const Part *unlisted(const PartSearch *search, Part part)
{
    return node_inventory_find(search->unlisted, part.kind, part.name)
               ?: node_inventory_add(search->unlisted, search->result->pool, part);
}

static const Part *gpu_of(const PartSearch *search, const char *uuid)
{
    return node_inventory_find(search->inventory, PART_GPU, uuid)
               ?: unlisted(search, (Part){ PART_GPU, uuid, .uuid = uuid });
}

static bool is_blamed(const PartSearch *search, const Part *part)
{
    EACH(const SuspectPart, known, search->suspect->parts)
        if (known->part == part)
            return true;
    return false;
}

static void add_fault(const PartSearch *search, const Part *part, const char *text)
{
    GPtrArray *faults = blame(search, part, search->node)->faults;
    if (!g_ptr_array_find_with_equal_func(faults, text, g_str_equal, NULL))
        g_ptr_array_add(faults, (void *)text);
}

/* A lost GPU can be in the inventory twice, because its driver gives only its number and the bus only its
 * address. If PART is a GPU with no address, this returns the GPU that the suspect's hardware faults name by
 * address, or NULL if they name several. In any other case it returns PART. */
static const Part *find_gpu_by_address(const PartSearch *search, const Part *part)
{
    if (part->kind != PART_GPU || part->address)
        return part;
    const Part *found = NULL;
    EACH(const Finding, fault, search->suspect->faults) {
        if (fault->layer != LAYER_HARDWARE)
            continue;
        EACH(const Part, other, mentions_of_parts(fault->message, search->inventory, search->scratch)) {
            if (other->kind != PART_GPU || !other->address)
                continue;
            if (found && found != other)
                return NULL;
            found = other;
        }
    }
    return found ?: part;
}

/* Blames the parts that FINDING names. Sensors and mounts have common words and paths for names, so they
 * count only in a finding of their own layer, or in a comparison with peers. A BMC numbers GPUs in its own
 * way, so a finding that names a sensor blames no other kind of part. */
static void blame_finding(const PartSearch *search, const Finding *finding)
{
    const GPtrArray *parts = mentions_of_parts(finding->message, search->inventory, search->scratch);
    bool of_peers = finding->layer == LAYER_PEERS, of_bmc = finding->layer == LAYER_CHASSIS;
    EACH(const Part, part, parts)
        of_bmc |= of_peers && part->kind == PART_SENSOR;
    EACH(const Part, named, parts) {
        const Part *part = finding->layer == LAYER_HARDWARE ? find_gpu_by_address(search, named) : named;
        if (part && (part->kind == PART_SENSOR) == of_bmc &&
            (part->kind != PART_MOUNT || of_peers || finding->layer == LAYER_DISK))
            add_fault(search, part, finding->message);
    }
}

/* Returns the NIC that NAME mentions, or NULL. INVENTORY may be NULL. A rail's name may mention two NICs, one
 * on each node, and then SERIAL tells which one is this node's. */
static const Part *nic_of(const PartSearch *search, const NodeInventory *inventory, const char *name,
                          const char *serial)
{
    const Part *found = NULL;
    EACH(const Part, part, mentions_of_parts(name, inventory, search->scratch))
        if (part->kind == PART_NIC && !part->missing &&
            (!found || (serial && part->serial && strstr(serial, part->serial))))
            found = part;
    return found;
}

/* Returns the part for a rail. Either end may be at fault, so it has the serial numbers of the NICs at
 * both. */
static const Part *rail_of(const PartSearch *search, const char *name, const char *serial)
{
    g_autoptr(GString) serials = g_string_new(NULL);
    if (search->suspect->kind <= SUSPECT_PAIR)
        EACH(const Node, node, search->suspect->nodes) {
            const Part *nic =
                nic_of(search, acceptance_inventory(search->result->acceptance, node->name), name, serial);
            if (nic && nic->serial)
                g_string_append_printf(serials, "%s%s on %s", serials->len ? ", " : "", nic->serial,
                                       node->name);
        }
    return unlisted(search, (Part){ PART_RAIL, name, .serial = serials->str });
}

/* Blames the parts that the message ERROR names. When one rank fails they all do, and each names its own GPU,
 * so for a workload with ranks only NICs count. */
static void blame_in_error(const PartSearch *search, const CaseResult *each, const char *error)
{
    const NodeInventory *inventory =
        search->inventory ?: acceptance_inventory(search->result->acceptance, each->bench_case->node.name);
    bool ranks = workload_has_ranks(each->bench_case->workload);
    EACH(const Part, part, mentions_of_parts(error, inventory, search->scratch))
        if (part->kind == PART_NIC || (part->kind == PART_GPU && !ranks && search->node))
            add_fault(search, search->node ? part : rail_of(search, part->name, NULL), each->reason);
}

/* Whether the node has lost a GPU. The driver then renumbers the others, so the copy that fails may belong to
 * a healthy GPU. */
static bool may_be_renumbered(const PartSearch *search)
{
    EACH(const Finding, fault, search->suspect->faults)
        if (fault->layer == LAYER_HARDWARE)
            EACH(const Part, part, mentions_of_parts(fault->message, search->inventory, search->scratch))
                if (part->kind == PART_GPU)
                    return true;
    return false;
}

static void blame_failure(const PartSearch *search, const CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    const Attempt *cause = each->evidence;
    if (search->node && attempt_gpu(bench_case, cause)) {
        if (may_be_renumbered(search))
            return;
        /* The error's text is not searched, because a copy that sees only its own GPU calls it GPU 0. */
        EACH(const Step, step, bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (step->cause == cause && outcome_is_failure(attempt->outcome) &&
                    attempt_gpu(bench_case, attempt))
                    add_fault(search, gpu_of(search, attempt_gpu(bench_case, attempt)),
                              attempt == cause ? each->reason : attempt->reason ?: each->reason);
        return;
    }
    blame_in_error(search, each, cause->reason ?: "");
    blame_in_error(search, each, failure_last_words(cause));
}

/* Blames the GPUs that broken claims name. A measured case can still fail because of a GPU, such as one that
 * never reached its power. */
static void blame_claims(const PartSearch *search, const CaseResult *each)
{
    EACH(const Claim, claim, each->claims)
        if (claim->state == CLAIM_BROKEN && claim->topic != ABOUT_SPEED && claim->topic != ABOUT_GATE)
            EACH(const Part, part, mentions_of_parts(claim->text, search->inventory, search->scratch))
                if (part->kind == PART_GPU)
                    add_fault(search, part, claim->text);
}

static void add_figure(const PartSearch *search, const SuspectPart *part, const CaseResult *each,
                       const MetricResult *metric, const PartSeries *series)
{
    SuspectFigure *figure = pool_alloc(search->result->pool, sizeof *figure);
    bool weakest = metric == each->standing.metric && metric->gate != VERDICT_FAIL;
    *figure = (SuspectFigure){ part,
                               each,
                               metric,
                               series,
                               series    ? series->interval.value
                               : weakest ? each->standing.weakest.value
                                         : metric->interval.value,
                               series ? series->expectation : metric->expectation };
    g_ptr_array_add(search->suspect->figures, figure);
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
static GPtrArray *far_ends(const PartSearch *search, const CaseResult *each, const MetricResult *metric,
                           const char *gpu, bool slow)
{
    GPtrArray *ends = pool_array(search->scratch);
    EACH(const PartSeries, path, metric->parts)
        for (int end = 0; path->gpus[1] && end < 2; end++)
            if (text_is(path->gpus[end], gpu) && (!slow || falls_short(each, path)) &&
                !g_ptr_array_find_with_equal_func(ends, path->gpus[!end], g_str_equal, NULL))
                g_ptr_array_add(ends, (void *)path->gpus[!end]);
    return ends;
}

/* Whether GPU is the cause of its slow paths. It must have several. Then either no other path is slow, or all
 * of its own are slow while PARTNER has a good one. */
static bool is_common_end(const PartSearch *search, const CaseResult *each, const MetricResult *metric,
                          const char *gpu, const char *partner)
{
    bool in_all = true;
    EACH(const PartSeries, path, metric->parts)
        in_all &= !falls_short(each, path) || text_is(path->gpus[0], gpu) || text_is(path->gpus[1], gpu);
    guint slow = far_ends(search, each, metric, gpu, true)->len,
          all = far_ends(search, each, metric, gpu, false)->len;
    return slow > 1 && (in_all || (slow == all && far_ends(search, each, metric, partner, true)->len < all));
}

static const Part *part_of_path(const PartSearch *search, const CaseResult *each, const MetricResult *metric,
                                const PartSeries *path)
{
    const Part *ends[] = { gpu_of(search, path->gpus[0]), gpu_of(search, path->gpus[1]) };
    guint slow = 0;
    EACH(const PartSeries, other, metric->parts)
        slow += falls_short(each, other);
    if (slow == metric->parts->len && slow > 2)
        return unlisted(search, (Part){ PART_PATH, "every path between its GPUs" });
    for (int end = 0; end < 2; end++)
        if (is_common_end(search, each, metric, path->gpus[end], path->gpus[!end]))
            return ends[end];
    for (int end = 0; end < 2; end++)
        if (is_blamed(search, ends[end]) && far_ends(search, each, metric, path->gpus[end], true)->len > 1)
            return ends[end];
    /* Both directions are one part. */
    int first = strverscmp(ends[0]->name, ends[1]->name) > 0;
    const Part *one = ends[first], *other = ends[!first];
    return unlisted(
        search, (Part){ PART_PATH, pool_printf(search->scratch, "%s to %s", one->name, other->name),
                        .serial = one->serial && other->serial
                                      ? pool_printf(search->scratch, "%s and %s", one->serial, other->serial)
                                      : NULL });
}

static const Part *part_of_series(const PartSearch *search, const CaseResult *each,
                                  const MetricResult *metric, const PartSeries *series)
{
    if (!search->node)
        return rail_of(search, series->name, series->serial);
    if (series->gpus[1])
        return part_of_path(search, each, metric, series);
    if (series->gpus[0])
        return gpu_of(search, series->gpus[0]);
    /* In a team, the serial number in SERIES may belong to a part of another node. */
    bool alone = each->bench_case->team->len == 1;
    return nic_of(search, search->inventory, series->name, series->serial)
               ?: unlisted(search,
                           (Part){ PART_OTHER, series->name, .serial = alone ? series->serial : NULL });
}

/* Blames the suspect's CPUs if the case EACH ran on them and on no other node. Otherwise returns NULL. */
static const SuspectPart *blame_cpus(const PartSearch *search, const CaseResult *each)
{
    const Case *bench_case = each->bench_case;
    if (!search->node || bench_case->team->len > 1 ||
        !text_is(json_text_at(bench_case->facts.app, "device_id"), "cpu"))
        return NULL;
    return blame(
        search,
        unlisted(search, (Part){ PART_CPU, "CPUs and memory", .model = search->inventory->cpu_model }),
        search->node);
}

static void blame_figures(const PartSearch *search, const CaseResult *each)
{
    EACH(const MetricResult, metric, each->metrics) {
        guint before = search->suspect->figures->len;
        EACH(const PartSeries, series, metric->parts)
            if (falls_short(each, series) && !has_only_gpu_fault(each, metric, series))
                add_figure(search, blame(search, part_of_series(search, each, metric, series), search->node),
                           each, metric, series);
        if (search->suspect->figures->len == before &&
            (metric->gate == VERDICT_FAIL || metric->below_floor ||
             (each->standing.lag && each->standing.metric == metric)))
            add_figure(search, blame_cpus(search, each), each, metric, NULL);
    }
}

void faulty_parts_find(Result *result, Suspect *suspect, const GPtrArray *cases)
{
    g_autoptr(Pool) scratch = pool_new();
    const char *node = suspect->kind == SUSPECT_NODE ? suspect->name : NULL;
    const PartSearch search = { result,
                                suspect,
                                node,
                                acceptance_inventory(result->acceptance, node),
                                node_inventory_new(result->pool),
                                scratch };
    suspect->parts = pool_array(result->pool);
    suspect->figures = pool_array(result->pool);
    EACH(const Finding, fault, suspect->faults)
        blame_finding(&search, fault);
    EACH(const CaseResult, each, cases) {
        if (each->evidence)
            blame_failure(&search, each);
        else if (node && !each->measured && each->bench_case->barred)
            blame_finding(&search, each->bench_case->barred);
        else if (node && each->bench_case->team->len == 1)
            blame_claims(&search, each);
        blame_figures(&search, each);
    }
}
