#include "suite/servers.h"

#include "base/text.h"
#include "model/servers.h"

void servers_share_matrices(Suite *suite, Pool *pool)
{
    EACH(Workload, client, suite->workloads)
        for (const char **name = client->beside; name && *name && !client->support; name++) {
            const Workload *server = suite_workload(suite, *name);
            const char *key;
            json_t *values;
            json_object_foreach(server && server->support ? server->matrix : NULL, key, values) {
                g_autofree char *parameter = server_parameter(server, key);
                client->matrix = client->matrix ?: json_keep(pool, json_object());
                json_object_set(client->matrix, parameter, values);
            }
        }
}

void servers_unshare_matrices(json_t *written)
{
    const char *name, *key;
    json_t *workload, *values;
    json_object_foreach(json_object_get(written, "workloads"), name, workload) {
        json_t *matrix = json_object_get(workload, "matrix");
        json_auto_t *own = json_object();
        json_object_foreach(matrix, key, values)
            if (!server_key(key))
                json_object_set(own, key, values);
        if (json_object_size(own))
            json_object_set(workload, "matrix", own);
        else if (json_object_size(matrix))
            json_object_del(workload, "matrix");
    }
}

static void check_client(const Workload *client, const Suite *suite, const YamlNode *map, Reading *reading)
{
    for (const char **name = client->beside; name && *name; name++) {
        const Workload *other = suite_workload(suite, *name);
        if (other && (other->support || !other->matrix) && !other->each_gpu)
            continue;
        problems_add(reading->problems, key_position(map, "beside"), "beside: '%.100s' %s", *name,
                     other ? "has several cases" : "is not a workload of this suite");
        problems_hint(reading->problems, "name a workload with support: true, or one that has no matrix");
        return;
    }
    const Workload *first = sized_server(suite, client, NULL), *second = sized_server(suite, client, first);
    if (!second)
        return;
    problems_add(reading->problems, key_position(map, "beside"),
                 "beside: the resources of both '%s' and '%s' vary, and a sweep sizes one server",
                 first->name, second->name);
    problems_hint(reading->problems, "give one of them ample resources, and size it in another run");
}

static void check_server(const Workload *server, const Suite *suite, const YamlNode *map, Reading *reading)
{
    Position at =
        yaml_node_get(map, "matrix") ? key_position(map, "matrix") : (Position){ .file = "--sweep" };
    bool has_client = false;
    EACH(const Workload, other, suite->workloads)
        has_client |= other->beside && g_strv_contains(other->beside, server->name);
    if (json_object_get(server->matrix, "copies")) {
        problems_add(reading->problems, at, "'%s' only supports others, and runs as one copy", server->name);
        problems_hint(reading->problems, "vary its cpus or memory, or the copies of its client");
    } else if (json_object_size(server->matrix) && !has_client) {
        problems_add(reading->problems, at, "no workload has '%s' beside it, so its matrix would not be run",
                     server->name);
        problems_hint(reading->problems, "add beside: [%s] to the workload that loads it", server->name);
    }
}

void servers_check(const Workload *workload, const Suite *suite, const YamlNode *map, Reading *reading)
{
    (workload->support ? check_server : check_client)(workload, suite, map, reading);
}
