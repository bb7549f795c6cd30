#include "check/saved/unread.h"

#include "check/saved/forms.h"
#include "node/snapshot.h"
#include "readers/prefixes.h"

enum { LONGEST_QUOTE = 100, LONGEST_LINE = 1024, MOST_LINES = 4096 };

#define KEEP_WHOLE "keep all that it prints, unchanged, or take that part out of the file"
#define JUDGE_YOURSELF                                                                                       \
    "read that part yourself and take it out of the file, or give --from the output of 'seatrial snapshot'"

/* What shows a tool's output, wherever it stands in a line. Most of these are left over when a paste has lost
 * its first lines, has been through grep, or has a prefix that is not known. */
static const struct {
    const char *tool, *hint;
    const char *const *marks;
} tools[] = {
    { "seatrial snapshot", "keep what it prints unchanged; its -e ssh takes many at once",
      WORDS("read " KEY_DATE " = ", SNAPSHOT_END) },
    { "nvidia-smi", "keep all that 'nvidia-smi -q' prints, unchanged",
      WORDS("=NVSMI LOG=", "NVIDIA-SMI ", "<nvidia_smi_log", "<product_name>", "MiB / ", "Product Name  ",
            "Uncorrectable  ", "Remapping Failure", "HW Slowdown", "Unable to determine the device handle",
            "Failed to initialize NVML", "NVML: ", "<inactive>", "Replay Errors", "CRC Errors", "ecc.errors.",
            "temperature.gpu", "remapped_rows.") },
    { "ibstat or its like", KEEP_WHOLE,
      WORDS("CA '", "Physical state:", "phys state:", "hca_id:", "PORT_DOWN", "PORT_INIT", "State: Down",
            "State: Init", "ibpanic:", "No IB devices found", "Failed to get IB devices",
            "Failed to open device") },
    { "lspci", "keep all that 'sudo lspci -vv' prints",
      WORDS("LnkSta:", "(rev ff)", " -rff ", "Unknown header type") },
    { "kubectl", "save 'kubectl get nodes,pods,ds -A -o json'",
      WORDS("KubeletNotReady", "NodeStatusUnknown", "CrashLoopBackOff", "ImagePullBackOff", " NotReady ",
            "Error from server") },
    { "DCGM", "judge the output of 'dcgmi diag' with 'seatrial import'",
      WORDS("DCGM_FI_", "| Diagnostic  ", "Health Monitor Report") },
    { "rocm-smi or amd-smi", JUDGE_YOURSELF,
      WORDS("ROCm System Management Interface", "ROCm SMI Log", "AMD-SMI ") },
    { "InfiniBand's diagnostics", JUDGE_YOURSELF,
      WORDS("SymbolErrorCounter", "LinkDownedCounter", "Troubleshooting Info") },
    { "smartctl or nvme", JUDGE_YOURSELF, WORDS("SMART overall-health", "critical_warning") },
};

/* These mean trouble even in a sentence. The exit code 1 does not, since grep gives it when all is well. */
#define ALARMS                                                                                               \
    "ERR!|Unknown Error|GPU is lost|fallen off the bus|\\bS?X(?:id|ID):? ?(?:\\(|\\d)|CUDA[ "                \
    "_](?:error|ERROR|failure)"                                                                              \
    "|NCCL WARN|\\b(?:FAIL|FAULTY|ERROR|CRITICAL|FATAL|UNREACHABLE)\\b|FAILED(?! \\| rc=1 )"                 \
    "|\\[FAILURE\\](?!.* code 1$)|[Ee]xit(?:ed with error)? code (?:[2-9]|\\d\\d)|command not found"         \
    "|Permission denied|Operation not permitted|Connection (?:refused|timed out)|No route to host"           \
    "|[Cc]ommand timeout|Segmentation fault|Bus error|^Traceback |^\\s*Link \\d+: "

/* These do so in a tool's output, unless a count of 0 or a word such as "none" goes with them. */
#define WORRIES                                                                                              \
    "(?i)(?<!\\b0 |\\bno "                                                                                   \
    "|non-)(?:\\b|_)(?:errors?|fail(?:ed|ures?|ing)?|faults?|critical|fatal|degraded|unhealthy"              \
    "|uncorrect(?:ed|able)|offline|down|drain(?:ed|ing)?)\\b(?![\\w "                                        \
    "]{0,24}?[\\s:=|.]+(?:0|none|no|false|n/a|ok)\\b)"

static GRegex *compiled(GRegex **kept, const char *pattern)
{
    if (!*kept)
        *kept = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE | G_REGEX_NEWLINE_LF,
                            0, NULL);
    return *kept;
}

/* Where PATTERN first matches in TEXT, or NULL. */
static const char *find(GRegex **kept, const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    return g_regex_match(compiled(kept, pattern), text, 0, &match) &&
                   g_match_info_fetch_pos(match, 0, &start, NULL)
               ? text + start
               : NULL;
}

/* As nvidia-smi prints it above its table. */
static bool is_date(const char *line)
{
    const char *end = prefix_after_shape((char *)line, "aaa aaa _# 99:99:99 9999_");
    return end && *end == '\n';
}

static const char *find_alarm(const char *text)
{
    static GRegex *alarms;
    return find(&alarms, ALARMS, text);
}

bool unread_is_alarming(const char *line)
{
    g_autofree char *start = g_strndup(line, MIN((size_t)(strchrnul(line, '\n') - line), LONGEST_LINE));
    return find_alarm(start);
}

/* Columns, a table's bars, or a label and its value. An e-mail's headers, a list's bullets and a date are no
 * output.
 */
