/* The Phoronix Test Suite's composite.xml: a run for each System, with a metric for each Result. */
#include "base/data/xml.h"
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

#define ROOT "<PhoronixTestSuite"

typedef struct {
    const char *system, *value, *raw, *json;
    long line;
} PhoronixEntry;

typedef struct {
    const char *profile, *title, *description, *scale, *proportion, *display, *version, *arguments;
    const char *name;
    GPtrArray *entries;
} Test;

typedef struct {
    ToolLog *log;
    Pool *pool;
    GStringChunk *texts;
    bool in_system;
    GPtrArray *tests;
    Test *test;
    PhoronixEntry *entry;
    GHashTable *systems; /* name to ToolRun */
} ResultFile;

static ToolRun *system_named(ResultFile *file, const char *name)
{
    ToolRun *run = g_hash_table_lookup(file->systems, name);
    if (!run) {
        g_hash_table_insert(file->systems, (void *)name, run = tool_run_begin(file->log));
        tool_run_label(run->setting, "system", name);
    }
    return run;
}

static void on_start(XmlWalk *walk, const char *name, G_GNUC_UNUSED const char *id)
{
    ResultFile *file = walk->data;
    if (walk->depth == 2) {
        file->in_system = text_is(name, "System");
        file->test = text_is(name, "Result") ? pool_alloc(file->pool, sizeof(Test)) : NULL;
        if (file->test) {
            *file->test = (Test){ "", "", "", "", "", "", "", "", .entries = pool_array(file->pool) };
            g_ptr_array_add(file->tests, file->test);
        }
    } else if (walk->depth == 4 && file->test) {
        file->entry = pool_alloc(file->pool, sizeof(PhoronixEntry));
        *file->entry = (PhoronixEntry){ "", "", "", "", walk->line };
    }
}

static const char **field_named(ResultFile *file, int depth, const char *name)
{
    Test *test = file->test;
    PhoronixEntry *entry = file->entry;
    if (test && depth == 3)
        return text_is(name, "Identifier")      ? &test->profile
               : text_is(name, "Title")         ? &test->title
               : text_is(name, "Description")   ? &test->description
               : text_is(name, "AppVersion")    ? &test->version
               : text_is(name, "Arguments")     ? &test->arguments
               : text_is(name, "Scale")         ? &test->scale
               : text_is(name, "Proportion")    ? &test->proportion
               : text_is(name, "DisplayFormat") ? &test->display
                                                : NULL;
    if (test && depth == 5)
        return text_is(name, "Identifier")  ? &entry->system
               : text_is(name, "Value")     ? &entry->value
               : text_is(name, "RawString") ? &entry->raw
               : text_is(name, "JSON")      ? &entry->json
                                            : NULL;
    return NULL;
}

static void on_end(XmlWalk *walk, const char *name, const char *text)
{
    ResultFile *file = walk->data;
    const char **field = field_named(file, walk->depth, name);
    if (field)
        *field = g_string_chunk_insert(file->texts, text);
    else if (file->in_system && walk->depth == 3 && text_is(name, "Identifier"))
        system_named(file, g_string_chunk_insert(file->texts, text));
    else if (file->test && walk->depth == 4 && text_is(name, "Entry"))
        g_ptr_array_add(file->test->entries, file->entry);
}

/* pts/stream-1.2.0 and "Type: Copy - Threads: 2" give stream_copy_2. */
static char *name_test(const Test *test)
{
    const char *slash = strrchr(test->profile, '/'), *profile = slash ? slash + 1 : test->profile;
    const char *version = strrchr(profile, '-');
    g_autoptr(GString) text = g_string_new(*profile ? profile : test->title);
    if (version && g_ascii_isdigit(version[1]) && strchr(version, '.'))
        g_string_truncate(text, (size_t)(version - profile));
    g_auto(GStrv) options = g_strsplit(test->description, " - ", -1);
    for (char **option = options; *option; option++)
        g_string_append(g_string_append_c(text, ' '),
                        strstr(*option, ": ") ? strstr(*option, ": ") : *option);
    return name_from(text->str);
}

static guint count_use(GHashTable *uses, const char *name)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) + 1;
    g_hash_table_insert(uses, (void *)name, GUINT_TO_POINTER(count));
    return count;
}

/* Results of one name are told apart by their units, and failing that by a number. */
static void name_tests(ResultFile *file)
{
    g_autoptr(GHashTable) plain = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) full = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(Test, test, file->tests)
        count_use(plain, test->name = pool_keep(file->pool, name_test(test), g_free));
    EACH(Test, test, file->tests) {
        if (GPOINTER_TO_UINT(g_hash_table_lookup(plain, test->name)) > 1) {
            g_autofree char *unit = name_from(test->scale);
            test->name = pool_printf(file->pool, "%s_%.14s", test->name, unit);
        }
        guint use = count_use(full, test->name);
        if (use > 1)
            test->name = pool_printf(file->pool, "%s#%u", test->name, use);
    }
}

