#include "node/host.h"

#include "base/os/cgroup.h"
#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"
#include "gpu/nvidia/nvml.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* The number that TEXT starts with, or NaN. Frees TEXT. */
static double leading_number(char *text)
{
    double number = text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
    g_free(text);
    return number;
}

/* The average lags behind work that has ended, and the count of the moment is noisy: both must agree. */
static double competing_load(const char *root)
{
    g_autofree char *text = file_value("%s/proc/loadavg", root);
    g_auto(GStrv) fields = g_strsplit(text ? text : "", " ", 5);
    if (g_strv_length(fields) < 4)
        return NAN;
    return fmax(0, fmin(g_ascii_strtod(fields[0], NULL), g_ascii_strtod(fields[3], NULL) - 1));
}

/* The first governor other than "performance", if there is one. */
static const char *governor(Pool *pool, const HostOptions *options, const CpuSet *allowed)
{
    const char *found = NULL;
    for (int cpu = 0, left = cpuset_count(allowed); left > 0; cpu++) {
        if (!cpuset_has(allowed, cpu))
            continue;
        char *name =
            file_value("%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", options->root, cpu);
        found = name ? pool_keep(pool, name, g_free) : found;
        left = options->thorough && (!found || text_is(found, "performance")) ? left - 1 : 0;
    }
    return found;
}

static double soft_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return NAN;
    return limit.rlim_cur == RLIM_INFINITY ? INFINITY : (double)limit.rlim_cur;
}

static const char *barred_file(Pool *pool, const char *root, const char *device, Vendor vendor)
{
    g_autofree char *kfd = g_strconcat(root, "/dev/kfd", NULL), *drm = g_strconcat(device, "/drm", NULL);
    if (vendor == VENDOR_AMD && access(kfd, R_OK | W_OK) != 0)
        return "/dev/kfd";
    g_autoptr(GDir) nodes = g_dir_open(drm, 0, NULL);
    for (const char *name; nodes && (name = g_dir_read_name(nodes));) {
        const char *path = pool_printf(pool, "%s/dev/dri/%s", root, name);
        if (g_str_has_prefix(name, "renderD") && access(path, R_OK | W_OK) != 0)
            return path + strlen(root);
    }
    return NULL;
}

static Card *read_card(Pool *pool, const char *root, const char *address)
{
    g_autofree char *device = g_strdup_printf("%s/sys/bus/pci/devices/%s", root, address);
    g_autofree char *class = file_value("%s/class", device);
    /* Display controllers, and the accelerators that AMD's MI300 and later call themselves. */
    if (!class || (!g_str_has_prefix(class, "0x03") && !g_str_has_prefix(class, "0x1200")))
        return NULL;
    g_autofree char *id = file_value("%s/vendor", device), *link = g_strconcat(device, "/driver", NULL);
    Vendor vendor = text_is(id, "0x10de")   ? VENDOR_NVIDIA
                    : text_is(id, "0x1002") ? VENDOR_AMD
                    : text_is(id, "0x8086") ? VENDOR_INTEL
                                            : VENDOR_ANY;
    if (vendor == VENDOR_ANY || (vendor != VENDOR_AMD && g_str_has_prefix(class, "0x12")))
        return NULL;
    g_autofree char *driver = g_file_read_link(link, NULL), *name = file_value("%s/product_name", device);
    Card *card = pool_alloc(pool, sizeof *card);
    *card = (Card){
        .vendor = vendor,
        .address = pool_text(pool, address),
        .driver = driver ? pool_keep(pool, g_path_get_basename(driver), g_free) : NULL,
        .name = name && *name ? pool_text(pool, name) : NULL,
        .barred = vendor == VENDOR_NVIDIA ? NULL : barred_file(pool, root, device, vendor),
        .integrated = vendor == VENDOR_INTEL && text_is(address, "0000:00:02.0"),
        .memory = leading_number(file_value("%s/mem_info_vram_total", device)),
        .width = leading_number(file_value("%s/current_link_width", device)),
        .width_max = leading_number(file_value("%s/max_link_width", device)),
    };
    return card;
}

static int by_address(const void *a, const void *b)
{
    return strcmp((*(Card *const *)a)->address, (*(Card *const *)b)->address);
}

static void read_cards(Pool *pool, const char *root, Host *host)
{
    host->cards = pool_array(pool);
    g_autofree char *path = g_strconcat(root, "/sys/bus/pci/devices", NULL);
    g_autoptr(GDir) devices = g_dir_open(path, 0, NULL);
    for (const char *address; devices && (address = g_dir_read_name(devices));) {
        Card *card = read_card(pool, root, address);
        if (card)
            g_ptr_array_add(host->cards, card);
        host->bus_seen = true;
    }
    g_ptr_array_sort(host->cards, by_address);
}

static json_t *text_or_null(const char *text)
{
    return json_text(text && *text ? text : NULL);
}

static json_t *gpu_to_json(NvmlGpu *gpu)
{
    json_t *values = json_array();
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        json_array_append_new(values, json_figure(nvml_read(gpu, value)));
    g_autoptr(GArray) found = nvml_processes(gpu);
    json_t *processes = found ? json_array() : json_null();
    for (guint i = 0; found && i < found->len; i++) {
        const GpuProcess *process = &g_array_index(found, GpuProcess, i);
        json_array_append_new(processes,
                              json_pack("{sIsoso}", "pid", (json_int_t)process->pid, "memory",
                                        json_figure(process->memory), "name", json_text(process->name)));
    }
    return json_pack("{sososososo}", "name", text_or_null(gpu->name), "bus_id", text_or_null(gpu->bus_id),
                     "fault", json_text(gpu->fault), "values", values, "processes", processes);
}

