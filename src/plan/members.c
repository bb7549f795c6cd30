/* Fills in a member: its resources, its placeholders and its paths. */
#include "base/os/cpus.h"
#include "base/quantity.h"
#include "gpu/api.h"
#include "model/builtins.h"
#include "model/servers.h"
#include "model/template.h"
#include "plan/cases.h"

#include <math.h>

typedef struct {
    json_t *values; /* of placeholders */
    GPtrArray *env;
    Pool *pool;
} Scope;

static void fill_text(GString *out, const char *name, void *data)
{
    const char *value = json_text_at(((Scope *)data)->values, name);
    g_string_append(out, value ? value : "");
}

/* The quote that is open at the end of SCRIPT, or 0. */
static char open_quote(const char *script)
{
    char quote = 0;
    for (const char *c = script; *c; c++)
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (!quote && *c == '#' && (c == script || g_ascii_isspace(c[-1])) && strchr(c, '\n'))
            c = strchr(c, '\n');
        else if ((*c == '\'' || *c == '"') && (!quote || quote == *c))
            quote = quote ? 0 : *c;
    return quote;
}

/* Expands a placeholder in a shell script. A value with special characters is passed in a variable, so the
 * shell never executes it, even if open_quote is wrong. */
static void fill_script(GString *out, const char *name, void *data)
{
    Scope *scope = data;
    const char *value = json_text_at(scope->values, name);
    if (!value || text_is_plain_word(value)) {
        fill_text(out, name, data);
        return;
    }
    char quote = open_quote(out->str);
    g_string_append_printf(out,
                           quote == '"' ? "${%s%s}"
                           : quote      ? "'\"${%s%s}\"'"
                                        : "\"${%s%s}\"",
                           "SEATRIAL_PARAM_", name);
    g_ptr_array_add(scope->env, pool_printf(scope->pool, "SEATRIAL_PARAM_%s=%s", name, value));
}

static char *expand(const char *text, Scope *scope)
{
    return text ? pool_keep(scope->pool, template_expand(text, fill_text, scope), g_free) : NULL;
}

static const char *const *expand_words(const char *first, const char **words, Scope *scope)
{
    GPtrArray *out = pool_array(scope->pool);
    if (first)
        g_ptr_array_add(out, (void *)first);
    for (; words && *words; words++)
        g_ptr_array_add(out, expand(*words, scope));
    return words_end(out);
}

static void fill_gpus(Member *member)
{
    const Needs *needs = &member->needs;
    member->resources = needs->resources;
    /* A cluster cannot be asked for one particular GPU, so a pod that tests them singly must ask for all. */
    if (needs->each_gpu)
        member->resources.gpus = needs->each_gpu == EACH_GPU_SINGLY || member->role.ranks ? -1 : 1;
    member->gpu_vendor = needs_vendor(needs, &member->node);
}

static int only_gpu(const Member *member, const json_t *values)
{
    int named = needs_named_gpu(member->workload, values);
    if (member->role.ranks || member_picks_slice(member))
        return -1;
    return named >= 0 ? named : member->support ? -1 : member->bench_case->gpu;
}

/* Tells a builtin what --device auto means (docs/devices.md). */
static void add_gpu_variables(GPtrArray *env, const Member *member)
{
    if (!member->builtin || !member->resources.gpus)
        return;
    g_ptr_array_add(env, "SEATRIAL_GPU=1");
    if (text_is(needs_api(&member->needs, member->gpu_vendor), API_OPENCL))
        g_ptr_array_add(env, API_VARIABLE "=" API_OPENCL);
    else if (!member->workload->own_builtin && !member->needs.names_gpu)
        g_ptr_array_add(env, API_VARIABLE "=" API_ANY);
}

