/* The rules for file systems that are missing, hung, read-only or full. */
#include "base/quantity.h"
#include "base/text.h"
#include "check/health/host.h"
#include "check/health/tool-text.h"

#include <math.h>

/* A file system is full if its free space is below both the share and the amount. */
#define FULL_SHARE 0.01
#define FULL_BYTES 0x1p30
#define FULL_FILES 1000
#define NEARLY_FULL_SHARE 0.03
#define NEARLY_FULL_BYTES (100 * 0x1p30)

#define DISK_TYPES "ext2,ext3,ext4,xfs,btrfs,f2fs,zfs,bcachefs"
#define SHARED_TYPES "nfs,nfs4,lustre,gpfs,beegfs,wekafs,ceph,cifs,glusterfs,panfs,efs"

#define EXT4 "/sys/fs/ext4"

#define REPAIR "read the kernel log for the error, check the disk, and repair the file system"
#define CHECK_SERVER "check its server or disk and the way to it, then mount it again"

/* A line of mountinfo or of fstab. */
typedef struct {
    const char *point, *type, *options;
    const char *shared_options; /* the superblock's, which all its mounts share */
} MountEntry;

static bool lists(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, word, length) == 0 && (!at[length] || at[length] == ','))
            return true;
    }
    return false;
}

static void add_entry(GPtrArray *entries, Pool *pool, MountEntry read)
{
    MountEntry *entry = pool_alloc(pool, sizeof *entry);
    *entry = read;
    if (!g_str_has_suffix(read.point, "\\"))
        entry->point = pool_keep(pool, g_strcompress(read.point), g_free);
    g_ptr_array_add(entries, entry);
}

static GPtrArray *read_mounts(const Snapshot *snapshot)
{
    GPtrArray *mounts = pool_array(snapshot->pool);
    EACH(const char, line, tool_text_lines(snapshot, snapshot_text(snapshot, KEY_MOUNTS))) {
        const GPtrArray *own = tool_text_fields(snapshot, line, " "),
                        *shared = tool_text_fields(snapshot, strstr(line, " - "), " ");
        if (own->len > 5 && shared->len > 2)
            add_entry(mounts, snapshot->pool,
                      (MountEntry){ own->pdata[4], shared->pdata[1], own->pdata[5],
                                    shared->pdata[shared->len - 1] });
    }
    return mounts;
}

static GPtrArray *read_fstab(const Snapshot *snapshot)
{
    GPtrArray *entries = pool_array(snapshot->pool);
    EACH(const char, line, tool_text_lines(snapshot, snapshot_text(snapshot, KEY_FSTAB))) {
        const GPtrArray *fields = tool_text_fields(snapshot, line, " ");
        if (fields->len > 3)
            add_entry(entries, snapshot->pool,
                      (MountEntry){ fields->pdata[1], fields->pdata[2], fields->pdata[3] });
    }
    return entries;
}

/* Returns the last entry at POINT, since that one hides the others. */
static const MountEntry *entry_at(const GPtrArray *entries, const char *point)
{
    const MountEntry *found = NULL;
    EACH(const MountEntry, entry, entries)
        found = text_is(entry->point, point) ? entry : found;
    return found;
}

static void judge_expected(const Inspection *inspection, const MountEntry *expected, const GPtrArray *mounts)
{
    if (*expected->point != '/' || lists("swap,ignore", expected->type) ||
        lists(expected->options, "noauto") || entry_at(mounts, expected->point))
        return;
    ItemState elsewhere = snapshot_item(inspection->now, KEY_MOUNTED "%s", expected->point).state;
    bool optional = lists(expected->options, "nofail") && !lists(SHARED_TYPES, expected->type);
    if (elsewhere == ITEM_DENIED)
        inspection_note(inspection, LAYER_DISK, HEALTH_UNKNOWN, NULL, "whether %s is mounted cannot be seen",
                        expected->point);
    else if (elsewhere != ITEM_READ)
        inspection_note(inspection, LAYER_DISK, optional ? HEALTH_WARN : HEALTH_FAIL,
                        "run 'mount -a' to see why, or take it out of /etc/fstab",
                        "%s (%s) is in /etc/fstab, and is not mounted", expected->point, expected->type);
}

