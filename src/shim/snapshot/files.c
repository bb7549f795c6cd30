/* The files of /sys and /proc that a snapshot holds. None of them changes by being read. */
#include "base/os/small-files.h"
#include "gpu/devices.h"
#include "shim/snapshot/items.h"
#include "shim/snapshot/parts.h"
#include "shim/snapshot/tasks.h"

#include <stdint.h>

enum { MOST_FILE = 256 << 10 };

/* In both lists, a star in a name stands for any text. */
typedef struct {
    const char *directories;
    /* Names separated by spaces. A name that ends in @ is a link, whose target is read. */
    const char *files;
    bool (*wanted)(const char *directory);
} FileSet;

static bool has_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return access(path, F_OK) == 0;
}

static bool carries_software_rdma(const char *directory)
{
    char devices[PATH_MAX], parent[64];
    const char *name = strrchr(directory, '/') + 1;
    snprintf(devices, sizeof devices, "%.*sinfiniband", (int)(name - directory - strlen("net/")), directory);
    DirListing all = dir_listing_read(devices, "");
    bool found = false;
    for (int i = 0; i < all.count && !found; i++)
        found = read_small(parent, sizeof parent, "%s/%s/parent", devices, all.entries[i]->d_name) &&
                strcspn(parent, "\n") == strlen(name) && strncmp(parent, name, strlen(name)) == 0;
    dir_listing_free(&all);
    return found;
}

/* Skips virtual interfaces, of which a container host has hundreds. */
static bool is_real_interface(const char *directory)
{
    return has_file(directory, "device") || has_file(directory, "bonding") ||
           carries_software_rdma(directory);
}

static bool has_device(const char *directory)
{
    return has_file(directory, "device");
}

/* Disks, adapters, GPUs, accelerators, bridges and NVSwitches. The rest is mostly the CPU's own parts. */
static bool is_card_or_bridge(const char *directory)
{
    static const char *const classes[] = { "0x01", "0x02", "0x03", "0x12", "0x0604", "0x0680", "0x0c06" };
    char class[16];
    read_small(class, sizeof class, "%s/class", directory);
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (strncmp(class, classes[i], strlen(classes[i])) == 0)
            return true;
    return false;
}

static const FileSet host[] = {
    { "/proc", "uptime loadavg meminfo self/limits" },
    { "/proc/sys/kernel", "hostname osrelease random/boot_id" },
    { "/etc", "os-release" },
    { "/sys/class/dmi/id", "sys_vendor product_name product_serial bios_version" },
    { "/sys/hypervisor", "type" },
    { "/sys/devices/system/cpu", "online present smt/control cpu0/cpufreq/scaling_governor" },
    { "/sys/devices/system/node/node*", "cpulist meminfo" },
    { "/sys/devices/system/edac/mc/mc*", "mc_name ce_count ue_count" },
    { "/sys/devices/system/edac/mc/mc*/dimm*", "dimm_label dimm_ce_count dimm_ue_count size" },
    { "/sys/devices/system/edac/mc/mc*/rank*", "dimm_label dimm_ce_count dimm_ue_count size" },
    { "/sys/class/ipmi/*", "dev" },
    { "/sys/bus/acpi/devices/IPI0001*", "hid" },
    { "/sys/bus/platform/devices/dmi-ipmi*", "modalias" },
    { "/sys/module", "nvidia/version nvidia_peermem/version amdgpu/version mlx5_core/version efa/version" },
    { "/sys/kernel/mm/memory_peers/*", "version" },
    { "/proc/driver/nvidia", "version" },
    { 0 },
};

static const FileSet disks[] = {
    { "/sys/block/*", "size removable device/model device/serial device/state", has_device },
    { "/sys/class/nvme/*", "state model serial firmware_rev address" },
    { "/proc", "mdstat" },
    { "/sys/fs/ext4/*", "errors_count last_error_time" },
    { 0 },
};

static const FileSet pci[] = {
    { PCI_DEVICES "/*",
      "@ driver@ physfn@ class vendor device numa_node current_link_speed current_link_width max_link_speed "
      "max_link_width power_state aer_dev_correctable aer_dev_nonfatal aer_dev_fatal " KEY_ACS,
      is_card_or_bridge },
    { 0 },
};

