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
} SectionReader;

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

static long place_of(const SectionReader *reader, long line)
{
    const GArray *places = reader->places;
    return places && places->len ? g_array_index(places, guint, MIN((guint)line, places->len) - 1) : line;
}

/* Passes on a line that no PasteForm took. A bug report has hundreds of irrelevant sections, such as those
 * about X servers and sound cards, so they get one finding between them. */
static void leave(SectionReader *reader, const char *line, long number)
{
    if (!reader->bug_report)
        unread_add(&reader->unread, line, place_of(reader, number));
    else if (!reader->paste->cpu_flags && g_str_has_prefix(line, "flags\t"))
        reader->paste->cpu_flags =
            pool_printf(reader->paste->cluster->pool, "%.*s", (int)strcspn(line, "\n"), line);
}

static void end_section(SectionReader *reader)
{
    const PasteForm *form = g_steal_pointer(&reader->form);
    if (!form)
        return;
    reader->paste->line = place_of(reader, reader->first_line);
    if (form->read(reader->paste, reader->section->str))
        return;
    long number = reader->first_line;
    for (const char *line = reader->section->str; *line; line = paste_next_line(line), number++)
        if (*line != '\n')
            leave(reader, line, number);
}

static void skip_line(SectionReader *reader)
{
    if (reader->form)
        g_string_append_c(reader->section, '\n');
}

/* Reports a tool that was run and printed nothing, since people press Ctrl-C when one hangs, and paste what
 * they have. */
static void end_command(SectionReader *reader)
{
    end_section(reader);
    if (reader->unread.tool && reader->unread.text->len) /* what it printed is quoted instead */
        prompt_take_awaited(&reader->prompt, reader->unread.tool);
    unread_end_paragraph(&reader->unread);
    reader->paste->line = place_of(reader, MAX(reader->prompt_line, 1));
    for (const PasteForm *const *form = forms; *form; form++)
        for (const char *const *tool = (*form)->tools; *tool; tool++)
            if (prompt_take_awaited(&reader->prompt, *tool))
                paste_note(reader->paste, HEALTH_UNVERIFIED,
                           "run it again; if it hangs, look for its driver in dmesg",
                           "%s was run, and printed nothing that can be judged", *tool);
    reader->unread.tool = NULL;
}

static void start_command(SectionReader *reader, const Prompt *prompt)
{
    end_command(reader);
    reader->prompt = *prompt;
    reader->prompt_line = reader->line;
    reader->unread.tool = prompt->shows_health ? reader->prompt.tool : NULL;
}

/* NVIDIA's script runs nvidia-smi near its end, and never gets there if the driver hangs. */
static void end_bug_report(SectionReader *reader, bool whole)
{
    Paste *paste = reader->paste;
    end_section(reader);
    paste->line = place_of(reader, reader->bug_report);
    paste->sections++;
    if (paste->reports->len == reader->reports_before)
        paste_note(paste, HEALTH_UNVERIFIED,
                   "add the output of 'nvidia-smi -q'; if that hangs, the node needs a reboot",
                   "the bug report %s",
                   whole ? "has no report of nvidia-smi" : "ends before nvidia-smi's report");
    else if (!whole)
        paste_note(paste, HEALTH_UNKNOWN, NULL, "the end of the bug report is missing");
    paste_note(paste, HEALTH_UNKNOWN, NULL,
               "the bug report's sections other than its logs, nvidia-smi, lspci and ibstat");
    reader->bug_report = 0;
}

/* Whether TEXT is a prompt, a fence or a bound of a bug report, none of which is any tool's output. */
static bool read_boundary(SectionReader *reader, const char *text)
{
    Prompt prompt;
    if (g_str_has_prefix(text, BUG_REPORT_START)) {
        if (reader->bug_report)
            end_bug_report(reader, false);
        end_command(reader);
        reader->bug_report = reader->line;
        reader->reports_before = reader->paste->reports->len;
    } else if (reader->bug_report && g_str_has_prefix(text, BUG_REPORT_END)) {
        end_bug_report(reader, true);
    } else if (line_is_fence(text) || (reader->bug_report && g_str_has_prefix(text, "________"))) {
        end_section(reader);
        unread_end_paragraph(&reader->unread);
    } else if (!reader->bug_report && prompt_read(text, &prompt)) {
        start_command(reader, &prompt);
    } else {
        return false;
    }
    return true;
}

