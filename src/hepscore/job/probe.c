#include "hepscore/job/probe.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/os/sysroot.h"
#include "base/text.h"

#include <math.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

enum { PROBE_SECONDS = 30 };

void hep_probe_system(HepJob *job)
{
    HepHost *host = &job->host;
    struct utsname system;
    uname(&system);
    host->node =
        machine_node(job->pool, &(MachineRequest){ sysroot(), .vendor = gpu_vendor_named("nvidia") });
    g_autofree char *namespaces = file_value("/proc/sys/user/max_user_namespaces");
    host->system = pool_printf(job->pool, "%s %s %s %s %s", system.sysname, system.nodename, system.release,
                               system.version, system.machine);
    host->arch = job->choices.arch = pool_text(job->pool, system.machine);
    host->cores = job->choices.cores = (int)host->node->machine->cpus_allowed;
    host->cpus = (int)host->node->machine->cpus_online;
    host->root = getuid() == 0;
    host->userns = access("/.dockerenv", F_OK) != 0 && access("/run/.containerenv", F_OK) != 0 &&
                   namespaces && !text_is(namespaces, "0");
}

/* Returns what the engine prints for the arguments FIRST and SECOND, or an empty string if it fails. SECOND
 * may be NULL. */
static char *ask_engine(HepJob *job, const char *first, const char *second)
{
    g_auto(Output) output = { 0 };
    const char *argv[] = { job->config->engine, first, second, NULL };
    bool ok = process_capture(argv, NULL, PROBE_SECONDS, CAPTURE_INTERRUPTIBLE, &output, NULL) &&
              output.status == 0;
    return pool_text(job->pool, ok ? g_strstrip(output.out) : "");
}

void hep_probe_engine(HepJob *job)
{
    HepHost *host = &job->host;
    char *line = ask_engine(job, "--version", NULL);
    line[strcspn(line, "\n")] = '\0';
    host->version_line = *line ? line : "0.0";
    if (!*line)
        host->implementation = "unknown";
    else if (job->config->docker)
        host->implementation = strcasestr(ask_engine(job, "--help", NULL), "podman") ? "podman" : "docker";
    else
        host->implementation = strcasestr(line, "apptainer") ? "apptainer" : "singularity";
    host->unsquash = host->userns && text_is(host->implementation, "apptainer") &&
                     strstr(ask_engine(job, "run", "--help"), "--unsquash");
}

/* Returns the free space on the file system that has PATH, or that would have it once it is created. */
static double free_bytes(const char *path, bool root)
{
    struct statvfs disk;
    if (statvfs(path, &disk) == 0)
        return disk.f_blocks ? (double)(root ? disk.f_bfree : disk.f_bavail) * (double)disk.f_frsize : NAN;
    g_autofree char *parent = g_path_get_dirname(path);
    return text_is(parent, path) ? NAN : free_bytes(parent, root);
}

static const char *cache_dir(HepJob *job)
{
    const char *chosen =
        g_getenv("APPTAINER_CACHEDIR") ? g_getenv("APPTAINER_CACHEDIR") : g_getenv("SINGULARITY_CACHEDIR");
    return chosen ? chosen
                  : pool_printf(job->pool, "%s/.%s/cache", g_get_home_dir(), job->host.implementation);
}

void hep_probe_room(HepJob *job, const char *outdir)
{
    HepHost *host = &job->host;
    host->disk = free_bytes(outdir, host->root);
    host->cache_dir = job->config->docker ? NULL : cache_dir(job);
    host->cache_disk = host->cache_dir ? free_bytes(host->cache_dir, host->root) : NAN;
}
