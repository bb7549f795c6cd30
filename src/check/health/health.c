#include "check/health/health.h"

#include "base/os/cpus.h"
#include "base/text.h"
#include "check/health/board.h"
#include "check/health/gpus.h"
#include "check/health/inspection.h"
#include "check/health/pci-tree.h"
#include "check/health/ports.h"
#include "node/machine.h"

#include <math.h>

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

/* Only files are judged here. Tools, mounts and the kernel log have their own rules for a timeout. */
static void judge_hung_files(const Inspection *inspection)
{
    EACH(const SnapshotItem, item, snapshot_items(inspection->now, "/"))
        if (item->state == ITEM_TIMED_OUT && !text_is(item->key, KEY_KMSG))
            inspection_note(inspection, LAYER_HARDWARE, HEALTH_FAIL,
                            "look for that device's driver in the kernel log; one that hangs needs a reboot",
                            "reading %s hung, and the files after it were not read", item->key);
}

/* Only these errors show a fault. A card that is asleep, or that lacks a sensor, gives others. */
static void judge_failed_sensors(const Inspection *inspection)
{
    EACH(const SnapshotItem, item, snapshot_items(inspection->now, PCI_DEVICES "/")) {
        if (item->state != ITEM_FAILED ||
            !(g_str_has_suffix(item->key, "_err_count") || g_str_has_suffix(item->key, "_input")) ||
            !g_strv_contains(
                WORDS("Input/output error", "Timer expired", "Connection timed out", "No such device"),
                item->text))
            continue;
        inspection_note(
            inspection, LAYER_HARDWARE, HEALTH_FAIL,
            "look for the GPU's driver in the kernel log; reboot, and replace the GPU if it recurs",
            "a GPU's reading is itself an error: %s: %s", item->key + strlen(PCI_DEVICES "/"), item->text);
        return;
    }
}

/* Returns BEFORE, or NULL if the node has rebooted since, because a boot resets the counters. */
static const Snapshot *same_boot(const Snapshot *now, const Snapshot *before)
{
    return before && text_is(snapshot_text(now, BOOT_ID), snapshot_text(before, BOOT_ID)) ? before : NULL;
}

void health_inspect(Node *node, Pool *pool, const Snapshot *now, const Snapshot *before,
                    const HealthOptions *options)
{
    node->findings = node->findings ?: pool_array(pool);
    Inspection inspection = { now, same_boot(now, before), NAN, options->since, node, pool };
    inspection.seconds =
        snapshot_number(now, "/proc/uptime") - snapshot_number(inspection.before, "/proc/uptime");
    inspection.virtual = snapshot_is_of_vm(now);
    inspection.pci = pci_tree_read(now, inspection.virtual);
    inspection.interfaces = interfaces_read(now);
    inspection.rdma_ports = rdma_ports_read(now, inspection.interfaces);
    if (before && !inspection.before)
        inspection_note(&inspection, LAYER_NODE, HEALTH_FAIL,
                        "read the end of its last boot with 'journalctl -b -1 -e'; if it was restarted on "
                        "purpose, start a new run",
                        "it rebooted between the two snapshots");
    health_read_sysfs_gpus(node->machine, pool, now, inspection.before);
    judge_hung_files(&inspection);
    judge_failed_sensors(&inspection);
    health_judge_kernel_log(&inspection);
    health_judge_host(&inspection);
    health_judge_board(&inspection);
    health_judge_pcie(&inspection);
    health_judge_rdma(&inspection);
    health_judge_ethernet(&inspection);
    health_keep_traits(&inspection);
}

void health_inspect_gpus(Node *node, Pool *pool)
{
    node->findings = node->findings ?: pool_array(pool);
    health_judge_board(&(Inspection){ &(Snapshot){ .whole = false }, .node = node, .pool = pool });
}

static void describe_host(Node *node, const Snapshot *snapshot)
{
    const char *online = snapshot_text(snapshot, "/sys/devices/system/cpu/online"),
               *kibibytes = snapshot_field(snapshot, "/proc/meminfo", "MemTotal");
    CpuSet set;
    if (online && cpuset_parse(online, &set, NULL))
        node->cpus = cpuset_count(&set);
    if (kibibytes)
        node->memory = 1024 * g_ascii_strtod(kibibytes, NULL);
}

Node *health_examine(Pool *pool, const Snapshot *now, const Snapshot *before, const HealthOptions *options)
{
    Node *node = node_new(pool, pool_text(pool, now->name));
    node->findings = pool_array(pool);
    SnapshotItem missing = snapshot_item(now, KEY_NO_SNAPSHOT);
    if (missing.state != ITEM_ABSENT) {
        findings_add(node->findings, pool, LAYER_ACCESS, HEALTH_UNVERIFIED, "it gave no snapshot: %s",
                     missing.text)
            ->hint = pool_text(pool, snapshot_text(now, KEY_HINT));
        return node;
    }
    if (!now->whole || !snapshot_text(now, KEY_DATE))
        findings_add(node->findings, pool, LAYER_ACCESS, HEALTH_UNVERIFIED, "its snapshot is cut short")
            ->hint = "take it again, and keep all of the file";
    node->machine = pool_alloc(pool, sizeof *node->machine);
    describe_host(node, now);
    health_read_gpus(node, pool, now, same_boot(now, before), options);
    health_inspect(node, pool, now, before, options);
    return node;
}

void health_merge(Node *node, const Node *seen, Pool *pool)
{
    node->findings = node->findings ?: pool_array(pool);
    EACH(Finding, finding, seen->findings)
        g_ptr_array_add(node->findings, finding);
    if (!seen->machine)
        return;
    node->machine = seen->machine;
    node->rdma_ports = seen->rdma_ports;
    health_merge_gpus(node, seen, pool);
}