/* Copies that have no quota of their own share the CPUs. */
static long threads_for(const Member *member, long copies)
{
    const Resources *resources = &member->resources;
    CpuSet set;
    long cpus = resources->cpuset && cpuset_parse(resources->cpuset, &set, NULL)
                    ? cpuset_count(&set)
                    : node_cpu_count(&member->node);
    if (resources->cpus)
        return MAX(1, (long)fmin(ceil(resources->cpus), cpus ? (double)cpus : INFINITY) /
                          MAX(1, member->role.ranks));
    return MAX(1, cpus / copies);
}

/* Tells the usual libraries how many threads to start, since no limit enforces `threads` or a batch slot. */
static void add_thread_variables(GPtrArray *env, const Workload *workload, long threads, Pool *pool)
{
    for (const char *const *name = WORDS(THREADS_VARIABLE, "OMP_NUM_THREADS", "MKL_NUM_THREADS",
                                         "OPENBLAS_NUM_THREADS", "GOMAXPROCS", "ROOT_MAX_THREADS");
         *name; name++)
        if (!json_object_get(workload->env, *name))
            g_ptr_array_add(env, pool_printf(pool, "%s=%ld", *name, threads));
}

static void add_role_values(json_t *values, const Member *member)
{
    const Role *role = &member->role;
    json_auto_t *late = json_pack("{ss ss}", "server", LATE_SERVER, "port", LATE_PORT);
    json_auto_t *ranked =
        json_pack("{ss so ss ss}", "rank", LATE_RANK, "ranks", json_sprintf("%d", role->nodes * role->ranks),
                  "copy", LATE_COPY, "gpu", member->needs.each_gpu == EACH_GPU_TOGETHER ? LATE_COPY : "0");
    json_object_update(values, role->launcher ? late : NULL);
    json_object_update(values, role->ranks ? ranked : NULL);
}

static bool names_mpirun(const char *text)
{
    return text && g_regex_match_simple("(?<![\\w.-])(mpirun|mpiexec)(\\.\\w+)?(?![\\w/-])", text, 0, 0);
}

static bool calls_mpirun(const Member *member)
{
    bool found = false;
    for (const char *const *word = member->command; word && *word; word++)
        found |= names_mpirun(*word);
    for (const char *const *word = member->args; *word; word++)
        found |= names_mpirun(*word);
    const char *name;
    json_t *text;
    json_object_foreach(member->files, name, text)
        found |= names_mpirun(json_string_value(text));
    return found;
}

static void fill_command(Member *member, const Suite *suite, json_t *params, long copies, Pool *pool)
{
    const Workload *workload = member->workload;
    member->needs = member->support ? needs_of_case(workload, params, pool) : member->bench_case->needs;
    if (member->support) /* a supporting workload has one copy for the whole node */
        member->needs.each_gpu = EACH_GPU_NO;
    fill_gpus(member);
    long told = workload_threads(workload, params), threads = told ?: threads_for(member, copies);
    json_auto_t *values = json_pack("{so so so so so}", "threads", json_sprintf("%ld", threads), "copy",
                                    json_sprintf("%d", member->copy), "copies", json_sprintf("%ld", copies),
                                    "gpu", json_string("0"), "suite_dir", json_text(suite->dir));
    add_role_values(values, member);
    json_object_update(values, params);
    if (member_picks_slice(member)) /* the shim hides the other slices */
        json_object_set_new(values, "gpu", json_string("0"));
    Scope scope = { values, pool_array(pool), pool };

    member->builtin = workload->builtin;
    member->image =
        json_text_at(params, "image") ? json_text_at(params, "image") : expand(workload->image, &scope);
    if (!json_at(values, PARAM_DEVICE))
        json_object_set_new(values, PARAM_DEVICE,
                            json_sprintf("%s:%s", needs_api(&member->needs, member->gpu_vendor),
                                         json_text_at(values, "gpu")));
    member->only_gpu = only_gpu(member, values);
    member->args = expand_words(workload->builtin, workload->args, &scope);
    if (workload->command.argv)
        member->command = expand_words(NULL, workload->command.argv, &scope);
    if (workload->command.script) {
        const char *argv[] = {
            "sh", "-c",
            pool_keep(pool, template_expand(workload->command.script, fill_script, &scope), g_free), NULL
        };
        member->command = memcpy(pool_alloc(pool, sizeof argv), argv, sizeof argv);
    }
    if (workload->prepare)
        member->prepare = pool_keep(pool, template_expand(workload->prepare, fill_script, &scope), g_free);
    const char *name;
    json_t *text;
    json_object_foreach(workload->env, name, text)
        g_ptr_array_add(scope.env, pool_printf(pool, "%s=%s", name, expand(json_string_value(text), &scope)));
    if (member->builtin)
        g_ptr_array_add(scope.env, BUILTIN_FAULTS_VARIABLE "=1");
    if (told || member->node.slot)
        add_thread_variables(scope.env, workload, threads, pool);
    add_gpu_variables(scope.env, member);
    member->env = words_end(scope.env);
    member->files = json_keep(pool, json_object());
    json_object_foreach(workload->files, name, text)
        json_object_set_new(member->files, name, json_text(expand(json_string_value(text), &scope)));
    member->role.own_mpirun = member->role.launcher == LAUNCHER_MPI && calls_mpirun(member);
}

