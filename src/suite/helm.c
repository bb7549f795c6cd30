/* The suite is written as text: the workload of a built-in suite under a YAML anchor, and for each benchmark
 * a few keys that override it.
 *
 * The statements about the charts come from their templates at commit 3bbc2fd. Helm merges a values file over
 * the chart's own values, so here too an absent key takes the chart's default, and null removes it. */
#include "suite/helm.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/template.h"
#include "suite/builtin.h"
#include "suite/load.h"
#include "suite/shapes.h"

#define PTS_STATE "/var/lib/phoronix-test-suite"

typedef struct {
    const YamlNode *values;
    GString *out;
    Problems *problems;
} HelmChart;

/* Reading the values. Each function reports a value of the wrong kind, and then returns NULL or the
 * default. */

static const YamlNode *child(HelmChart *chart, const YamlNode *map, const char *key, YamlKind kind)
{
    static const char *const kinds[] = { "a single value", "a list", "a mapping" };
    const YamlNode *node = yaml_node_get(map, key);
    if (!node || yaml_node_is_null(node))
        return NULL;
    if (node->kind == kind)
        return node;
    g_autofree char *found = yaml_node_describe(node);
    problems_add(chart->problems, node->at, "%s: expected %s, found %s", key, kinds[kind], found);
    problems_hint(chart->problems, "compare it with the chart's values.yaml");
    return NULL;
}

static const char *text(HelmChart *chart, const YamlNode *map, const char *key, const char *fallback)
{
    const YamlNode *node = child(chart, map, key, YAML_SCALAR);
    return node && *node->text ? node->text : yaml_node_get(map, key) ? NULL : fallback;
}

/* Reads a boolean as a Helm template's `if` does, for which "false" in quotes is true. */
static bool truth(HelmChart *chart, const YamlNode *map, const char *key, bool fallback)
{
    if (!text(chart, map, key, NULL))
        return fallback && !yaml_node_get(map, key);
    json_auto_t *value = yaml_node_to_json(yaml_node_get(map, key));
    return !json_is_false(value) && !(json_is_number(value) && json_number_value(value) == 0);
}

static void refuse(HelmChart *chart, const YamlNode *map, const char *key, const Error *err)
{
    problems_add(chart->problems, yaml_node_get(map, key)->at, "%s: %s", key, err->message);
    problems_hint(chart->problems, "%s", err->hint ? err->hint : "correct it in the values file");
}

static long count(HelmChart *chart, const YamlNode *map, const char *key, long most)
{
    g_autoptr(Error) err = NULL;
    const char *given = text(chart, map, key, NULL);
    long value = 1;
    if (given && !count_parse(given, 1, most, &value, &err))
        refuse(chart, map, key, err);
    return err ? 1 : value;
}

static void warn(HelmChart *chart, const YamlNode *map, const char *key, const char *what, const char *hint)
{
    if (!yaml_node_get(map, key))
        return;
    problems_warn(chart->problems, key_position(map, key), "'%.60s' %s", key, what);
    problems_hint(chart->problems, "%s", hint);
}

static void warn_of_others(HelmChart *chart, const YamlNode *map, const char *const *known)
{
    EACH(const YamlNode, key, yaml_node_keys(map)) {
        if (g_strv_contains(known, key->text))
            continue;
        g_autofree char *hint = text_suggest(key->text, known, "it is left out; the keys here are");
        warn(chart, map, key->text, "never applied: the chart does not read it", hint);
    }
}

/* Writing the suite. Values are written as JSON, which is valid YAML and never turns a string into another
 * type. */

static void put(HelmChart *chart, const char *key, json_t *value)
{
    G_GNUC_UNUSED json_auto_t *owned = value;
    if (!value || (json_is_object(value) && !json_object_size(value)))
        return;
    /* Only ASCII is written, because YAML folds or refuses some characters that JSON leaves unescaped. */
    char *line = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append_printf(chart->out, "    %s: %s\n", key, line);
    free(line);
}

