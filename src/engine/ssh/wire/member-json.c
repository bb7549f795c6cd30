#include "engine/ssh/wire/member-json.h"

#include "base/text.h"
#include "engine/ssh/wire/protocol.h"

#include <math.h>

/* NULL for the workload of a snapshot, which is not in the suite. */
static const char *name_in(const Suite *suite, const Workload *workload)
{
    return suite_workload(suite, workload->name) == workload ? workload->name : NULL;
}

static const char *vendor_name(const GpuVendor *vendor)
{
    return vendor ? vendor->name : NULL;
}

static json_t *resources_to_json(const Resources *resources)
{
    return json_pack("{sf sf ss* sI si si}", "cpus", resources->cpus, "memory", resources->memory, "cpuset",
                     resources->cpuset, "gpus", (json_int_t)resources->gpus, "gpu_vendor",
                     resources->gpu_vendor, "rdma", resources->rdma);
}

json_t *member_to_json(const Member *member, const Suite *suite)
{
    const Case *bench_case = member->bench_case;
    const Needs *needs = &member->needs;
    const Role *role = &member->role;
    json_t *object = json_pack(
        "{ss ss* so si sb sb ss* ss* so* so so sO* so ss* si so ss ss ss}", "id", member->id, "workload",
        name_in(suite, member->workload), "node", node_to_json(&member->node, node_offer(&member->node)),
        "copy", member->copy, "support", member->support, "alone", member->alone, "builtin", member->builtin,
        "image", member->image, "command", member->command ? json_words(member->command) : NULL, "args",
        json_words(member->args), "env", json_words(member->env), "files", member->files, "resources",
        resources_to_json(&member->resources), "gpu_vendor", vendor_name(member->gpu_vendor), "only_gpu",
        member->only_gpu, "timeout", json_figure(member->timeout), "dir", member->dir, "log", member->log,
        "results", member->results);
    json_object_set_new(object, "prepare", json_text(member->prepare));
    json_object_set_new(object, "case",
                        json_pack("{ss* si si sb sb}", "workload", name_in(suite, bench_case->workload),
                                  "gpu", bench_case->gpu, "each_gpu", bench_case->needs.each_gpu,
                                  "neighbours", bench_case->neighbours != NULL, "snapshot",
                                  bench_case->snapshot != NULL));
    json_object_set_new(object, "needs",
                        json_pack("{so si sI sb ss*}", "resources", resources_to_json(&needs->resources),
                                  "each_gpu", needs->each_gpu, "gpus", (json_int_t)needs->gpus, "names_gpu",
                                  needs->names_gpu, "vendor", vendor_name(needs->vendor)));
    json_object_set_new(object, "role",
                        json_pack("{si sb si si si}", "launcher", role->launcher, "own_mpirun",
                                  role->own_mpirun, "node", role->node, "nodes", role->nodes, "ranks",
                                  role->ranks));
    return object;
}

static int number_at(const json_t *object, const char *path)
{
    return (int)json_integer_value(json_at(object, path));
}

static bool flag_at(const json_t *object, const char *path)
{
    return json_is_true(json_at(object, path));
}

static const GpuVendor *vendor_at(const json_t *object, const char *path)
{
    return json_text_at(object, path) ? gpu_vendor_named(json_text_at(object, path)) : NULL;
}

static Resources resources_from_json(const json_t *object)
{
    return (Resources){ .cpus = json_figure_at(object, "cpus"),
                        .memory = json_figure_at(object, "memory"),
                        .cpuset = json_text_at(object, "cpuset"),
                        .gpus = number_at(object, "gpus"),
                        .gpu_vendor = number_at(object, "gpu_vendor"),
                        .rdma = (RdmaWish)number_at(object, "rdma") };
}

static const char *with_suite_dir(const char *text, const char *suite_dir, Pool *pool)
{
    if (!text)
        return NULL;
    g_auto(GStrv) parts = g_strsplit(text, SUITE_DIR_TOKEN, -1);
    return pool_keep(pool, g_strjoinv(suite_dir, parts), g_free);
}

static const char *const *words_from_json(const json_t *array, const char *suite_dir, Pool *pool)
{
    GPtrArray *words = pool_array(pool);
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(words,
                        (void *)with_suite_dir(json_string_value(json_array_get(array, i)), suite_dir, pool));
    return array ? words_end(words) : NULL;
}

static const Workload *workload_at(const json_t *object, const char *path, const Suite *suite)
{
    static const Workload blank = { .name = "seatrial" };
    const char *name = json_text_at(object, path);
    return (name ? suite_workload(suite, name) : NULL) ?: &blank;
}

static const Case *case_from_json(const json_t *object, const Suite *suite, Pool *pool)
{
    Case *bench_case = pool_alloc(pool, sizeof *bench_case);
    *bench_case =
        (Case){ .snapshot = flag_at(object, "snapshot") ? pool_alloc(pool, sizeof(SnapshotCase)) : NULL,
                .workload = workload_at(object, "workload", suite),
                .gpu = number_at(object, "gpu"),
                .needs.each_gpu = (EachGpu)number_at(object, "each_gpu"),
                .neighbours = flag_at(object, "neighbours") ? pool_array(pool) : NULL };
    return bench_case;
}

Member *member_from_json(json_t *object, const Suite *suite, const char *suite_dir, Pool *pool)
{
    json_keep(pool, json_incref(object));
    const Workload *workload = workload_at(object, "workload", suite);
    double timeout = json_figure_at(object, "timeout");
    Member *member = pool_alloc(pool, sizeof *member);
    *member = (Member){
        .bench_case = case_from_json(json_at(object, "case"), suite, pool),
        .workload = workload,
        .needs = { .workload = workload,
                   .pod = &workload->merged_pod,
                   .resources = resources_from_json(json_at(object, "needs.resources")),
                   .each_gpu = (EachGpu)number_at(object, "needs.each_gpu"),
                   .gpus = number_at(object, "needs.gpus"),
                   .names_gpu = flag_at(object, "needs.names_gpu"),
                   .vendor = vendor_at(object, "needs.vendor") },
        .node = *node_from_json(json_at(object, "node"), pool),
        .id = json_text_at(object, "id"),
        .copy = number_at(object, "copy"),
        .role = { (Launcher)number_at(object, "role.launcher"), flag_at(object, "role.own_mpirun"),
                  number_at(object, "role.node"), number_at(object, "role.nodes"),
                  number_at(object, "role.ranks") },
        .support = flag_at(object, "support"),
        .alone = flag_at(object, "alone"),
        .builtin = json_text_at(object, "builtin"),
        .image = with_suite_dir(json_text_at(object, "image"), suite_dir, pool),
        .command = words_from_json(json_at(object, "command"), suite_dir, pool),
        .args = words_from_json(json_at(object, "args"), suite_dir, pool),
        .prepare = with_suite_dir(json_text_at(object, "prepare"), suite_dir, pool),
        .env = words_from_json(json_at(object, "env"), suite_dir, pool),
        .files = json_keep(pool, json_object()),
        .resources = resources_from_json(json_at(object, "resources")),
        .gpu_vendor = vendor_at(object, "gpu_vendor"),
        .only_gpu = number_at(object, "only_gpu"),
        .timeout = isnan(timeout) ? INFINITY : timeout,
        .dir = json_text_at(object, "dir"),
        .log = json_text_at(object, "log"),
        .results = json_text_at(object, "results"),
    };
    const char *name;
    json_t *text;
    json_object_foreach(json_at(object, "files"), name, text)
        json_object_set_new(member->files, name,
                            json_text(with_suite_dir(json_string_value(text), suite_dir, pool)));
    return member;
}
