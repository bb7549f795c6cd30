#include "suite/overrides.h"

#include "base/text.h"
#include "model/servers.h"
#include "model/template.h"
#include "suite/network.h"
#include "suite/shapes.h"

#include <math.h>

/* Parses TEXT, the value of the command-line OPTION, as if it were the key KEY of SHAPE. A NULL TEXT changes
 * nothing. */
static void set_key(const Shape *shape, const char *key, void *out, const char *text, const char *option,
                    Reading *reading)
{
    size_t offset;
    const Field *field = shape_field(shape, key, &offset);
    g_autoptr(YamlNode) node = text ? yaml_node_new_scalar(text, false, (Position){ .file = option }) : NULL;
    if (node)
        field->type->read(field, node, (char *)out + offset, reading);
}

static void set_engine(const Overrides *overrides, EngineSettings *engine, Reading *reading)
{
    const Shape *shape = shape_field(&suite_shape, "engine", NULL)->shape;
    const char *written = engine->type;
    set_key(shape, "type", engine, overrides->engine, "--engine", reading);
    set_key(shape, "context", engine, overrides->context, "--context", reading);
    set_key(shape, "namespace", engine, overrides->namespace, "--namespace", reading);
    set_key(shape, "partition", engine, overrides->partition, "--partition", reading);
    set_key(shape, "account", engine, overrides->account, "--account", reading);
    set_key(shape, "reservation", engine, overrides->reservation, "--reservation", reading);
    set_key(shape, "builtin_image", engine, overrides->builtin_image, "--builtin-image", reading);
    if (!text_is(engine->type, written))
        engine->program = NULL; /* it was the client of the engine that -e replaced */
}

/* Applies --only. A workload that a chosen one needs beside it is kept, as a supporting workload. */
static void keep_only(const GPtrArray *names, Suite *suite, Reading *reading)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) known = words_new();
    EACH(const Workload, workload, suite->workloads)
        words_add(known, workload->name, NULL);
    EACH(const char, list, names) {
        g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", -1);
        for (char **name = words; *name; name++) {
            const Workload *workload = suite_workload(suite, *name);
            if (!workload) {
                g_autofree char *hint = text_suggest(*name, words_end(known), "its workloads are");
                problems_add(reading->problems, (Position){ .file = "--only" },
                             "the suite has no workload '%s'%s%s", *name,
                             suite->level ? " at the level " : "", suite->level ?: "");
                problems_hint(reading->problems, "%s", hint);
                return;
            }
            g_hash_table_add(chosen, (void *)workload->name);
            for (const char **other = workload->beside; other && *other; other++)
                g_hash_table_add(needed, (void *)*other);
        }
    }
    GPtrArray *kept = pool_array(reading->pool);
    EACH(Workload, workload, suite->workloads) {
        if (!g_hash_table_contains(chosen, workload->name)) {
            if (!workload->support)
                suite->left_out = suite->left_out
                                      ? pool_printf(reading->pool, "%s, %s", suite->left_out, workload->name)
                                      : workload->name;
            if (!g_hash_table_contains(needed, workload->name))
                continue;
            workload->support = true;
            workload->copies = 1;
            workload->metrics = NULL;
            workload->beside = NULL;
        }
        g_ptr_array_add(kept, workload);
    }
    suite->workloads = kept;
}

/* Applies --sockets. Without these variables NCCL would use any port that supports RoCE, even where the
 * network is not set up for it. */
static void ask_for_sockets(Suite *suite, Reading *reading)
{
    Pool *pool = reading->pool;
    GPtrArray *kept = pool_array(pool);
    EACH(Workload, workload, suite->workloads) {
        /* A retest over TCP could clear a node without testing the NICs that made it a suspect. */
        if (suite->fleet.retest &&
            (text_is(workload->builtin, "rdma") ||
             (workload_has_ranks(workload) && !text_is(json_text_at(workload->env, "NCCL_NET"), "Socket")))) {
            problems_add(reading->problems, (Position){ .file = "--sockets" },
                         "a retest keeps the network of the run that it follows");
            problems_hint(reading->problems, "leave it out, or run the whole fleet again with --sockets");
            return;
        }
        if (text_is(workload->builtin, "rdma"))
            continue;
        g_ptr_array_add(kept, workload);
        if (!workload_has_ranks(workload))
            continue;
        workload->env = json_keep(pool, json_copy(workload->env) ?: json_object());
        json_object_set_new(workload->env, "NCCL_IB_DISABLE", json_string("1"));
        json_object_set_new(workload->env, "NCCL_NET", json_string("Socket"));
        workload->resources.rdma = RDMA_NO;
    }
    if (kept->len)
        suite->workloads = kept;
}

