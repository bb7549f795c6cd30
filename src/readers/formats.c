#include "readers/formats.h"

#include "base/data/decode.h"
#include "base/text.h"
#include "readers/crashes.h"
#include "readers/sources.h"

#define ADDRESS(name) &format_##name,

const ToolFormat *const tool_formats[] = { TOOL_FORMATS(ADDRESS) NULL };

const ToolFormat *format_named(const char *name)
{
    const ToolFormat *const *format = tool_formats;
    while (*format && !text_is((*format)->name, name))
        format++;
    return *format;
}

static bool has_mark(const ToolFormat *format, const char *text)
{
    const char *const *mark = format->marks;
    while (*mark && !strstr(text, *mark))
        mark++;
    return *mark;
}

static GPtrArray *refuse(const char *file, const char *bytes, size_t size, const ToolFormat *nearest,
                         Error **err)
{
    static const char *const magics[] = { "\x1f\x8b", "PK\3\4", "BZh", "\3757zXZ", "\x28\xb5\x2f\xfd" };
    error_set(err, "%s: %s", file, size ? "not the output of a tool that seatrial can read" : "it is empty");
    error_hint(err, "`seatrial import --help` lists the formats, and --reader names one; if the file is not "
                    "UTF-8, " SAVE_AS_UTF8);
    if (nearest) {
        error_set(err, "%s: this looks like %s, but has no results in a form that seatrial reads", file,
                  nearest->name);
        error_hint(err, "%s", nearest->advice);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
        if (size >= strlen(magics[i]) && memcmp(bytes, magics[i], strlen(magics[i])) == 0)
            error_hint(err, "it is compressed: unpack it first");
    return NULL;
}

/* Reads the text of LOG, which SOURCE wrote if that is not NULL, in each of FORMATS. */
static void read_text(ToolLog *log, const GPtrArray *formats, const char *source)
{
    guint first = log->runs->len;
    EACH(const ToolFormat, format, formats) {
        log->format = format;
        if (!source || has_mark(format, log->text))
            format->read(log);
    }
    crashes_find(log, first);
    for (guint i = first; i < log->runs->len; i++) {
        ToolRun *run = log->runs->pdata[i];
        run->places = NULL;
        tool_run_label(run->variant, "source", source);
    }
}

/* A prefix that is on only one line is more likely to be a line number than a source. */
static bool has_results(const LogSource *source, const GPtrArray *formats)
{
    EACH(const ToolFormat, format, formats)
        if (source->places->len > 1 && has_mark(format, source->text->str))
            return true;
    return false;
}

/* Whether the tool ran in several of SOURCES, as the same mark in two of them shows. */
static bool ran_apart(const GPtrArray *sources, const GPtrArray *formats)
{
    EACH(const ToolFormat, format, formats)
        for (const char *const *mark = format->marks; *mark; mark++) {
            int count = 0;
            EACH(const LogSource, source, sources)
                if (source->places->len > 1 && (source->host || format->writers != WRITERS_ALL) &&
                    strstr(source->text->str, *mark) && ++count == 2)
                    return true;
        }
    return false;
}

/* If other hosts gave results, a host that printed only something else has failed to run the tool. */
static void fail_silent_hosts(ToolLog *log, const GPtrArray *sources, const GPtrArray *formats)
{
    bool any = false;
    EACH(const LogSource, source, sources)
        any |= source->host && has_results(source, formats);
    EACH(const ToolFormat, format, formats)
        any &= format->writers == WRITERS_ALONE;
    EACH(const LogSource, source, sources) {
        if (!any || !source->host || !source->places->len || has_results(source, formats))
            continue;
        ToolRun *run = tool_run_begin(log);
        tool_run_label(run->variant, "source", source->name);
        tool_run_fail(run, g_array_index(source->places, guint, 0), "%s gave no results, and said '%.*s'",
                      source->name, (int)MIN(strcspn(source->text->str, "\n"), 400), source->text->str);
    }
}

static void read_sources(ToolLog *log, const GPtrArray *sources, const GPtrArray *formats)
{
    if (!ran_apart(sources, formats)) {
        const char *host = NULL;
        EACH(const LogSource, source, sources)
            host = source->host && has_results(source, formats) ? source->name : host;
        read_text(log, formats, host);
    } else {
        /* The sources without results come last, and can only add failures. */
        for (int rest = 0; rest < 2; rest++)
            EACH(const LogSource, source, sources) {
                ToolLog part = { log->format, log->file,    source->text->str,
                                 log->runs,   log->command, source->places };
                if (has_results(source, formats) != rest)
                    read_text(&part, formats, rest ? NULL : source->name);
                log->format = part.format;
            }
    }
    fail_silent_hosts(log, sources, formats);
}

GPtrArray *formats_read(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                        Error **err)
{
    return formats_read_output(format, file, bytes, size, NULL, err);
}

GPtrArray *formats_read_output(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                               const char *command, Error **err)
{
    g_autoptr(GPtrArray) sources = NULL;
    g_autofree char *text = sources_split(bytes, size, &sources);
    if (!text) {
        error_set(err, "%s: as text it is larger than the limit of %s", file, bytes_rounded(LOG_LIMIT).text);
        error_hint(err, "check that this is the right file, and " SAVE_AS_UTF8);
        return NULL;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)tool_run_free);
    ToolLog log = { NULL, file, text, runs, command };
    g_autoptr(GPtrArray) formats = g_ptr_array_new();
    for (const ToolFormat *const *each = tool_formats; *each; each++)
        if (format ? *each == format : has_mark(*each, text))
            g_ptr_array_add(formats, (void *)*each);
    if (sources)
        read_sources(&log, sources, formats);
    else
        read_text(&log, formats, NULL);
    if (!runs->len && !format)
        return refuse(file, bytes, size, log.format, err);
    if (!runs->len) {
        ToolRun *run = tool_run_begin(&log);
        tool_run_fail(run, 0, "it has no results of %s", format->name);
        attempt_hint(run->attempt, "%s", format->advice);
    }
    EACH(ToolRun, run, runs)
        tool_run_end(run);
    return g_steal_pointer(&runs);
}
