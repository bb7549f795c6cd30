#include "check/saved/saved.h"

#include "base/os/file.h"
#include "check/saved/forms.h"
#include "check/saved/hosts.h"
#include "check/saved/pasted-nodes.h"
#include "check/saved/pasted-peers.h"
#include "check/saved/sections.h"
#include "check/saved/unread.h"
#include "kube/objects/objects.h"

#include <fcntl.h>
#include <zlib.h>

enum { MOST_HOSTS = 20000 };

typedef enum { FORM_TEXT, FORM_JSON, FORM_YAML, FORM_SNAPSHOT } Form;

/* What is kept while one file is read. */
typedef struct {
    const char *name;
    GPtrArray *pastes;   /* of Paste: the file's own first, then those of its ranks, pods and prompts */
    GHashTable *by_name; /* of all but the first */
    long room;           /* the bytes left for copying a host list's lines to each host */
    long sections;       /* of the hosts' pastes, which outlast the file */
} SavedFile;

/* One pass over a text. The first pass reads the file itself, and then each machine's lines get a pass of
 * their own. */
typedef struct {
    SavedFacts *saved;
    SavedFile *file;
    Paste *paste;
    const GArray *places; /* of that machine's lines, or NULL for the file itself */
} SavedPass;

static bool read_forms(const SavedPass *pass, SavedInput *input, Error **err);

/* A prompt or a line of the kernel's can start with a bracket too, and Jira's fence with a brace. */
static Form form_of(const char *line)
{
    const char *text = line + strspn(line, " \t"), *second = text + (*text && *text != '\n');
    second += strspn(second, " \t");
    if (snapshot_starts(line))
        return FORM_SNAPSHOT;
    if ((*text == '{' && strchr("\"}\n", *second)) || (*text == '[' && strchr("{\n", *second)))
        return FORM_JSON;
    return line_start_among(text, WORDS("apiVersion:", "kind:", "items:", "metadata:", "- apiVersion:"))
               ? FORM_YAML
               : FORM_TEXT;
}

static void visit(json_t *object, void *data)
{
    const SavedPass *pass = data;
    SavedFacts *saved = pass->saved;
    const char *token = json_text_at(object, "metadata.continue");
    const char *kind = json_text_at(object, "kind");
    /* kubectl writes a list's kind after its items, and YAML has no other sign of its end. */
    if ((token && *token) || (!kind && json_at(object, "apiVersion") && json_at(object, "items"))) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "a file holds only the start of a longer list");
        subject_hint(saved->whole, "save all that 'kubectl get' prints");
    } else if (json_object_size(object) && !kind && !json_at(object, "metadata") &&
               !json_at(object, "items")) {
        paste_note(pass->paste, HEALTH_UNVERIFIED,
                   "take it out of the file; 'seatrial import' judges the results of tests",
                   "this JSON or YAML is no object of Kubernetes, and was not judged");
    }
    long before = saved->cluster->objects;
    cluster_add(saved->cluster, object);
    if (saved->cluster->objects > before && text_is(kind, "Node"))
        paste_judge_rdma_resources(saved->cluster, object);
    /* An empty list is an answer too. */
    pass->paste->sections += saved->cluster->objects > before || (kind && g_str_has_suffix(kind, "List"));
}

static bool too_large(const char *name, Error **err)
{
    error_set(err, "%s: larger than the limit of %d MiB", name, SAVED_MOST_TEXT_MIB);
    return error_hint(err, "only JSON, YAML and snapshots can be of any size");
}

/* Finds or creates the paste for an origin, or returns NULL if there are too many. A host's paste is shared
 * by all files, but a rank's belongs to one file. */
static Paste *find_paste(const SavedPass *pass, OriginKind kind, const char *name)
{
    SavedFacts *saved = pass->saved;
    SavedFile *file = pass->file;
    if (kind == ORIGIN_UNKNOWN)
        return pass->paste;
    g_autofree char *own = kind == ORIGIN_TASK && !strchr(name, '/')
                               ? g_strdup_printf("%s[%s]", file->name, name)
                               : g_strdup(name);
    GPtrArray *all = kind == ORIGIN_HOST ? saved->hosts : file->pastes;
    GHashTable *by_name = kind == ORIGIN_HOST ? saved->hosts_by_name : file->by_name;
    Paste *paste = g_hash_table_lookup(by_name, own);
    if (!paste && all->len < MOST_HOSTS) {
        g_ptr_array_add(all, paste = paste_new(saved->cluster, own, kind != ORIGIN_PROMPT));
        g_hash_table_insert(by_name, (void *)paste->name, paste);
    }
    return paste;
}

