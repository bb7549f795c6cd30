#include "check/saved/sections.h"

#include "check/health/kernel-log.h"
#include "check/health/log-line.h"
#include "check/saved/forms.h"
#include "check/saved/prompts.h"
#include "check/saved/unread.h"

static const PasteForm *const forms[] = {
    &paste_smi_report, &paste_smi_table,     &paste_smi_nvlinks,    &paste_rdma_listing,
    &paste_lspci,      &paste_kubectl_table, &paste_described_node, NULL,
};

typedef struct {
    Paste *paste;
    const GArray *places;
    long line;
    Unread unread;
    bool has_log, after_log; /* some line so far was a log's; the last line was */

    const PasteForm *form; /* of the open section, or NULL */
    /* Lines of another kind are left empty in it, so that the others keep their numbers. */
    GString *section;
    long first_line;
    size_t indent;
    bool interrupted; /* its last line was blank or of another kind */

    Prompt prompt; /* the last prompt */
    long prompt_line;
    long bug_report; /* the line where the current bug report starts, or 0 */
    guint reports_before;
} Cutter;

static const PasteForm *form_started_by(const char *line)
{
    const PasteForm *const *form = forms;
    while (*form && !(*form)->starts(line))
        form++;
    return *form;
}

bool sections_start(const char *line)
{
    return form_started_by(line) || g_str_has_prefix(line, BUG_REPORT_START);
}

static long place_of(const Cutter *cutter, long line)
{
    const GArray *places = cutter->places;
    return places && places->len ? g_array_index(places, guint, MIN((guint)line, places->len) - 1) : line;
}

/* Passes on a line that no PasteForm took. A bug report has hundreds of irrelevant sections, such as those
 * about X servers and sound cards, so they get one finding between them. */
static void leave(Cutter *cutter, const char *line, long number)
{
    if (!cutter->bug_report)
        unread_add(&cutter->unread, line, place_of(cutter, number));
    else if (!cutter->paste->cpu_flags && g_str_has_prefix(line, "flags\t"))
        cutter->paste->cpu_flags =
            pool_printf(cutter->paste->cluster->pool, "%.*s", (int)strcspn(line, "\n"), line);
}

static void end_section(Cutter *cutter)
{
    const PasteForm *form = g_steal_pointer(&cutter->form);
    if (!form)
        return;
    cutter->paste->line = place_of(cutter, cutter->first_line);
    if (form->read(cutter->paste, cutter->section->str))
        return;
    long number = cutter->first_line;
    for (const char *line = cutter->section->str; *line; line = paste_next_line(line), number++)
        if (*line != '\n')
            leave(cutter, line, number);
}

static void skip_line(Cutter *cutter)
{
    if (cutter->form)
        g_string_append_c(cutter->section, '\n');
}

/* Reports a tool that was run and printed nothing, since people press Ctrl-C when one hangs, and paste what
 * they have. */
static void end_command(Cutter *cutter)
{
    end_section(cutter);
    if (cutter->unread.tool && cutter->unread.text->len) /* what it printed is quoted instead */
        prompt_take_awaited(&cutter->prompt, cutter->unread.tool);
    unread_end_paragraph(&cutter->unread);
    cutter->paste->line = place_of(cutter, MAX(cutter->prompt_line, 1));
    for (const PasteForm *const *form = forms; *form; form++)
        for (const char *const *tool = (*form)->tools; *tool; tool++)
            if (prompt_take_awaited(&cutter->prompt, *tool))
                paste_note(cutter->paste, HEALTH_UNVERIFIED,
                           "run it again; if it hangs, look for its driver in dmesg",
                           "%s was run, and printed nothing that can be judged", *tool);
    cutter->unread.tool = NULL;
}

static void start_command(Cutter *cutter, const Prompt *prompt)
{
    end_command(cutter);
    cutter->prompt = *prompt;
    cutter->prompt_line = cutter->line;
    cutter->unread.tool = prompt->shows_health ? cutter->prompt.tool : NULL;
}

/* NVIDIA's script runs nvidia-smi near its end, and never gets there if the driver hangs. */
static void end_bug_report(Cutter *cutter, bool whole)
{
    Paste *paste = cutter->paste;
    end_section(cutter);
    paste->line = place_of(cutter, cutter->bug_report);
    paste->sections++;
    if (paste->reports->len == cutter->reports_before)
        paste_note(paste, HEALTH_UNVERIFIED,
                   "add the output of 'nvidia-smi -q'; if that hangs, the node needs a reboot",
                   "the bug report %s",
                   whole ? "has no report of nvidia-smi" : "ends before nvidia-smi's report");
    else if (!whole)
        paste_note(paste, HEALTH_UNKNOWN, NULL, "the end of the bug report is missing");
    paste_note(paste, HEALTH_UNKNOWN, NULL,
               "the bug report's sections other than its logs, nvidia-smi, lspci and ibstat");
    cutter->bug_report = 0;
}

