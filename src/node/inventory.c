#include "node/inventory.h"

#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/text.h"
#include "node/machine.h"

#include <glob.h>
#include <math.h>
#include <sys/utsname.h>

static json_t *json_take_text(char *text)
{
    json_t *value = json_text(text);
    g_free(text);
    return value;
}

/* Returns an object that maps each distinct content of the files that match PATTERN to how many files have
 * it. */
static json_t *tally(const char *root, const char *pattern)
{
    g_autofree char *path = g_strconcat(root, pattern, NULL);
    json_t *counts = json_object();
    glob_t found = { 0 };
    glob(path, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *value = file_value("%s", found.gl_pathv[i]);
        if (value)
            json_object_set_new(counts, value,
                                json_integer(json_integer_value(json_object_get(counts, value)) + 1));
    }
    globfree(&found);
    return counts;
}

static size_t count_paths(const char *root, const char *pattern)
{
    g_autofree char *path = g_strconcat(root, pattern, NULL);
    glob_t found = { 0 };
    glob(path, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static json_t *count_or_null(size_t count)
{
    return count ? json_integer((json_int_t)count) : json_null();
}

static json_t *describe_topology(const char *root)
{
    json_auto_t *sockets = tally(root, "/sys/devices/system/cpu/cpu[0-9]*/topology/physical_package_id");
    json_auto_t *cores = tally(root, "/sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list");
    g_autofree char *online = file_value("%s/sys/devices/system/cpu/online", root);
    CpuSet set;
    return json_pack(
        "{so so so so}", "sockets", count_or_null(json_object_size(sockets)), "cores",
        count_or_null(json_object_size(cores)), "threads",
        count_or_null(online && cpuset_parse(online, &set, NULL) ? (size_t)cpuset_count(&set) : 0),
        "numa_nodes", count_or_null(count_paths(root, "/sys/devices/system/node/node[0-9]*")));
}

static json_t *describe_cpu(const char *root)
{
    g_autofree char *text = file_value("%s/proc/cpuinfo", root), *model = text_field(text, "model name", ':');
    g_autofree char *maker = text_field(text, "CPU implementer", ':'),
                    *part = text_field(text, "CPU part", ':');
    if (!model && maker && part) /* Arm gives only numbers */
        model = g_strdup_printf("Arm implementer %s part %s", maker, part);
    return json_pack("{so so so}", "model", json_text(model), "vendor",
                     json_take_text(text_field(text, "vendor_id", ':')), "microcode",
                     json_take_text(text_field(text, "microcode", ':')));
}

static json_t *describe_gpus(const Node *node)
{
    const GpuVendor *vendor = node->gpus.usable > 0 ? node->gpus.vendor : NULL;
    int count = (int)node->gpus.usable;
    EACH(const GpuOffer, offer, node->gpus.offers)
        if (!vendor && offer->count > 0) { /* such as an integrated one */
            vendor = offer->vendor;
            count = offer->count;
        }
    return json_pack("{si ss?}", "count", count, "vendor", vendor ? vendor->name : NULL);
}

json_t *inventory_take(const char *root)
{
    struct utsname system;
    uname(&system);
    g_autofree char *release = file_value("%s/etc/os-release", root),
                    *memory = file_value("%s/proc/meminfo", root);
    g_autofree char *total_kib = text_field(memory, "MemTotal", ':');
    json_auto_t *governors = tally(root, "/sys/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor");
    CpuSet allowed = cpuset_allowed();
    g_autoptr(Pool) pool = pool_new();
    const Node *node = machine_node(pool, &(MachineRequest){ root });

    json_t *host = json_pack("{so so so}", "hostname", json_text(system.nodename), "kernel",
                             json_text(system.release), "arch", json_text(system.machine));
    json_object_set_new(host, "os", json_take_text(text_field(release, "PRETTY_NAME", '=')));
    json_object_set_new(host, "cpu", describe_cpu(root));
    json_object_set_new(host, "topology", describe_topology(root));
    json_object_set_new(host, "governor",
                        json_take_text(json_object_size(governors) ? json_list_keys(governors) : NULL));
    json_object_set_new(host, "memory",
                        json_figure(total_kib ? 1024 * g_ascii_strtod(total_kib, NULL) : NAN));
    json_object_set_new(host, "memory_limit", json_figure(node->machine->memory_limit));
    json_object_set_new(host, "affinity", json_take_text(cpuset_format(&allowed)));
    json_object_set_new(host, "cpu_quota", json_figure(node->machine->cpu_quota));
    json_object_set_new(host, "usable_cpus", json_figure(node->usable_cpus));
    json_object_set_new(host, "slot", json_text(node->slot));
    json_object_set_new(host, "gpus", describe_gpus(node));
    return host;
}
