#include "engine/slurm/nodes.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/node.h"

#include <netdb.h>

enum { STATES_KEPT_S = 10 };

static char *ask_sinfo(const Session *session, Error **err)
{
    return slurm_call(session, WORDS("sinfo", "--Node", "--all", "--noheader", SINFO_FORMAT),
                      CAPTURE_INTERRUPTIBLE, err);
}

static bool in_use(const SinfoRow *node, char **wanted)
{
    return *wanted ? g_strv_contains((const char *const *)wanted, node->partition) : node->by_default;
}

static bool no_partition(const Slurm *slurm, const char *wanted, Error **err)
{
    g_autoptr(GPtrArray) known = words_new();
    EACH(const SinfoRow, node, slurm->listed)
        if (!g_ptr_array_find_with_equal_func(known, node->partition, g_str_equal, NULL))
            words_add(known, node->partition, NULL);
    g_autofree char *hint = text_suggest(wanted ? wanted : "", words_end(known),
                                         "set engine.partition, or `seatrial run --partition`, to one of");
    if (wanted)
        error_set(err, "Slurm has no partition '%s' with nodes", wanted);
    else
        error_set(err, "Slurm has no default partition with nodes");
    return error_hint(err, "%s", hint);
}

static bool load(const Session *session, Error **err)
{
    Slurm *slurm = session->state;
    if (!slurm->listed) {
        g_autofree char *text = ask_sinfo(session, err),
                        *sharing =
                            text ? slurm_call(session, WORDS("sinfo", "--all", "--noheader", SHARING_FORMAT),
                                              CAPTURE_INTERRUPTIBLE, err)
                                 : NULL;
        if (!sharing)
            return false;
        slurm->oversubscribed = listing_oversubscribed(sharing, slurm->pool);
        slurm->memory = listing_memory_rules(slurm_config(session));
        g_auto(GStrv) wanted = g_strsplit(slurm_partition(session) ?: "", ",", -1);
        slurm->listed = listing_nodes(text, slurm->pool);
        slurm->nodes = pool_array(slurm->pool);
        slurm->by_name = pool_text_table(slurm->pool);
        EACH(SinfoRow, node, slurm->listed)
            if (in_use(node, wanted) && !g_hash_table_contains(slurm->by_name, node->name)) {
                g_hash_table_insert(slurm->by_name, (void *)node->name, node);
                g_ptr_array_add(slurm->nodes, node);
            }
    }
    return slurm->nodes->len || no_partition(slurm, slurm_partition(session), err);
}

const char *nodes_partition(const Session *session)
{
    const Slurm *slurm = session->state;
    return slurm_partition(session)
               ?: load(session, NULL) ? ((SinfoRow *)slurm->nodes->pdata[0])->partition
                                      : NULL;
}

const SinfoRow *nodes_row(const Session *session, const char *name)
{
    const Slurm *slurm = session->state;
    return slurm->by_name && name ? g_hash_table_lookup(slurm->by_name, name) : NULL;
}

const SinfoRow *nodes_find_unusable(const Session *session, const GPtrArray *members)
{
    NodeStates *states = &((Slurm *)session->state)->states;
    if (!states->pool || clock_now() > states->asked + STATES_KEPT_S) {
        g_autofree char *text = ask_sinfo(session, NULL);
        g_clear_pointer(&states->pool, pool_free);
        Pool *pool = pool_new();
        *states = (NodeStates){ pool_text_table(pool), clock_now(), pool };
        EACH(SinfoRow, row, listing_nodes(text ?: "", pool))
            if (node_is_out_of_service(row))
                g_hash_table_insert(states->unusable, (void *)row->name, row);
    }
    EACH(const Member, member, members)
        if (member->node.name && g_hash_table_contains(states->unusable, member->node.name))
            return g_hash_table_lookup(states->unusable, member->node.name);
    return NULL;
}

/* A reservation keeps the jobs of other users off its nodes, whatever the partition allows. */
const GPtrArray *nodes_unfit_partitions(const Session *session)
{
    const Slurm *slurm = session->state;
    const SlurmSettings *settings = &session->suite->engine.slurm;
    return settings->shared || settings->reservation ? NULL : slurm->oversubscribed;
}

