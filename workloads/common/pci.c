#include "workloads/common/pci.h"

#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "base/text.h"

#include <hwloc.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>

enum { MOST_LANES = 32, MOST_NODES = 1024 };

/* The real path of the device, which has a folder for each bridge above it; or NULL. The caller frees it. */
static char *folder_of(const char *address)
{
    char *rest;
    unsigned long domain = strtoul(address, &rest, 16); /* NVIDIA's tools give it eight digits */
    if (*rest != ':')
        return NULL;
    g_autofree char *lower = g_ascii_strdown(rest, -1);
    g_autofree char *link = g_strdup_printf("%s/sys/bus/pci/devices/%04lx%s", sysroot(), domain, lower);
    return realpath(link, NULL);
}

/* The number that a file begins with. It is 0 for a word such as "Unknown", and -1 without the file. */
static double number_in(const char *folder, const char *file)
{
    char text[64];
    return read_small(text, sizeof text, "%s/%s", folder, file) ? g_ascii_strtod(text, NULL) : -1;
}

static bool in_virtual_machine(void)
{
    char text[8192];
    return read_small(text, sizeof text, "%s/sys/hypervisor/type", sysroot()) ||
           (read_small(text, sizeof text, "%s/proc/cpuinfo", sysroot()) && strstr(text, " hypervisor"));
}

double pci_path_gigabytes(const char *address)
{
    g_autofree char *folder = folder_of(address);
    if (!folder || in_virtual_machine())
        return 0;
    double speed = INFINITY, width = INFINITY;
    for (char *end; (end = strrchr(folder, '/')) && !g_str_has_prefix(end, "/pci"); *end = '\0') {
        double its_speed = number_in(folder, "max_link_speed"),
               its_width = number_in(folder, "max_link_width");
        /* A device with no link of its own says 0 or 255 lanes, and one that does not answer says 63. */
        if (its_speed <= 0 || its_width < 1 || its_width > MOST_LANES)
            break;
        speed = fmin(speed, its_speed);
        width = fmin(width, its_width);
    }
    double payload = speed < 8 ? 8.0 / 10 : speed < 64 ? 128.0 / 130 : 242.0 / 256;
    return isfinite(speed) ? speed * width * payload / 8 : 0;
}

/* FOLDER may be NULL. Without a CPU that is both near and allowed, the thread gets back all that it had. */
static bool bind_thread(const char *folder)
{
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    char list[4096];
    cpu_set_t near;
    CPU_ZERO(&near);
    hwloc_bitmap_t local = hwloc_bitmap_alloc();
    if (folder && read_small(list, sizeof list, "%s/local_cpulist", folder) &&
        hwloc_bitmap_list_sscanf(local, g_strchomp(list)) == 0)
        for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed) && hwloc_bitmap_isset(local, cpu))
                CPU_SET(cpu, &near);
    hwloc_bitmap_free(local);
    bool any = CPU_COUNT(&near) > 0;
    return sched_setaffinity(0, sizeof near, any ? &near : &allowed) == 0 && any;
}

/* A container may forbid this. Pages then go where the thread that first touches them runs. */
static bool prefer_node(int node)
{
    enum { WORD = 8 * sizeof(long) };
    unsigned long nodes[MOST_NODES / WORD] = { 0 };
    if (node >= 0 && node < MOST_NODES) {
        nodes[node / WORD] = 1UL << node % WORD;
        if (syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, MOST_NODES + 1) == 0)
            return true;
    }
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
    return false;
}

bool pci_bind_near(const char *address)
{
    g_autofree char *folder = folder_of(address);
    bool thread = bind_thread(folder),
         memory = prefer_node(folder ? (int)number_in(folder, "numa_node") : -1);
    return thread || memory;
}

/* A path reads pciDOMAIN:BUS/ROOT_PORT/UPSTREAM_PORT/DOWNSTREAM_PORT/CARD, with a pair for each switch. */
const char *pci_distance(const char *one, const char *other)
{
    g_autofree char *first = folder_of(one), *second = folder_of(other);
    if (!first || !second)
        return NULL;
    if (number_in(first, "numa_node") != number_in(second, "numa_node"))
        return "across NUMA nodes";
    g_auto(GStrv) up = g_strsplit(first, "/", -1), down = g_strsplit(second, "/", -1);
    guint shared = 0, root = G_MAXUINT;
    for (; up[shared] && text_is(up[shared], down[shared]); shared++)
        if (g_str_has_prefix(up[shared], "pci") && strchr(up[shared], ':'))
            root = shared;
    if (root == G_MAXUINT)
        return "across host bridges";
    if (shared == root + 1)
        return "across one host bridge";
    return MAX(g_strv_length(up), g_strv_length(down)) <= shared + 2 ? "across one PCIe switch"
                                                                     : "across several PCIe switches";
}