static bool looks_like_output(const char *line)
{
    line += strspn(line, " \t");
    if (line_start_among(line, WORDS("From:", "To:", "Cc:", "Subject:", "Date:", "Sent:", "- ", "* ")) ||
        is_date(line))
        return false;
    size_t words = 1, label = 0;
    for (const char *at = line; *at && *at != '\n'; at++) {
        if (*at == '|' || *at == '\t' ||
            (g_str_has_prefix(at, "  ") && at[-1] != '.' && !strchr(" \n", at[2])))
            return true;
        words += *at == ' ';
        label = !label && (*at == '=' || (*at == ':' && at[1] != '\n')) ? words : label;
    }
    return label && label <= 4 && words <= label + 6;
}

Unread unread_begin(Paste *paste)
{
    return (Unread){ paste, .text = g_string_new(NULL), .numbers = g_array_new(FALSE, FALSE, sizeof(long)) };
}

void unread_add(Unread *unread, const char *line, long number)
{
    size_t length = (size_t)(strchrnul(line, '\n') - line);
    if (strspn(line, " +-=_*") == length) /* it is only a rule */
        return;
    /* A long line is taken in pieces that overlap, so that no search of it is slow and no mark is split. */
    for (size_t at = 0; at == 0 || at + LONGEST_QUOTE < length; at += LONGEST_LINE - LONGEST_QUOTE) {
        g_string_append_c(
            g_string_append_len(unread->text, line + at, (gssize)MIN(length - at, LONGEST_LINE)), '\n');
        g_array_append_val(unread->numbers, number);
    }
    if (unread->numbers->len >= MOST_LINES) {
        bool untimed = unread->untimed_log;
        unread_end_paragraph(unread);
        unread->untimed_log = untimed;
    }
}

void unread_see_log(Unread *unread, bool timed)
{
    unread->in_log = unread->after_log ? unread->numbers->len : 0;
    if (!unread->after_log && timed)
        unread_end_paragraph(unread);
    unread->after_log = true;
    unread->untimed_log |= !timed;
}

/* Makes the line of the paragraph that AT is in the paste's present one, and returns a quote from it. */
static char *go_to(const Unread *unread, const char *at)
{
    const char *line = unread->text->str;
    guint index = 0;
    for (const char *next; (next = paste_next_line(line)) <= at && *next; line = next)
        index++;
    unread->paste->line = g_array_index(unread->numbers, long, index);
    line += strspn(line, " \t");
    g_autofree char *whole = g_strndup(line, strcspn(line, "\n"));
    return text_excerpt(g_strchomp(whole), LONGEST_QUOTE);
}

static void note_tool(const Unread *unread, const char *at, const char *tool, const char *hint)
{
    g_autofree char *quote = go_to(unread, at);
    paste_note(unread->paste, HEALTH_UNVERIFIED, hint, "this output of %s was not read: \"%s\"", tool, quote);
}

static bool note_marks(const Unread *unread)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        for (const char *const *mark = tools[i].marks; *mark; mark++) {
            const char *at = strstr(unread->text->str, *mark);
            if (at) {
                note_tool(unread, at, tools[i].tool, tools[i].hint);
                return true;
            }
        }
    return false;
}

/* TEXT is the part of the paragraph that is no log's. */
static void weigh(Unread *unread, const char *text)
{
    static GRegex *worries;
    Paste *paste = unread->paste;
    long output = 0;
    for (const char *line = text; *line; line = paste_next_line(line))
        output += looks_like_output(line);
    const char *trouble = find_alarm(text);
    for (const char *from = text; !trouble && output > 1 && *from;) {
        const char *worry = find(&worries, WORRIES, from),
                   *newline = worry ? memrchr(text, '\n', (size_t)(worry - text)) : NULL;
        if (!worry)
            break;
        trouble = looks_like_output(newline ? newline + 1 : text) ? worry : NULL;
        from = paste_next_line(worry);
    }
    if (trouble) {
        g_autofree char *quote = go_to(unread, trouble);
        paste_note(paste, HEALTH_UNVERIFIED, JUDGE_YOURSELF,
                   "this speaks of trouble, and was not judged: \"%s\"", quote);
    } else if (unread->tool) {
        note_tool(unread, text, unread->tool, JUDGE_YOURSELF);
    } else if (output > 1) {
        unread->first_other = unread->first_other ?: g_array_index(unread->numbers, long, unread->in_log);
        unread->others += unread->numbers->len - unread->in_log;
    }
    unread->tool = NULL;
}

void unread_end_paragraph(Unread *unread)
{
    const char *text = unread->text->str;
    if (*text && !unread->paste->first_words) {
        g_autofree char *quote = go_to(unread, text);
        unread->paste->first_words = pool_text(unread->paste->cluster->pool, quote);
    }
    if (*text && !note_marks(unread) && !unread->untimed_log) {
        for (guint i = 0; i < unread->in_log; i++)
            text = paste_next_line(text);
        if (*text)
            weigh(unread, text);
    }
    g_string_truncate(unread->text, 0);
    g_array_set_size(unread->numbers, 0);
    unread->in_log = 0;
    unread->after_log = unread->untimed_log = false;
}

void unread_end(Unread *unread)
{
    unread_end_paragraph(unread);
    unread->paste->line = unread->first_other;
    if (unread->others)
        paste_note(unread->paste, HEALTH_UNKNOWN, NULL, "%ld lines of output that seatrial does not read",
                   unread->others);
    g_string_free(unread->text, TRUE);
    g_array_unref(unread->numbers);
}