char *nodes_address(const Session *session, const char *name, Error **err)
{
    const SinfoRow *node = nodes_row(session, name);
    const char *host = node ? node->address : name;
    struct addrinfo *found = NULL;
    char text[NI_MAXHOST];
    int trouble = getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);
    if (!trouble) {
        trouble = getnameinfo(found->ai_addr, found->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (!trouble)
        return g_strdup(text);
    error_set(err, "cannot find the IPv4 address of %s: %s", host, gai_strerror(trouble));
    error_hint(err, "run seatrial where the nodes' names resolve, as `getent hosts %s` shows", host);
    return NULL;
}

static bool no_node(const Slurm *slurm, const char *name, Error **err)
{
    g_autoptr(GPtrArray) known = words_new();
    EACH(const SinfoRow, node, slurm->listed) {
        words_add(known, node->name, NULL);
        if (text_is(node->name, name)) {
            error_set(err, "the node %s is not in the partition %s", name,
                      ((SinfoRow *)slurm->nodes->pdata[0])->partition);
            return error_hint(err, "set engine.partition, or `seatrial run --partition`, to %s",
                              node->partition);
        }
    }
    const char *nearest = text_nearest(name, words_end(known));
    error_set(err, "Slurm has no node '%s'", name);
    return nearest ? error_hint(err, "did you mean '%s'?", nearest) : error_hint(err, "see 'sinfo -N'");
}

static bool resolve_choice(const Session *session, Placement *placement, const Survey *survey, Error **err)
{
    const Slurm *slurm = session->state;
    const NodeChoice *choice = &placement->choice;
    if (!nodes_chosen(choice))
        return true;
    if (!placement_parse(placement, survey->pool, err))
        return false;
    g_autoptr(GHashTable) in_any_partition = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const SinfoRow, row, slurm->listed)
        g_hash_table_add(in_any_partition, (void *)row->name);
    placement_prefer_names(placement, in_any_partition, survey->pool);
    EACH(const char, name, placement->names)
        if (!nodes_row(session, name))
            return no_node(slurm, name, err);
    if (placement->names)
        return true;
    EACH(const Node, node, survey->nodes)
        if (placement_selects(placement, node))
            return true;
    error_set(err, "no node of the partition %s matches '%s'%s",
              ((SinfoRow *)slurm->nodes->pdata[0])->partition, choice->selector,
              placement->words ? ", by name or by label" : "");
    return error_hint(err,
                      "a node's labels are its features, 'gpu' and 'switch': see sinfo -N -o '%%N %%f %%G'");
}

static char *ask_scontrol(const Session *session, const char *what)
{
    return slurm_call(session, WORDS("scontrol", "--oneliner", "show", what), CAPTURE_INTERRUPTIBLE, NULL)
               ?: g_strdup("");
}

static void check_sharing(const Session *session, Node *node, const SinfoRow *row, Pool *pool)
{
    const Slurm *slurm = session->state;
    if (!node->exclusive ||
        !g_ptr_array_find_with_equal_func(slurm->oversubscribed, row->partition, g_str_equal, NULL))
        return;
    g_autoptr(Error) err = NULL;
    diagnose_oversubscribed(row->partition, &err);
    if (nodes_unfit_partitions(session))
        findings_add_error(node->findings, pool, LAYER_SCHEDULING, HEALTH_UNVERIFIED, err);
    else
        findings_add(node->findings, pool, LAYER_SCHEDULING, HEALTH_WARN, "%s", err->message)->hint =
            "see that nothing else is submitted to the reservation";
}

static void add_nodes(const Session *session, Survey *survey)
{
    const Slurm *slurm = session->state;
    g_autofree char *topology = ask_scontrol(session, "topology"), *details = ask_scontrol(session, "nodes");
    const json_t *switches = listing_switches(topology, survey->pool);
    GHashTable *overheads = listing_overheads(details, survey->pool);
    EACH(const SinfoRow, row, slurm->nodes) {
        Node *node = slurm_node(row, json_string_value(json_object_get(switches, row->name)),
                                g_hash_table_lookup(overheads, row->name), session->suite, survey->pool);
        node->usable_memory *= slurm->memory.most;
        check_sharing(session, node, row, survey->pool);
        survey_add(survey, node);
    }
    survey->listed = true;
}

static bool chooses_nodes(const SuiteNeeds *needs)
{
    EACH(const Placement, placement, needs->placements)
        if (nodes_chosen(&placement->choice))
            return true;
    return false;
}

Survey *nodes_survey_partition(const Session *session, const SurveyRequest *request)
{
    const Slurm *slurm = session->state;
    const SuiteNeeds *needs = request->needs;
    Survey *survey = survey_new(needs->pool);
    g_autoptr(Error) err = NULL;
    if (load(session, &err))
        add_nodes(session, survey);
    EACH(Placement, placement, needs->placements)
        if (!err && !resolve_choice(session, placement, survey, &err))
            survey->listed = false; /* otherwise the check would also say that no node is chosen */
    if (!err)
        return survey;
    findings_add_error(survey->findings, survey->pool, slurm->listed ? LAYER_SCHEDULING : LAYER_ACCESS,
                       slurm->listed ? HEALTH_FAIL : HEALTH_UNVERIFIED, err);
    if (request->purpose != SURVEY_DRY_RUN || chooses_nodes(needs))
        survey_fail(survey, err);
    return survey;
}
