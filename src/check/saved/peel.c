#include "check/saved/peel.h"

#include "check/health/log-line.h"
#include "check/saved/forms.h"
#include "check/saved/prompts.h"
#include "check/saved/sections.h"
#include "readers/prefixes.h"

enum { MOST_LAYERS = 6, LONGEST_PREFIX = 1024 };

typedef enum { PREFIX_NONE, PREFIX_QUOTE, PREFIX_STAMP, PREFIX_SYSLOG, PREFIX_TASK, PREFIX_HOST } PrefixKind;

typedef struct {
    PrefixKind kind;
    char *rest;                /* the rest of the line */
    char name[LONGEST_PREFIX]; /* empty if it has none. For syslog it is the host and the program */
} Prefix;

/* One pass over the text, which takes at most one prefix off each line. */
typedef struct {
    GHashTable *believed; /* the names that were followed by a tool's output */
    SourceSeen *seen;
    void *data;
    char *to;
    size_t line;
    bool changed;
} Peeler;

static char *next_line(char *line)
{
    return line + (paste_next_line(line) - line);
}

static void set_prefix(Prefix *prefix, PrefixKind kind, char *end, const char *name, size_t length)
{
    prefix->kind = length < LONGEST_PREFIX ? kind : PREFIX_NONE;
    prefix->rest = end + (*end == ' ');
    *(char *)mempcpy(prefix->name, name, MIN(length, LONGEST_PREFIX - 1)) = '\0';
}

/* Whether TEXT is the sixteen bytes that follow an offset in lspci's dump. */
static bool is_dump(const char *text)
{
    size_t length = 16 * strlen(" ff");
    return strspn(text, " 0123456789abcdef") == length && strchr("\n", text[length]);
}

/* "gpu7: " of pdsh, "gpu[1-4]: " of clush -L, or " 3: " of srun -l. */
static bool read_label(char *line, Prefix *prefix)
{
    char *name = line + strspn(line, " "), *end = name;
    while (g_ascii_isalnum(*end) || (*end && end > name && strchr("_.-[],", *end)))
        end++;
    size_t length = (size_t)(end - name);
    if (!length || *end != ':' || !strchr(" \n", end[1]))
        return false;
    bool rank = strspn(name, G_CSET_DIGITS) == length;
    if (g_str_has_prefix(line, "Stderr: ")) /* pssh's */
        set_prefix(prefix, PREFIX_STAMP, end + 1, "", 0);
    else if (!is_dump(end + 1) &&
             (rank || (name == line && !line_start_among(line, WORDS("kernel:", "clush:", "srun:")))))
        set_prefix(prefix, rank ? PREFIX_TASK : PREFIX_HOST, end + 1, name, length);
    return true;
}

static void read_prefix(char *line, Prefix *prefix)
{
    prefix->kind = PREFIX_NONE;
    char *end = line_start_among(line, WORDS("stdout F", "stderr F")) ? line + strlen("stdout F") : NULL;
    if (*line == '>' || end) {
        set_prefix(prefix, end ? PREFIX_STAMP : PREFIX_QUOTE, end ?: line + 1, "", 0);
        return;
    }
    if (read_label(line, prefix) || !(end = prefix_end(line)) || end - line >= LONGEST_PREFIX)
        return;
    /* These only look like prefixes: pssh's numbered heading, a PCI address (which starts like a rank), and
     * Ansible's heading (which starts like a container's name). */
    if (prefix_after_shape(line, "[#] 99:99:99 [aaaaaaa] ") ||
        (end[-1] == ':' && *line != '[' && !strchr(" \n", *end)) ||
        (end[-1] == '|' && line_start_among(end, WORDS(" CHANGED", " SUCCESS", " FAILED", " UNREACHABLE"))))
        return;
    char copy[LONGEST_PREFIX];
    bool host = false, syslog = g_ascii_isalpha(*line) && prefix_after_shape(line, "aaa _# 99:");
    *(char *)mempcpy(copy, line, (size_t)(end - line)) = '\0';
    const char *name = syslog ? prefix_after_shape(copy, "aaa _# * ") : prefix_name(copy, &host);
    set_prefix(prefix,
               !name    ? PREFIX_STAMP
               : syslog ? PREFIX_SYSLOG
                        : PREFIX_TASK,
               end, name ?: "", strlen(name ?: ""));
}

/* Whether LINE starts a tool's output. In a syslog a monitor may quote an error or the kernel, so there only
 * the lines of a whole listing count. */
static bool starts_output(const char *line, PrefixKind behind)
{
    line += strspn(line, " \t");
    if (behind == PREFIX_SYSLOG)
        return line_start_among(line, WORDS("| NVIDIA-SMI ", "==============NVSMI", "CA '",
                                            "Infiniband device '", "hca_id:", "Link 0: ", "Roles:  "));
    return sections_start(line) || snapshot_starts(line) ||
           line_start_among(line, WORDS("apiVersion: ", "\"apiVersion\":")) ||
           log_line_read(line).author != LOGGED_BY_OTHER;
}

static bool has_output_behind(const Prefix *prefix)
{
    Prefix inner;
    char *rest = prefix->rest;
    for (int layer = 0; layer < MOST_LAYERS; layer++, rest = inner.rest) {
        if (starts_output(rest, prefix->kind))
            return true;
        read_prefix(rest, &inner);
        if (inner.kind == PREFIX_NONE)
            break;
    }
    return false;
}

/* Whether the prefix must not be stripped: --since needs a log line's time, and a prompt may be in brackets.
 * Only a PID distinguishes syslog's "HOST PROGRAM: " from text such as "GPU 0: ". */
