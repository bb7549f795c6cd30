#include "model/checkup.h"

#include "base/text.h"

enum { LONGEST_TEXT = 500 };

/* Equal texts share one copy, so they can be compared by address. */
static const char *keep(Checkup *checkup, const char *text)
{
    if (!text)
        return NULL;
    size_t plain = 0;
    while (g_ascii_isprint(text[plain]))
        plain++;
    g_autofree char *line = text[plain] || plain > LONGEST_TEXT ? text_excerpt(text, LONGEST_TEXT) : NULL;
    return g_string_chunk_insert_const(checkup->texts, line ? line : text);
}

static Subject *subject_new(Checkup *checkup, const Node *node)
{
    Subject *subject = pool_alloc(checkup->pool, sizeof *subject);
    *subject = (Subject){ checkup, keep(checkup, node->name), *node };
    subject->node.gpus.model = keep(checkup, node->gpus.model);
    subject->node.gpus.driver = keep(checkup, node->gpus.driver);
    subject->findings = pool_array(checkup->pool);
    return subject;
}

Checkup *checkup_new(void)
{
    Checkup *checkup = g_new0(Checkup, 1);
    checkup->pool = pool_new();
    checkup->texts = g_string_chunk_new(4096);
    checkup->nodes = pool_array(checkup->pool);
    checkup->whole = subject_new(checkup, node_new(checkup->pool, NULL));
    return checkup;
}

void checkup_free(Checkup *checkup)
{
    if (!checkup)
        return;
    pool_free(checkup->pool);
    g_string_chunk_free(checkup->texts);
    g_free(checkup);
}

Subject *checkup_add_node(Checkup *checkup, const Node *node)
{
    Subject *subject = subject_new(checkup, node);
    subject_note_all(subject, node->findings);
    g_ptr_array_add(checkup->nodes, subject);
    return subject;
}

void subject_note(Subject *subject, Layer layer, Health health, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    Finding *finding = pool_alloc(subject->checkup->pool, sizeof *finding);
    *finding = (Finding){ layer, health, keep(subject->checkup, message) };
    g_ptr_array_add(subject->findings, finding);
}

static Finding *last_note(const Subject *subject)
{
    return subject->findings->pdata[subject->findings->len - 1];
}

void subject_hint(Subject *subject, const char *format, ...)
{
    g_autofree char *hint = FORMAT_ARGUMENTS(format);
    last_note(subject)->hint = keep(subject->checkup, hint);
}

void subject_refuse(Subject *subject, Refusal refusal)
{
    last_note(subject)->refusal = refusal;
}

void subject_note_error(Subject *subject, Layer layer, Health health, const Error *error)
{
    subject_note(subject, layer, health, "%s", error->message);
    if (error->hint)
        subject_hint(subject, "%s", error->hint);
}

void subject_note_all(Subject *subject, const GPtrArray *findings)
{
    EACH(const Finding, finding, findings) {
        subject_note_error(subject, finding->layer, finding->health,
                           &(Error){ (char *)finding->message, (char *)finding->hint });
        subject_refuse(subject, finding->refusal);
    }
}

bool subject_has(const Subject *subject, Layer layer, Health health)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->layer == layer && finding->health >= health)
            return true;
    return false;
}

GPtrArray *checkup_nodes_with(const Checkup *checkup, const Finding *finding)
{
    GPtrArray *nodes = g_ptr_array_new();
    EACH(Subject, node, checkup->nodes)
        EACH(const Finding, own, node->findings)
            if (own->message == finding->message && own->health == finding->health) {
                g_ptr_array_add(nodes, (void *)node->name);
                break;
            }
    return nodes;
}

static int by_layer(const void *a, const void *b)
{
    const Finding *first = *(Finding *const *)a, *second = *(Finding *const *)b;
    return first->layer != second->layer ? (int)first->layer - (int)second->layer
                                         : (int)second->health - (int)first->health;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(Subject *const *)a)->name, (*(Subject *const *)b)->name);
}

