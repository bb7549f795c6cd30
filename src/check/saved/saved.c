#include "check/saved/saved.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "check/saved/pastes.h"
#include "check/saved/tables.h"
#include "gpu/nvidia/smi.h"
#include "kube/objects/objects.h"
#include "node/machine.h"

enum { MOST_BANNER_LINES = 100000, LINE_START = 200 };

typedef enum { FORM_NONE, FORM_JSON, FORM_YAML, FORM_SNAPSHOT, FORM_TEXT } Form;

static Form form_of(const char *start, size_t size)
{
    g_autofree char *line = g_strndup(start, MIN(size, LINE_START));
    const char *text = line + strspn(line, " \t");
    if (snapshot_starts(line))
        return FORM_SNAPSHOT;
    /* A shell's prompt can start with a bracket too, and a line of the kernel's with a number in braces. */
    if ((*text == '{' && !g_ascii_isdigit(text[1])) ||
        (*text == '[' && strchr("{\n", text[1 + strspn(text + 1, " ")])))
        return FORM_JSON;
    static const char *const yaml_starts[] = { "apiVersion:", "kind:", "items:", "metadata:",
                                               "- apiVersion:" };
    for (size_t i = 0; i < G_N_ELEMENTS(yaml_starts); i++)
        if (g_str_has_prefix(text, yaml_starts[i]))
            return FORM_YAML;
    return smi_starts(text) || smi_nvlinks_start(text) || tables_start(text) || paste_starts(text)
               ? FORM_TEXT
               : FORM_NONE;
}

/* Notes a line that is part of no snapshot and shows that the file has evidence, in case it turns out to be
 * unreadable. A log beside it must not then pass for the whole node. */
static void note_evidence(SavedFacts *saved, const SavedInput *input, const char *start, size_t size)
{
    char line[LINE_START + 1];
    *(char *)mempcpy(line, start, MIN(size, LINE_START)) = '\0';
    if (!saved->stray_snapshot && snapshot_is_mentioned(line))
        saved->stray_snapshot = input->line;
    if (!saved->smi_output &&
        (strstr(line, "=NVSMI LOG=") || strstr(line, "| NVIDIA-SMI ") || strstr(line, "<nvidia_smi_log")))
        saved->smi_output = input->line;
}

static void note_unread(SavedFacts *saved, const char *name, guint machines_before)
{
    bool reported = false;
    for (guint i = machines_before; i < saved->machines->len; i++) {
        const MachineDetails *machine = ((const Node *)saved->machines->pdata[i])->machine;
        reported |= machine && machine->driver;
    }
    if (saved->stray_snapshot) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "%s:%ld: a snapshot has lost its first line, or its lines have gained a prefix", name,
                     saved->stray_snapshot);
        subject_hint(saved->whole,
                     "keep what 'seatrial snapshot' prints unchanged; its -e ssh takes many at once");
    }
    if (saved->smi_output && !reported) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "%s:%ld: this output of nvidia-smi was not read", name, saved->smi_output);
        subject_hint(saved->whole, "save what 'nvidia-smi -q' prints, with nothing before its lines");
    }
    saved->stray_snapshot = saved->smi_output = 0;
}

static bool too_large(const SavedInput *input, Error **err)
{
    error_set(err, "%s: larger than the limit of %d MiB", input->name, SAVED_MOST_TEXT_MIB);
    return error_hint(err, "only JSON and YAML can be of any size");
}

static void visit(json_t *object, void *data)
{
    SavedFacts *saved = data;
    const char *token = json_text_at(object, "metadata.continue");
    const char *kind = json_text_at(object, "kind");
    /* kubectl writes a list's kind after its items, and YAML has no other sign of its end. */
    if ((token && *token) || (!kind && json_at(object, "apiVersion") && json_at(object, "items"))) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "a file holds only the start of a longer list");
        subject_hint(saved->whole, "save all that 'kubectl get' prints");
    }
    /* An empty list is an answer too. */
    saved->lists += kind && g_str_has_suffix(kind, "List");
    cluster_add(saved->cluster, object);
}

/* Listings of NVLinks belong to the only report, or else make one of their own. */
static void add_nvlinks(Pool *pool, const char *name, const char *text, GPtrArray *reports)
{
    GpuDriver *driver = reports->len == 1 ? (GpuDriver *)((SmiReport *)reports->pdata[0])->driver
                                          : gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    if (!smi_add_nvlinks(driver, text) || reports->len == 1)
        return;
    SmiReport *report = pool_alloc(pool, sizeof *report);
    *report = (SmiReport){ pool_text(pool, name), driver };
    g_ptr_array_add(reports, report);
}

/* Each of nvidia-smi's reports is of a machine. What else was pasted is of that machine if there is just one,
 * and otherwise of one that is named after the file. */
