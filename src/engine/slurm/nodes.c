#include "engine/slurm/nodes.h"

#include "base/text.h"
#include "model/selector.h"

#include <netdb.h>

static bool in_use(const SlurmNode *node, char **wanted)
{
    return *wanted ? g_strv_contains((const char *const *)wanted, node->partition) : node->by_default;
}

static bool no_partition(const Slurm *slurm, const char *wanted, Error **err)
{
    g_autoptr(GPtrArray) known = words_new();
    EACH(const SlurmNode, node, slurm->listed)
        if (!g_ptr_array_find_with_equal_func(known, node->partition, g_str_equal, NULL))
            words_add(known, node->partition, NULL);
    g_autofree char *hint =
        text_suggest(wanted ? wanted : "", words_end(known), "set engine.partition or --partition to one of");
    if (wanted)
        error_set(err, "Slurm has no partition '%s' with nodes", wanted);
    else
        error_set(err, "Slurm has no default partition with nodes");
    return error_hint(err, "%s", hint);
}

bool nodes_load(const Session *session, Error **err)
{
    Slurm *slurm = session->state;
    if (!slurm->listed) {
        g_autofree char *text =
            slurm_call(session, WORDS("sinfo", "--Node", "--all", "--noheader", SINFO_FORMAT),
                       CAPTURE_INTERRUPTIBLE, err);
        if (!text)
            return false;
        g_autofree char *topology =
            slurm_call(session, WORDS("scontrol", "show", "topology"), CAPTURE_INTERRUPTIBLE, NULL);
        g_auto(GStrv) wanted = g_strsplit(slurm_partition(session) ?: "", ",", -1);
        slurm->switches = listing_switches(topology ? topology : "", slurm->pool);
        slurm->listed = listing_nodes(text, slurm->pool);
        slurm->nodes = pool_array(slurm->pool);
        slurm->by_name = pool_keep(slurm->pool, g_hash_table_new(g_str_hash, g_str_equal),
                                   (GDestroyNotify)g_hash_table_unref);
        EACH(SlurmNode, node, slurm->listed)
            if (in_use(node, wanted) && !g_hash_table_contains(slurm->by_name, node->name)) {
                g_hash_table_insert(slurm->by_name, (void *)node->name, node);
                g_ptr_array_add(slurm->nodes, node);
            }
    }
    return slurm->nodes->len || no_partition(slurm, slurm_partition(session), err);
}

const SlurmNode *nodes_find(const Session *session, const char *name)
{
    const Slurm *slurm = session->state;
    return slurm->by_name && name ? g_hash_table_lookup(slurm->by_name, name) : NULL;
}

char *nodes_address(const Session *session, const char *name, Error **err)
{
    const SlurmNode *node = nodes_find(session, name);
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

/* A feature is a label with no value, unless it is written NAME=VALUE. */
static json_t *labels_of(const Slurm *slurm, const SlurmNode *node, Pool *pool)
{
    json_t *labels = json_keep(pool, json_pack("{so}", "partition", json_text(node->partition)));
    g_auto(GStrv) features = g_strsplit(node->features, ",", -1);
    for (char **feature = features; *feature; feature++) {
        char *value = *feature;
        strsep(&value, "=");
        json_object_set_new(labels, *feature, json_text(value ? value : ""));
    }
    const char *model;
    if (listing_gpus(node, NULL, &model, pool))
        json_object_set_new(labels, "gpu", json_text(model ? model : ""));
    json_object_set(labels, "switch", json_object_get(slurm->switches, node->name));
    return labels;
}

static bool no_node(const Slurm *slurm, const char *name, Error **err)
{
    g_autoptr(GPtrArray) known = words_new();
    EACH(const SlurmNode, node, slurm->listed) {
        words_add(known, node->name, NULL);
        if (text_is(node->name, name)) {
            error_set(err, "the node %s is not in the partition %s", name,
                      ((SlurmNode *)slurm->nodes->pdata[0])->partition);
            return error_hint(err, "set engine.partition or --partition to %s", node->partition);
        }
    }
    const char *nearest = text_nearest(name, words_end(known));
    error_set(err, "Slurm has no node '%s'", name);
    return nearest ? error_hint(err, "did you mean '%s'?", nearest) : error_hint(err, "see 'sinfo -N'");
}

static GPtrArray *choose_named(const Session *session, const char *const *lists, Pool *pool, Error **err)
{
    GPtrArray *names = pool_array(pool), *chosen = pool_array(pool);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *lists; lists++)
        if (!hostlist_expand(*lists, names, pool, err))
            return NULL;
    EACH(char, name, names) {
        if (!nodes_find(session, name)) {
            no_node(session->state, name, err);
            return NULL;
        }
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(chosen, (void *)nodes_find(session, name));
    }
    return chosen;
}

/* So that --nodes takes what sbatch --nodelist does, too. */
static bool is_hostlist(const Slurm *slurm, const char *selector)
{
    g_autofree char *first = g_strndup(selector, strcspn(selector, ","));
    EACH(const SlurmNode, node, slurm->listed)
        if (text_is(node->name, first))
            return true;
    return strchr(selector, '[');
}