/* After an error the kernel makes the superblock read-only, and leaves the mount's own options writable. With
 * a container's read-only bind mount it is the other way round. */
static void judge_writing(const Inspection *inspection, const MountEntry *mount, const MountEntry *expected)
{
    bool meant = lists(mount->options, "ro") && (!expected || lists(expected->options, "ro"));
    if (lists(DISK_TYPES, mount->type) &&
        (lists(mount->shared_options, "emergency_ro") || lists(mount->shared_options, "shutdown") ||
         (lists(mount->shared_options, "ro") && !meant)))
        inspection_note(inspection, LAYER_DISK, HEALTH_FAIL, REPAIR, "%s (%s) has become read-only",
                        mount->point, mount->type);
}

/* Some kernels stop writing after an error, and still list the file system as writable. The count is kept on
 * the disk until a repair. */
static void judge_ext4_errors(const Inspection *inspection)
{
    const Snapshot *now = inspection->now;
    double boot = snapshot_number(now, KEY_DATE) - snapshot_number(now, "/proc/uptime");
    EACH(const char, device, snapshot_list(now, EXT4)) {
        double errors = snapshot_number(now, EXT4 "/%s/errors_count", device);
        bool old = snapshot_number(now, EXT4 "/%s/last_error_time", device) < boot;
        if (errors > 0 && !g_str_has_prefix(device, "loop"))
            inspection_note(inspection, LAYER_DISK, old ? HEALTH_WARN : HEALTH_FAIL, REPAIR,
                            "ext4 on %s has had %.0f error%s, the last %s the boot", device, errors,
                            plural(errors), old ? "before" : "since");
    }
}

/* Read-only images and FUSE file systems often report no free space at all, which is no fault. */
static bool takes_writes(const MountEntry *mount)
{
    return !lists(mount->shared_options, "ro") && !g_str_has_prefix(mount->type, "fuse");
}

/* Whether jobs can run even if the file system at POINT is full: they do not use it, or it is the volume of
 * one pod or container. The kubelet's and the engines' directories can be moved, so only the end of each path
 * is matched. */
