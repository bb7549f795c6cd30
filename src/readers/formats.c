#include "readers/formats.h"

#include "base/text.h"
#include "readers/finder.h"

const Format *const tool_formats[] = { &format_nccl_tests,
                                       &format_phoronix,
                                       &format_tf_cnn_benchmarks,
                                       &format_openalpr,
                                       &format_fio,
                                       &format_iperf3,
                                       &format_stress_ng,
                                       &format_sysbench,
                                       &format_osu,
                                       &format_hep_score,
                                       NULL };

const Format *format_named(const char *name)
{
    const Format *const *format = tool_formats;
    while (*format && !text_is((*format)->name, name))
        format++;
    return *format;
}

/* A bit for each of tool_formats whose marks TEXT has. */
static guint detect(const char *text)
{
    Finder finder = { 0 };
    guint64 marks[G_N_ELEMENTS(tool_formats)] = { 0 };
    for (int i = 0; tool_formats[i]; i++)
        for (const char *const *mark = tool_formats[i]->marks; *mark; mark++)
            marks[i] |= finder_add(&finder, *mark);
    guint64 found = finder_scan(&finder, text);
    guint formats = 0;
    for (int i = 0; tool_formats[i]; i++)
        formats |= (found & marks[i] ? 1U : 0) << i;
    return formats;
}

static GPtrArray *refuse(const char *file, const char *bytes, size_t size, const Format *nearest, Error **err)
{
    static const char *const magics[] = { "\x1f\x8b", "PK\3\4", "BZh", "\3757zXZ", "\x28\xb5\x2f\xfd" };
    error_set(err, "%s: %s", file, size ? "not the output of a tool that seatrial can read" : "it is empty");
    error_hint(err, "`seatrial import --help` lists the formats, and --reader names one");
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

GPtrArray *formats_read(const Format *format, const char *file, const char *bytes, size_t size, Error **err)
{
    g_autofree char *text = log_clean(bytes, size);
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    guint detected = format ? 0 : detect(text);
    Source source = { NULL, file, text, trials };
    for (const Format *const *each = tool_formats; *each; each++)
        if (format ? *each == format : detected >> (each - tool_formats) & 1) {
            source.format = *each;
            (*each)->read(&source);
        }
    if (!trials->len && !format)
        return refuse(file, bytes, size, source.format, err);
    if (!trials->len) {
        Trial *trial = trial_begin(&source);
        trial_fail(trial, 0, "it has no results of %s", format->name);
        attempt_hint(trial->attempt, "%s", format->advice);
    }
    EACH(Trial, trial, trials)
        trial_end(trial);
    return g_steal_pointer(&trials);
}
