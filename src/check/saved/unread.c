#include "check/saved/unread.h"

#include "check/saved/forms.h"
#include "node/snapshot.h"
#include "readers/prefixes.h"

enum { LONGEST_QUOTE = 100, LONGEST_LINE = 1024, MOST_LINES = 4096 };

#define KEEP_WHOLE "keep all that it prints, unchanged, or take that part out of the file"
#define JUDGE_YOURSELF                                                                                       \
    "read that part yourself and take it out of the file, or give --from the output of 'seatrial snapshot'"

/* Marks that identify a tool's output anywhere in a line. They are usually left unread because a paste has
 * lost its first lines, has been through grep, or has an unknown prefix. */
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
    { "ibstat or a similar tool", KEEP_WHOLE,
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

/* Patterns that mean trouble even inside a sentence. Exit code 1 is not one, since grep gives it when all is
 * well. */
#define ALARMS                                                                                               \
    "ERR!|Unknown Error|GPU is lost|fallen off the bus|\\bS?X(?:id|ID):? ?(?:\\(|\\d)|CUDA[ "                \
    "_](?:error|ERROR|failure)"                                                                              \
    "|NCCL WARN|\\b(?:FAIL|FAULTY|ERROR|CRITICAL|FATAL|UNREACHABLE)\\b|FAILED(?! \\| rc=1 )"                 \
    "|\\[FAILURE\\](?!.* code 1$)|[Ee]xit(?:ed with error)? code (?:[2-9]|\\d\\d)|command not found"         \
    "|Permission denied|Operation not permitted|Connection (?:refused|timed out)|No route to host"           \
    "|[Cc]ommand timeout|Segmentation fault|Bus error|^Traceback |^\\s*Link \\d+: "

/* What a launcher, ssh or a shell says when a host or a command has died. */
#define LAUNCH_FAILURES                                                                                      \
    "\\b(?:srun|salloc|sbatch|slurmstepd)(?:-\\S+)?: (?:error|fatal): (?!.*Exited with exit code 1$)"        \
    "|\\bsrun: (?:Job step aborted|[Ff]orce|interrupt|Terminating|got SIG)|\\*\\*\\* (?:STEP|JOB) |PBS: "    \
    "job killed"                                                                                             \
    "|\\b(?:mpirun|mpiexec|prterun|orterun) (?:noticed|has exited|was unable|detected)|BAD TERMINATION"      \
    "|(?:ORTE|PRTE) (?:has lost|was unable)|(?:exited on|[Kk]illed by|terminated with) signal"               \
    "|closed by remote host|Connection (?:closed|reset) by|Broken pipe$(?<!write error: Broken pipe)"        \
    "|Timeout, server |Host key verification failed|^ssh: |^clush: (?!.*exit code 1$)|^pdsh@\\S+ (?!.*exit " \
    "code 1$)"                                                                                               \
    "|(?:^|: |\\d )(?:Killed|Terminated|Aborted|Hangup)(?:$|  | \\()|\\(core dumped\\)"

/* States that mean trouble even inside a sentence, or that contain none of the words in WORRIES. */
#define COMPLAINTS                                                                                           \
    "(?i)requires? (?:a )?re(?:set|boot)|re(?:set|boot) (?:is )?required(?! *: *(?:no|n/a))"                 \
    "|(?:pending|exceeded|occurred|blacklist) *: *yes|Active: (?:failed|inactive)|^\\s*(?:Failed to|Unable " \
    "to(?! find image)) "                                                                                    \
    "|(?:slowdown|brake) *: *active|Recovery Action *: *(?!none|n/a)\\w|\\bnot responding|No devices were "  \
    "found"

/* A journal is full of other programs' errors, so only what a health tool prints counts there. */
#define LOGGED_OUTPUT                                                                                        \
    "Unable to determine the device handle|Failed to initialize NVML|NVIDIA-SMI has failed|No devices were " \
    "found"                                                                                                  \
    "|GPU is lost|GPU requires reset|ERR!|<inactive>|links are in[Aa]ctive|\\(rev "                          \
    "ff\\)|ibpanic:|PORT_(?:DOWN|INIT)\\b"                                                                   \
    "|^(?:Link \\d+: |State: (?:Down|Init)|LnkSta:|Pending +: Yes)|==> \\S+ \\(Down\\)"

/* Words that people write, and that tools leave out. */
#define PROSE                                                                                                \
    "^\\s*(?:From|To|Cc|Subject|Date|Sent):|(?i)(?<!\\S)(?:the|an?|i|we|you|it|my|our|your|this|that|"       \
    "please)[ ,.?']"

/* The headings of Ansible and pssh over a host that answered. */
#define HEADINGS "^\\S+ \\| (?:CHANGED|SUCCESS)\\b|^\\[\\d+\\] \\S+ \\[SUCCESS\\] |^(?:ok|changed): \\["

/* What ssh and kubectl say before any output, and which tells nothing of a machine. */
#define BANNERS "^Warning: (?:Permanently added |[^:]*\\bdeprecated\\b)|^Last login: "

#define EXIT_OF_GREP " \\| FAILED \\| rc=1 |[Ee]xited with (?:exit|error) code 1$"

/* Words that mean trouble in a tool's output, unless they come with a count of 0 or a word such as "none". */
#define WORRIES                                                                                              \
    "(?i)(?<!\\b0 |\\bno "                                                                                   \
    "|non-)(?:\\b|_)(?:errors?|fail(?:ed|ures?|ing)?|faults?|critical|fatal|degraded|unhealthy"              \
    "|uncorrect(?:ed|able)|corrupt(?:ed)?|panic|hung|timed "                                                 \
    "out|unreachable|offline|down|drain(?:ed|ing)?)\\b(?![\\w "                                              \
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

static bool line_has(GRegex **kept, const char *pattern, const char *line)
{
    g_autofree char *start = g_strndup(line, MIN((size_t)(strchrnul(line, '\n') - line), LONGEST_LINE));
    return find(kept, pattern, start);
}

bool unread_is_alarming(const char *line)
{
    static GRegex *alarms;
    return line_has(&alarms, ALARMS, line);
}

bool unread_is_complaint(const char *line)
{
    static GRegex *complaints;
    return line_has(&complaints, LAUNCH_FAILURES "|" COMPLAINTS, line);
}

void unread_drop_broken_end(Paste *paste, char *text)
{
    static GRegex *broken;
    char *last = strrchr(text, '\n');
    if (!last ||
        !line_has(&broken,
                  "\\bLnk(?:Sta|Cap):(?!.*Width x(?:\\d\\d|[248]|\\d\\D))|\\tRate: (?:\\d|[1248]0)?$"
                  "|\\t(?:rate|active_width|active_speed):\\s*[\\d.]*$|\\t(?:Firmware version|fw_ver):",
                  last + 1))
        return;
    last[1] = '\0';
    paste->line = 0;
    paste_note(paste, HEALTH_UNVERIFIED, KEEP_WHOLE,
               "the output is cut short in the middle of its last line");
}

static void count_lines(UnreadLines *lines, long count, long number)
{
    lines->first = lines->first ?: number;
    lines->count += count;
}

void unread_add_logged(Unread *unread, const char *message, long number, bool starts)
{
    static GRegex *output;
    if (!starts && !line_has(&output, LOGGED_OUTPUT, message)) {
        count_lines(&unread->logged, 1, number);
        return;
    }
    g_autofree char *whole = g_strndup(message, strcspn(message, "\n")),
                    *quote = text_excerpt(whole, LONGEST_QUOTE);
    unread->paste->line = number;
    paste_note(unread->paste, HEALTH_UNVERIFIED, JUDGE_YOURSELF,
               "a program logged this output of a health tool, which was not judged: \"%s\"", quote);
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
    if (strspn(line, " +-=_*") == length) /* only a horizontal rule */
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

/* Sets the paste's current line to the one that contains AT, and returns a quotation from that line. */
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

static bool is_worrying(const char *line)
{
    static GRegex *worries, *prose, *harmless;
    return unread_is_complaint(line) ||
           (line_has(&worries, WORRIES, line) && !line_has(&harmless, EXIT_OF_GREP, line) &&
            (looks_like_output(line) || !line_has(&prose, PROSE, line)));
}

static void note_trouble(const Unread *unread, const char *at)
{
    g_autofree char *quote = go_to(unread, at);
    paste_note(unread->paste, HEALTH_UNVERIFIED, JUDGE_YOURSELF,
               "this speaks of trouble, and was not judged: \"%s\"", quote);
}

/* A launcher's report that something died counts even among the lines of a log. */
static bool note_launch_failure(const Unread *unread)
{
    static GRegex *failures;
    const char *at = find(&failures, LAUNCH_FAILURES, unread->text->str);
    if (at)
        note_trouble(unread, at);
    return at;
}

/* Judges TEXT, which is the part of the paragraph that is not from a log. */
static void weigh(Unread *unread, const char *text)
{
    static GRegex *headings;
    long output = 0, lines = 0, first = g_array_index(unread->numbers, long, unread->in_log);
    const char *trouble = find_alarm(text);
    for (const char *line = text; *line && !trouble; line = paste_next_line(line)) {
        if (is_date(line + strspn(line, " \t")) || line_has(&headings, HEADINGS "|" BANNERS, line))
            continue;
        lines++;
        output += looks_like_output(line);
        trouble = is_worrying(line) ? line : NULL;
    }
    if (trouble)
        note_trouble(unread, trouble);
    else if (unread->tool)
        note_tool(unread, text, unread->tool, JUDGE_YOURSELF);
    else if (lines)
        count_lines(output > 1 ? &unread->output : &unread->loose, lines, first);
    unread->tool = NULL;
}

void unread_end_paragraph(Unread *unread)
{
    const char *text = unread->text->str;
    if (*text && !unread->paste->first_words) {
        g_autofree char *quote = go_to(unread, text);
        unread->paste->first_words = pool_text(unread->paste->cluster->pool, quote);
    }
    if (*text && !note_marks(unread) && !note_launch_failure(unread) && !unread->untimed_log) {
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

static void note_lines(Paste *paste, UnreadLines lines, const char *what)
{
    paste->line = lines.first;
    if (lines.count)
        paste_note(paste, HEALTH_UNKNOWN, NULL, "%ld line%s of %s", lines.count, plural((double)lines.count),
                   what);
}

void unread_end(Unread *unread)
{
    unread_end_paragraph(unread);
    note_lines(unread->paste, unread->output, "output that seatrial does not read");
    note_lines(unread->paste, unread->loose, "other text, which was not judged");
    note_lines(unread->paste, unread->logged, "a log from programs other than the kernel");
    g_string_free(unread->text, TRUE);
    g_array_unref(unread->numbers);
}