static bool must_stay(const char *line, PrefixKind kind)
{
    Prompt prompt;
    if (kind != PREFIX_STAMP && kind != PREFIX_SYSLOG)
        return false;
    LogLine read = log_line_read(line);
    return read.author != LOGGED_BY_OTHER ||
           (kind == PREFIX_STAMP &&
            ((read.program && memchr(read.program, '[', (size_t)(read.message - read.program))) ||
             prompt_read(line, &prompt)));
}

/* Returns the end of the run of lines from START that have prefixes of one KIND. Sets BELIEVED if any of
 * those is followed by a tool's output. */
static char *survey_run(Peeler *peeler, char *start, PrefixKind kind, bool *believed)
{
    Prefix prefix;
    char *line = start;
    for (; *line; line = next_line(line)) {
        read_prefix(line, &prefix);
        if (prefix.kind != kind && *line != '\n')
            break;
        if (prefix.kind != kind)
            continue;
        if (g_hash_table_contains(peeler->believed, prefix.name)) {
            *believed = true;
        } else if (has_output_behind(&prefix) && !must_stay(line, kind)) {
            g_hash_table_add(peeler->believed, g_strdup(prefix.name));
            *believed = true;
        }
    }
    return line;
}

static void keep_line(Peeler *peeler, char *from, char *end, bool untag)
{
    if (untag)
        peeler->to = prefix_copy_untagged(peeler->to, from, end);
    else
        peeler->to = (char *)memmove(peeler->to, from, (size_t)(end - from)) + (end - from);
    peeler->line++;
}

/* A label such as "Note:" may stand among pdsh's lines, so a name without a digit is stripped only if a
 * tool's output followed it. Even then it is not taken for a host if it is on just one line, as in "Error: No
 * devices were found". */
static void peel_run(Peeler *peeler, char *start, const char *end)
{
    bool alone = next_line(start) + strspn(next_line(start), "\n") >= end;
    for (char *line = start, *next; line < end; line = next) {
        Prefix prefix;
        next = next_line(line);
        read_prefix(line, &prefix);
        bool numbered =
            prefix.kind == PREFIX_TASK || (prefix.kind == PREFIX_HOST && strpbrk(prefix.name, G_CSET_DIGITS));
        bool peeled = prefix.kind == PREFIX_QUOTE ||
                      (prefix.kind != PREFIX_NONE && !must_stay(line, prefix.kind) &&
                       (numbered || g_hash_table_contains(peeler->believed, prefix.name)));
        if (peeled && *prefix.name && (numbered || !alone)) {
            prefix.name[strcspn(prefix.name, " ")] = '\0';
            peeler->seen(peeler->data, peeler->line, prefix.name, prefix.kind != PREFIX_TASK);
        }
        peeler->changed |= peeled;
        keep_line(peeler, peeled ? prefix.rest : line, next, peeled && prefix.kind == PREFIX_TASK);
    }
}

static bool peel_layer(char *text, SourceSeen *seen, void *data)
{
    g_autoptr(GHashTable) believed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Peeler peeler = { believed, seen, data, text };
    for (char *line = text, *end; *line; line = end) {
        Prefix prefix;
        read_prefix(line, &prefix);
        bool sure = prefix.kind == PREFIX_QUOTE;
        end = prefix.kind == PREFIX_NONE || sure ? next_line(line)
                                                 : survey_run(&peeler, line, prefix.kind, &sure);
        if (sure)
            peel_run(&peeler, line, end);
        else
            for (char *next; line < end; line = next)
                keep_line(&peeler, line, next = next_line(line), false);
    }
    *peeler.to = '\0';
    return peeler.changed;
}

/* Finds a prefix of an unknown kind: any text that stands before a tool's title and also starts the next
 * line. The bars of a snapshot and the quotes of JSON do not count. */
static char *find_other_prefix(const char *text)
{
    for (const char *const *title = WORDS("| NVIDIA-SMI ", "==============NVSMI LOG", "CA '"); *title;
         title++) {
        const char *at = strstr(text, *title),
                   *newline = at ? memrchr(text, '\n', (size_t)(at - text)) : NULL;
        const char *line = newline ? newline + 1 : text;
        if (!at || at - line >= LONGEST_PREFIX)
            continue;
        g_autofree char *lead = g_strchomp(g_strndup(line, (size_t)(at - line)));
        if (*lead && !text_is(lead, "|") && !g_str_has_suffix(lead, "\"") &&
            g_str_has_prefix(paste_next_line(at), lead))
            return g_steal_pointer(&lead);
    }
    return NULL;
}

static bool peel_other_prefix(char *text, SourceSeen *seen, void *data)
{
    g_autofree char *lead = find_other_prefix(text);
    if (!lead)
        return false;
    Peeler peeler = { .to = text };
    for (char *line = text, *next; *line; line = next) {
        next = next_line(line);
        if (g_str_has_prefix(line, lead)) {
            line += strlen(lead) + (line[strlen(lead)] == ' ');
            if (strpbrk(lead, G_CSET_DIGITS))
                seen(data, peeler.line, lead, false);
        }
        keep_line(&peeler, line, next, false);
    }
    *peeler.to = '\0';
    return true;
}

bool peel_prefixes(char *text, SourceSeen *seen, void *data)
{
    int layers = 0;
    while (layers < MOST_LAYERS && (peel_layer(text, seen, data) || peel_other_prefix(text, seen, data)))
        layers++;
    return layers > 0;
}
