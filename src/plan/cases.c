#include "plan/cases.h"

/* Combination POINT of MATRIX. The last parameter changes fastest. */
static json_t *combination(json_t *matrix, size_t points, size_t point)
{
    json_t *params = json_object(), *values;
    const char *name;
    json_object_foreach(matrix, name, values) {
        points /= json_array_size(values);
        json_object_set(params, name, json_array_get(values, point / points % json_array_size(values)));
    }
    return params;
}

bool cases_expand(const Workload *workload, const GPtrArray *targets, json_t *cases, Error **err)
{
    size_t points = 1;
    const char *name;
    json_t *values;
    json_object_foreach(workload->matrix, name, values)
        points *= json_array_size(values);
    EACH(const Target, target, targets) {
        /* A machine without GPUs still gets a case, which then says why it cannot run. */
        size_t gpus = workload->each_gpu == EACH_GPU_SINGLY ? (size_t)MAX(1, target->gpus) : 1;
        if (json_array_size(cases) + points * gpus > MOST_CASES) {
            error_set(err, "the suite has more than the limit of %d cases", MOST_CASES);
            return error_hint(err, "use fewer matrix values or nodes, or run part of it with --only");
        }
        for (size_t i = 0; i < points * gpus; i++) {
            json_t *params = combination(workload->matrix, points, i / gpus);
            if (workload->each_gpu == EACH_GPU_SINGLY)
                json_object_set_new(params, "gpu", json_sprintf("%zu", i % gpus));
            json_array_append_new(cases, json_pack("{ss so so}", "workload", workload->name, "params", params,
                                                   "target", target_to_json(target)));
        }
    }
    return true;
}