static bool read_origin(const SavedPass *outer, const Origin *origin, Error **err)
{
    SavedFile *file = outer->file;
    SavedPass pass = { outer->saved, file, find_paste(outer, origin->kind, origin->name), origin->places };
    if (!pass.paste) {
        error_set(err, "%s: it names more than the limit of %d machines", file->name, MOST_HOSTS);
        return error_hint(err, "check them a part at a time");
    }
    g_autofree char *shown = g_strdup_printf("%s, counting the lines of %s", file->name, pass.paste->name);
    long before = pass.paste->sections;
    pass.paste->file = file->name;
    bool read = read_forms(&pass, &(SavedInput){ shown, origin->text, .line = 1 }, err);
    file->sections += origin->kind == ORIGIN_HOST ? pass.paste->sections - before : 0;
    return read;
}

/* Takes BYTES and returns them as clean text. It removes the byte order marks of files that were joined with
 * cat, and the code fences that a chat puts on a block's first and last lines. */
static char *plain_text(GString *bytes)
{
    const char *at = bytes->str;
    while ((*at >= ' ' && *at <= '~') || *at == '\n' || *at == '\t')
        at++;
    if (!*at && !strstr(bytes->str, "```"))
        return g_string_free(bytes, FALSE);
    g_autofree char *text = text_printable(bytes->str, bytes->len);
    g_string_free(bytes, TRUE);
    return text_replace(text, "(?m)\ufeff|^```(?![\\w-]*$)|(?<=[^\\s`>])```$", "");
}

/* A line that ends with a brace opens a result of Ansible's. */
static bool has_output(const char *text)
{
    for (const char *line = text; *line; line = paste_next_line(line))
        if (sections_start(line + strspn(line, " \t")))
            return true;
    return strstr(text, "{\n");
}

/* Reads the text up to the next JSON, YAML or snapshot. Those do not end it if they are indented within a
 * tool's output, or inside a bug report, which includes JSON files. */
static bool read_text(const SavedPass *pass, SavedInput *input, Error **err)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    long first = input->line;
    bool begun = false, bug_report = false;
    size_t size;
    for (const char *line; (line = input_peek_line(input, &size)); input_take(input, size)) {
        if (!bug_report && form_of(line) != FORM_TEXT &&
            !(line_is_indented(line) && (begun = begun || has_output(bytes->str))))
            break;
        bug_report = g_str_has_prefix(line, BUG_REPORT_START) ||
                     (bug_report && !g_str_has_prefix(line, BUG_REPORT_END));
        if (g_string_append_len(bytes, line, (gssize)size)->len > SAVED_MOST_TEXT_MIB * MIB)
            return too_large(input->name, err);
    }
    g_autofree char *text = plain_text(g_steal_pointer(&bytes));
    unread_drop_broken_end(pass->paste, text);
    g_autoptr(GPtrArray) origins = pass->places ? NULL : hosts_split(text, first, &pass->file->room);
    if (pass->file->room < 0)
        return too_large(input->name, err);
    if (!origins)
        sections_read(pass->paste, text, first, pass->places);
    g_clear_pointer(&text, g_free);
    EACH(const Origin, origin, origins)
        if (origin->kind != ORIGIN_LIST && !read_origin(pass, origin, err))
            return false;
    return true;
}

/* Snapshots are judged one at a time, and only their findings are kept. */
static bool read_snapshot(const SavedPass *pass, SavedInput *input, Error **err)
{
    SavedFacts *saved = pass->saved;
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
    pass->paste->sections++;
    return true;
}

static bool read_form(const SavedPass *pass, SavedInput *input, Form form, Error **err)
{
    if (form == FORM_TEXT)
        return read_text(pass, input, err);
    if (form == FORM_SNAPSHOT)
        return read_snapshot(pass, input, err);
    pass->paste->line = pass->places ? 0 : input->line;
    return (form == FORM_JSON ? objects_read_json : objects_read_yaml)(input, visit, (void *)pass, err);
}