json_t *host_ask_nvml(void)
{
    g_autoptr(Error) err = NULL;
    bool absent;
    g_autoptr(Nvml) nvml = nvml_open(&absent, &err);
    if (!nvml)
        return json_pack("{sbsoso}", "absent", absent, "error", json_text(err->message), "hint",
                         json_text(err->hint));
    json_t *gpus = json_array();
    for (int i = 0; i < nvml_count(nvml); i++)
        json_array_append_new(gpus, gpu_to_json(nvml_gpu(nvml, i)));
    return json_pack("{sososo}", "driver", text_or_null(nvml_driver_version(nvml)), "cuda",
                     text_or_null(nvml_cuda_version(nvml)), "gpus", gpus);
}

static void gpu_from_json(Machine *machine, const json_t *object)
{
    Gpu *gpu = machine_add_gpu(machine);
    gpu->name = json_text_at(object, "name");
    gpu->bus_id = json_text_at(object, "bus_id");
    gpu->fault = json_text_at(object, "fault");
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        gpu->values[value] = json_figure_value(json_array_get(json_at(object, "values"), value));
    size_t i;
    json_t *item, *processes = json_at(object, "processes");
    if (json_is_array(processes))
        machine_list_processes(machine, gpu);
    json_array_foreach(processes, i, item) {
        GpuProcess process = { json_integer_value(json_at(item, "pid")), json_figure_at(item, "memory") };
        g_strlcpy(process.name, json_text_at(item, "name"), sizeof process.name);
        g_array_append_val(gpu->processes, process);
    }
}

/* The JSON that one of our own programs prints, kept in POOL. */
static json_t *ask_child(Pool *pool, const char *name, const char *command, const char *option,
                         double seconds, Error **err)
{
    g_autofree char *program = file_own_program(name, err);
    const char *const argv[] = { program, command, option, NULL };
    g_auto(Output) output = { 0 };
    if (!program || !process_capture(argv, NULL, seconds, CAPTURE_INTERRUPTIBLE, &output, err))
        return NULL;
    if (output.status == 0)
        return json_keep(pool, json_parse(command, output.out, err));
    g_autofree char *end = process_describe_end(output.status, output.status > 128 ? output.status - 128 : 0);
    error_set(err, "the process that asked it ended with %s", end);
    return NULL;
}

static void ask_nvidia(Machine *machine, double seconds)
{
    NvidiaDriver *nvidia = &machine->nvidia;
    Error *err = NULL;
    json_t *gpu, *answer = ask_child(machine->pool, "seatrial", NVML_COMMAND, NULL, seconds, &err);
    if (!answer) {
        error_prefix(&err, "the NVIDIA driver gave no answer");
        error_hint(&err, "look for NVRM and Xid lines in dmesg; a driver that hangs needs a reboot");
    } else if (json_text_at(answer, "error")) {
        error_set(&err, "%s", json_text_at(answer, "error"));
        error_hint(&err, "%s", json_text_at(answer, "hint"));
    }
    nvidia->asked = true;
    nvidia->broken = machine_keep_error(machine, err);
    nvidia->absent = json_is_true(json_at(answer, "absent"));
    nvidia->version = json_text_at(answer, "driver");
    nvidia->cuda = json_text_at(answer, "cuda");
    size_t i;
    json_array_foreach(json_at(answer, "gpus"), i, gpu)
        gpu_from_json(machine, gpu);
}

Machine *host_gather(Pool *pool, const HostOptions *options)
{
    const char *root = options->root;
    CpuSet allowed = cpuset_allowed();
    g_autofree char *infiniband = g_strconcat(root, "/dev/infiniband", NULL);
    Host *host = pool_alloc(pool, sizeof *host);
    *host = (Host){
        .load = competing_load(root),
        .governor = governor(pool, options, &allowed),
        .cpus_online = sysconf(_SC_NPROCESSORS_ONLN),
        .cpus_allowed = cpuset_count(&allowed),
        .cpu_quota = cgroup_cpu_quota(root),
        .memory_limit = cgroup_memory_limit(root),
        .directory = options->directory,
        .open_files = soft_limit(RLIMIT_NOFILE),
        .address_space = soft_limit(RLIMIT_AS),
        .cpu_time = soft_limit(RLIMIT_CPU),
        .locked_memory = soft_limit(RLIMIT_MEMLOCK),
        .rdma = access(infiniband, F_OK) == 0,
    };
    Machine *machine = machine_new(pool, g_get_host_name());
    machine->host = host;
    machine->cpus = fmin(host->cpus_allowed, host->cpu_quota);
    machine->memory =
        fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), host->memory_limit);
    struct statvfs disk;
    if (statvfs(options->directory, &disk) == 0)
        machine->disk = (double)disk.f_bavail * (double)disk.f_frsize;

    if (options->gpus) {
        read_cards(pool, root, host);
        ask_nvidia(machine, options->seconds);
    }
    /* OpenCL would only hang on the same driver. */
    if (options->thorough && (!machine->nvidia.broken || machine->nvidia.absent)) {
        Error *err = NULL;
        host->devices = json_at(
            ask_child(pool, "seatrial-workload", "devices", "--json", options->seconds, &err), "report");
        host->devices_error = machine_keep_error(machine, err);
    }
    return machine;
}
