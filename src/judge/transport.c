#include "judge/transport.h"

#include "base/text.h"
#include "model/checkup.h"
#include "model/network.h"
#include "model/template.h"
#include "transport/transport.h"

#define OR_ASK "; if this cluster is meant to use TCP, use `seatrial run --sockets`"
#define DIRECT_REMEDY                                                                                        \
    "load nvidia_peermem or use NVIDIA's open driver, and look for NCCL_NET_GDR_LEVEL in its environment "   \
    "and for a NIC that is not beside its GPU"

typedef enum { PROBLEM_NONE, PROBLEM_SOCKETS, PROBLEM_LOCKED_MEMORY, PROBLEM_NO_DIRECT } TransportProblem;

/* One node of a case, over all its steps. */
typedef struct {
    const Node *node; /* NULL for a host that only a log names */
    const char *name;
    NodeTransport used;
    bool has_ports;
    bool has_idle_ports; /* no port is active, and its snapshot says that some should be */
    TransportProblem problem;
} NodeUse;

/* What is known of all the teams that ran one workload with the same parameters. */
typedef struct {
    GHashTable *direct;   /* the kinds of hardware that had GPUDirect on some node */
    GHashTable *nodes;    /* by name */
    const NodeUse *first; /* the first node whose network is known */
    bool differs;         /* some node's problem is not the same as that of FIRST */
} WorkloadUse;

typedef struct {
    CaseResult *result;
    GPtrArray *usages; /* of Usage: first the team's, in its order */
    WorkloadUse *work;
    bool asked; /* the suite asks for sockets */
} TeamUse;

/* What the suite asks for */

static void fill_parameter(GString *out, const char *name, void *params)
{
    g_string_append(out, json_string_value(json_object_get(params, name)) ?: "");
}

