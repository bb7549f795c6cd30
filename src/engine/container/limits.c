#include "engine/container/limits.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/shim/shim.h"
#include "shim/protocol.h"

#define UNPROVEN_HINT "to run without that proof, move the limit from resources to engine_args"

void limits_add_options(GPtrArray *words, const Resources *resources)
{
    if (resources->cpus)
        words_addf(words, "--cpus=%s", number_exact(resources->cpus).text);
    if (resources->cpuset)
        words_addf(words, "--cpuset-cpus=%s", resources->cpuset);
    /* Swap is ruled out, or exceeding the limit would only slow the workload down. */
    if (resources->memory) {
        words_addf(words, "--memory=%.0f", resources->memory);
        words_addf(words, "--memory-swap=%.0f", resources->memory);
    }
}

bool limits_need_probe(const Session *session, const Member *member)
{
    return !session->suite->shim && !session->dry && member_has_limits(member);
}

/* What follows SHIM_LIMITS in the shim's line, or NULL. */
static const char *ask_shim(const Session *session, const char *const *words, Error **err)
{
    Client *client = session->state;
    g_autofree char *key = text_shell_words(words);
    char *answer = g_hash_table_lookup(client->limit_probes, key);
    if (answer)
        return answer;
    g_autofree char *output =
        client_call(session, words, session->suite->engine.start_timeout, CAPTURE_INTERRUPTIBLE, err);
    if (!output)
        return NULL;
    const char *line = g_strrstr(output, SHIM_LIMITS " ");
    if (!line) {
        error_set(err, "%s did not pass on what the container printed", client->program);
        error_hint(err, UNPROVEN_HINT);
        return NULL;
    }
    line += strlen(SHIM_LIMITS " ");
    answer = pool_printf(client->pool, "%.*s", (int)strcspn(line, "\r\n"), line);
    g_hash_table_insert(client->limit_probes, pool_text(client->pool, key), answer);
    return answer;
}

bool limits_probe(const Session *session, const Member *member, const char *const *arguments,
                  const char *const *program, const char **unmet, Error **err)
{
    g_autofree char *shim = file_own_program(SHIM_PROGRAM, err);
    if (!shim)
        return false;
    Resources limits = { .cpus = member->resources.cpus,
                         .memory = member->resources.memory,
                         .cpuset = member->resources.cpuset };
    g_autoptr(GPtrArray) words = words_new();
    words_extend(words, arguments);
    launch_add_user_args(words, session, session->suite->engine.args);
    launch_add_bind(words, NULL, &(Bind){ shim, BOXED_SHIM, true });
    limits_add_options(words, &limits);
    launch_add_user_args(words, session, member->workload->engine_args);
    words_extend(words, program);
    shim_add_limits(words, &limits);
    words_add(words, SHIM_LIMITS, NULL);
    const char *answer = ask_shim(session, words_end(words), err);
    if (!answer)
        return error_prefix(err, "cannot read its limits back");
    if (g_str_has_prefix(answer, LIMITS_MET " "))
        return true;
    const char *found = answer + strcspn(answer, " ");
    *unmet = pool_printf(((Client *)session->state)->pool, "%.*s", (int)(found - answer), answer);
    error_set(err, "%s", found + (*found == ' '));
    return error_hint(err, "check that the engine may use cgroups here; " UNPROVEN_HINT);
}
