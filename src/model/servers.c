#include "model/servers.h"

#include "base/text.h"

char *server_parameter(const Workload *server, const char *key)
{
    return g_strconcat(server->name, ".", key, NULL);
}

/* A workload's name may have dots, but a key of a matrix has none. */
const char *server_key(const char *parameter)
{
    const char *dot = strrchr(parameter, '.');
    return dot ? dot + 1 : NULL;
}

json_t *server_params(const Workload *server, const json_t *params, Pool *pool)
{
    json_t *own = json_keep(pool, json_object()), *values;
    const char *key;
    json_object_foreach(server->matrix, key, values) {
        g_autofree char *parameter = server_parameter(server, key);
        json_object_set(own, key, json_object_get(params, parameter) ?: json_array_get(values, 0));
    }
    return own;
}

bool key_is_size(const char *key)
{
    return g_strv_contains(WORDS("gpus", "cpus", "cpuset", "memory"), key);
}

const Workload *sized_server(const Suite *suite, const Workload *client, const Workload *except)
{
    for (const char **name = client->beside; name && *name; name++) {
        const Workload *server = suite_workload(suite, *name);
        const char *key;
        json_t *values;
        json_object_foreach(server &&server != except ? server->matrix : NULL, key, values)
            if (key_is_size(key) && json_array_size(values) > 1)
                return server;
    }
    return NULL;
}