/* Returns the first supporting workload beside CLIENT that is known to be its server, or NULL. */
static const Workload *server_of(const Workload *client, const Suite *suite)
{
    for (const char **name = client->beside; name && *name; name++) {
        const Workload *other = suite_workload(suite, *name);
        if (other && other->support && (other->ready || client->launcher == LAUNCHER_CLIENT))
            return other;
    }
    return NULL;
}

/* Refuses a sweep of a resource that could belong to a client or to its server. The user probably means the
 * server's, but an unqualified key would apply to the client. */
static bool check_sweep_is_unambiguous(const char *key, const Suite *suite, Reading *reading)
{
    EACH(const Workload, workload, suite->workloads) {
        const Workload *server = key_is_size(key) ? server_of(workload, suite) : NULL;
        if (!server)
            continue;
        problems_add(reading->problems, (Position){ .file = "--sweep" },
                     "'%s' could be that of the server '%s' or of its client '%s'", key, server->name,
                     workload->name);
        problems_hint(reading->problems,
                      "write --sweep %s.%s=... to size the server, or %s.%s=... for the client", server->name,
                      key, workload->name, key);
        return false;
    }
    return true;
}

/* NAME is KEY or WORKLOAD.KEY. Sets OWNER in the second case. */
static bool find_owner(const char *name, const Suite *suite, const Workload **owner, Reading *reading)
{
    g_autofree char *wanted =
        server_key(name) ? g_strndup(name, (size_t)(server_key(name) - 1 - name)) : NULL;
    if (!wanted || (*owner = suite_workload(suite, wanted)))
        return true;
    g_autoptr(GPtrArray) known = words_new();
    EACH(const Workload, workload, suite->workloads)
        words_add(known, workload->name, NULL);
    g_autofree char *hint = text_suggest(wanted, words_end(known), "its workloads are");
    problems_add(reading->problems, (Position){ .file = "--sweep" }, "this run has no workload '%.100s'",
                 wanted);
    problems_hint(reading->problems, "%s", hint);
    return false;
}

static void add_sweep(const char *sweep, Suite *suite, Reading *reading)
{
    g_auto(GStrv) halves = g_strsplit(sweep, "=", 2);
    const char *key = g_strv_length(halves) == 2 && *halves[1] ? server_key(halves[0]) ?: halves[0] : "";
    if (!g_regex_match_simple(VARIABLE_PATTERN, key, 0, 0)) {
        problems_add(reading->problems, (Position){ .file = "--sweep" },
                     "expected KEY=VALUE,VALUE..., found '%s'", sweep);
        problems_hint(reading->problems, "write it like --sweep threads=1,2,4");
        return;
    }
    g_auto(GStrv) values = g_strsplit(halves[1], ",", -1);
    bool several = g_strv_length(values) > 1;
    const Workload *owner = NULL;
    if (!find_owner(halves[0], suite, &owner, reading) ||
        (!owner && several && !check_sweep_is_unambiguous(key, suite, reading)))
        return;
    suite->swept |= several;
    EACH(Workload, workload, suite->workloads) {
        if (owner ? workload != owner : workload->support)
            continue;
        if (!workload->matrix)
            workload->matrix = json_keep(reading->pool, json_object());
        json_object_set_new(workload->matrix, key, json_words((const char *const *)values));
    }
}

static Metric *declare_metric(Workload *workload, const char *name, Pool *pool)
{
    Metric *metric = (Metric *)workload_metric(workload, name);
    if (metric)
        return metric;
    metric = pool_alloc(pool, sizeof *metric);
    *metric = (Metric){ .name = g_intern_string(name), .min = NAN, .max = NAN };
    workload->metrics = workload->metrics ? workload->metrics : pool_array(pool);
    g_ptr_array_add(workload->metrics, metric);
    return metric;
}

/* Returns the workload that GATE, a WORKLOAD.METRIC=VALUE, names. Names may contain dots, so the longest
 * match wins. */
static Workload *workload_of_gate(const char *gate, const GPtrArray *workloads)
{
    Workload *found = NULL;
    EACH(Workload, workload, workloads) {
        size_t length = strlen(workload->name);
        if (length + 1 < strcspn(gate, "=") && g_str_has_prefix(gate, workload->name) &&
            gate[length] == '.' && (!found || length > strlen(found->name)))
            found = workload;
    }
    return found;
}