/* The command has printed known output, so any unread lines before that, such as the date above nvidia-smi's
 * table, were only its preamble. */
static void see_output(SectionReader *reader)
{
    reader->unread.tool = NULL;
}

static void start_section(SectionReader *reader, const PasteForm *form, size_t indent)
{
    see_output(reader);
    for (const char *const *tool = form->tools; *tool; tool++)
        prompt_take_awaited(&reader->prompt, *tool);
    unread_end_paragraph(&reader->unread);
    end_section(reader);
    unread_end_paragraph(&reader->unread);
    reader->form = form;
    reader->first_line = reader->line;
    reader->indent = indent;
    g_string_truncate(reader->section, 0);
}

/* A console may print a line of the log amid any other output. A syslog has other programs' lines too. */
static bool read_log_line(SectionReader *reader, const char *text, bool indented)
{
    LogLine read = log_line_read(text);
    bool counts = read.author != LOGGED_BY_OTHER || (!read.program && kernel_log_has_match(text, read.end));
    if (!counts && !read.program && !(indented && reader->after_log && !reader->form))
        return false;
    reader->has_log |= counts;
    if (!counts && read.program && !reader->bug_report) {
        /* These two forms do not count: a list of GPUs shows nothing, and lsblk's table starts like
         * kubectl's. */
        const PasteForm *form = form_started_by(read.message);
        unread_add_logged(&reader->unread, read.message, place_of(reader, reader->line),
                          form && form != &paste_smi_nvlinks && form != &paste_kubectl_table);
    }
    see_output(reader);
    unread_see_log(&reader->unread, !counts || read.message > text);
    skip_line(reader);
    return true;
}

/* A form that knows its lines only by their layout must not swallow another program's complaint. */
static bool continues_section(const SectionReader *reader, const char *line)
{
    const PasteForm *form = reader->form;
    return form && form->continues(line) &&
           !(reader->interrupted && !form->strict && unread_is_alarming(line));
}

static void read_line(SectionReader *reader, const char *line)
{
    size_t indent = strspn(line, " \t");
    const char *text = line + indent;
    if (!*text || *text == '\n') {
        skip_line(reader);
        reader->interrupted = true;
        reader->after_log = false;
        if (!reader->unread.tool)
            unread_end_paragraph(&reader->unread);
        return;
    }
    const PasteForm *started = form_started_by(text);
    if (!started && read_boundary(reader, text))
        return;
    if (started && (started != reader->form || indent < reader->indent))
        start_section(reader, started, indent);
    const char *own = line + MIN(indent, reader->indent);
    if (started || continues_section(reader, own)) {
        g_string_append_len(reader->section, own, paste_next_line(own) - own);
        reader->has_log = reader->has_log || (*text == '[' && log_line_read(text).author != LOGGED_BY_OTHER);
        reader->interrupted = reader->after_log = false;
    } else if (!(reader->after_log = read_log_line(reader, text, indent > 0))) {
        /* One stray line, such as an error or a row of dots, does not end a section. */
        if (reader->interrupted)
            end_section(reader);
        skip_line(reader);
        reader->interrupted = true;
        leave(reader, line, reader->line);
    }
}

void sections_read(Paste *paste, const char *text, long line, const GArray *places)
{
    g_autoptr(GString) section = g_string_new(NULL);
    SectionReader reader = { paste, places, line, unread_begin(paste), .section = section };
    for (const char *at = text; *at; at = paste_next_line(at), reader.line++)
        read_line(&reader, at);
    if (reader.bug_report)
        end_bug_report(&reader, false);
    end_command(&reader);
    unread_end(&reader.unread);
    /* The rules get all of the text, since some of their messages have several lines and no prefix. */
    if (reader.has_log || kernel_log_has_match(text, strchr(text, '\0'))) {
        paste_keep(&paste->log, text);
        paste->sections++;
    }
}