static json_t *literal(const char *words)
{
    g_autofree char *escaped = words ? template_escape(words, NULL) : NULL;
    return escaped ? json_text(escaped) : NULL;
}

static void begin(HelmChart *chart, const char *builtin, const char *settings)
{
    g_autofree char *opening = g_strdup_printf("\nworkloads:\n  %s:\n", builtin);
    const char *workload = strstr(builtin_suite_find(builtin, NULL)->data, opening) + strlen(opening);
    g_string_append_printf(chart->out,
                           "# From a Helm chart's values. The workloads are at the end.\n"
                           "name: %s\nengine: kubernetes\n%sx-tool: &tool\n%s\nworkloads:\n",
                           builtin, settings, workload);
}

/* Settings that both charts have. */

static json_t *amounts(HelmChart *chart, const YamlNode *resources, const char *key, const char *cpu,
                       const char *memory)
{
    const YamlNode *map = child(chart, resources, key, YAML_MAP);
    if (!map && yaml_node_get(resources, key))
        return json_object();
    json_t *out = json_pack("{ss* ss*}", "cpu", cpu, "memory", memory);
    EACH(const YamlNode, name, yaml_node_keys(map)) {
        g_autoptr(Error) err = NULL;
        const char *amount = text(chart, map, name->text, NULL);
        if (!amount)
            json_object_del(out, name->text);
        else if (quantity_parse(amount, &(double){ 0 }, &err))
            json_object_set_new(out, name->text, json_text(amount));
        else
            refuse(chart, map, name->text, err);
    }
    return out;
}

/* Returns the workload's `resources`, and puts the requests and the other limits into POD. HOLDER is the
 * mapping that has gpuType. */
static json_t *resources_of(HelmChart *chart, const YamlNode *holder, json_t *requests, json_t *limits,
                            json_t *pod)
{
    json_t *out = json_pack("{sO* sO*}", "cpus", json_object_get(limits, "cpu"), "memory",
                            json_object_get(limits, "memory"));
    json_auto_t *others = json_deep_copy(limits);
    json_object_del(others, "cpu");
    json_object_del(others, "memory");
    if (json_object_size(requests))
        json_object_set(pod, "requests", requests);
    if (json_object_size(others))
        json_object_set(pod, "limits", others);
    const char *gpu = text(chart, holder, "gpuType", NULL);
    if (text_is(gpu, "nvidia") || text_is(gpu, "amd")) {
        json_object_set_new(out, "gpus", json_integer(1));
        json_object_set_new(out, "gpu_vendor", json_string(gpu));
    }
    if (text_is(gpu, "amd"))
        warn(chart, holder, "gpuType", "never applied: the chart gives GPUs only for nvidia",
             "the suite asks for an AMD GPU");
    else if (gpu && !text_is(gpu, "nvidia") && !text_is(gpu, "cpu"))
        warn(chart, holder, "gpuType", "gave no GPU: only nvidia, in lower case, does",
             "the suite asks for none either");
    return out;
}

/* The pts chart. */

static json_t *pts_mounts(HelmChart *chart)
{
    const YamlNode *map = child(chart, chart->values, "persistence", YAML_MAP);
    const char *path = truth(chart, map, "hostPath", false) ? text(chart, map, "hostPath", NULL) : NULL,
               *claim = text(chart, map, "existingClaim", NULL);
    bool enabled = truth(chart, map, "enabled", true);
    warn_of_others(chart, map, WORDS("enabled", "hostPath", "existingClaim"));
    if (path && !enabled)
        warn(chart, map, "hostPath", "never applied, since enabled is false", "it is left out");
    if (claim && (path || !enabled))
        warn(chart, map, "existingClaim",
             enabled ? "never applied, since hostPath wins" : "never applied, since enabled is false",
             "it is left out");
    if (enabled && !path && !claim)
        warn(chart, map, "enabled", "needed a claim, RELEASE-pts, that the chart does not create",
             "the suite needs no volume; with existingClaim it would keep built tests between attempts");
    if (enabled && path && *path != '/')
        refuse(chart, map, "hostPath", &(Error){ "expected false or an absolute path", NULL });
    if (!enabled || (!path && !claim))
        return NULL;
    return json_pack("[{ss ss}]", path ? "source" : "claim", path ? path : claim, "target", PTS_STATE);
}

