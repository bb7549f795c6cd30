/* This reads just enough of the shell's language to find a pipe and the command before it. */
#include "suite/pipes.h"

#include "base/text.h"
#include "suite/shapes.h"

enum { DEEPEST = 32 };

typedef struct {
    const char *at;
    const char *delimiter; /* of a here-document that starts on the next line */
    int depth, cases;
    const char *found;
    Pool *pool;
} Scan;

static void scan_commands(Scan *scan, char closer);

static bool is_among(const char *word, const char *const *words)
{
    return g_strv_contains(words, word);
}

/* Skips the keywords, assignments and wrappers that may come before a command's name. */
static const char *const *skip_preamble(const char *const *words)
{
    for (; *words; words++)
        if (text_is(*words, "timeout") && words[1] && *words[1] != '-')
            words++;
        else if (!strchr(*words, '=') &&
                 !is_among(*words, WORDS("if", "then", "elif", "else", "while", "until", "do", "!", "{",
                                         "time", "exec", "env")))
            break;
    return words;
}

/* Whether the failure of COMMAND is worth a warning. FED says that its input is a pipe. */
static bool can_fail(const char *const *command, bool fed)
{
    if (is_among(*command, WORDS("yes", "echo", "printf", "seq", "true", ":")))
        return false;
    for (const char *const *word = command; *word; word++)
        fed |= is_among(*word, WORDS("/dev/zero", "/dev/urandom"));
    return !(fed && is_among(*command,
                             WORDS("cat", "cut", "grep", "head", "sort", "tail", "tee", "tr", "uniq", "wc")));
}

/* Looks into the line of each `sh -c LINE` among WORDS. */
static void scan_shells(Scan *scan, const char *const *words)
{
    bool shell = false;
    for (; *words && words[1] && !text_is(*words, "pipefail"); words++) {
        shell = shell || g_regex_match_simple("(^|/)(a|ba|da|k|z)?sh$", *words, G_REGEX_RAW, 0);
        if (!shell || !g_regex_match_simple("^-[a-z]*c[a-z]*$", *words, G_REGEX_RAW, 0) ||
            strstr(words[1], "pipefail"))
            continue;
        Scan inner = { words[1], .depth = scan->depth, .found = scan->found, .pool = scan->pool };
        scan_commands(&inner, '\0');
        scan->found = inner.found;
    }
}

/* Moves past $(...), `...`, ${...} or $((...)), if one starts here. */
static bool scan_expansion(Scan *scan)
{
    const char *at = scan->at, *closer = g_str_has_prefix(at, "$((")  ? "))"
                                         : g_str_has_prefix(at, "${") ? "}"
                                                                      : NULL;
    if (closer) {
        scan->at = strstr(at, closer) ? strstr(at, closer) + strlen(closer) : at + strlen(at);
    } else if (*at == '`' || g_str_has_prefix(at, "$(")) {
        scan->at += *at == '`' ? 1 : 2;
        scan_commands(scan, *at == '`' ? '`' : ')');
    }
    return scan->at != at;
}

/* Returns the word without its quotes. */
static char *scan_word(Scan *scan, char closer)
{
    GString *word = g_string_new(NULL);
    for (char quote = 0, c; (c = *scan->at) && (quote || (c != closer && !strchr(" \t\n;&|()<>", c)));) {
        if (quote != '\'' && scan_expansion(scan)) {
            g_string_append(word, "$...");
            continue;
        }
        scan->at++;
        if (c == '\\' && quote != '\'' && *scan->at)
            g_string_append_c(word, *scan->at++);
        else if ((c == '\'' || c == '"') && (!quote || quote == c))
            quote = quote ? 0 : c;
        else
            g_string_append_c(word, c);
    }
    return pool_keep(scan->pool, g_string_free(word, FALSE), g_free);
}

static void scan_redirection(Scan *scan, char closer)
{
    size_t length = strspn(scan->at, "<>");
    bool document = length == 2 && g_str_has_prefix(scan->at, "<<");
    scan->at += length + (scan->at[length] && strchr("&|-", scan->at[length]));
    scan->at += strspn(scan->at, " \t");
    if (document)
        scan->delimiter = scan_word(scan, closer);
}