static bool room_is_optional(const char *point)
{
    static const char *const starts[] = { "/boot/", "/efi/", "/media/", "/run/media/" };
    static const char *const parents[] = {
        "/kubelet/pods/",
        "/kubelet/plugins/",
        "/volumes/kubernetes.io~",
        "/volume-subpaths/",
        "/plugins/kubernetes.io/",
        "/docker/volumes/",
        "/docker/plugins/",
        "/docker/containers/",
        "/docker/overlay2/",
        "/docker/devicemapper/mnt/",
        "/containers/storage/volumes/",
        "/containers/storage/overlay/",
        "/storage/overlay-containers/",
        "/lib/nerdctl/",
        "/io.containerd.runtime.v2.task/",
        "/io.containerd.grpc.v1.cri/",
    };
    g_autofree char *directory = g_strconcat(point, "/", NULL);
    bool optional = false;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        optional |= g_str_has_prefix(directory, starts[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++)
        optional |= strstr(point, parents[i]) != NULL;
    return optional;
}

/* The messages state the limits and not the free space, so that nodes that share a file system get identical
 * findings, which are then merged. */
static void judge_room(const Inspection *inspection, const MountEntry *mount, const char *figures)
{
    char *at = (char *)figures;
    double bytes = g_ascii_strtod(at, &at), free_bytes = g_ascii_strtod(at, &at),
           files = g_ascii_strtod(at, &at), free_files = g_ascii_strtod(at, &at);
    Health full = lists(mount->options, "ro") || room_is_optional(mount->point) ? HEALTH_WARN : HEALTH_FAIL;
    if (free_bytes < fmin(FULL_SHARE * bytes, FULL_BYTES))
        inspection_note(inspection, LAYER_DISK, full, "free some space on it",
                        "%s is full: under %s of its %s is free", mount->point,
                        bytes_rounded(fmin(FULL_SHARE * bytes, FULL_BYTES)).text, bytes_rounded(bytes).text);
    else if (free_files < fmin(FULL_SHARE * files, FULL_FILES))
        inspection_note(inspection, LAYER_DISK, full,
                        "find the directory of many small files with 'du --inodes -x'",
                        "%s has run out of inodes", mount->point);
    else if (free_bytes < fmin(NEARLY_FULL_SHARE * bytes, NEARLY_FULL_BYTES))
        inspection_note(inspection, LAYER_DISK, HEALTH_WARN, "free some space on it",
                        "%s is over %.0f%% full", mount->point, 100 * (1 - NEARLY_FULL_SHARE));
}

/* Judges the outcome of statvfs on a mount, and returns whether it succeeded. */
static bool judge_answer(const Inspection *inspection, const MountEntry *mount, bool expected,
                         const SnapshotItem *item)
{
    bool personal =
        g_str_has_prefix(mount->type, "fuse") && !lists(mount->shared_options, "user_id=0") && !expected;
    if (item->state == ITEM_TIMED_OUT)
        inspection_note(inspection, LAYER_DISK, personal ? HEALTH_WARN : HEALTH_FAIL, CHECK_SERVER,
                        "%s (%s) is hung: it gave no answer", mount->point, mount->type);
    else if (item->state == ITEM_FAILED)
        inspection_note(inspection, LAYER_DISK, personal ? HEALTH_WARN : HEALTH_FAIL, CHECK_SERVER,
                        "%s (%s) cannot be used: %s", mount->point, mount->type, item->text);
    else if (item->state == ITEM_DENIED && expected)
        inspection_note(inspection, LAYER_DISK, HEALTH_UNKNOWN, "check as root", "access to %s was denied",
                        mount->point);
    else if (item->state == ITEM_READ && takes_writes(mount))
        judge_room(inspection, mount, item->text);
    return item->state == ITEM_READ;
}

/* File systems that are mounted over each other have an item each, and the worst of them counts. */
static const SnapshotItem *answer_of(const GPtrArray *answers, const char *point)
{
    const SnapshotItem *worst = NULL;
    EACH(const SnapshotItem, item, answers)
        if (text_is(item->key + strlen(KEY_STATVFS), point) && (!worst || item->state > worst->state))
            worst = item;
    return worst;
}

void host_judge_mounts(const Inspection *inspection)
{
    const Snapshot *now = inspection->now;
    ItemState state = snapshot_item(now, KEY_MOUNTS).state;
    if (state != ITEM_READ) {
        if (state != ITEM_ABSENT)
            inspection_note(inspection, LAYER_DISK, HEALTH_UNKNOWN, NULL,
                            "the list of mounts cannot be read");
        return;
    }
    guint earlier = inspection->node->findings->len;
    const GPtrArray *mounts = read_mounts(now), *answers = snapshot_items(now, KEY_STATVFS);
    /* A container's fstab comes with its image, and nothing acts on it. */
    const GPtrArray *fstab = entry_at(mounts, MOUNT_OF_A_CONTAINER) ? NULL : read_fstab(now);
    EACH(const MountEntry, expected, fstab)
        judge_expected(inspection, expected, mounts);
    judge_ext4_errors(inspection);
    bool answered = false;
    EACH(const MountEntry, mount, mounts) {
        if (mount != entry_at(mounts, mount->point))
            continue;
        const MountEntry *expected = entry_at(fstab, mount->point);
        const SnapshotItem *answer = answer_of(answers, mount->point);
        judge_writing(inspection, mount, expected);
        answered |= answer && judge_answer(inspection, mount, expected, answer);
    }
    if (answered && inspection->node->findings->len == earlier)
        inspection_note(inspection, LAYER_DISK, HEALTH_PASS, NULL,
                        "its file systems answer, and none is full or has become read-only");
}
