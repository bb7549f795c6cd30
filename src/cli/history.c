#include "report/history.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "run/collect.h"

typedef struct {
    const char *format, *output, *nodes;
} Options;

static const Option options[] = {
    OUTPUT_OPTIONS(Options, "text, html, json or csv"),
    { "nodes", 0, OPTION_TEXT, offsetof(Options, nodes), "NODES",
      "Plot these nodes, such as 'gpu[01-08]', or all (default: all, except that the text report of a large "
      "fleet plots only the nodes that differ from the rest)" },
    { 0 },
};

/* Sets NODES to the set of names that TEXT gives. */
static bool choose_nodes(const History *history, const char *text, GHashTable **nodes, Error **err)
{
    GPtrArray *names = text_is(text, "all") ? history->nodes : hostlist_expand(text, history->pool, err);
    if (!names)
        return error_prefix(err, "--nodes");
    *nodes = pool_text_table(history->pool);
    EACH(char, name, names)
        g_hash_table_add(*nodes, name);
    EACH(const char, name, history->nodes)
        if (g_hash_table_contains(*nodes, name))
            return true;
    error_set(err, "--nodes: no run has figures of %s", text);
    return error_hint(err, "leave out --nodes to see which there are");
}

static int history(const void *values, const Arguments *arguments)
{
    static HistoryWriter *const writers[] = { report_history_text, report_history_html, report_history_json,
                                              report_history_csv };
    const Options *given = values;
    int format = output_choose_format(WORDS("text", "html", "json", "csv"), given->format, given->output);
    if (format < 0)
        return EXIT_USAGE;
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    Collection *collection = collection_new(pool);
    run_collect(arguments->operands, collection, pool);
    History *past = collection_finish(collection);
    if (format != 0 || given->output || past->runs->len == 0)
        output_warn_of_left_out(past->left_out);
    if (past->runs->len == 0)
        return print_usage_error("give directories that `seatrial run` made, or their zips",
                                 "no run could be read");
    GHashTable *nodes = NULL;
    if (given->nodes && !choose_nodes(past, given->nodes, &nodes, &err))
        return print_error(err, EXIT_USAGE);
    history_find_changes(past);
    return output_deliver(writers[format](past, nodes), given->output, 0);
}

const Command command_history = {
    { "history", "RUN...", "Show each figure over time, and when its level changed",
      "Each RUN is a run directory, its zip, or a directory that contains several, in any order. The report "
      "also says what else changed when a figure did, which figures decline slowly, and which nodes are "
      "repeatedly suspects. A run that cannot be read is named and left out. Exits with 0 whatever it finds.",
      options,
      "seatrial history seatrial-runs\n"
      "seatrial history nightly/*.zip -o history.html\n"
      "seatrial history nightly --nodes gpu17\n" },
    sizeof(Options),
    .least = 1,
    .most = -1,
    .run = history,
};