static bool has_request(const Case *bench_case, const char *text)
{
    g_autofree char *filled = text ? template_expand(text, fill_parameter, bench_case->params) : NULL;
    return filled && g_regex_match_simple("^[^#]*\\b(NCCL_IB_DISABLE=[\"']?1|NCCL_NET=[\"']?(?i)Socket)\\b",
                                          filled, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Only the suite can ask for sockets. A setting in a node's own environment or nccl.conf is a fault of that
 * node. */
static bool asks_for_sockets(const Case *bench_case)
{
    const Workload *workload = bench_case->workload;
    const Network *network = workload->merged_pod.network;
    bool asked = (network && network->nics && !network->rdma_nics) ||
                 has_request(bench_case, workload->command.script);
    for (const char *const *name = WORDS("NCCL_IB_DISABLE", "NCCL_NET"); *name; name++) {
        g_autofree char *setting = g_strconcat(*name, "=", json_text_at(workload->env, *name), NULL);
        asked |= has_request(bench_case, setting);
    }
    for (const char **word = workload->command.argv; word && *word; word++)
        asked |= has_request(bench_case, *word);
    return asked;
}

/* What each node used */

static NodeUse *add_usage(GPtrArray *usages, const Node *node, const char *name, Pool *pool)
{
    NodeUse *usage = pool_alloc(pool, sizeof *usage);
    *usage = (NodeUse){ node, name, NODE_TRANSPORT_UNKNOWN };
    g_ptr_array_add(usages, usage);
    return usage;
}

/* Finds the node that the attempt's record at INDEX is about. A host's name need not be its node's, as in a
 * pod. But a builtin's summary lists hosts in the order of the team, and a log with one host is about the
 * node at PLACE, which wrote the log. */
static NodeUse *find_usage(const TeamUse *team, const Attempt *attempt, guint place, guint index, Pool *pool)
{
    const Case *bench_case = team->result->bench_case;
    const GArray *records = attempt->transports;
    const char *host = g_array_index(records, NodeTransport, index).host;
    if (records->len == 1 && place < bench_case->team->len)
        return team->usages->pdata[place];
    if (bench_case->workload->builtin && records->len == bench_case->team->len)
        return team->usages->pdata[index];
    EACH(NodeUse, usage, team->usages)
        if (g_str_has_prefix(usage->name, host) && strchr(".", usage->name[strlen(host)]))
            return usage;
    return add_usage(team->usages, NULL, pool_text(pool, host), pool);
}

static void gather_usages(TeamUse *team, GHashTable *with_ports, GHashTable *with_idle_ports, Pool *pool)
{
    const Case *bench_case = team->result->bench_case;
    EACH(const Node, node, bench_case->team)
        add_usage(team->usages, node, node->name ?: "its node", pool);
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts)
            for (guint i = 0; attempt->transports && i < attempt->transports->len; i++)
                transport_merge(&find_usage(team, attempt, attempt_index, i, pool)->used,
                                &g_array_index(attempt->transports, NodeTransport, i));
    guint with = 0;
    EACH(NodeUse, usage, team->usages) {
        usage->has_ports = usage->used.rdma_ports > 0 || *usage->used.nics ||
                           (usage->node && usage->node->rdma_ports > 0) ||
                           g_hash_table_contains(with_ports, usage->name);
        usage->has_idle_ports = !usage->has_ports && g_hash_table_contains(with_idle_ports, usage->name);
        with += usage->node && usage->has_ports;
    }
    /* Hosts that the log calls by other names are still the team's nodes. */
    bool renamed = team->usages->len > bench_case->team->len;
    for (guint i = team->usages->len; renamed && i-- > 0;) {
        NodeUse *usage = team->usages->pdata[i];
        usage->has_ports |= with == bench_case->team->len;
        if (usage->node && !*usage->used.network)
            g_ptr_array_remove_index(team->usages, i);
    }
}

static bool is_known(const NodeUse *usage)
{
    return *usage->used.network || transport_is_nvlink(&usage->used);
}

static bool is_on_cpus(const NodeUse *usage)
{
    return text_is(usage->used.network, NETWORK_TCP);
}

static bool used_rdma(const NodeUse *usage)
{
    return *usage->used.network && !is_on_cpus(usage) && !transport_is_sockets(&usage->used) &&
           !transport_is_nvlink(&usage->used);
}

static const char *hardware_of(const NodeUse *usage)
{
    return (usage->node ? usage->node->hardware ?: usage->node->gpus.model : NULL) ?: "";
}

static guint count_with_ports(const TeamUse *team)
{
    guint count = 0;
    EACH(const NodeUse, usage, team->usages)
        count += usage->has_ports;
    return count;
}

static void find_problems(TeamUse *team)
{
    bool any_rdma = false, could = count_with_ports(team) > 1;
    EACH(const NodeUse, usage, team->usages)
        any_rdma |= used_rdma(usage);
    WorkloadUse *work = team->work;
    EACH(NodeUse, usage, team->usages) {
        const NodeTransport *used = &usage->used;
        if (transport_is_sockets(used) && !team->asked && (any_rdma || (could && usage->has_ports)))
            usage->problem = PROBLEM_SOCKETS;
        else if (used->obstacle == OBSTACLE_LOCKED_MEMORY && !team->result->measured)
            usage->problem = PROBLEM_LOCKED_MEMORY;
        else if (used_rdma(usage) && used->gpudirect == DIRECT_OFF &&
                 g_hash_table_contains(work->direct, hardware_of(usage)))
            usage->problem = PROBLEM_NO_DIRECT;
        if (!is_known(usage))
            continue;
        work->first = work->first ?: usage;
        work->differs |= usage->problem != work->first->problem;
        g_hash_table_add(work->nodes, (void *)usage->name);
    }
}

/* Claims */

static const char *describe_problem(const NodeUse *usage, Pool *pool)
{
    return usage->problem == PROBLEM_SOCKETS
               ? pool_printf(pool, "NCCL fell back to sockets, though %s",
                             usage->has_ports ? "there are RDMA ports" : "its partners use RDMA")
           : usage->problem == PROBLEM_LOCKED_MEMORY ? "NCCL could not get locked memory for RDMA"
                                                     : "GPUDirect RDMA was off, though similar nodes have it";
}

static const char *remedy_for(const NodeUse *usage)
{
    return usage->problem == PROBLEM_NO_DIRECT ? DIRECT_REMEDY : transport_remedy(&usage->used);
}

/* This problem causes whatever else went wrong, so its claim goes first and gives the case its reason. */
static void claim_problem(CaseResult *result, const char *text, const char *hint)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    EACH(Claim, claim, result->claims)
        g_ptr_array_add(others, claim);
    g_ptr_array_set_size(result->claims, 0);
    case_claim(result, (Claim){ ABOUT_HARDWARE, CLAIM_BROKEN, text, hint });
    EACH(Claim, claim, others)
        g_ptr_array_add(result->claims, claim);
}