static const FileSet rdma[] = {
    { "/sys/class/infiniband/*", "device@ device/driver@ device/physfn@ fw_ver board_id hca_type node_guid "
                                 "parent hw_counters/no_completion_cmds" },
    { "/sys/class/infiniband/*/device/net/*", "operstate carrier carrier_up_count carrier_down_count flags" },
    { "/sys/class/infiniband/*/ports/*", "state phys_state rate link_layer lid sm_lid gid_attrs/ndevs/0" },
    { "/sys/class/infiniband/*/ports/*/counters",
      "link_downed link_error_recovery symbol_error port_rcv_errors port_rcv_packets port_xmit_packets "
      "port_xmit_discards local_link_integrity_errors excessive_buffer_overrun_errors" },
    { "/sys/class/infiniband/*/ports/*/hw_counters", "link_downed rnr_nak_retry_err local_ack_timeout_err "
                                                     "roce_slow_restart rx_drops retrans_timeout_events" },
    { 0 },
};

static const FileSet ethernet[] = {
    { "/sys/class/net/*",
      "device@ device/driver@ device/physfn@ phy80211@ master@ type flags operstate carrier carrier_up_count "
      "carrier_down_count speed "
      "duplex mtu bonding/slaves statistics/rx_packets statistics/rx_crc_errors",
      is_real_interface },
    { 0 },
};

typedef struct {
    const CollectOptions *options;
    const FileSet *sets;
} FileTask;

/* Only root may read a device's extended capabilities; others get a short file. */
static void put_acs(const char *key, char *path)
{
    enum { FIRST = 0x100, CONFIG_SIZE = 0x1000, ACS = 0x0d, CLASS_OFFSET = 0x0a, BRIDGE = 0x0604 };
    *strrchr(path, ':') = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint16_t class = 0;
    uint32_t words[2];
    bool bridge = fd >= 0 && pread(fd, &class, sizeof class, CLASS_OFFSET) > 0 && class == BRIDGE &&
                  lseek(fd, 0, SEEK_END) == CONFIG_SIZE;
    for (unsigned at = FIRST, hops = 0; bridge && at >= FIRST && hops < CONFIG_SIZE / 8; hops++) {
        if (pread(fd, words, sizeof words, at) != sizeof words) {
            item_put(ITEM_DENIED, key, NULL);
            break;
        }
        if ((words[0] & 0xffff) == ACS) {
            char text[16];
            snprintf(text, sizeof text, "%04x %04x", words[1] & 0xffff, words[1] >> 16);
            item_put(ITEM_READ, key, text);
            break;
        }
        at = words[0] >> 20 & ~3U;
    }
    if (fd >= 0)
        close(fd);
}

/* Of each list of AER counters only the total is kept, which is its last line. */
static const char *worth_keeping(const char *key, const char *text)
{
    const char *total = strstr(key, "/aer_dev_") ? strstr(text, "TOTAL_ERR_") : NULL;
    return total ?: text;
}

/* A file that is not there is left out, since most devices lack most files. */
static void put_file(const char *key, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *text = fd < 0 ? NULL : item_read(fd, MOST_FILE);
    if (text)
        item_put(ITEM_READ, key, worth_keeping(key, text));
    else if (errno != ENOENT && errno != ENOTDIR && errno != EISDIR)
        item_put_error(key, errno);
    free(text);
    if (fd >= 0)
        close(fd);
}

/* PATH ends with "@", or with "/@" if the directory itself is the link. */
static void put_link(const char *key, char *path)
{
    char target[PATH_MAX], *end = strchr(path, '\0') - 1;
    end[end[-1] == '/' ? -1 : 0] = '\0';
    ssize_t size = readlink(path, target, sizeof target - 1);
    if (size > 0) {
        target[size] = '\0';
        item_put(ITEM_READ, key, target);
    }
}

typedef struct {
    const CollectOptions *options;
    const FileSet *set;
} FileWalk;

/* Calls VISIT with each path that is DONE followed by something that REST matches. */
static void expand(const FileWalk *walk, const char *done, const char *rest, // NOLINT(misc-no-recursion)
                   void (*visit)(const FileWalk *walk, char *path))
{
    char path[PATH_MAX];
    const char *star = strchr(rest, '*');
    snprintf(path, sizeof path, "%s%.*s", done, star ? (int)(star - rest) : PATH_MAX, rest);
    if (!star) {
        visit(walk, path);
        return;
    }
    char *slash = strrchr(path, '/');
    *slash = '\0';
    const char *key = path + strlen(walk->options->root);
    if (access(path, R_OK) != 0 && errno == EACCES)
        item_put(ITEM_DENIED, key, NULL);
    DirListing found = dir_listing_read(path, slash + 1);
    size_t ending = strcspn(star + 1, "/");
    for (int i = 0; i < found.count; i++) {
        const char *name = found.entries[i]->d_name;
        if (strlen(name) < ending || strncmp(name + strlen(name) - ending, star + 1, ending) != 0)
            continue;
        snprintf(slash, sizeof path - (size_t)(slash - path), "/%s", name);
        expand(walk, path, star + 1 + ending, visit);
    }
    dir_listing_free(&found);
}