static void fill_paths(Member *member, const Suite *suite, const Step *step, guint position, Pool *pool)
{
    const Case *bench_case = step->bench_case;
    bool several = json_object_size(bench_case->params) || nodes_chosen(&bench_case->workload->nodes);
    const char *folder = several ? pool_printf(pool, "%s@%d", bench_case->workload->name, bench_case->index)
                                 : bench_case->workload->name;
    const char *suffix = member->alone ? "" : pool_printf(pool, "-%u", position);
    member->id = pool_printf(pool, "%ld%s", step->id, suffix);
    if (bench_case->snapshot) {
        char *node = g_strcanon(pool_printf(pool, "%.200s", bench_case->node.name),
                                G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
        member->dir = pool_printf(pool, SNAPSHOTS_DIR "/%s-%s-%ld", node,
                                  moment_names[bench_case->snapshot->moment], step->id);
        member->results = pool_printf(pool, "%s/results", member->dir);
    } else if (suite->layout == LAYOUT_FLAT) {
        member->results = member->dir = pool_printf(pool, "%s/run%ld%s", folder, step->number, suffix);
    } else {
        member->dir = pool_printf(pool, "attempts/%s/%ld%s", folder, step->number + 1, suffix);
        member->results = pool_printf(pool, "%s/results", member->dir);
    }
    member->log =
        pool_printf(pool, "%s/%s", member->dir, bench_case->snapshot ? SNAPSHOT_LOG : suite->log_name);
}

/* Returns a neighbour's parameters. For each key it takes the measured case's value if its own matrix has
 * that value, and otherwise its first value. */
static json_t *neighbour_params(const Workload *neighbour, const Case *bench_case, Pool *pool)
{
    json_t *params = json_keep(pool, json_object()), *values, *value;
    const char *name;
    size_t i;
    json_object_foreach(neighbour->matrix, name, values)
        json_array_foreach(values, i, value)
            if (i == 0 || json_equal(value, json_object_get(bench_case->params, name)))
                json_object_set(params, name, value);
    return params;
}

/* Adds COPIES members like MODEL, or one member that starts them all as ranks. Their numbers start at
 * MODEL's. */
static void add_copies(GPtrArray *members, Member model, const Suite *suite, json_t *params, long copies,
                       Pool *pool)
{
    for (long i = 0; i < (model.role.ranks ? 1 : copies); i++, model.copy++) {
        Member *member = memcpy(pool_alloc(pool, sizeof model), &model, sizeof model);
        member->timeout = member->support ? INFINITY : member->workload->policy.timeout;
        fill_command(member, suite, params, copies, pool);
        g_ptr_array_add(members, member);
    }
}

/* Adds the workloads beside CLIENT, whose parameters are PARAMS. Each starts only once on a node, however
 * many clients need it. */
static void add_servers(GPtrArray *members, Member model, const Suite *suite, const Workload *client,
                        const json_t *params, Pool *pool)
{
    for (const char **name = client->beside; name && *name; name++) {
        model.workload = suite_workload(suite, *name);
        bool there = false;
        EACH(const Member, member, members)
            there |= member->support && member->workload == model.workload &&
                     text_is(member->node.name, model.node.name);
        if (!there)
            add_copies(members, model, suite, server_params(model.workload, params, pool), 1, pool);
    }
}

static bool team_suffices(const Case *bench_case, Error **err)
{
    if (bench_case->workload->span.nodes > bench_case->team->len) {
        error_set(err, "it spans %ld nodes, and only %u can be used", bench_case->workload->span.nodes,
                  bench_case->team->len);
        return error_hint(err, "select more with 'nodes', on the kubernetes or slurm engine");
    }
    const Needs *needs = &bench_case->needs;
    int gpus = node_gpu_count(&bench_case->node);
    EACH(const Node, node, bench_case->team)
        if (needs->each_gpu && case_measures_on(bench_case, node_index) && node_gpu_count(node) == 0)
            return fit_refuse(&(NodeFit){ .few_gpus = true }, needs, node, "the node", err);
    EACH(const Node, node, bench_case->team)
        if (needs->each_gpu == EACH_GPU_TOGETHER && case_measures_on(bench_case, node_index) &&
            node_gpu_count(node) != gpus) {
            error_set(err, "every node needs as many ranks, one for each GPU, and %s has %d where %s has %d",
                      node->name, node_gpu_count(node), bench_case->node.name, gpus);
            return error_hint(err, "`seatrial check` shows why a GPU is missing; or choose like nodes");
        }
    return true;
}

/* A client is on the first node, and its servers are on the others, if there are any. */
static void add_team(GPtrArray *members, const Suite *suite, const Case *bench_case, Pool *pool)
{
    Launcher launcher = workload_launcher(bench_case->workload);
    bool client = launcher == LAUNCHER_CLIENT;
    long copies = bench_case->needs.each_gpu == EACH_GPU_TOGETHER
                      ? node_gpu_count(&bench_case->node)
                      : workload_copies(bench_case->workload, bench_case->params);
    int nodes = (int)bench_case->team->len,
        ranks = workload_has_ranks(bench_case->workload) ? (int)copies : 0;
    for (int support = 0; support < 2; support++)
        for (int node = 0; node < nodes; node++) {
            Member model = { bench_case, bench_case->workload, .node = *(Node *)bench_case->team->pdata[node],
                             .support = support };
            model.node.name = model.node.name ?: bench_case->chosen_node;
            model.role.launcher = client || !support ? launcher : LAUNCHER_NONE;
            if (!support && ranks) {
                model.role = (Role){ launcher, .node = node, .nodes = nodes, .ranks = ranks };
                model.copy = node * ranks;
            }
            if (!support && (ranks || node == 0))
                add_copies(members, model, suite, bench_case->params, copies, pool);
            else if (support && (!client || node > 0 || nodes == 1))
                add_servers(members, model, suite, bench_case->workload, bench_case->params, pool);
        }
}

GPtrArray *members_of(const Suite *suite, const Step *step, Pool *pool, Error **err)
{
    const Case *bench_case = step->bench_case;
    if (!team_suffices(bench_case, err))
        return NULL;
    GPtrArray *members = pool_array(pool);
    add_team(members, suite, bench_case, pool);
    Member support = { bench_case, .node = ((Member *)members->pdata[0])->node, .support = true };
    EACH(const Workload, neighbour, bench_case->neighbours) {
        json_t *params = neighbour_params(neighbour, bench_case, pool);
        add_servers(members, support, suite, neighbour, params, pool);
        support.workload = neighbour;
        add_copies(members, support, suite, params, workload_copies(neighbour, params), pool);
    }
    EACH(Member, member, members) {
        member->step_members = members;
        member->alone = members->len == 1;
        fill_paths(member, suite, step, member_index, pool);
    }
    return members;
}