/* Makes the claim about the team's problems, and returns whether it has any. If every node of every team has
 * the same problem, no single node is blamed. */
static bool claim_problems(const TeamUse *team)
{
    CaseResult *result = team->result;
    Pool *pool = result->pool;
    const NodeUse *first = NULL;
    guint count = 0;
    EACH(const NodeUse, usage, team->usages) {
        first = first ?: usage->problem ? usage : NULL;
        count += usage->problem && usage->problem == first->problem;
    }
    if (!first)
        return false;
    result->transport_faults = pool_array(pool);
    if (!team->work->differs && g_hash_table_size(team->work->nodes) > 1) {
        first = team->work->first;
        claim_problem(
            result,
            pool_printf(pool, "on all %u nodes, %s", g_hash_table_size(team->work->nodes),
                        describe_problem(first, pool)),
            pool_printf(pool, "%s%s", remedy_for(first), first->problem == PROBLEM_SOCKETS ? OR_ASK : ""));
        return true;
    }
    claim_problem(result,
                  pool_printf(pool, "on %s%s, %s", first->name,
                              count > 1 ? pool_printf(pool, " and %u more", count - 1) : "",
                              describe_problem(first, pool)),
                  remedy_for(first));
    EACH(const NodeUse, usage, team->usages) {
        if (!usage->problem || !usage->node)
            continue;
        TransportFault *fault = pool_alloc(pool, sizeof *fault);
        *fault = (TransportFault){ usage->node, pool_printf(pool, "%s; %s", describe_problem(usage, pool),
                                                            remedy_for(usage)) };
        g_ptr_array_add(result->transport_faults, fault);
    }
    if (result->transport_faults->len == 0) /* the log's names are not the nodes' */
        result->transport_faults = NULL;
    return true;
}

static void claim_once(CaseResult *result, ClaimState state, const char *text, const char *hint)
{
    EACH(const Claim, claim, result->claims)
        if (text_is(claim->text, text))
            return;
    case_claim(result, (Claim){ ABOUT_HARDWARE, state, pool_text(result->pool, text), hint });
}

static void claim_unknown(CaseResult *result, const NodeUse *usage)
{
    const Case *bench_case = result->bench_case;
    if (!bench_case->workload->builtin)
        claim_once(result, CLAIM_NOT_COVERED, "which network NCCL used, which only NCCL_DEBUG=INFO shows",
                   NULL);
    else if (!needs_gpu(&bench_case->needs) && usage->used.rdma_ports < 0)
        claim_once(result, CLAIM_NOT_COVERED, "which network the CPUs' collectives used", NULL);
    else if (result->verdict != VERDICT_NOT_JUDGED)
        claim_once(result, CLAIM_UNPROVEN,
                   pool_printf(result->pool,
                               "%s has RDMA ports, and NCCL's log does not show that it used them",
                               usage->name),
                   "read nccl-N.log among the results; use NCCL 2.13 or later, and this release's own image");
}

static bool has_warning(const Result *whole, const char *start)
{
    EACH(const Warning, each, whole->warnings)
        if (g_str_has_prefix(each->text, start))
            return true;
    return false;
}

/* If a fabric was never cabled or switched on, every node uses sockets and none stands out. Returns whether
 * that may have happened to TEAM, whose case is then unproven. */
static bool claim_idle_ports(const TeamUse *team)
{
    const NodeUse *idle = NULL;
    guint count = 0;
    EACH(const NodeUse, usage, team->usages) {
        count += usage->has_ports || usage->has_idle_ports;
        if (!idle && usage->has_idle_ports && transport_is_sockets(&usage->used))
            idle = usage;
    }
    if (!idle || count < 2 || team->asked)
        return false;
    claim_once(team->result, CLAIM_UNPROVEN,
               pool_printf(team->result->pool, "NCCL used sockets, and %s has RDMA NICs with no active port",
                           idle->name),
               "bring up the ports that its snapshot warns of" OR_ASK);
    return true;
}

