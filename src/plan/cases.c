#include "plan/cases.h"

#include "base/text.h"
#include "plan/teams.h"

/* An array of the sets of neighbours beside which WORKLOAD is measured. The first is empty. */
static json_t *neighbourhoods(const Suite *suite, const Workload *workload)
{
    json_t *sets = json_pack("[[]]");
    if (!workload_interferes(suite, workload))
        return sets;
    EACH(const Workload, other, suite->workloads) {
        if (!workload_interferes(suite, other) || (other == workload && !suite->interference.self))
            continue;
        if (json_array_size(sets) == 1 || suite->interference.mode == INTERFERENCE_PAIRS)
            json_array_append_new(sets, json_array());
        json_array_append_new(json_array_get(sets, json_array_size(sets) - 1), json_string(other->name));
    }
    return sets;
}

static void add_neighbours(json_t *item, json_t *names)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    size_t i;
    json_t *name;
    json_array_foreach(names, i, name)
        g_string_append_printf(joined, "%s%s", i ? "+" : "", json_string_value(name));
    if (joined->len) {
        json_object_set_new(json_at(item, "params"), PARAM_NEIGHBOUR, json_string(joined->str));
        json_object_set(item, "neighbours", names);
    }
}

json_t *case_node_to_json(const Needs *needs, const Node *node, const GpuOffer *offer)
{
    offer = offer ?: needs_offer(needs, node);
    /* A node with sliced GPUs gets one rank, because NCCL refuses two ranks on one card, and nothing says
     * which slices share a card. */
    if (!offer || !offer->sliced || !needs->each_gpu || !workload_has_ranks(needs->workload))
        return node_to_json(node, offer);
    GpuOffer one = *offer;
    one.count = 1;
    return node_to_json(node, &one);
}

/* Takes ownership of PARAMS. OFFER is the first node's, or NULL for the one that suits NEEDS best. */
static json_t *case_to_json(const Needs *needs, json_t *params, const GPtrArray *team, const GpuOffer *offer)
{
    json_t *item = json_pack("{ss so so}", "workload", needs->workload->name, "params", params, "target",
                             case_node_to_json(needs, team->pdata[0], offer));
    if (team->len > 1)
        json_object_set_new(item, "others", json_array());
    for (guint i = 1; i < team->len; i++)
        json_array_append_new(json_at(item, "others"), case_node_to_json(needs, team->pdata[i], NULL));
    return item;
}

json_t *case_for_retest(const Case *first, int round, const GPtrArray *team)
{
    Needs needs = first->needs;
    needs.planned = NULL;
    json_t *item = case_to_json(&needs, json_copy(first->params), team, NULL);
    json_object_set_new(json_object_get(first->workload->matrix, PARAM_RETEST) ? item
                                                                               : json_at(item, "params"),
                        PARAM_RETEST, json_sprintf("%d", round));
    return item;
}

bool cases_fit(size_t count, Error **err)
{
    if (count <= MOST_CASES)
        return true;
    error_set(err, "the suite has more than the limit of %d cases", MOST_CASES);
    return error_hint(err, "use fewer matrix values or nodes, or run part of it with `seatrial run --only`");
}

/* Refuses a matrix key that seatrial also sets, since the cases could then not be told apart. */
static bool keys_are_free(const Suite *suite, const Workload *workload, Error **err)
{
    bool gpu = workload->each_gpu == EACH_GPU_SINGLY && json_object_get(workload->matrix, PARAM_GPU);
    if (!gpu && !(workload_interferes(suite, workload) && json_object_get(workload->matrix, PARAM_NEIGHBOUR)))
        return true;
    error_set(err, "%s: its matrix has the key '%s', which %s sets itself", workload->name,
              gpu ? PARAM_GPU : PARAM_NEIGHBOUR, gpu ? "each_gpu: singly" : "interference");
    return error_hint(err, "give that key another name");
}

/* Returns the GPU offers that get cases of their own. A pod can be given only one kind of device, and only
 * slices of one size are peers, so a node with several kinds of slice gets cases for each. A node with no
 * offer gets one NULL, and thus a case that says why it cannot run. */
static GPtrArray *offers_to_test(const Needs *needs, const GPtrArray *team, Pool *pool)
{
    const Node *node = team->pdata[0];
    bool each_kind = needs->each_gpu && team->len == 1 && !workload_has_ranks(needs->workload);
    GPtrArray *offers = pool_array(pool);
    EACH(GpuOffer, offer, node->gpus.offers)
        if (needs_take(needs, offer) &&
            (offers->len == 0 || (each_kind && offer->vendor == ((GpuOffer *)offers->pdata[0])->vendor)))
            g_ptr_array_add(offers, offer);
    if (offers->len == 0)
        g_ptr_array_add(offers, NULL);
    return offers;
}

/* Adds the cases of one team and one combination of the matrix. */
static bool add_cases(const Needs *needs, const GPtrArray *team, json_t *params, const json_t *sets,
                      json_t *cases, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *offers = offers_to_test(needs, team, pool);
    bool singly = needs->each_gpu == EACH_GPU_SINGLY;
    for (size_t set = 0; set < json_array_size(sets); set++)
        EACH(const GpuOffer, offer, offers)
            for (int gpu = 0; gpu < (singly && offer ? offer->count : 1); gpu++) {
                if (!cases_fit(json_array_size(cases) + 1, err))
                    return false;
                json_t *own = json_copy(params);
                if ((offer_index > 0 || (offers->len > 1 && offer->sliced)) &&
                    !json_object_get(own, PARAM_SLICE))
                    json_object_set_new(own, PARAM_SLICE, json_text(offer->resource ?: offer->device_class));
                if (singly)
                    json_object_set_new(own, PARAM_GPU, json_sprintf("%d", gpu));
                json_t *item = case_to_json(needs, own, team, offer);
                add_neighbours(item, json_array_get(sets, set));
                json_array_append_new(cases, item);
            }
    return true;
}

bool cases_of_teams(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                    const GPtrArray *teams, json_t *cases, Error **err)
{
    json_auto_t *sets = neighbourhoods(suite, workload);
    size_t points = workload_points(workload);
    if (!keys_are_free(suite, workload, err) ||
        !cases_fit(json_array_size(cases) + teams->len * points * json_array_size(sets), err))
        return false;
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *params = pool_array(pool);
    Needs *needs = pool_alloc(pool, points * sizeof *needs);
    for (size_t point = 0; point < points; point++) {
        g_ptr_array_add(params, json_keep(pool, workload_params(workload, point)));
        needs[point] = needs_of_case(workload, params->pdata[point], pool);
        bool open = needs[point].each_gpu == EACH_GPU_AUTO;
        needs_settle(&needs[point], nodes);
        if (open && !needs[point].each_gpu)
            json_object_set_new(params->pdata[point], PARAM_DEVICE, json_string("cpu"));
    }
    EACH(const GPtrArray, team, teams)
        for (size_t point = 0; point < points; point++)
            if (!add_cases(&needs[point], team, params->pdata[point], sets, cases, err))
                return false;
    return true;
}

bool cases_expand(const Suite *suite, const Workload *workload, const GPtrArray *nodes, json_t *cases,
                  Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *teams = teams_of(&workload->span, nodes, pool);
    if (teams->len)
        return cases_of_teams(suite, workload, nodes, teams, cases, err);
    error_set(err, "%s: no two nodes have the same %s label", workload->name, workload->span.by);
    return error_hint(err, "compare span.by with the nodes' labels");
}
