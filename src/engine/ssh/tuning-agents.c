#include "engine/ssh/tuning-agents.h"

#include "engine/ssh/ssh.h"
#include "engine/ssh/wire/protocol.h"

enum { ANSWER_S = 300 }; /* longer than the server's own deadlines, so that the server gives the cause */

static bool start(TuningAgents *agents, Error **err)
{
    GPtrArray *hosts = agents->state = g_ptr_array_new();
    for (void *each = json_object_iter(agents->answers); each;
         each = json_object_iter_next(agents->answers, each))
        g_ptr_array_add(hosts, ssh_host(agents->session, json_object_iter_key(each)));
    EACH(Host, host, hosts)
        host_ask(host, SAY_TUNE, json_pack("{so}", "args", json_words(agents->args)));
    hosts_await(hosts, ANSWER_S, CAPTURE_INTERRUPTIBLE);
    EACH(const Host, host, hosts) {
        const json_t *answer = host_answer(host, err);
        if (!answer)
            return error_prefix(err, "%s", host->name);
        json_object_set(agents->answers, host->name, json_at(answer, "agent"));
    }
    return true;
}

static bool holds(TuningAgents *agents, const char *node)
{
    return ssh_host(agents->session, node)->tuned;
}

/* A server that has lost its runner restores the settings by itself. Asking reconnects, so a new server
 * confirms that. */
static bool end(TuningAgents *agents, Error **err)
{
    g_autoptr(GPtrArray) hosts = g_steal_pointer(&agents->state);
    EACH(Host, host, hosts) {
        host->tuned = false;
        host_ask(host, SAY_UNTUNE, NULL);
    }
    hosts_await(hosts, ANSWER_S, CAPTURE_CLEANUP);
    EACH(const Host, host, hosts)
        if (!host_answer(host, err)) {
            error_prefix(err, "%s", host->name);
            return error_hint(err, "once it answers, run `seatrial clean -e ssh --nodes %s`", host->name);
        }
    return true;
}

const TuningAgentOps ssh_tuning_agents = { start, holds, end };
