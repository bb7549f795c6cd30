#include "node/snapshot.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "cli/common/snapshots.h"
#include "engine/engine.h"
#include "node/collect.h"
#include "suite/commands.h"
#include "suite/load.h"

enum { MOST_DENIED_SHOWN = 8, MOST_MISSING_SHOWN = 10 };

typedef struct {
    Overrides overrides;
    const char *root, *output;
    double timeout;
} Options;

static const Option options[] = {
    { "engine", 'e', OPTION_TEXT, offsetof(Options, overrides.engine), "ENGINE",
      "With kubernetes, slurm or ssh, take a snapshot of each node (default: the suite's engine, or this "
      "machine)" },
    { "nodes", 'l', OPTION_TEXT, offsetof(Options, overrides.nodes.selector), "NODES",
      "Only these nodes: names, a host list or labels (default: those that the suite runs on, or all)" },
    PLACE_OPTIONS(Options),
    /* Hidden: the directory of a recorded /proc, /sys and /dev, for tests. */
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "FILE",
      "The file for the snapshots (default: standard output)" },
    { "timeout", 0, OPTION_DURATION, offsetof(Options, timeout), "TIME",
      "How long a driver or a tool on this machine may take to answer", .fallback = "60s" },
    { "root", 0, OPTION_TEXT, offsetof(Options, root), "DIR" },
    { 0 },
};

typedef struct {
    GString *text;
    json_t *unread; /* an ordered set of the items that were denied or timed out */
    guint taken, missing;
} SnapshotTotals;

/* Notes an item that could not be read. PCI addresses become *, because a node has hundreds of devices and
 * the same file is denied for each. */
static void note_unread(SnapshotTotals *totals, const SnapshotItem *item)
{
    g_autofree char *general = text_replace(item->key, "/[0-9a-f]+:[0-9a-f:.]+/", "/*/"),
                    *shown = text_excerpt(general, 100),
                    *line = g_strconcat(item->state == ITEM_DENIED ? "denied: " : "timed out: ", shown, NULL);
    json_object_set_new(totals->unread, line, json_true());
}

static void take(char *text, void *data)
{
    SnapshotTotals *totals = data;
    g_string_append(totals->text, text);
    g_autoptr(Snapshot) snapshot = snapshot_parse(text, NULL);
    SnapshotItem missing = snapshot_item(snapshot, KEY_NO_SNAPSHOT);
    if (snapshot && snapshot->whole && missing.state == ITEM_ABSENT) {
        totals->taken++;
        EACH(const SnapshotItem, item, snapshot_items(snapshot, ""))
            if (item->state == ITEM_DENIED || item->state == ITEM_TIMED_OUT)
                note_unread(totals, item);
    } else if (totals->missing++ < MOST_MISSING_SHOWN) {
        const char *hint = snapshot_text(snapshot, KEY_HINT);
        print_remark("%s gave no snapshot: %s\n%s%s%s",
                     snapshot && snapshot->name ? snapshot->name : "a node",
                     *missing.text ? missing.text : "it was cut short", hint ? "  hint: " : "", hint ?: "",
                     hint ? "\n" : "");
    }
}

static bool collect(const Suite *suite, bool named, const Options *given, SnapshotTotals *totals, Error **err)
{
    const Engine *engine = engine_find(suite->engine.type, err);
    if (!engine)
        return false;
    g_autoptr(Pool) pool = pool_new();
    if (engine_is_cluster(engine))
        return command_take_snapshots(
            &(SnapshotRequest){ suite,
                                suite_needs_new(pool, named ? suite : NULL, given->overrides.nodes.selector),
                                take, totals },
            err);
    char *text = collect_snapshot(&(CollectRequest){ given->root ?: sysroot(), given->timeout }, err);
    if (text)
        take(text, totals);
    return text;
}

static void summarise(const SnapshotTotals *totals, const char *output)
{
    const char *line;
    json_t *unused;
    size_t count = 0;
    json_object_foreach(totals->unread, line, unused)
        if (count++ < MOST_DENIED_SHOWN)
            print_remark("%s\n", line);
    if (count > MOST_DENIED_SHOWN)
        print_remark("and %zu more, which the snapshots list\n", count - MOST_DENIED_SHOWN);
    if (totals->missing)
        print_remark("%u of %u nodes gave no snapshot\n", totals->missing, totals->missing + totals->taken);
    if (!output)
        return;
    g_autofree char *command = text_shell_words(WORDS("seatrial", "check", "--from", output));
    print_remark("saved %u snapshot%s; to judge %s: %s\n", totals->taken, plural(totals->taken),
                 totals->taken == 1 ? "it" : "them", command);
}

static int snapshot(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *name = arguments->operands->len ? arguments->operands->pdata[0] : NULL,
               *output = text_is(given->output, "-") ? NULL : given->output;
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Suite) suite = name ? command_load_suite(name, &given->overrides, problems)
                                  : suite_from_command(WORDS("true"), &given->overrides, problems);
    if (!print_problems(problems))
        return EXIT_USAGE;
    g_autoptr(Error) err = NULL;
    const Engine *engine = engine_find(suite->engine.type, &err);
    g_autofree char *parent = output ? g_path_get_dirname(output) : NULL;
    if (parent && access(parent, W_OK) != 0)
        error_errno(&err, "cannot write %s", output);
    if (err)
        return print_error(err, EXIT_USAGE);
    if (!engine_accepts_nodes(engine, &given->overrides.nodes, &err))
        return print_error(err, EXIT_USAGE);

    interrupt_catch();
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *unread = json_object();
    SnapshotTotals totals = { text, unread };
    bool collected = collect(suite, name, given, &totals, &err);
    if (interrupt_signal())
        return 128 + interrupt_signal();
    if (collected && text->len == 0) {
        error_set(&err, "no node was selected");
        error_hint(&err, "'seatrial check' with the same options lists the nodes");
    }
    if (err || (output && !file_replace(output, text->str, &err)))
        return print_error(err, EXIT_NOT_JUDGED);
    if (!output)
        print_result(g_string_free(g_steal_pointer(&text), FALSE));
    summarise(&totals, output);
    return totals.missing ? EXIT_NOT_JUDGED : 0;
}

const Command command_snapshot = {
    { "snapshot", "[SUITE]", "Save raw evidence about the health of one node, or of many",
      "Saves files from /sys and /proc, the kernel log, and what the vendors' tools print, for 'seatrial "
      "check --from' to judge. It changes nothing, needs no root, and lists what it was not allowed to read. "
      "SUITE, if given, supplies the engine's settings and the nodes. Exits with 3 if a node gave no "
      "snapshot.",
      options,
      "seatrial snapshot -o node.txt\n"
      "seatrial snapshot -e slurm --partition gpu -o cluster.txt\n"
      "seatrial snapshot -e ssh --nodes 'gpu[01-64]' -o cluster.txt\n" },
    sizeof(Options),
    .most = 1,
    .run = snapshot,
};
