/* What a workload's `network:` adds to its pod, beyond pod settings and mounts. */
#include "model/network.h"

#include "engine/kubernetes/draft.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/patch.h"

/* Runs the script with bash, for which profiles are written, or else with sh, which is enough for the simpler
 * ones. */
static const char choose_shell[] = "exec \"$(command -v bash || echo sh)\" -c \"$0\" \"$@\"";

/* The arguments are PROFILE NAME=VALUE... -- COMMAND..., and the profile is sourced in a function so that it
 * cannot see them. A failure exits with 78, because 0 and 1 mean that the shim has logged a report. */
static const char source_profile[] =
    "load() { . \"$0\"; }; [ -r \"$0\" ] && load ||"
    " { echo \"cannot source the network's profile $0: has its installer run on this node?\"; exit 78; };"
    " while [ \"$1\" != -- ]; do export \"$1\"; shift; done; shift; exec \"$@\"";

/* The profile is sourced before the shim starts, so that whatever the shim starts has its own node's
 * settings: the command, and also the ranks that mpirun asks for from another pod. */
static void add_profile(const Draft *draft, json_t *container)
{
    const Member *member = draft->input->member;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "sh", "-c", choose_shell, source_profile, draft->pod.network->profile, NULL);
    for (const char *const *pair = member->env; *pair; pair++) {
        g_autofree char *name = g_strndup(*pair, strcspn(*pair, "="));
        if (json_object_get(member->workload->env, name))
            words_add(words, *pair, NULL);
    }
    words_add(words, "--", NULL);
    json_t *command = verbatim_words(words_end(words));
    json_array_extend(command, json_at(container, "command"));
    put(container, "command", command);
}

void draft_add_network(const Draft *draft, json_t *pod)
{
    const Network *network = draft->pod.network;
    if (!network)
        return;
    json_t *container = item_with(json_at(pod, "spec.containers"), "name", WORKLOAD_CONTAINER),
           *env = json_at(container, "env"), *value;
    const char *name;
    json_object_foreach(network->env, name, value)
        if (!item_with(env, "name", name))
            add_variable(env, name, json_string_value(value));
    if (network->profile)
        add_profile(draft, container);
    patch_apply(pod, network->pod.patch);
}
