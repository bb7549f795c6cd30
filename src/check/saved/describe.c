/* Reads the output of `kubectl describe node`, and rebuilds the Node object that it was made from. */
#include "check/saved/forms.h"

#include "check/health/ports.h"
#include "kube/cluster/parts.h"
#include "kube/objects/objects.h"
#include "model/rdma.h"

enum { MOST_EVENTS = 5, LONGEST_QUOTE = 160, LONGEST_LINE = 4096 };

#define KEEP_ALL "keep all that 'kubectl describe node' prints, or save 'kubectl get nodes -o json'"

static const char *const headings[] = {
    "Roles:",
    "Role:",
    "Labels:",
    "Annotations:",
    "CreationTimestamp:",
    "Taints:",
    "Unschedulable:",
    "Lease:",
    "Phase:",
    "Conditions:",
    "Addresses:",
    "Capacity:",
    "Allocatable:",
    "System Info:",
    "PodCIDR",
    "Pod CIDR",
    "ProviderID:",
    "ExternalID:",
    "Pods:",
    "Non-terminated Pods:",
    "Node-Local ",
    "Allocated resources:",
    "Events:",
    NULL,
};

typedef struct {
    Paste *paste;
    const char *heading; /* the last heading seen, or NULL */
    char *name;
    bool cordoned, ready_shown;
    json_t *labels, *taints, *conditions, *capacity, *allocatable;
    GPtrArray *warnings; /* the texts of its Warning events */
    bool understood;     /* some node has been added */
} Description;

static bool is_bare(const char *line, const char *heading)
{
    return g_str_has_prefix(line, heading) &&
           strchr("\n", line[strlen(heading) + strspn(line + strlen(heading), " \t")]);
}

/* Every kind of object starts with its name, but only a node has roles. People also paste just the Capacity
 * or Allocatable block. */
static bool starts(const char *line)
{
    if (g_str_has_prefix(line, "Name:")) {
        line = paste_next_line(line);
        line += strspn(line, " \t\n");
    }
    return line_start_among(line, WORDS("Roles:", "Role:  ")) || is_bare(line, "Capacity:") ||
           is_bare(line, "Allocatable:");
}

static bool continues(const char *line)
{
    return line_is_indented(line) || line_start_among(line, headings) || g_str_has_prefix(line, "--\n");
}

static void begin(Description *node)
{
    *node = (Description){ node->paste,
                           .labels = json_object(),
                           .taints = json_array(),
                           .conditions = json_array(),
                           .capacity = json_object(),
                           .allocatable = json_object(),
                           .warnings = g_ptr_array_new_with_free_func(g_free),
                           .understood = node->understood };
}

/* Returns whether the description has all its resources. Capacity and Allocatable always list the same ones,
 * so if the text ends early, the incomplete ones are dropped. So are the labels, or the node would be blamed
 * for lacking the GPUs that they promise. */
static bool settle_resources(Description *node)
{
    bool went_on = json_object_size(node->allocatable) && !text_is(node->heading, "Allocatable:");
    bool whole = json_object_size(node->capacity) && json_object_size(node->allocatable);
    const char *resource;
    json_t *value;
    void *next;
    json_object_foreach_safe(node->capacity, next, resource, value)
        if (!went_on && !json_object_get(node->allocatable, resource)) {
            json_object_del(node->capacity, resource);
            whole = false;
        }
    if (!whole) {
        json_object_clear(node->labels);
        json_array_clear(node->taints);
    }
    return whole;
}

/* Even a healthy node has some Warning events from its start, so only an event about its hardware keeps it
 * from passing. */