static void skip_document(Scan *scan)
{
    while (scan->delimiter && *scan->at) {
        const char *line = scan->at + strspn(scan->at, "\t"), *end = strchrnul(line, '\n');
        scan->at = end + !!*end;
        if (g_str_has_prefix(line, scan->delimiter) && line + strlen(scan->delimiter) == end)
            scan->delimiter = NULL;
    }
}

/* Collects the words up to the next operator, where it stops. A subshell counts as the word "(". */
static const char *const *scan_command(Scan *scan, char closer)
{
    GPtrArray *words = pool_array(scan->pool);
    for (char c; (c = *scan->at) && c != closer && !strchr("\n;&|)", c);)
        if (c == ' ' || c == '\t' || g_str_has_prefix(scan->at, "\\\n")) {
            scan->at += 1 + (c == '\\');
        } else if (c == '#') {
            scan->at = strchrnul(scan->at, '\n');
        } else if (c == '<' || c == '>') {
            scan_redirection(scan, closer);
        } else if (c == '(') {
            scan->at++;
            scan_commands(scan, ')');
            g_ptr_array_add(words, "(");
        } else {
            g_ptr_array_add(words, scan_word(scan, closer));
        }
    return skip_preamble(words_end(words));
}

/* Whether the scan is at a pipe. Inside a `case`, a bar may instead separate patterns, as in "a | b)". */
static bool is_pipe(const Scan *scan)
{
    return scan->at[0] == '|' && scan->at[1] != '|' &&
           !(scan->cases > 0 &&
             g_regex_match_simple("(\\| *[^\\s|()]+ *)++\\)", scan->at, G_REGEX_RAW | G_REGEX_ANCHORED, 0));
}

static void scan_commands(Scan *scan, char closer)
{
    if (++scan->depth > DEEPEST)
        scan->at += strlen(scan->at);
    for (bool fed = false, ended = false; !ended;) {
        const char *const *command = scan_command(scan, closer);
        scan_shells(scan, command);
        scan->cases += text_is(*command, "case") - text_is(*command, "esac");
        bool piped = is_pipe(scan);
        if (piped && *command && !scan->found && can_fail(command, fed))
            scan->found =
                is_among(*command, WORDS("(", "}", "done", "fi", "esac"))
                    ? "a group of commands"
                    : pool_printf(scan->pool, "'%s'",
                                  (char *)pool_keep(scan->pool, text_excerpt(*command, 60), g_free));
        fed = piped || (fed && !*command);
        char mark = *scan->at;
        ended = !mark || mark == closer;
        scan->at += g_str_has_prefix(scan->at, "||") ? 2 : !!mark;
        if (mark == '\n')
            skip_document(scan);
    }
    scan->depth--;
}

static const char *find_hidden(const Workload *workload, Pool *pool)
{
    g_autoptr(GPtrArray) words = words_new();
    Scan scan = { .pool = pool };
    if (workload->command.script)
        words_add(words, "sh", "-c", workload->command.script, NULL);
    words_extend(words, workload->command.argv);
    words_extend(words, workload->args);
    scan_shells(&scan, words_end(words));
    if (workload->prepare)
        scan_shells(&scan, WORDS("sh", "-c", workload->prepare));
    return scan.found;
}

void pipes_check(Suite *suite, const YamlNode *workloads, Reading *reading)
{
    EACH(const Workload, workload, suite->workloads) {
        g_autoptr(Pool) pool = pool_new();
        const char *hidden = find_hidden(workload, pool);
        if (!hidden)
            continue;
        suite->piped = suite->piped ?: json_keep(suite->pool, json_object());
        json_object_set_new(suite->piped, workload->name, json_text(hidden));
        problems_warn(reading->problems, key_position(yaml_node_get(workloads, workload->name), "command"),
                      PIPE_HIDES_FAILURE, hidden);
        problems_hint(reading->problems, "join the commands with && and a file, or run them as "
                                         "[bash, -o, pipefail, -c, \"LINE\"]");
    }
}
