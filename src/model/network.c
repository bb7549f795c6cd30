#include "model/network.h"

#include "base/text.h"

const Release *network_release(const Network *network, const char *plugin)
{
    EACH(const Release, release, network->releases)
        if (text_is(release->plugin, plugin))
            return release;
    return NULL;
}

Sidecar *network_sidecar(const Network *network)
{
    return array_length(network->pod.sidecars) ? network->pod.sidecars->pdata[0] : NULL;
}

json_t *network_interfaces(const PodSettings *pod)
{
    const char *text = json_string_value(json_object_get(pod->annotations, "networking.gke.io/interfaces"));
    json_auto_t *listed = json_parse("", text ?: "[]", NULL), *networks = json_object();
    size_t i;
    json_t *item;
    json_array_foreach(listed, i, item) {
        const char *interface = json_text_at(item, "interfaceName"), *name = json_text_at(item, "network");
        if (!interface || !name)
            return NULL;
        if (!text_is(name, "default"))
            json_object_set_new(networks, interface, json_string(name));
    }
    return json_is_array(listed) ? json_incref(networks) : NULL;
}