static void add_warnings(const Description *description, Node *node)
{
    Pool *pool = description->paste->cluster->pool;
    guint shown[2] = { 0 };
    node->findings = node->findings ?: pool_array(pool);
    EACH(const char, warning, description->warnings) {
        bool hardware = false;
        for (const char *const *word =
                 WORDS("Xid", "XID", "GPU", "Gpu", "ECC", "NVLink", "Hardware", "InfiniBand");
             *word; word++)
            hardware |= strstr(warning, *word) != NULL;
        if (shown[hardware]++ < MOST_EVENTS)
            findings_add(node->findings, pool, LAYER_NODE, hardware ? HEALTH_UNVERIFIED : HEALTH_WARN,
                         "it has had the event %s", warning)
                ->hint =
                hardware ? "judge the node itself, with --deep or from its dmesg and 'nvidia-smi -q'" : NULL;
    }
}

/* It only warns, since the kubelet keeps a resource for a while after its plugin was taken away. */
void paste_judge_rdma_resources(Cluster *cluster, const json_t *object)
{
    const char *name = json_text_at(object, "metadata.name"), *resource;
    json_t *capacity = name ? json_at(object, "status.capacity") : NULL, *value;
    json_object_foreach(capacity, resource, value) {
        double all = object_amount(value),
               usable = object_amount(json_object_get(json_at(object, "status.allocatable"), resource));
        if (!(usable < all) || !rdma_is_resource(resource))
            continue;
        Node *node = cluster_node(cluster, name);
        node->findings = node->findings ?: pool_array(cluster->pool);
        findings_add(node->findings, cluster->pool, LAYER_RDMA, HEALTH_WARN,
                     "only %.0f of its %.0f %s can be allocated", usable, all, resource)
            ->hint = "read the log of its RDMA device plugin, and see 'ibstat' on the node";
    }
}

/* Returns the name under which to add OBJECT, or NULL if an identical object has been added. The cluster
 * keeps only the first object of a name, so a different one with the same name gets a number. */
static const char *name_to_give(const Description *node, const json_t *object)
{
    const Paste *paste = node->paste;
    Cluster *cluster = paste->cluster;
    const char *name = node->name ? cluster_text(cluster, node->name)
                                  : cluster_printf(cluster, "%s:%ld", paste->name, paste->line);
    g_autofree char *text = json_format(object, STYLE_SORTED);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (!g_hash_table_add(cluster->seen, (void *)cluster_printf(cluster, "%s %s", sum, name)))
        return NULL;
    const Node *known = survey_node(cluster->survey, name);
    return known && known->kube->described
               ? cluster_printf(cluster, "%s" REPEAT_MARK "%ld", name, cluster->objects + 1)
               : name;
}

static void finish(Description *node)
{
    Cluster *cluster = node->paste->cluster;
    bool any = node->name || json_object_size(node->capacity) || json_object_size(node->allocatable) ||
               json_array_size(node->conditions);
    bool whole = settle_resources(node) && node->ready_shown;
    json_auto_t *object =
        json_pack("{ss s{so} s{sb so} s{so so so}}", "kind", "Node", "metadata", "labels", node->labels,
                  "spec", "unschedulable", node->cordoned, "taints", node->taints, "status", "conditions",
                  node->conditions, "capacity", node->capacity, "allocatable", node->allocatable);
    const char *name = any ? name_to_give(node, object) : NULL;
    if (name) {
        json_object_set_new(json_object_get(object, "metadata"), "name", json_text(name));
        cluster_add(cluster, object);
        Node *added = cluster_node(cluster, name);
        add_warnings(node, added);
        paste_judge_rdma_resources(cluster, object);
        if (!whole)
            findings_add(added->findings, cluster->pool, LAYER_ACCESS, HEALTH_UNVERIFIED,
                         "its description lacks its Ready condition or some of its resources")
                ->hint = KEEP_ALL;
    }
    node->understood |= any;
    g_free(node->name);
    g_ptr_array_unref(node->warnings);
}

/* Cuts the first word off TEXT. */
static char *take_word(char **text)
{
    char *word = *text + strspn(*text, " \t"), *end = word + strcspn(word, " \t");
    *text = end + !!*end;
    *end = '\0';
    return word;
}