static json_t *pts_nodes(HelmChart *chart)
{
    const YamlNode *map = child(chart, chart->values, "nodeSelector", YAML_MAP);
    json_t *labels = json_object();
    EACH(const YamlNode, key, yaml_node_keys(map))
        if (child(chart, map, key->text, YAML_SCALAR))
            json_object_set_new(labels, key->text, json_text(yaml_node_get(map, key->text)->text));
    return labels;
}

/* SHARED has what every benchmark is given: requests, limits, nodes and mounts. */
static void pts_benchmark(HelmChart *chart, const YamlNode *map, const json_t *shared, GHashTable *names)
{
    const char *test = text(chart, map, "name", NULL);
    g_autofree char *name = g_strdelimit(g_ascii_strdown(test ? test : "", -1), "/+", '-');
    if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_DOLLAR_ENDONLY, 0) ||
        !g_hash_table_add(names, g_strdup(name))) {
        problems_add(chart->problems, map->at, "each benchmark needs a test's name, and a different one");
        problems_hint(chart->problems, "write it like: - name: pts/x264");
        return;
    }
    warn_of_others(chart, map, WORDS("name", "completions", "parallelism", "image", "gpuType"));
    /* A Job with no completions runs its parallel pods once. */
    long parallel = count(chart, map, "parallelism", MOST_COPIES),
         pods =
             text(chart, map, "completions", NULL) ? count(chart, map, "completions", MOST_RUNS) : parallel,
         copies = MIN(parallel, pods);
    if (parallel > pods)
        warn(chart, map, "parallelism",
             "never applied in full: a Job starts no more pods than its completions",
             "the suite does the same; raise its copies for more");
    if (!json_at(shared, "limits") && text_is(text(chart, map, "gpuType", NULL), "nvidia"))
        warn(chart, map, "gpuType", "never asked for a GPU, since resources.manage is false",
             "the suite asks for one");

    json_auto_t *pod = json_object();
    if (json_object_size(json_at(shared, "nodes")))
        json_object_set(pod, "node_selector", json_at(shared, "nodes"));
    g_string_append_printf(chart->out, "  \"%s\":\n    <<: *tool\n", name);
    put(chart, "image", literal(text(chart, map, "image", NULL)));
    put(chart, "matrix", json_pack("{s[s] s[s]}", "test", test, "options", "all"));
    put(chart, "copies", json_integer(copies));
    put(chart, "repeat", json_integer((pods + copies - 1) / copies));
    put(chart, "resources",
        resources_of(chart, map, json_at(shared, "requests"), json_at(shared, "limits"), pod));
    put(chart, "pod", json_incref(pod));
    if (json_at(shared, "mounts")) {
        put(chart, "mounts", json_incref(json_at(shared, "mounts")));
        put(chart, "env", json_pack("{ss}", "PHORONIX_STATE", PTS_STATE "/seatrial"));
    }
}

