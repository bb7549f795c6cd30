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

static unsigned bit_of(const char *tool)
{
    for (unsigned i = 0; health_tools[i]; i++)
        if (text_is(health_tools[i], tool))
            return 1U << i;
    return 0;
}

bool prompt_take_awaited(Prompt *prompt, const char *tool)
{
    bool awaited = prompt->awaited & bit_of(tool);
    prompt->awaited &= ~bit_of(tool);
    return awaited;
}

/* Whether COMMAND takes a tool's name without running it. Any other command is assumed to run it, since
 * wrappers are too many to list. */
static bool only_names_tools(const char *command)
{
    return g_strv_contains(WORDS("which", "whereis", "type", "man", "echo", "ls", "cat", "file", "ldd",
                                 "grep", "egrep", "pgrep", "pkill", "killall", "apt", "apt-get", "dnf", "yum",
                                 "zypper", "rpm", "dpkg", "systemctl", "journalctl"),
                           command);
}

/* Finds the tool after sudo, ssh, timeout and other wrappers. No output is expected if it is piped, which may
 * filter everything out, or if it lists NVLinks, which a GPU need not have. */
static void read_command(char *command, bool piped, Prompt *prompt)
{
    bool silent = piped || strchr(command, '<') || strstr(command, " nvlink"), remote = false,
         harmless = strstr(command, "command -v");
    for (const char *at = command; (at = strchr(at, '>')); at++)
        silent |= at == command || at[-1] != '2';
    char *rest;
    for (char *word = strtok_r(command, " \t'\"()", &rest); word; word = strtok_r(NULL, " \t'\"()", &rest)) {
        if (remote && *word == '-') {
            if (word[1] && !word[2] && strchr("iloFJp", word[1])) /* these take a value */
                strtok_r(NULL, " \t", &rest);
        } else if (remote) {
            const char *host = strchr(word, '@') ? strchr(word, '@') + 1 : word;
            copy_name(prompt->host, host, strspn(host, HOST_CHARACTERS));
            remote = false;
        } else if (!(remote = text_is(word, "ssh") && !*prompt->tool) && *word != '-' && !strchr(word, '=') &&
                   !g_strv_contains(WORDS("sudo", "time", "watch", "env"), word)) {
            word[strcspn(word, ">")] = '\0';
            const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
            if (!*prompt->tool)
                copy_name(prompt->tool, name, strlen(name));
            if (only_names_tools(name))
                return;
            if (!bit_of(name))
                continue;
            const char *options = rest ?: "";
            if (harmless || strstr(options, "topo") || strstr(options, "-L") ||
                strstr(options, "--version") || (text_is(name, "lspci") && g_str_has_prefix(options, "-t")))
                return;
            if (!prompt->shows_health)
                copy_name(prompt->tool, name, strlen(name));
            prompt->shows_health = true;
            prompt->awaited |= silent ? 0 : bit_of(name);
            return;
        }
    }
}

static void read_commands(char *line, Prompt *prompt)
{
    for (char *start = line, *at = line;; at++) {
        bool last = !*at, pair = *at && strchr("&|", *at) && at[1] == *at, piped = *at == '|' && !pair;
        if (!last && !pair && !piped && *at != ';')
            continue;
        *at = '\0';
        read_command(start, piped, prompt);
        if (last)
            return;
        at += pair;
        start = at + 1;
    }
}

/* A bare # or % starts a comment more often than a prompt, and a comment may name a tool too. So the text
 * must start like a command. */
static bool starts_like_command(const char *text)
{
    text += strspn(text, " \t");
    g_autofree char *word = g_strndup(text, strcspn(text, " \t\n;|"));
    return bit_of(word) || strpbrk(word, "/=") ||
           g_strv_contains(WORDS("sudo", "time", "watch", "env", "ssh", "timeout", "srun", "mpirun",
                                 "kubectl", "docker", "podman", "apptainer", "chroot", "nsenter", "date",
                                 "hostname"),
                           word);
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
    read_commands(command, prompt);
    return head > 0 || *line == '$' ||
           (starts_like_command(start) &&
            (prompt->shows_health || bit_of(prompt->tool) || text_is(prompt->tool, "kubectl")));
}