static bool read_forms(const SavedPass *pass, SavedInput *input, Error **err)
{
    size_t size;
    for (const char *line; (line = input_peek_line(input, &size));) {
        if (*line == '\n')
            input_take(input, size);
        else if (!read_form(pass, input, form_of(line), err))
            return false;
    }
    return true;
}

static bool refuse(const SavedFile *file, Error **err)
{
    const Finding *unread = NULL;
    EACH(const Paste, paste, file->pastes) {
        if (paste->error) {
            error_copy(err, paste->error);
            return false;
        }
        EACH(const Finding, finding, paste->findings)
            unread = unread ?: finding->health == HEALTH_UNVERIFIED ? finding : NULL;
    }
    error_set(err, "%s: there is nothing in it to check%s%s", file->name, unread ? "; " : "",
              unread ? unread->message : "");
    return error_hint(err, "take the output of 'seatrial snapshot', 'kubectl get nodes,pods,ds -A -o json', "
                           "'nvidia-smi -q' or 'dmesg', and " SAVE_AS_UTF8);
}

static void finish_pastes(SavedFacts *saved, const GPtrArray *pastes)
{
    g_autoptr(GArray) peers = g_array_new(FALSE, FALSE, sizeof(PastedPeer));
    EACH(Paste, paste, pastes) {
        PastedPeer peer = { paste_finish(paste, &saved->options, saved->machines), paste };
        subject_note_all(saved->whole, paste->findings);
        if (peer.node && paste->launched)
            g_array_append_val(peers, peer);
    }
    pasted_peers_compare(peers, saved->cluster->pool);
}

bool saved_read_stream(SavedFacts *saved, const char *name, FILE *stream, Error **err)
{
    Pool *pool = saved->cluster->pool;
    if (!saved->hosts) {
        saved->hosts = pool_keep(pool, g_ptr_array_new_with_free_func((GDestroyNotify)paste_free),
                                 (GDestroyNotify)g_ptr_array_unref);
        saved->hosts_by_name = pool_text_table(pool);
    }
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(GPtrArray) pastes = g_ptr_array_new_with_free_func((GDestroyNotify)paste_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Paste *own = paste_new(saved->cluster, name, false);
    SavedFile file = { own->file = own->name, pastes, by_name, SAVED_MOST_TEXT_MIB * MIB };
    g_ptr_array_add(pastes, own);
    SavedInput input = { name, buffer, .line = 1, .file = stream, .decoder = decoder };
    if (!read_forms(&(SavedPass){ saved, &file, own }, &input, err))
        return false;
    if (input.failure)
        return error_set(err, "cannot read %s: %s", name, g_strerror(input.failure));
    EACH(const Paste, paste, pastes)
        file.sections += paste->sections;
    if (!file.sections)
        return refuse(&file, err);
    finish_pastes(saved, pastes);
    return true;
}

void saved_finish(SavedFacts *saved)
{
    finish_pastes(saved, saved->hosts);
}

/* Damaged data ends the text, so that what came before it is still judged. */
static ssize_t read_unpacked(void *packed, char *to, size_t size)
{
    int got = gzread(packed, to, (unsigned)MIN(size, MIB)), status;
    int failure = errno;
    gzerror(packed, &status);
    errno = failure;
    return got >= 0 || status == Z_ERRNO ? got : 0;
}

bool saved_read(SavedFacts *saved, const char *path, Error **err)
{
    bool piped = text_is(path, "-");
    const char *name = piped ? "standard input" : path;
    int fd = piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC), status;
    if (fd < 0)
        return error_errno(err, "cannot read %s", name);
    gzFile packed = gzdopen(fd, "r"); /* passes an uncompressed file through unchanged */
    FILE *stream = fopencookie(packed, "r", (cookie_io_functions_t){ .read = read_unpacked });
    bool read = saved_read_stream(saved, name, stream, err);
    gzerror(packed, &status);
    if (status != Z_OK && status != Z_ERRNO) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "%s: its packed data is cut short or damaged", name);
        subject_hint(saved->whole, "copy the file again");
    }
    fclose(stream);
    gzclose(packed);
    return read;
}