static void add_entry(ToolRun *run, const Test *test, const PhoronixEntry *entry, bool repeated)
{
    double value = word_number((Word){ entry->value, (int)strlen(entry->value) });
    bool side = !*test->profile; /* such as the time that it took to install */
    json_auto_t *about = strstr(entry->json, "\"error\"") ? json_loads(entry->json, 0, NULL) : NULL;
    const char *cause = json_text_at(about, "error");
    /* The value is only the mean of the runs that succeeded. */
    if (*entry->value && cause && *cause && !side)
        tool_run_fail(run, entry->line, "a run of %s failed: %s", test->name, cause);
    if (!*entry->value && !side) {
        tool_run_fail(run, entry->line, "%s has no result%s%s", test->name, cause ? ": " : "",
                      cause ? cause : "");
    } else if (strstr(test->display, "PASS_FAIL")) {
        value = strstr(entry->value, "PASS") && !strstr(entry->value, "FAIL");
        if (!value)
            tool_run_fail(run, entry->line, "%s reports '%s'", test->name, entry->value);
    } else if (*test->display && !text_is(test->display, "BAR_GRAPH")) {
        return;
    } else if (isnan(value) && !side) {
        tool_run_fail(run, entry->line, "%s: expected a number, found '%s'", test->name, entry->value);
    } else if (value == 0 && !side && text_is(test->proportion, "HIB")) {
        tool_run_fail(run, entry->line, "%s has a result of 0", test->name);
    }
    if (repeated)
        return;
    tool_run_add(run, test->name, value,
                 (Measure){ *test->scale ? g_intern_string(test->scale) : NULL,
                            text_is(test->proportion, "LIB"), side });
    if (*entry->raw && !json_at(run->attempt->notes, "runs"))
        attempt_note(run->attempt, "runs", json_object());
    if (*entry->raw)
        json_object_set_new(json_at(run->attempt->notes, "runs"), test->name, json_text(entry->raw));
}

/* A metric's name leaves out the versions and the arguments, so a digest of them tells unlike runs apart. It
 * does not depend on the order of the tests. */
static void add_to_digest(ToolRun *run, const Test *test)
{
    g_autofree char *all = g_strjoin("\n", test->profile, test->version, test->arguments, test->scale, NULL),
                    *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, all, -1);
    hash[8] = '\0';
    guint64 sum = g_ascii_strtoull(json_text_at(run->variant, "tests") ?: "0", NULL, 16) +
                  g_ascii_strtoull(hash, NULL, 16);
    json_object_set_new(run->variant, "tests", json_sprintf("%08x", (guint32)sum));
}

static void add_tests(ResultFile *file)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* the last test that each run had */
    name_tests(file);
    EACH(Test, test, file->tests)
        EACH(const PhoronixEntry, entry, test->entries) {
            ToolRun *run = system_named(file, entry->system);
            add_entry(run, test, entry, g_hash_table_lookup(latest, run) == test);
            if (*test->profile)
                add_to_digest(run, test);
            g_hash_table_insert(latest, run, test);
        }
}

static void read_file(ToolLog *log, const char *text, size_t size, long line)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autoptr(GHashTable) systems = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Error) err = NULL;
    ResultFile file = { log, pool, texts, .tests = pool_array(pool), .systems = systems };
    XmlWalk walk = { on_start, on_end, &file, line };
    guint first = log->runs->len;
    xml_walk(&walk, text, size, &err);
    add_tests(&file);
    if (log->runs->len == first)
        tool_run_begin(log);
    for (guint i = first; err && i < log->runs->len; i++)
        tool_run_fail(log->runs->pdata[i], walk.line, "its XML is cut off or damaged: %s", err->message);
}

static void read_phoronix(ToolLog *log)
{
    long line = 1;
    const char *counted = log->text;
    for (const char *at = strstr(counted, ROOT), *next; at; at = next) {
        for (const char *c; (c = memchr(counted, '\n', (size_t)(at - counted))); line++)
            counted = c + 1;
        counted = at;
        next = strstr(at + 1, ROOT);
        read_file(log, at, next ? (size_t)(next - at) : strlen(at), line);
    }
}

const ToolFormat format_phoronix = {
    "phoronix", { ROOT }, "use the composite.xml in the result's folder", read_phoronix
};