/* With no choice, those among which the scheduler is to choose. */
static GPtrArray *choose(const Session *session, const NodeChoice *choice, Pool *pool, Error **err)
{
    const Slurm *slurm = session->state;
    const char *selector = choice->selector ? choice->selector : "all";
    if (!nodes_load(session, err))
        return NULL;
    if (choice->names || is_hostlist(slurm, selector))
        return choose_named(session, choice->names ? choice->names : WORDS(selector), pool, err);
    GPtrArray *terms = selector_parse(pool, selector, err), *chosen = pool_array(pool);
    if (!terms)
        return NULL;
    EACH(SlurmNode, node, slurm->nodes)
        if (!terms->len || selector_matches(terms, labels_of(slurm, node, pool)))
            g_ptr_array_add(chosen, node);
    if (chosen->len)
        return chosen;
    error_set(err, "no node of the partition %s matches '%s'",
              ((SlurmNode *)slurm->nodes->pdata[0])->partition, selector);
    error_hint(err, "a node's labels are its features, 'gpu' and 'switch': see sinfo -N -o '%%N %%f %%G'");
    return NULL;
}

/* Features are no part of the hardware, since sites also use them for a node's place. */
static Node *target_of(const Session *session, const SlurmNode *node, Pool *pool)
{
    const SlurmSettings *settings = &session->suite->engine.slurm;
    Node *target = pool_alloc(pool, sizeof *target);
    const char *model;
    *target = (Node){ .name = node->name,
                      .cpus = settings->shared ? 0 : node->cpus,
                      .gpus = listing_gpus(node, settings->gpu_type, &model, pool),
                      .labels = labels_of(session->state, node, pool) };
    if (model && g_regex_match_simple("^(amd|mi[0-9])", model, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        target->gpu_vendor = VENDOR_AMD;
    target->hardware = model ? pool_printf(pool, "%s, %d CPUs", model, node->cpus)
                             : pool_printf(pool, "%d CPUs", node->cpus);
    return target;
}

bool nodes_targets(Session *session, const Workload *workload, Pool *pool, GPtrArray *targets, Error **err)
{
    Node *any = pool_alloc(pool, sizeof *any);
    bool each = nodes_chosen(&workload->nodes);
    if (!each)
        g_ptr_array_add(targets, any);
    if (!each && session->dry && !nodes_load(session, NULL))
        return true;
    const GPtrArray *chosen = choose(session, &workload->nodes, pool, err);
    EACH(const SlurmNode, node, chosen) {
        Node *target = target_of(session, node, pool);
        if (each)
            g_ptr_array_add(targets, target);
        node_stand_for(any, target);
    }
    return chosen;
}

/* A state is a word, and then perhaps a mark: '*' for a node that does not answer. */
static Health judge_state(const SlurmNode *node, Subject *subject)
{
    bool broken = g_regex_match_simple("^(down|drain|fail|future|inval|unknown|error)|\\*$", node->state,
                                       G_REGEX_RAW, 0);
    bool taken = g_regex_match_simple("^(alloc|mixed|maint|reserved|reboot)", node->state, G_REGEX_RAW, 0);
    if (!broken && !taken) {
        subject_note(subject, LAYER_NODE, HEALTH_PASS, "Slurm has it in service");
        return HEALTH_PASS;
    }
    Health health = broken ? HEALTH_FAIL : HEALTH_WARN;
    subject_note(subject, broken ? LAYER_NODE : LAYER_SCHEDULING, health, "Slurm has it as %.*s%s%s%s",
                 (int)strspn(node->state, G_CSET_a_2_z "_+"), node->state,
                 strchr(node->state, '*') ? " and not responding" : "", *node->reason ? ": " : "",
                 node->reason);
    subject_hint(subject, broken ? "mend it, and then: scontrol update nodename=NODE state=resume"
                                 : "jobs for it may have to wait, for up to engine.queue_timeout");
    return health;
}

static void survey_node(const Session *session, const SlurmNode *node, bool open, Checkup *checkup)
{
    Equipment equipment = equipment_unknown;
    equipment.cpus = node->cpus;
    equipment.memory = node->memory;
    equipment.gpus =
        listing_gpus(node, session->suite->engine.slurm.gpu_type, &equipment.gpu_model, checkup->pool);
    Subject *subject = checkup_add_node(checkup, node->name, &equipment);
    subject->open = judge_state(node, subject) != HEALTH_FAIL && open;
    if (!text_is(node->partition_state, "up")) {
        subject_note(subject, LAYER_SCHEDULING, HEALTH_FAIL, "the partition %s is %s", node->partition,
                     node->partition_state);
        subject_hint(subject, "choose another with engine.partition or --partition");
    }
}

void nodes_survey(Session *session, Checkup *checkup)
{
    const Slurm *slurm = session->state;
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    bool anywhere = false;
    EACH(const Workload, workload, session->suite->workloads) {
        g_autoptr(Error) err = NULL;
        const GPtrArray *nodes = workload->support ? NULL : choose(session, &workload->nodes, pool, &err);
        EACH(SlurmNode, node, nodes)
            g_hash_table_add(chosen, node);
        anywhere |= nodes && !nodes_chosen(&workload->nodes);
        if (err)
            subject_note_error(checkup->whole, LAYER_SCHEDULING, HEALTH_FAIL, err);
    }
    EACH(const SlurmNode, node, slurm->nodes)
        if (g_hash_table_contains(chosen, node))
            survey_node(session, node, anywhere, checkup);
}
