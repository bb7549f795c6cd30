/* Runs members on nodes that have no scheduler, through the user's own OpenSSH client. */
#include "base/text.h"
#include "engine/remote/remote-job.h"
#include "engine/shim/shim.h"
#include "engine/ssh/jobs.h"
#include "engine/ssh/nodes.h"
#include "engine/ssh/ssh.h"
#include "engine/ssh/tuning-agents.h"
#include "engine/ssh/wire/protocol.h"

enum { VERSION_S = 20, CLEAN_S = 360 };

static bool ssh_open(Session *session, Error **err)
{
    g_autofree char *secret = shim_make_secret(err);
    const Ssh *ssh = session->state = ssh_new(session, secret ?: "");
    const char *program = session->suite->engine.program ?: "ssh";
    g_autofree char *path = g_find_program_in_path(program);
    g_auto(Output) output = { 0 };
    session->facts.place = "remote nodes";
    if (!secret || session->dry)
        return secret;
    if (!path) {
        error_set(err, "%s is not installed, or not in PATH", program);
        return error_hint(err, "install OpenSSH's client, or name it with engine.program");
    }
    if (process_capture(WORDS(program, "-V"), (const char *const *)ssh->env, VERSION_S, CAPTURE_INTERRUPTIBLE,
                        &output, NULL) &&
        g_str_has_prefix(output.err, "OpenSSH")) {
        output.err[strcspn(output.err, " ,\r\n")] = '\0';
        session->facts.version = g_intern_string(output.err);
    }
    return true;
}

/* The workload's command is shown separately, since it is sent through the connection and not on ssh's
 * command line. */
static json_t *ssh_describe(Session *session, const Member *member, G_GNUC_UNUSED Error **err)
{
    g_autoptr(GPtrArray) client = connection_command(session, member->node.name), words = words_new();
    bool contained = member_is_contained(member, session->suite);
    words_extend(words, member->builtin ? WORDS("seatrial-workload") : member->command);
    words_extend(words, member->args);
    g_autofree char *login = text_shell_words(words_end(client)),
                    *command = text_shell_words(words_end(words)), *comment = text_excerpt(login, 2000),
                    *image = text_excerpt(
                        member_named_image(member, session->suite) ?: "seatrial's own image", 500),
                    *text =
                        g_strdup_printf("# on %s%s%s, through: %s\n%s", member->node.name,
                                        contained ? " in " : "", contained ? image : "", comment, command);
    return json_text(text);
}

/* One node that cannot be reached does not keep the others from being cleaned. */
static bool ssh_clean(Session *session, int *count, Error **err)
{
    const Ssh *ssh = session->state;
    g_autoptr(Pool) pool = pool_new();
    const Survey *survey = ssh_name_nodes(session, suite_needs_new(pool, session->suite, NULL));
    if (survey->failure)
        return error_copy(err, survey->failure);
    EACH(Host, host, ssh->surveyed)
        host_ask(host, SAY_CLEAN, json_pack("{sb}", "dry", session->dry));
    hosts_await(ssh->surveyed, CLEAN_S, CAPTURE_INTERRUPTIBLE);
    int missed = 0;
    EACH(const Host, host, ssh->surveyed) {
        g_autoptr(Error) why = NULL;
        *count += (int)json_integer_value(json_at(host->answer, "count"));
        if (host_answer(host, &why))
            continue;
        session_say(session, "passed over %s: %s", host->name, why->message);
        missed++;
    }
    return !missed || error_set(err, "%d node%s could not be cleaned", missed, plural(missed));
}

const Engine engine_ssh = {
    .name = "ssh",
    .can = CAN_LIMIT | CAN_PIN | CAN_MOUNT | CAN_GROUP | CAN_NODES | CAN_SERVE | CAN_HOST_LISTS,
    .open = ssh_open,
    .nodes = ssh_nodes,
    .reaches = ssh_reaches,
    .prepare = ssh_prepare,
    .describe = ssh_describe,
    .start = ssh_start,
    .adopt = ssh_adopt,
    .go = remote_job_go,
    .stop = remote_job_stop,
    .release = remote_job_release,
    .close = ssh_close,
    .clean = ssh_clean,
    .agents = &ssh_tuning_agents,
};
