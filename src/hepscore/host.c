/* The figures are those that hep-score's README and the HEPiX instructions give for HEPScore23. */
#include "hepscore/host.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>
#include <unistd.h>

#define LEAST_DISK_PER_CORE 320e6
#define ADVISED_DISK_PER_CORE 1e9
#define IMAGE_CACHE 35e9
#define MEMORY_PER_CORE 2e9
#define PROCESSES_PER_CORE 41.0 /* 100 cores exhaust 4,096 */
#define USUAL_OPEN_FILES 1024.0
#define PODMAN_OPEN_FILES 100e3

static const Position nowhere;

/* Only the experiments' own workloads are known to need as much as the figures above. */
static bool runs_experiments(const HepConfig *config)
{
    EACH(const HepWorkload, workload, config->workloads)
        if (g_regex_match_simple("^(alice|atlas|belle2|cms|lhcb)-", workload->name, 0, 0))
            return true;
    return false;
}

static void check_disk(const HepHost *host, const HepConfig *config, const char *outdir, long cores,
                       Problems *problems)
{
    bool known = runs_experiments(config), kept = known && !config->clean_files;
    double least = LEAST_DISK_PER_CORE * cores, wanted = kept ? ADVISED_DISK_PER_CORE * cores : least;
    if (host->disk < wanted) {
        (kept && host->disk < least ? problems_add : problems_warn)(
            problems, nowhere,
            "%s has %s of disk space free; on %ld cores HEPScore23 needs at least %s, and %s is advised",
            outdir, bytes_rounded(host->disk).text, cores, bytes_rounded(least).text,
            bytes_rounded(ADVISED_DISK_PER_CORE * cores).text);
        problems_hint(problems, "choose another OUTDIR%s",
                      config->clean_files ? "" : ", or have the workloads delete their files with -C");
    }
    if (known && !config->clean && !g_str_has_prefix(config->registry, "dir://") &&
        host->cache_disk < IMAGE_CACHE) {
        problems_warn(problems, nowhere,
                      "the image cache %s has %s of disk space free; HEPScore23's images take about %s",
                      host->cache_dir, bytes_rounded(host->cache_disk).text, bytes_rounded(IMAGE_CACHE).text);
        problems_hint(problems, "unless they are there already, set APPTAINER_CACHEDIR or use -c");
    }
}

/* A container inherits our limits, unless docker's daemon starts it. */
static void check_limits(const HepHost *host, const HepConfig *config, long cores, Problems *problems)
{
    const MachineDetails *limits = host->node->machine;
    bool known = runs_experiments(config), podman = text_is(host->implementation, "podman");
    if (config->docker && !podman)
        return;
    if (!host->root && limits->processes < PROCESSES_PER_CORE * cores) {
        (known ? problems_add : problems_warn)(
            problems, nowhere, "ulimit -u allows %.0f processes; on %ld cores HEPScore23 starts about %.0f",
            limits->processes, cores, PROCESSES_PER_CORE * cores);
        problems_hint(problems, "raise it with 'ulimit -u', or raise nproc in /etc/security/limits.d");
    }
    double files = known && podman ? PODMAN_OPEN_FILES : USUAL_OPEN_FILES;
    if (limits->open_files < files) {
        problems_warn(problems, nowhere, "ulimit -n allows %.0f open files, which may be too few",
                      limits->open_files);
        problems_hint(problems, "run 'ulimit -n %.0f' first", files);
    }
    if (limits->file_size < ADVISED_DISK_PER_CORE) {
        problems_warn(problems, nowhere, "ulimit -f allows files of only %s, less than most images",
                      bytes_rounded(limits->file_size).text);
        problems_hint(problems, "run 'ulimit -f unlimited' first");
    }
}

void hep_host_check(const HepHost *host, const HepConfig *config, const char *outdir, Problems *problems)
{
    long cores = config->ncores ? config->ncores : host->cores;
    check_disk(host, config, outdir, cores, problems);
    check_limits(host, config, cores, problems);
    if (runs_experiments(config) && host->node->memory < MEMORY_PER_CORE * cores) {
        problems_warn(problems, nowhere, "there is %s of memory; on %ld cores HEPScore23 needs %s",
                      bytes_rounded(host->node->memory).text, cores,
                      bytes_rounded(MEMORY_PER_CORE * cores).text);
        problems_hint(problems, "load fewer cores with --ncores");
    }
    if (cores > host->cores)
        problems_warn(problems, nowhere, "ncores is %ld, but only %d cores are available", cores,
                      host->cores);
    /* hep-score counts the cores that it may run on, and takes no notice of a quota. */
    if (host->node->machine->cpu_quota < (double)MIN(cores, host->cores)) {
        problems_warn(problems, nowhere,
                      "a quota allows the time of %g CPUs, and the workloads will load %ld cores, so the "
                      "score will be too low",
                      host->node->machine->cpu_quota, cores);
        problems_hint(problems, "run it outside this cgroup, or narrow it to that many cores with taskset");
    }
    if (config->userns && !config->docker && !host->userns)
        problems_warn(problems, nowhere, "user namespaces are not usable here, so none is asked for");
    EACH(const HepWorkload, workload, config->workloads)
        if (workload->gpu && !(host->node->gpus.usable > 0) && access("/dev/dxg", F_OK) != 0 /* WSL */) {
            problems_warn(problems, nowhere, "%s asks for a GPU, but no NVIDIA driver is loaded",
                          workload->name);
            problems_hint(
                problems,
                "see whether nvidia-smi works; a workload that falls back to the CPU gets a wrong score");
        }
}