static void pts(HelmChart *chart)
{
    const YamlNode *values = chart->values, *list = child(chart, values, "benchmarks", YAML_LIST),
                   *resources = child(chart, values, "resources", YAML_MAP);
    if (!list || !list->items->len || list->items->len > HELM_MOST_BENCHMARKS) {
        problems_add(chart->problems, key_position(values, "benchmarks"), "expected 1 to %d benchmarks",
                     HELM_MOST_BENCHMARKS);
        problems_hint(chart->problems, "write it like benchmarks: [{name: pts/x264}]");
        return;
    }
    warn_of_others(chart, values, WORDS("benchmarks", "resources", "nodeSelector", "persistence", "config"));
    warn_of_others(chart, resources, WORDS("manage", "requests", "limits"));
    warn(chart, values, "config",
         "is left out: the chart put it in /etc/phoronix-test-suite/, where PTS does not look",
         "the suite writes its own, with uploads and usage reports off");

    json_auto_t *shared = json_pack("{so so*}", "nodes", pts_nodes(chart), "mounts", pts_mounts(chart));
    if (truth(chart, resources, "manage", true)) {
        json_object_set_new(shared, "requests", amounts(chart, resources, "requests", "4000m", "8Gi"));
        json_object_set_new(shared, "limits", amounts(chart, resources, "limits", "4000m", "12Gi"));
    } else {
        for (const char *const *key = WORDS("requests", "limits"); *key; key++)
            warn(chart, resources, *key, "never applied, since manage is false",
                 "it is left out; set manage to true to have it");
    }
    /* The chart starts all its benchmarks at once, which is an interference study of the mode `all`. */
    begin(chart, "phoronix", list->items->len > 1 ? "timeout: 6h\ninterference: all\n" : "timeout: 6h\n");
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH(const YamlNode, benchmark, list->items)
        pts_benchmark(chart, benchmark, shared, names);
}

/* The openalpr chart. */

static json_t *alpr_image(HelmChart *chart, bool cuda)
{
    const char *given = text(chart, chart->values, "image", NULL);
    if (!given)
        return NULL;
    g_autofree char *name = g_strdup(given);
    char *last = strrchr(name, '/'), *colon = strchr(last ? last : name, ':');
    if (colon) {
        warn(chart, chart->values, "image", "could not be pulled: the chart adds a tag, making two colons",
             last ? "the suite takes it as it is" : "the suite has a slash for the first; check the name");
        if (last)
            return literal(name);
        *colon = '/';
    }
    g_autofree char *tagged = g_strconcat(name, ":latest-3.3.1-16.04-", cuda ? "cuda-2" : "nocuda", NULL);
    return literal(tagged);
}

static json_t *alpr_limits(HelmChart *chart, const YamlNode *resources)
{
    const char *used = NULL;
    for (const char *const *key = WORDS("limits", "max", "limit"); *key; key++) {
        if (!used && child(chart, resources, *key, YAML_MAP))
            used = *key;
        if (!text_is(*key, "limits"))
            warn(chart, resources, *key, "never applied: the chart reads resources.limits",
                 used == *key ? "the suite sets these limits, so it may be slower than the chart's runs were"
                              : "it is left out");
    }
    return used ? amounts(chart, resources, used, NULL, NULL) : json_object();
}

/* Returns the detector that CONFIG names. As in alpr, the last such line counts. */
static char *alpr_detector(const char *config)
{
    g_auto(GStrv) lines = g_strsplit(config ? config : "", "\n", -1);
    char *detector = g_strdup("lbpcpu");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_strsplit(*line, "=", 2);
        if (g_strv_length(halves) < 2 || g_ascii_strcasecmp(g_strstrip(halves[0]), "detector") != 0)
            continue;
        g_free(detector);
        detector = g_ascii_strdown(g_strstrip(halves[1]), -1);
    }
    return detector;
}

static void alpr_warn(HelmChart *chart, long copies, bool gpu, const char *detector)
{
    const YamlNode *values = chart->values;
    warn_of_others(chart, values,
                   WORDS("type", "image", "parallelism", "burst", "resources", "gpuType", "imageFolder",
                         "command", "storage", "openalprConfig", "nameOverride"));
    if (copies > 1)
        warn(chart, values, "parallelism", "never applied: the chart always started one pod",
             "the suite starts that many copies together, on one node");
    warn(chart, values, "burst", "never applied: the chart does not read it",
         "it is left out; a pod bursts when its limits are above its requests");
    warn(chart, values, "imageFolder", "never applied: the chart does not read it",
         "the suite reads this folder on the claim, which is mounted at /data");
    warn(chart, values, "command", "is left out", "the suite brings its own script");
    if (gpu != (text_is(detector, "lbpgpu") || text_is(detector, "lbpopencl")))
        warn(chart, values, yaml_node_get(values, "openalprConfig") ? "openalprConfig" : "gpuType",
             gpu ? "left the GPU idle: the detector is one for CPUs"
                 : "has a GPU's detector, and no GPU was asked for",
             "make the detector and gpuType agree");
}

