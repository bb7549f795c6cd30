#include "engine/ssh/diagnosis.h"

#include "base/text.h"

enum { EXIT_OF_CLIENT = 255 }; /* any other status is the remote command's */

#define TURNED_AWAY "(kex|ssh)_exchange_identification: (Connection closed|read: Connection reset)"

/* The first that matches wins. A jump host's complaint comes before the client's own, which is vaguer. */
static const struct {
    const char *pattern, *cause, *hint;
} login_causes[] = {
    { "REMOTE HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed", "its host key has changed",
      "if the node was reinstalled, remove the old key with `ssh-keygen -R NODE`, and accept the new one" },
    { "REVOKED HOST KEY", "its host key has been revoked", "ask whoever keeps your known_hosts" },
    { "Host key verification failed", "its host key is not known",
      "check the key and accept it once with `ssh NODE true`, or add the nodes' keys to known_hosts" },
    { "UNPROTECTED PRIVATE KEY FILE", "ssh ignored your key, because others can read its file",
      "chmod 600 that file" },
    { "Permission denied \\(|Too many authentication failures", "it refused your key",
      "seatrial never asks for a password or a passphrase: load the key with ssh-add, or install it with "
      "ssh-copy-id; name another user as USER@NODE" },
    { "Could not resolve hostname|open failed: .*(Name or service not known|name resolution)",
      "its name does not resolve", "check the spelling, or give its address as HostName in ssh's config" },
    { "Connection refused", "it refused the connection",
      "start sshd on it, or give its Port in ssh's config" },
    { "No route to host|Network is unreachable|Host is down", "there is no route to it",
      "see whether it is switched on and cabled" },
    { "timed out during banner exchange", "it accepted the connection, and then said nothing in time",
      "it may be overloaded or hung; for a slow link, add -o ConnectTimeout=25 to engine.args.ssh" },
    { "timed out", "it did not answer in time",
      "see whether it is switched on, and whether a firewall drops ssh" },
    { TURNED_AWAY, "it hung up before the login began",
      "look at the log of its sshd, and at MaxStartups there and on any jump host" },
};

/* Ends ERR's message with the last line of SAID, if there is one. */
static void add_last_line(const char *said, Error **err)
{
    g_autofree char *text = g_strstrip(text_printable(said, strlen(said)));
    g_autofree char *line = text_excerpt(strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text, 200);
    if (!*line || !err)
        return;
    g_autofree char *start = (*err)->message;
    (*err)->message = g_strconcat(start, ": ", line, NULL);
}

bool diagnose_is_sshd_busy(int status, const char *said)
{
    return status == EXIT_OF_CLIENT && g_regex_match_simple(TURNED_AWAY, said, G_REGEX_RAW, 0) &&
           !g_regex_match_simple("open failed|Permission denied|Host key|ssh: ", said, G_REGEX_RAW, 0);
}

void diagnose_login(int status, const char *said, Error **err)
{
    for (size_t i = 0; status == EXIT_OF_CLIENT && i < G_N_ELEMENTS(login_causes); i++)
        if (g_regex_match_simple(login_causes[i].pattern, said, G_REGEX_RAW, 0)) {
            error_set(err, "%s", login_causes[i].cause);
            error_hint(err, "%s", login_causes[i].hint);
            return;
        }
    if (status == EXIT_OF_CLIENT)
        error_set(err, "ssh failed");
    else
        error_set(err, "its login ended with exit code %d before it ran our command", status);
    add_last_line(said, err);
    error_hint(err, "make `ssh -o BatchMode=yes NODE sh -c true` work");
}

void diagnose_drop(int status, const char *said, Error **err)
{
    if (status > 128) { /* the client's own code, or a signal to the client */
        bool silent = strstr(said, "not responding");
        error_set(err, "the connection was dropped%s", silent ? ", as the node stopped answering" : "");
        error_hint(err, "see whether the node has crashed, rebooted or lost its network");
        return;
    }
    error_set(err, "seatrial's process on the node ended with exit code %d", status);
    add_last_line(said, err);
    error_hint(err,
               "look in the node's dmesg for the out-of-memory killer, and for whatever else kills there");
}