/* OPTION is --min or --max. WRITTEN are the suite's workloads before --only. */
static void add_gate(const char *gate, const char *option, const GPtrArray *written, Suite *suite,
                     Reading *reading)
{
    const char *value = strchr(gate, '=');
    Workload *workload = value ? workload_of_gate(gate, written) : NULL;
    if (!workload) {
        problems_add(reading->problems, (Position){ .file = option },
                     "expected WORKLOAD.METRIC=VALUE for a workload of this suite, found '%s'", gate);
        problems_hint(reading->problems, "write it like %s %s.wall_time=2.5", option,
                      array_length(suite->workloads) ? ((Workload *)suite->workloads->pdata[0])->name : "w");
    } else if (workload->support || !suite_workload(suite, workload->name)) {
        problems_add(reading->problems, (Position){ .file = option },
                     "'%s' is not measured in this run, so the gate '%s' would never be applied",
                     workload->name, gate);
        problems_hint(reading->problems, "%s",
                      suite->left_out ? "add it to --only, or take the gate away"
                                      : "put the gate on a workload that does not only support others");
    } else {
        const char *name = gate + strlen(workload->name) + 1;
        g_autofree char *metric_name = g_strndup(name, (size_t)(value - name));
        bool is_new = !workload_metric(workload, metric_name);
        Metric *metric = declare_metric(workload, metric_name, reading->pool);
        metric->added |= is_new && suite->hash; /* only a suite that is fully read has a hash */
        set_key(&metric_shape, option + 2, metric, value + 1, option, reading);
        if (metric->min_unit || metric->max_unit)
            metric_settle_gate(metric, (Position){ .file = option }, reading);
    }
}

static void add_gates(const Overrides *overrides, const GPtrArray *written, Suite *suite, Reading *reading)
{
    EACH(const char, gate, overrides->min)
        add_gate(gate, "--min", written, suite, reading);
    EACH(const char, gate, overrides->max)
        add_gate(gate, "--max", written, suite, reading);
}

bool overrides_add_gates(const Overrides *overrides, Suite *suite, Problems *problems)
{
    add_gates(overrides, suite->workloads, suite, &(Reading){ suite->pool, problems });
    return problems->errors == 0;
}

/* Applies --network to the workloads that ask for RDMA, span nodes, or already name a network. */
static void set_network(const char *name, Suite *suite, Reading *reading)
{
    g_autoptr(YamlNode) option = yaml_node_new(YAML_MAP, (Position){ .file = "--network" });
    Workload given = { 0 };
    set_key(&workload_shape, "network", &given, name, "--network", reading);
    bool used = false;
    EACH(Workload, workload, suite->workloads)
        if (workload->resources.rdma || spans(&workload->span) || workload->pod.network) {
            used = true;
            workload->pod.network = given.pod.network;
            network_check_workload(workload, option, reading);
        }
    if (used)
        return;
    problems_add(reading->problems, option->at, "no workload spans nodes or asks for RDMA");
    problems_hint(reading->problems, "leave it out, or give a workload resources: {rdma: true}");
}

/* Applies --threads. One number replaces any `threads` in a workload's matrix, and several make a sweep. */
static void set_threads(const char *threads, Suite *suite, Reading *reading)
{
    Workload given = { 0 };
    size_t errors = reading->problems->errors;
    g_auto(GStrv) numbers = g_strsplit(*threads ? threads : ",", ",", -1);
    for (char **number = numbers; *number && reading->problems->errors == errors; number++)
        set_key(&workload_shape, "threads", &given, *number, "--threads", reading);
    if (numbers[1]) {
        g_autofree char *sweep = g_strconcat("threads=", threads, NULL);
        if (reading->problems->errors == errors)
            add_sweep(sweep, suite, reading);
        return;
    }
    EACH(Workload, workload, suite->workloads) {
        if (workload->support)
            continue;
        workload->threads = given.threads;
        json_object_del(workload->matrix, "threads");
        if (!json_object_size(workload->matrix))
            workload->matrix = NULL;
    }
}

char *overrides_escape(const Overrides *overrides, const char *text)
{
    g_autoptr(GPtrArray) live = words_new();
    words_add(live, "threads", "copy", "copies", NULL);
    EACH(const char, sweep, overrides->sweeps)
        g_ptr_array_add(live, g_strndup(sweep, strcspn(sweep, "=")));
    return template_escape(text, words_end(live));
}

