#include "check/saved/pasted-nodes.h"

#include "check/health/kernel-log.h"
#include "check/saved/forms.h"
#include "gpu/nvidia/smi.h"
#include "node/machine.h"

static Snapshot *make_snapshot(Paste *paste)
{
    Snapshot *snapshot = snapshot_new();
    if (paste->log)
        snapshot_add(snapshot, paste->log->str, KEY_SAVED_LOG);
    if (paste->rdma)
        paste_convert_rdma(paste, snapshot);
    if (paste->pci)
        paste_convert_pci(paste, snapshot);
    if (paste->cpu_flags && snapshot->items->len)
        snapshot_add(snapshot, paste->cpu_flags, "/proc/cpuinfo");
    snapshot_sort(snapshot);
    return snapshot;
}

static Node *add_node(const Paste *paste, GPtrArray *machines)
{
    Node *node = node_new(paste->cluster->pool, paste->name);
    node->machine = pool_alloc(paste->cluster->pool, sizeof *node->machine);
    g_ptr_array_add(machines, node);
    return node;
}

static void hand_over_findings(Paste *paste, Node *node)
{
    node->findings = node->findings ?: pool_array(paste->cluster->pool);
    EACH(Finding, finding, paste->findings)
        g_ptr_array_add(node->findings, finding);
    g_ptr_array_set_size(paste->findings, 0);
}

/* If nothing names the host, each of nvidia-smi's reports is taken to be of a different machine. The other
 * output belongs to that machine if there is just one, and otherwise to one that is named after the file. */
Node *paste_finish(Paste *paste, const HealthOptions *options, GPtrArray *machines)
{
    Pool *pool = paste->cluster->pool;
    guint first = machines->len;
    paste->line = 0;
    g_autoptr(GPtrArray) reports = paste_join_gpus(paste);
    g_autoptr(Snapshot) snapshot = make_snapshot(paste);
    paste_drop_texts(paste);
    bool apart = reports->len != 1 && !(paste->launched && reports->len);
    EACH(const SmiReport, report, reports) {
        const char *name = report_index && !paste->launched
                               ? pool_printf(pool, "%s:%ld", paste->name, report->line)
                               : paste->name;
        Node *node = machine_node_of_report(pool, name, report->driver, options->vendor);
        g_ptr_array_add(machines, node);
        if (snapshot->items->len && !apart && !report_index)
            health_inspect(node, pool, snapshot, NULL, options);
        else
            health_inspect_gpus(node, pool);
    }
    if (snapshot->items->len && apart)
        health_inspect(add_node(paste, machines), pool, snapshot, NULL, options);
    if (paste->launched && !paste->sections && !paste->error) {
        g_ptr_array_set_size(paste->findings, 0); /* they would only quote the same text again */
        paste_note(paste, HEALTH_UNVERIFIED,
                   "run the command there again, or leave that node out with --nodes",
                   "it printed nothing that can be judged%s%s", paste->first_words ? ": " : "",
                   paste->first_words ?: "");
    }
    if (paste->launched && paste->findings->len)
        hand_over_findings(paste, machines->len > first ? machines->pdata[first] : add_node(paste, machines));
    Node *node = machines->len > first ? machines->pdata[first] : NULL;
    if (node)
        node->machine->launched = paste->launched;
    return node;
}