/* "TYPE STATUS TIME TIME REASON MESSAGE", where a time is "Mon, 05 Jan 2026 10:00:00 +0000". */
static void add_condition(Description *node, char *row)
{
    enum { WORDS_OF_TIME = 6 };
    const char *type = take_word(&row), *status = take_word(&row), *reason;
    if (!g_strv_contains(WORDS("True", "False", "Unknown"), status))
        return;
    while (g_pattern_match_simple("???,", reason = take_word(&row)))
        for (int i = 1; i < WORDS_OF_TIME; i++)
            take_word(&row);
    node->ready_shown |= text_is(type, "Ready");
    json_array_append_new(node->conditions,
                          json_pack("{so ss so so}", "type", json_text(type), "status", status, "reason",
                                    json_text(reason), "message", json_text(g_strstrip(row))));
}

/* "KEY=VALUE:EFFECT" or "KEY:EFFECT". */
static void add_taint(Description *node, char *text)
{
    char *effect = strrchr(text, ':');
    if (!effect)
        return;
    *effect++ = '\0';
    const char *key = strsep(&text, "=");
    json_array_append_new(node->taints, json_pack("{so so so}", "key", json_text(key), "value",
                                                  json_text(text ?: ""), "effect", json_text(effect)));
}

static void add_pair(json_t *object, char *text, const char *separator)
{
    const char *key = strsep(&text, separator);
    if (text && (*g_strstrip(text) || *separator == '='))
        json_object_set_new(object, key, json_text(text));
}

/* "Warning REASON AGE FROM MESSAGE". The age is left out, so that alike nodes read the same. */
static void add_event(Description *node, char *row)
{
    if (!text_is(take_word(&row), "Warning"))
        return;
    const char *reason = take_word(&row), *gap = g_strrstr(row, "  ");
    g_autofree char *message = text_excerpt(gap ? gap + 2 : row, LONGEST_QUOTE);
    if (!text_is(reason, "InvalidDiskCapacity")) /* every kubelet says so as it starts */
        g_ptr_array_add(node->warnings, g_strdup_printf("%s: %s", reason, message));
}

static void add_item(Description *node, char *text)
{
    const char *heading = node->heading;
    if (text_is(heading, "Labels:"))
        add_pair(node->labels, text, "=");
    else if (text_is(heading, "Taints:"))
        add_taint(node, text);
    else if (text_is(heading, "Unschedulable:"))
        node->cordoned |= text_is(text, "true");
    else if (text_is(heading, "Conditions:"))
        add_condition(node, text);
    else if (text_is(heading, "Capacity:"))
        add_pair(node->capacity, text, ":");
    else if (text_is(heading, "Allocatable:"))
        add_pair(node->allocatable, text, ":");
    else if (text_is(heading, "Events:"))
        add_event(node, text);
}

/* In output that went through grep, a repeated heading is the only sign of the next node. */
static bool starts_next_node(const Description *node, const char *line)
{
    return g_str_has_prefix(line, "Name:") ||
           (is_bare(line, "Allocatable:") && json_object_size(node->allocatable)) ||
           (is_bare(line, "Capacity:") && json_object_size(node->capacity));
}

static bool read_nodes(Paste *paste, const char *text)
{
    Description node = { paste };
    begin(&node);
    for (; *text; text = paste_next_line(text)) {
        char copy[LONGEST_LINE], *line = copy;
        *(char *)mempcpy(copy, text, MIN((size_t)(strchrnul(text, '\n') - text), sizeof copy - 1)) = '\0';
        if (starts_next_node(&node, line)) {
            finish(&node);
            begin(&node);
        }
        const char *heading = line_start_among(line, headings);
        if (g_str_has_prefix(line, "Name:") && *g_strstrip(line + strlen("Name:"))) {
            node.name = g_strdup(line + strlen("Name:"));
        } else {
            node.heading = heading ?: node.heading;
            add_item(&node, g_strstrip(line + strlen(heading ?: "")));
        }
    }
    finish(&node);
    paste->sections += node.understood;
    return node.understood;
}

const PasteForm paste_described_node = { WORDS("kubectl"), starts, continues, read_nodes };
