#include "readers/formats.h"

#include "base/data/decode.h"
#include "base/text.h"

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

GPtrArray *formats_read(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                        Error **err)
{
    g_autofree char *text = log_clean(bytes, size);
    if (!text) {
        error_set(err, "%s: as text it is larger than the limit of %s", file, bytes_rounded(LOG_LIMIT).text);
        error_hint(err, "check that this is the right file, and " SAVE_AS_UTF8);
        return NULL;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)tool_run_free);
    ToolLog log = { NULL, file, text, runs };
    for (const ToolFormat *const *each = tool_formats; *each; each++)
        if (format ? *each == format : has_mark(*each, text)) {
            log.format = *each;
            (*each)->read(&log);
        }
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