static int by_urgency(const void *a, const void *b)
{
    const GPtrArray *first = *(GPtrArray *const *)a, *second = *(GPtrArray *const *)b;
    int worse = (int)((Subject *)second->pdata[0])->health - (int)((Subject *)first->pdata[0])->health;
    return worse ? worse : (int)second->len - (int)first->len;
}

static void weigh(Checkup *checkup, Subject *subject)
{
    g_ptr_array_sort(subject->findings, by_layer);
    EACH(const Finding, finding, subject->findings) {
        const Finding *cause = checkup->cause;
        subject->health = MAX(subject->health, finding->health);
        if (finding->health >= HEALTH_UNVERIFIED &&
            (!cause || finding->health > cause->health ||
             (finding->health == cause->health && finding->layer < cause->layer))) {
            checkup->cause = finding;
            checkup->culprit = subject;
        }
    }
}

static char *group_key(const Subject *node)
{
    g_autofree char *equipment = node_describe(&node->node);
    GString *key = g_string_new(equipment);
    EACH(const Finding, finding, node->findings)
        g_string_append(g_string_append_c(key, '\1' + finding->health), finding->message);
    return g_string_free(key, false);
}

/* Turns findings into claims. A layer that only has warnings still counts as held. CLAIMED has the texts of
 * the held claims so far, so that each is made once. */
static void claim_findings(Checkup *checkup, const Subject *subject, GHashTable *claimed)
{
    static const ClaimState states[] = { [HEALTH_PASS] = CLAIM_HELD,
                                         [HEALTH_UNKNOWN] = CLAIM_NOT_COVERED,
                                         [HEALTH_WARN] = CLAIM_HELD,
                                         [HEALTH_UNVERIFIED] = CLAIM_UNPROVEN,
                                         [HEALTH_FAIL] = CLAIM_BROKEN };
    EACH(const Finding, finding, subject->findings) {
        const char *layer = layer_name(finding->layer);
        bool held = states[finding->health] == CLAIM_HELD;
        g_autofree char *whole = held ? g_strdup(layer) : g_strdup_printf("%s: %s", layer, finding->message);
        const char *text = keep(checkup, whole);
        if (!held || g_hash_table_add(claimed, (void *)text))
            claims_add(checkup->claims, checkup->pool,
                       (Claim){ ABOUT_HEALTH, states[finding->health], text, held ? NULL : finding->hint });
    }
}

static bool says_something(const Subject *subject)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->health != HEALTH_UNKNOWN)
            return true;
    return false;
}

static bool has_evidence(const Checkup *checkup)
{
    EACH(const Subject, node, checkup->nodes)
        if (says_something(node))
            return true;
    return says_something(checkup->whole);
}

void checkup_finish(Checkup *checkup)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    checkup->groups = pool_array(checkup->pool);
    if (!has_evidence(checkup)) {
        subject_note(checkup->whole, LAYER_NODE, HEALTH_UNVERIFIED,
                     "nothing that was read shows whether a node works");
        subject_hint(checkup->whole, "give it the nodes, as from 'kubectl get nodes,pods,ds -A -o json'");
    }
    g_ptr_array_sort(checkup->nodes, by_name);
    EACH(Subject, node, checkup->nodes) {
        weigh(checkup, node);
        g_autofree char *key = group_key(node);
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            g_ptr_array_add(checkup->groups, group = pool_array(checkup->pool));
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group, node);
    }
    weigh(checkup, checkup->whole);
    g_ptr_array_sort(checkup->groups, by_urgency);
    EACH(GPtrArray, group, checkup->groups)
        EACH(Subject, node, group)
            node->group = group_index;
    checkup->claims = pool_array(checkup->pool);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    claim_findings(checkup, checkup->whole, claimed);
    EACH(const GPtrArray, group, checkup->groups)
        claim_findings(checkup, group->pdata[0], claimed);
    checkup->verdict = claims_verdict(checkup->claims, NULL);
}

void checkup_leave_out(Checkup *checkup, const char *what)
{
    claims_add(checkup->claims, checkup->pool,
               (Claim){ ABOUT_HEALTH, CLAIM_NOT_COVERED, keep(checkup, what) });
}
