/* The mounted file systems: which there are, which there should be, and how full each is. */
#include "base/os/small-files.h"
#include "shim/snapshot/items.h"
#include "shim/snapshot/parts.h"
#include "shim/snapshot/tasks.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum { MOST_MOUNTS = 200, MOST_LIST = 16 << 20, MOUNT_SECONDS = 10 };

static bool is_listed(const char *list, const char *word)
{
    char padded[PATH_MAX + 2];
    snprintf(padded, sizeof padded, " %s ", word);
    return strstr(list, padded);
}

/* Whether a file system is worth measuring. Touching an automount point would mount it, and a container host
 * has thousands of overlays. */
static bool is_real(const char *type, const char *point)
{
    if (is_listed(" tmpfs overlay ", type))
        return is_listed(" / /tmp /var/tmp /dev/shm ", point);
    return !is_listed(
        " autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs fusectl "
        "fuse.gvfsd-fuse fuse.lxcfs fuse.portal hugetlbfs mqueue nfsd nsfs proc pstore ramfs resctrl "
        "rpc_pipefs securityfs selinuxfs squashfs sysfs tracefs ",
        type);
}

/* Copies the word at INDEX of LINE, and returns whether there is one. sscanf would make the shim a tenth
 * larger. */
static bool copy_word(char *out, size_t size, const char *line, int index)
{
    static const char blanks[] = " \t\r\n";
    line += strspn(line, blanks);
    for (; index > 0; index--) {
        line += strcspn(line, blanks);
        line += strspn(line, blanks);
    }
    return snprintf(out, size, "%.*s", (int)strcspn(line, blanks), line) > 0;
}

static void unescape(char *text)
{
    char *out = text;
    for (; *text; out++)
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            *out = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 4;
        } else {
            *out = *text++;
        }
    *out = '\0';
}

typedef struct {
    const char *key, *path;
} MountTask;

static void measure(const void *data)
{
    const MountTask *mount = data;
    struct statvfs about;
    char text[128];
    if (statvfs(mount->path, &about) != 0) {
        item_put_error(mount->key, errno);
        return;
    }
    snprintf(text, sizeof text, "%.0f %.0f %.0f %.0f", (double)about.f_blocks * (double)about.f_frsize,
             (double)about.f_bavail * (double)about.f_frsize, (double)about.f_files, (double)about.f_favail);
    item_put(ITEM_READ, mount->key, text);
}

/* Checks a mount point from fstab that mountinfo does not list. It may be mounted all the same, because the
 * kernel lists paths with their links resolved. */
static void see_if_mounted(const void *data)
{
    const MountTask *mount = data;
    char above[2 * PATH_MAX + 4];
    struct stat own, parent;
    snprintf(above, sizeof above, "%s/..", mount->path);
    if (stat(mount->path, &own) != 0 || stat(above, &parent) != 0)
        item_put_error(mount->key, errno);
    else if (own.st_dev != parent.st_dev)
        item_put(ITEM_READ, mount->key, NULL);
}

static void start_asking(const CollectOptions *options, const char *prefix, char *point,
                         void (*ask)(const void *data))
{
    char key[PATH_MAX + 16], path[2 * PATH_MAX];
    unescape(point);
    snprintf(key, sizeof key, "%s%s", prefix, point);
    snprintf(path, sizeof path, "%s%s", options->root, point);
    task_start(key, options->seconds < MOUNT_SECONDS ? options->seconds : MOUNT_SECONDS, ask,
               &(MountTask){ key, path });
}

/* Writes to KEPT one line for each real file system, which it starts to measure, and the line of each mount
 * point that is EXPECTED. */
static void keep_mounts(const CollectOptions *options, char *list, const char *expected, FILE *kept)
{
    char seen[MOST_MOUNTS * 24] = " ", *next = NULL;
    int count = 0;
    for (char *line = strtok_r(list, "\n", &next); line; line = strtok_r(NULL, "\n", &next)) {
        char device[22], point[PATH_MAX], type[64];
        const char *dash = strstr(line, " - ");
        if (!dash || !copy_word(device, sizeof device, line, 2) || !copy_word(point, sizeof point, line, 4) ||
            !copy_word(type, sizeof type, dash, 1))
            continue;
        bool fresh = is_real(type, point) && !is_listed(seen, device) && count < MOST_MOUNTS;
        if (fresh || is_listed(expected, point))
            fprintf(kept, "%s\n", line);
        if (!fresh)
            continue;
        count++;
        snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s ", device);
        start_asking(options, KEY_STATVFS, point, measure);
    }
}

/* Prints fstab without its secrets. Returns the mount points whose mountinfo lines must be kept, each with a
 * space on either side. The caller frees them. */
static char *put_fstab(const CollectOptions *collecting, const char *mounted)
{
    char path[PATH_MAX], *lines = NULL, *points = NULL, *line = NULL;
    size_t size, points_size, line_size = 0;
    snprintf(path, sizeof path, "%s" KEY_FSTAB, collecting->root);
    FILE *in = fopen(path, "re"), *out = open_memstream(&lines, &size),
         *listed = open_memstream(&points, &points_size);
    fputs(" " MOUNT_OF_A_CONTAINER " ", listed);
    while (in && getline(&line, &line_size, in) > 0) {
        char point[PATH_MAX], type[64], options[1024], *next = NULL;
        if (line[strspn(line, " \t")] == '#' || !copy_word(point, sizeof point, line, 1) ||
            !copy_word(type, sizeof type, line, 2))
            continue;
        copy_word(options, sizeof options, line, 3);
        for (char *last = strchr(point, '\0') - 1; last > point && *last == '/'; last--)
            *last = '\0';
        fprintf(listed, " %s ", point);
        bool wanted = *point == '/' && !strstr(options, "noauto") && strcmp(type, "swap") != 0;
        fprintf(out, "- %s %s defaults", point, type);
        for (char *option = strtok_r(options, ",", &next); option; option = strtok_r(NULL, ",", &next))
            if (is_listed(" ro noauto nofail ", option))
                fprintf(out, ",%s", option);
        fputc('\n', out);
        if (wanted && !is_listed(mounted, point))
            start_asking(collecting, KEY_MOUNTED, point, see_if_mounted);
    }
    fclose(out);
    fclose(listed);
    if (in) {
        item_put(ITEM_READ, KEY_FSTAB, lines);
        fclose(in);
    }
    free(line);
    free(lines);
    return points;
}

void collect_mounts(const CollectOptions *options)
{
    char path[PATH_MAX], *expected = NULL, *lines = NULL;
    snprintf(path, sizeof path, "%s" KEY_MOUNTS, options->root);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *list = fd < 0 ? NULL : item_read(fd, MOST_LIST);
    if (list) {
        size_t size;
        expected = put_fstab(options, list);
        FILE *kept = open_memstream(&lines, &size);
        keep_mounts(options, list, expected, kept);
        fclose(kept);
        item_put(ITEM_READ, KEY_MOUNTS, lines);
    } else {
        item_put_error(KEY_MOUNTS, errno);
    }
    if (fd >= 0)
        close(fd);
    free(list);
    free(lines);
    free(expected);
}