static void set_prepare(const Overrides *overrides, Suite *suite, Reading *reading)
{
    guint given = array_length(overrides->prepare), measured = 0;
    if (given)
        EACH(Workload, workload, suite->workloads) {
            if (workload->support)
                continue;
            const char *script = overrides->prepare->pdata[MIN(measured, given - 1)];
            g_autofree char *valid = g_utf8_make_valid(script, -1);
            workload->prepare = pool_keep(reading->pool, overrides_escape(overrides, valid), g_free);
            measured++;
        }
    if (given < 2 || given == measured)
        return;
    problems_add(reading->problems, (Position){ .file = "--prepare" },
                 "it is given %u times, for %u workload%s", given, measured, plural(measured));
    problems_hint(reading->problems, "give it once for all, or once for each in their order");
}

static void set_against(const GPtrArray *given, Suite *suite, Reading *reading)
{
    suite->against = json_keep(reading->pool, json_object());
    EACH(const char, each, given) {
        g_auto(GStrv) halves = g_strsplit(each, "=", 2);
        if (g_strv_length(halves) == 2 && g_regex_match_simple(PARAMETER_PATTERN, halves[0], 0, 0) &&
            !json_object_get(suite->against, halves[0])) {
            json_object_set_new(suite->against, halves[0], json_text(halves[1]));
            continue;
        }
        problems_add(reading->problems, (Position){ .file = "--against" },
                     "expected KEY=VALUE, with each key once, found '%s'", each);
        problems_hint(reading->problems,
                      "write it like --against level=6, or --against " AGAINST_WORKLOAD "=NAME");
    }
}

static void set_repeats(const Overrides *overrides, Suite *suite, Reading *reading)
{
    const Shape *shape = shape_field(&policy_shape, "repeat", NULL)->shape;
    Repeat given = { .min = 3, .max = 1000, .budget = 600 };
    set_key(shape, "warmup", &given, overrides->warmup, "--warmup", reading);
    set_key(shape, "precision", &given, overrides->precision, "--precision", reading);
    if (overrides->runs && overrides->precision) {
        problems_add(reading->problems, (Position){ .file = "--precision" }, "it cannot go with --runs");
        problems_hint(reading->problems, "either fix the number of runs, or repeat until precise");
    }
    EACH(Workload, workload, suite->workloads) {
        Repeat *repeat = &workload->policy.repeat;
        long warmup = overrides->warmup ? given.warmup : repeat->warmup;
        if (overrides->runs)
            *repeat = (Repeat){ .runs = overrides->runs };
        else if (given.precision)
            *repeat = given;
        repeat->warmup = warmup;
    }
}

void overrides_apply(const Overrides *overrides, Suite *suite, Reading *reading)
{
    set_engine(overrides, &suite->engine, reading);
    const GPtrArray *written = suite->workloads;
    if (overrides->only)
        keep_only(overrides->only, suite, reading);
    if (overrides->sockets)
        ask_for_sockets(suite, reading);
    if (overrides->network)
        set_network(overrides->network, suite, reading);
    if (overrides->threads)
        set_threads(overrides->threads, suite, reading);
    set_key(&telemetry_shape, "power_command", &suite->telemetry, overrides->power_command, "--power-command",
            reading);
    add_gates(overrides, written, suite, reading);
    set_prepare(overrides, suite, reading);
    EACH(const char, sweep, overrides->sweeps)
        add_sweep(sweep, suite, reading);
    set_key(&suite_shape, "tolerance", suite, overrides->tolerance, "--tolerance", reading);
    if (overrides->against)
        set_against(overrides->against, suite, reading);
    set_key(&suite_shape, "fail_on_regression", suite, overrides->fail_on_regression, "--fail-on-regression",
            reading);
    set_repeats(overrides, suite, reading);
    Policy policy = { 0 };
    set_key(&policy_shape, "timeout", &policy, overrides->timeout, "--timeout", reading);
    EACH(Workload, workload, suite->workloads) {
        if (nodes_chosen(&overrides->nodes))
            workload->nodes = overrides->nodes;
        if (!workload->builtin)
            set_key(&workload_shape, "image", workload, overrides->image, "--image", reading);
        if (policy.timeout)
            workload->policy.timeout = policy.timeout;
    }
}