static void claim_usage(Result *whole, const TeamUse *team, const NodeUse *usage, bool could)
{
    CaseResult *result = team->result;
    g_autofree char *way = transport_describe(&usage->used);
    if (!is_known(usage)) {
        if (could && usage->has_ports && !team->asked)
            claim_unknown(result, usage);
    } else if (is_on_cpus(usage)) {
        if (could)
            claim_once(result, CLAIM_NOT_COVERED, "collectives over RDMA, since those of CPUs use TCP", NULL);
    } else if (transport_is_sockets(&usage->used)) {
        bool looked = usage->used.rdma_ports >= 0 || (usage->node && usage->node->rdma_ports >= 0);
        g_autofree char *text = g_strconcat(way,
                                            team->asked ? ", as the suite asks"
                                            : looked    ? ", where no two nodes show RDMA ports"
                                                        : "",
                                            NULL);
        claim_once(result, CLAIM_HELD, text, NULL);
        const char *warning = "NCCL used sockets between hosts, which is far slower than RDMA";
        if (whole->record->header.imported && !has_warning(whole, warning))
            result_warn(whole, WARN_FLEET, "%s; if %s has RDMA ports, %s", warning, usage->name,
                        transport_remedy(&usage->used));
        if (team->asked ? could : !looked)
            claim_once(result, CLAIM_NOT_COVERED,
                       team->asked ? "RDMA, since the suite asks for sockets"
                                   : "whether the nodes have RDMA ports that NCCL passed over",
                       NULL);
    } else {
        claim_once(result, CLAIM_HELD, way, NULL);
        const char *warning = "NCCL ran without GPUDirect RDMA, so its data went through the hosts' memory";
        if (usage->used.gpudirect == DIRECT_OFF && usage->has_ports && !has_warning(whole, warning))
            result_warn(whole, WARN_FLEET, "%s; on %s and its peers, " DIRECT_REMEDY, warning, usage->name);
    }
}

static WorkloadUse *workload_use_of(GHashTable *all, const Case *bench_case, Pool *pool)
{
    json_auto_t *params = case_like_params(bench_case);
    g_autofree char *values = json_format(params, STYLE_COMPACT);
    char *key = pool_printf(pool, "%s %s", bench_case->workload->name, values);
    WorkloadUse *work = g_hash_table_lookup(all, key);
    if (!work) {
        g_hash_table_insert(all, key, work = pool_alloc(pool, sizeof *work));
        *work = (WorkloadUse){ pool_text_table(pool), pool_text_table(pool) };
    }
    return work;
}

static bool runs_collectives(const Workload *workload)
{
    return text_is(workload->builtin, "collective") || text_is(workload->reader, "nccl-tests");
}

void judge_transport(Result *result)
{
    const Record *record = result->record;
    g_autoptr(Pool) pool = pool_new();
    GHashTable *with_ports = pool_text_table(pool), *with_idle_ports = pool_text_table(pool),
               *works = pool_text_table(pool);
    GPtrArray *teams = pool_array(pool);
    EACH(const Subject, subject, record->health ? record->health->nodes : NULL)
        if (subject->node.rdma_ports > 0)
            g_hash_table_add(with_ports, (void *)subject->name);
        else if (subject_has(subject, LAYER_RDMA, HEALTH_WARN) && subject->node.rdma_ports == 0)
            g_hash_table_add(with_idle_ports, (void *)subject->name);
    EACH(CaseResult, each, result->cases) {
        const Case *bench_case = each->bench_case;
        if (!runs_collectives(bench_case->workload) ||
            (bench_case->team->len < 2 && !record->header.imported))
            continue;
        TeamUse *team = pool_alloc(pool, sizeof *team);
        *team = (TeamUse){ each, pool_array(pool), workload_use_of(works, bench_case, pool),
                           asks_for_sockets(bench_case) };
        gather_usages(team, with_ports, with_idle_ports, pool);
        EACH(const NodeUse, usage, team->usages)
            if (usage->used.gpudirect & DIRECT_ON)
                g_hash_table_add(team->work->direct, (void *)hardware_of(usage));
        if (team->usages->len > 1)
            g_ptr_array_add(teams, team);
    }
    EACH(TeamUse, team, teams)
        find_problems(team);
    EACH(const TeamUse, team, teams) {
        if (claim_problems(team) || !team->result->measured || claim_idle_ports(team))
            continue;
        bool could = count_with_ports(team) > 1;
        EACH(const NodeUse, usage, team->usages)
            claim_usage(result, team, usage, could);
    }
}
