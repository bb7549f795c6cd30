#include "check/saved/prompts.h"

#include "check/saved/forms.h"
#include "readers/prefixes.h"

enum { LONGEST_PROMPT = 160, LONGEST_COMMAND = 512 };

static const char *const health_tools[] = {
    "nvidia-smi",    "dcgmi",      "nvsm",     "rocm-smi",    "amd-smi",      "xpu-smi",
    "hl-smi",        "ibstat",     "ibstatus", "ibv_devinfo", "perfquery",    "ibdiagnet",
    "ibqueryerrors", "iblinkinfo", "mlxlink",  "ipmitool",    "smartctl",     "edac-util",
    "ras-mc-ctl",    "mcelog",     "lspci",    "dmesg",       "ibdev2netdev", NULL,
};

bool line_is_fence(const char *line)
{
    return line_start_among(line, WORDS("```", "~~~", "{code", "{noformat}", "<pre>", "</pre>"));
}

static void copy_name(char *to, const char *name, size_t length)
{
    *(char *)mempcpy(to, name, MIN(length, PROMPT_LONGEST_NAME - 1)) = '\0';
}

/* "me@gpu7:~", "[root@gpu7 ~]", "gpu7:~ " or "bash-5.1", perhaps after an environment's "(name) ". */
static bool read_head(const char *head, const char *end, Prompt *prompt)
{
    const char *bracket = *head == '(' ? memchr(head, ')', (size_t)(end - head)) : NULL;
    head = bracket && bracket[1] == ' ' ? bracket + 2 : head;
    head += *head == '[';
    size_t first = strspn(head, HOST_CHARACTERS);
    const char *host = head[first] == '@' ? head + first + 1 : head;
    size_t length = strspn(host, HOST_CHARACTERS);
    int blanks = 0;
    for (const char *at = head; at < end; at++)
        blanks += *at == ' ';
    if (!first || blanks > 2 || (host == head && !line_start_among(head + first, WORDS(":~", ":/"))))
        return head == end || (!blanks && line_start_among(head, WORDS("bash-", "sh-")));
    copy_name(prompt->host, host, length);
    return true;
}

/* Finds the tool behind sudo, ssh and the like. */
static void read_command(char *command, Prompt *prompt)
{
    prompt->may_be_silent = strpbrk(command, "|><") || strstr(command, " nvlink");
    bool remote = false, harmless = strstr(command, " topo") || strstr(command, " -L") ||
                                    strstr(command, " --version") || strstr(command, "lspci -t");
    char *rest;
    for (char *word = strtok_r(command, " \t'\"", &rest); word; word = strtok_r(NULL, " \t'\"", &rest)) {
        if (remote && *word == '-') {
            if (word[1] && !word[2] && strchr("iloFJp", word[1])) /* these take a value */
                strtok_r(NULL, " \t", &rest);
        } else if (remote) {
            const char *host = strchr(word, '@') ? strchr(word, '@') + 1 : word;
            copy_name(prompt->host, host, strspn(host, HOST_CHARACTERS));
            remote = false;
        } else if (!(remote = text_is(word, "ssh")) && *word != '-' && !strchr(word, '=') &&
                   !g_strv_contains(WORDS("sudo", "time", "watch", "env"), word)) {
            const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
            copy_name(prompt->tool, name, strcspn(name, "|;"));
            break;
        }
    }
    prompt->shows_health = !harmless && g_strv_contains(health_tools, prompt->tool);
}

bool prompt_read(const char *line, Prompt *prompt)
{
    size_t head = strcspn(line, "$#%\n");
    if (head > LONGEST_PROMPT || strchr("\n", line[head]) || !strchr(" \n", line[head + 1]))
        return false;
    *prompt = (Prompt){ 0 };
    if (!read_head(line, line + head, prompt))
        return false;
    char command[LONGEST_COMMAND];
    const char *start = line + head + 1;
    *(char *)mempcpy(command, start, MIN((size_t)(strchrnul(start, '\n') - start), sizeof command - 1)) =
        '\0';
    read_command(command, prompt);
    /* By itself, any sign but a dollar more often starts a comment. */
    return head > 0 || *line == '$' || g_strv_contains(health_tools, prompt->tool) ||
           text_is(prompt->tool, "kubectl");
}