static bool add_machines(SavedFacts *saved, const char *name, const char *text, long line, Error **err)
{
    Pool *pool = saved->cluster->pool;
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    if (!smi_parse(pool, name, text, line, reports, err))
        return false;
    add_nvlinks(pool, name, text, reports);
    Node *node = NULL;
    EACH(const SmiReport, report, reports) {
        node = machine_node_of_report(pool, report->name, report->driver, saved->options.vendor);
        g_ptr_array_add(saved->machines, node);
    }
    g_autoptr(Snapshot) pasted = paste_read(text);
    if (pasted->items->len == 0)
        return true;
    if (reports->len != 1) {
        g_ptr_array_add(saved->machines, node = node_new(pool, pool_text(pool, name)));
        node->machine = pool_alloc(pool, sizeof *node->machine);
    }
    health_inspect(node, pool, pasted, NULL, &saved->options);
    return true;
}

/* Tables and reports, which a ticket may have in any order, as far as the next JSON or YAML. */
static bool read_text(SavedFacts *saved, SavedInput *input, Error **err)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    long first = input->line;
    size_t size;
    for (const char *line; (line = input_peek_line(input, &size)); input_take(input, size)) {
        Form form = g_ascii_isspace(*line) ? FORM_NONE : form_of(line, size);
        if (form != FORM_NONE && form != FORM_TEXT)
            break;
        note_evidence(saved, input, line, size);
        if (g_string_append_len(bytes, line, (gssize)size)->len > SAVED_MOST_TEXT_MIB * MIB)
            return too_large(input, err);
    }
    g_autofree char *text = text_printable(bytes->str, bytes->len);
    tables_parse(saved->cluster, text);
    return add_machines(saved, input->name, text, first, err);
}

/* They are judged one at a time, and only their findings are kept. */
static bool read_snapshot(SavedFacts *saved, SavedInput *input, Error **err)
{
    GString *text = g_string_new(NULL);
    long first = input->line;
    size_t size;
    bool ended = false;
    for (const char *line; !ended && text->len <= SNAPSHOT_MOST_MIB * MIB &&
                           (line = input_peek_line(input, &size)) && (!text->len || !snapshot_starts(line));
         input_take(input, size)) {
        g_string_append_len(text, line, (gssize)size);
        ended = snapshot_ends(line);
    }
    bool fits = text->len <= SNAPSHOT_MOST_MIB * MIB;
    g_autoptr(Snapshot) snapshot = snapshot_parse(g_string_free(text, FALSE), err);
    if (snapshot && !fits)
        error_set(err, "a snapshot is larger than the limit of %d MiB", SNAPSHOT_MOST_MIB);
    if (!snapshot || !fits)
        return error_prefix(err, "%s:%ld", input->name, first);
    Pool *pool = saved->cluster->pool;
    Node *node = health_examine(pool, snapshot, NULL, &saved->options);
    node->name = node->name ?: pool_printf(pool, "%s:%ld", input->name, first);
    g_ptr_array_add(saved->machines, node);
    return true;
}

static bool read_form(SavedFacts *saved, SavedInput *input, Form form, Error **err)
{
    if (form == FORM_TEXT)
        return read_text(saved, input, err);
    if (form == FORM_SNAPSHOT)
        return read_snapshot(saved, input, err);
    return (form == FORM_JSON ? objects_read_json : objects_read_yaml)(input, visit, saved, err);
}

static bool read_forms(SavedFacts *saved, SavedInput *input, Error **err)
{
    long before = saved->cluster->objects + saved->machines->len + saved->lists;
    guint machines = saved->machines->len;
    size_t size;
    const char *line;
    for (int skipped = 0; skipped < MOST_BANNER_LINES && (line = input_peek_line(input, &size));) {
        Form form = form_of(line, size);
        if (form == FORM_NONE) {
            note_evidence(saved, input, line, size);
            input_take(input, size);
        } else if (!read_form(saved, input, form, err)) {
            return false;
        }
        skipped = form == FORM_NONE ? skipped + 1 : 0;
    }
    if (input->failure)
        return error_set(err, "cannot read %s: %s", input->name, g_strerror(input->failure));
    note_unread(saved, input->name, machines);
    if (saved->cluster->objects + saved->machines->len + saved->lists > before)
        return true;
    error_set(err, "%s: there is nothing in it to check", input->name);
    return error_hint(err, "take the output of 'seatrial snapshot', 'kubectl get nodes,pods,ds -A -o json', "
                           "'nvidia-smi -q' or 'dmesg', and " SAVE_AS_UTF8);
}

bool saved_read_stream(SavedFacts *saved, const char *name, FILE *file, Error **err)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(Decoder) decoder = decoder_new();
    return read_forms(saved, &(SavedInput){ name, buffer, .line = 1, .file = file, .decoder = decoder }, err);
}

bool saved_read(SavedFacts *saved, const char *path, Error **err)
{
    if (text_is(path, "-"))
        return saved_read_stream(saved, "standard input", stdin, err);
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    bool read = saved_read_stream(saved, path, file, err);
    fclose(file);
    return read;
}