static void openalpr(HelmChart *chart)
{
    const YamlNode *values = chart->values, *resources = child(chart, values, "resources", YAML_MAP),
                   *storage = child(chart, values, "storage", YAML_MAP);
    warn_of_others(chart, resources, WORDS("requests", "limits", "limit", "max"));
    warn_of_others(chart, storage, WORDS("name"));
    const char *config = text(chart, values, "openalprConfig", NULL),
               *folder = text(chart, values, "imageFolder", NULL),
               *claim = text(chart, storage, "name", NULL);
    g_autofree char *detector = alpr_detector(config),
                    *images = g_build_filename("/data", folder ? folder : "openalpr-data", NULL);
    json_auto_t *requests = amounts(chart, resources, "requests", "100m", "8Gi");
    json_auto_t *limits = alpr_limits(chart, resources), *pod = json_object();
    json_t *given = resources_of(chart, values, requests, limits, pod);
    long copies = count(chart, values, "parallelism", MOST_COPIES);
    alpr_warn(chart, copies, json_at(given, "gpus"), detector);

    begin(chart, "openalpr", "repeat: {runs: 3, warmup: 1}\n");
    g_string_append(chart->out, "  openalpr:\n    <<: *tool\n");
    put(chart, "image", alpr_image(chart, text_is(json_text_at(given, "gpu_vendor"), "nvidia")));
    put(chart, "matrix",
        json_pack("{s[s] s[s] s[s]}", "images", images, "country", "us", "detector", detector));
    put(chart, "copies", json_integer(copies));
    put(chart, "resources", given);
    put(chart, "pod", json_incref(pod));
    put(chart, "mounts",
        json_pack("[{ss ss sb}]", "claim", claim ? claim : "nfs-nfs", "target", "/data", "readonly", true));
    if (!config)
        return;
    g_string_append(chart->out, "    files:\n      openalpr.sh: *script\n      openalpr.conf: |2\n");
    g_autofree char *escaped = template_escape(config, NULL);
    g_auto(GStrv) lines = g_regex_split_simple("\\R", g_strchomp(escaped), 0, 0);
    for (char **line = lines; *line; line++)
        g_string_append_printf(chart->out, "        %s\n", *line);
}

/* Reads the new suite back, to catch what only a suite's own rules refuse, such as a memory limit of 8m. */
static bool is_valid(const char *suite_text, const YamlNode *values, Problems *problems)
{
    g_autoptr(Problems) found = problems_new();
    g_autoptr(Error) err = NULL;
    g_autoptr(YamlNode) root = yaml_parse("suite", suite_text, YAML_STRICT, found);
    g_autoptr(Suite) suite = root ? suite_from_node(root, "/", NULL, found) : NULL;
    if (suite)
        return true;
    problems_to_error(found, &err);
    const char *after_place = strstr(err->message, ": ");
    problems_add(problems, (Position){ .file = values->at.file }, "these values make no valid suite: %s",
                 after_place ? after_place + 2 : err->message);
    return problems_hint(problems, "%s", err->hint ? err->hint : "correct the values file");
}

char *helm_translate(const YamlNode *values, Problems *problems)
{
    g_autoptr(GString) out = g_string_new(NULL);
    HelmChart chart = { values, out, problems };
    if (yaml_node_get(values, "benchmarks")) {
        pts(&chart);
    } else if (yaml_node_get(values, "openalprConfig") || yaml_node_get(values, "gpuType") ||
               yaml_node_get(values, "imageFolder")) {
        openalpr(&chart);
    } else {
        problems_add(problems, values->at, "these are not values of the pts chart or the openalpr chart");
        problems_hint(problems, "the first has 'benchmarks'; the second 'openalprConfig' or 'gpuType'");
    }
    return !problems->errors && is_valid(out->str, values, problems) ? g_strdup(out->str) : NULL;
}