static void visit_file(const FileWalk *walk, char *path)
{
    char key[PATH_MAX];
    const char *name = strrchr(path, '/') + 1;
    snprintf(key, sizeof key, "%s", path + strlen(walk->options->root));
    task_reads(key);
    if (*name && name[strlen(name) - 1] == '@')
        put_link(key, path);
    else if (strcmp(name, KEY_ACS) == 0)
        put_acs(key, path);
    else
        put_file(key, path);
}

static void visit_directory(const FileWalk *walk, char *path)
{
    if (walk->set->wanted && !walk->set->wanted(path))
        return;
    for (const char *name = walk->set->files; *name; name += strspn(name, " ")) {
        char one[NAME_MAX];
        size_t length = strcspn(name, " ");
        snprintf(one, sizeof one, "/%.*s", (int)length, name);
        expand(walk, path, one, visit_file);
        name += length;
    }
}

static void collect_sets(const void *data)
{
    const FileTask *task = data;
    for (const FileSet *set = task->sets; set->directories; set++)
        expand(&(FileWalk){ task->options, set }, task->options->root, set->directories, visit_directory);
}

static void collect_cards(const void *data)
{
    const CollectOptions *options = data;
    static GpuBus bus;
    gpu_bus_read(&bus, options->root);
    for (const GpuCard *card = bus.cards; card < bus.cards + bus.count; card++) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s" PCI_DEVICES "/%s/", options->root, card->address);
        for (const char *const *name = card->vendor->health_files; name && *name; name++)
            expand(&(FileWalk){ options }, directory, *name, visit_file);
    }
}

/* /proc/cpuinfo has a paragraph for every CPU, and only the first is kept. */
static void collect_cpu(const void *data)
{
    char text[8192];
    if (!read_small(text, sizeof text, "%s/proc/cpuinfo", ((const CollectOptions *)data)->root))
        return;
    char *end = strstr(text, "\n\n");
    if (end)
        *end = '\0';
    item_put(ITEM_READ, "/proc/cpuinfo", text);
}

/* Lists the processes in uninterruptible sleep, whose status can be read even while they are stuck. Kernel
 * threads, which have no VmSize, are left out because some of them always sleep that way. */
static void collect_blocked(const void *data)
{
    static const char name[] = "Name:\t", switches[] = "\nvoluntary_ctxt_switches:\t";
    char proc[PATH_MAX], status[16384], lines[8192] = "";
    snprintf(proc, sizeof proc, "%s/proc", ((const CollectOptions *)data)->root);
    DirListing all = dir_listing_read(proc, "");
    for (int i = 0; i < all.count; i++) {
        const char *pid = all.entries[i]->d_name, *count;
        size_t used = strlen(lines);
        if (*pid >= '1' && *pid <= '9' && read_small(status, sizeof status, "%s/%s/status", proc, pid) &&
            strstr(status, "\nState:\tD") && strstr(status, "\nVmSize:") &&
            (count = strstr(status, switches)))
            snprintf(lines + used, sizeof lines - used, "%.16s %ld %.*s\n", pid,
                     strtol(count + strlen(switches), NULL, 10), (int)strcspn(status + strlen(name), "\n"),
                     status + strlen(name));
    }
    dir_listing_free(&all);
    item_put(ITEM_READ, KEY_BLOCKED, lines);
}

void collect_files(const CollectOptions *options)
{
    static const FileSet *const groups[] = { host, disks, pci, rdma, ethernet };
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        task_start(groups[i]->directories, options->seconds, collect_sets, &(FileTask){ options, groups[i] });
    task_start(PCI_DEVICES, options->seconds, collect_cards, options);
    task_start("/proc/cpuinfo", options->seconds, collect_cpu, options);
    task_start(KEY_BLOCKED, options->seconds, collect_blocked, options);
}