/* Whether TEXT is a prompt, a fence or a bound of a bug report, none of which is any tool's output. */
static bool read_boundary(Cutter *cutter, const char *text)
{
    Prompt prompt;
    if (g_str_has_prefix(text, BUG_REPORT_START)) {
        if (cutter->bug_report)
            end_bug_report(cutter, false);
        end_command(cutter);
        cutter->bug_report = cutter->line;
        cutter->reports_before = cutter->paste->reports->len;
    } else if (cutter->bug_report && g_str_has_prefix(text, BUG_REPORT_END)) {
        end_bug_report(cutter, true);
    } else if (line_is_fence(text) || (cutter->bug_report && g_str_has_prefix(text, "________"))) {
        end_section(cutter);
        unread_end_paragraph(&cutter->unread);
    } else if (!cutter->bug_report && prompt_read(text, &prompt)) {
        start_command(cutter, &prompt);
    } else {
        return false;
    }
    return true;
}

/* The command has printed known output, so any unread lines before that, such as the date above nvidia-smi's
 * table, were only its preamble. */
static void see_output(Cutter *cutter)
{
    cutter->unread.tool = NULL;
}

static void start_section(Cutter *cutter, const PasteForm *form, size_t indent)
{
    see_output(cutter);
    for (const char *const *tool = form->tools; *tool; tool++)
        prompt_take_awaited(&cutter->prompt, *tool);
    unread_end_paragraph(&cutter->unread);
    end_section(cutter);
    unread_end_paragraph(&cutter->unread);
    cutter->form = form;
    cutter->first_line = cutter->line;
    cutter->indent = indent;
    g_string_truncate(cutter->section, 0);
}

/* A console may print a line of the log amid any other output. A syslog has other programs' lines too. */
static bool read_log_line(Cutter *cutter, const char *text, bool indented)
{
    LogLine read = log_line_read(text);
    bool counts = read.author != LOGGED_BY_OTHER || (!read.program && kernel_log_has_match(text, read.end));
    if (!counts && !read.program && !(indented && cutter->after_log && !cutter->form))
        return false;
    cutter->has_log |= counts;
    if (!counts && read.program && !cutter->bug_report) {
        /* These two forms do not count: a list of GPUs shows nothing, and lsblk's table starts like
         * kubectl's. */
        const PasteForm *form = form_started_by(read.message);
        unread_add_logged(&cutter->unread, read.message, place_of(cutter, cutter->line),
                          form && form != &paste_smi_nvlinks && form != &paste_kubectl_table);
    }
    see_output(cutter);
    unread_see_log(&cutter->unread, !counts || read.message > text);
    skip_line(cutter);
    return true;
}

/* A form that knows its lines only by their layout must not swallow another program's complaint. */
static bool continues_section(const Cutter *cutter, const char *line)
{
    const PasteForm *form = cutter->form;
    return form && form->continues(line) &&
           !(cutter->interrupted && !form->strict && unread_is_alarming(line));
}

static void read_line(Cutter *cutter, const char *line)
{
    size_t indent = strspn(line, " \t");
    const char *text = line + indent;
    if (!*text || *text == '\n') {
        skip_line(cutter);
        cutter->interrupted = true;
        cutter->after_log = false;
        if (!cutter->unread.tool)
            unread_end_paragraph(&cutter->unread);
        return;
    }
    const PasteForm *started = form_started_by(text);
    if (!started && read_boundary(cutter, text))
        return;
    if (started && (started != cutter->form || indent < cutter->indent))
        start_section(cutter, started, indent);
    const char *own = line + MIN(indent, cutter->indent);
    if (started || continues_section(cutter, own)) {
        g_string_append_len(cutter->section, own, paste_next_line(own) - own);
        cutter->has_log = cutter->has_log || (*text == '[' && log_line_read(text).author != LOGGED_BY_OTHER);
        cutter->interrupted = cutter->after_log = false;
    } else if (!(cutter->after_log = read_log_line(cutter, text, indent > 0))) {
        /* One stray line, such as an error or a row of dots, does not end a section. */
        if (cutter->interrupted)
            end_section(cutter);
        skip_line(cutter);
        cutter->interrupted = true;
        leave(cutter, line, cutter->line);
    }
}

void sections_read(Paste *paste, const char *text, long line, const GArray *places)
{
    g_autoptr(GString) section = g_string_new(NULL);
    Cutter cutter = { paste, places, line, unread_begin(paste), .section = section };
    for (const char *at = text; *at; at = paste_next_line(at), cutter.line++)
        read_line(&cutter, at);
    if (cutter.bug_report)
        end_bug_report(&cutter, false);
    end_command(&cutter);
    unread_end(&cutter.unread);
    /* The rules get all of the text, since some of their messages have several lines and no prefix. */
    if (cutter.has_log || kernel_log_has_match(text, strchr(text, '\0'))) {
        paste_keep(&paste->log, text);
        paste->sections++;
    }
}
