/* collective: the bandwidth of collective operations among ranks (docs/collective.md). */
#include "base/os/file.h"
#include "base/quantity.h"
#include "workloads/collective/run.h"
#include "workloads/collective/world.h"

#include <signal.h>
#include <sys/prctl.h>

#define USUAL_SIZE (32 * MIB)
enum { MOST_REPETITIONS = 10000000, MOST_SIBLINGS = 256, CPU_RANKS = 2 };

typedef struct {
    const char *operation, *least, *most, *step, *per_rank;
    RankSettings settings; /* the part that comes straight from options */
    long port;
} Options;

#define AT(member) offsetof(Options, member)
static const Option option_table[] = {
    { "op", 0, OPTION_TEXT, AT(operation), "NAME",
      "all_reduce, all_gather, reduce_scatter, alltoall, broadcast or sendrecv", "all_reduce" },
    { "minbytes", 'b', OPTION_TEXT, AT(least), "SIZE",
      "The first size, such as 512, 64K or 1G (default 32M)" },
    { "maxbytes", 'e', OPTION_TEXT, AT(most), "SIZE", "The last size (default 32M)" },
    { "stepbytes", 'i', OPTION_TEXT, AT(step), "SIZE", "Add this to each size to get the next", "1M" },
    { "stepfactor", 'f', OPTION_COUNT, AT(settings.sweep.factor), "N",
      "Multiply each size by this, instead of adding -i", .min = 1, .max = 1 << 20 },
    { "per-rank", 0, OPTION_TEXT, AT(per_rank), "SIZE",
      "Run one size, in place of -b and -e: this much for each rank, up to 1/16 of the device's memory" },
    { "latency", 0, OPTION_FLAG, AT(settings.sweep.latency),
      .help = "Also run the smallest message, and score its time" },
    { "iters", 'n', OPTION_COUNT, AT(settings.sweep.iterations), "N", "Timed repetitions at each size", "20",
      1, MOST_REPETITIONS },
    { "warmup_iters", 'w', OPTION_COUNT, AT(settings.sweep.warmups), "N",
      "Untimed warm-up repetitions at each size", "1", 0, MOST_REPETITIONS },
    { "root", 'r', OPTION_COUNT, AT(settings.sweep.root), "RANK", "The rank that sends in a broadcast", "0",
      0, MOST_RANKS },
    { "average", 'a', OPTION_COUNT, AT(settings.sweep.whose), "N",
      "Which time to report: 0 for rank 0's, 1 for the ranks' mean, 2 for the shortest, 3 for the longest",
      "3", TIME_OF_FIRST, TIME_MOST },
    { "ngpus", 'g', OPTION_COUNT, AT(settings.launch.ranks_per_process), "N",
      "Ranks for this process to start (default: 1; with no launcher and no --ranks, one for each GPU, or 2 "
      "on the CPU)",
      .min = 1, .max = MOST_SIBLINGS },
    { "ranks", 0, OPTION_COUNT, AT(settings.ranks), "N", "Fail unless there are this many ranks in all",
      .min = 1, .max = MOST_RANKS },
    { "timeout", 0, OPTION_DURATION, AT(settings.timeout), "TIME",
      "Give up if connecting to the other ranks, or any one operation, takes this long", "2m" },
    /* For the ranks that -g starts. */
    { "sibling", 0, OPTION_COUNT, AT(settings.launch.sibling), "N", .max = MOST_SIBLINGS },
    { "port", 0, OPTION_COUNT, AT(port), "N", .max = G_MAXUINT16 },
    { 0 },
};

static bool read_size(const char *text, const char *option, size_t *bytes, Error **err)
{
    return !text || size_parse(text, bytes, err) || error_prefix(err, "%s", option);
}

static bool settle_sweep(const Options *options, Sweep *sweep, Error **err)
{
    if (!(sweep->operation = operation_find(options->operation, err)) ||
        !read_size(options->least, "-b", &sweep->least, err) ||
        !read_size(options->most, "-e", &sweep->most, err) ||
        !read_size(options->step, "-i", &sweep->step, err) ||
        !read_size(options->per_rank, "--per-rank", &sweep->per_rank, err))
        return false;
    if (options->per_rank && (options->least || options->most)) {
        error_set(err, "--per-rank sets the size, and so do -b and -e");
        return error_hint(err, "give one or the other");
    }
    if (!options->most)
        sweep->most = MAX(USUAL_SIZE, sweep->least);
    if (!options->least)
        sweep->least = MIN(USUAL_SIZE, sweep->most);
    if (sweep->least > sweep->most)
        return error_set(err, "-b %s is more than -e %s", options->least, options->most);
    size_t sizes[MOST_SIZES];
    if (sweep_sizes(sweep, sizes) <= MOST_SIZES)
        return true;
    error_set(err, "that is more than the limit of %d sizes", MOST_SIZES);
    return error_hint(err, "double the size each time with -f 2, or raise -i");
}

/* A machine's ranks take its GPUs in order, unless --device names one, or the launcher has shown each process
 * only its own. */
static bool settle_gpu(const char *asked, RankSettings *settings, Error **err)
{
    Launch *launch = &settings->launch;
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(DeviceInfo));
    if (!device_list(DEVICE_CUDA, 1, gpus, err))
        return false;
    long first = 0, count = gpus->len;
    const char *colon = strchr(asked, ':');
    if (colon)
        count_parse(colon + 1, 0, count, &first, NULL);
    if (!launch->ranks_per_process)
        launch->ranks_per_process = count - first;
    if (!colon && count != launch->ranks_per_process)
        first = launch->local_process * launch->ranks_per_process;
    if (first + launch->ranks_per_process > count) {
        error_set(err, "this machine's ranks need %ld GPUs, and it has %ld",
                  first + launch->ranks_per_process, count);
        return error_hint(err, "start one rank for each GPU; 'seatrial-workload devices' lists them");
    }
    settings->device = g_array_index(gpus, DeviceInfo, first + launch->sibling);
    return nccl_load(err);
}

static bool settle_device(const Trial *trial, RankSettings *settings, Error **err)
{
    DeviceInfo *device = &settings->device;
    if (!device_find(trial, device, err))
        return false;
    if (device->kind == DEVICE_OPENCL) {
        error_set(err, "there are no collectives for OpenCL");
        return error_hint(err, "use --device cuda or cpu; on AMD's GPUs, run rccl-tests");
    }
    if (device->kind == DEVICE_CUDA && !settle_gpu(trial->device, settings, err))
        return false;
    if (!settings->launch.ranks_per_process)
        settings->launch.ranks_per_process = CPU_RANKS;
    double need = 2 * (double)settings->sweep.most *
                  (double)(device->kind == DEVICE_CPU ? settings->launch.ranks_per_process : 1);
    if (settings->sweep.per_rank || need <= 0.9 * (double)device->memory)
        return true;
    error_set(err, "%s has %s, which is too little for buffers of %s in all", device->id,
              bytes_rounded((double)device->memory).text, bytes_rounded(need).text);
    return error_hint(err, "choose a smaller -e");
}

static bool settle(const Options *options, const Trial *trial, RankSettings *settings, Error **err)
{
    *settings = options->settings;
    Launch *launch = &settings->launch;
    if (!settle_sweep(options, &settings->sweep, err) || !launch_read(launch, err))
        return false;
    launch->argv = trial->argv;
    launch->port = options->port ? options->port : launch->port;
    /* With --ranks, a missing launcher must be an error, so no extra ranks are started in its place. */
    if (!launch->ranks_per_process && (launch->launcher || settings->ranks))
        launch->ranks_per_process = 1;
    if (launch->sibling && launch->sibling >= launch->ranks_per_process)
        return error_set(err, "--sibling is for the ranks that -g starts");
    if (launch->launcher == LAUNCHER_MPI && launch->ranks_per_process > 1) {
        error_set(err, "under MPI each process is one rank, so -g must be 1");
        return error_hint(err, "have mpirun start %ld on each node, with -N %ld", launch->ranks_per_process,
                          launch->ranks_per_process);
    }
    if (!settle_device(trial, settings, err))
        return false;
    return launch->launcher != LAUNCHER_MPI || mpi_load(err);
}

static bool validate(const void *values, Error **err)
{
    const Options *options = values;
    Sweep sweep = options->settings.sweep;
    return settle_sweep(options, &sweep, err);
}

static bool check(const void *options, const Trial *trial, Error **err)
{
    RankSettings settings;
    return settle(options, trial, &settings, err);
}

static bool run(const void *options, Trial *trial, Error **err)
{
    RankSettings settings;
    if (!settle(options, trial, &settings, err))
        return false;
    if (settings.launch.sibling)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return collective_run(&settings, trial, err);
}

const Builtin builtin_collective = {
    .usage = { .name = "collective",
               .summary = "Measure collectives among ranks, checking every element",
               .about = "GPUs use NCCL. CPUs use MPI under mpirun, and otherwise TCP. The options and the "
                        "table are those of nccl-tests.",
               .options = option_table,
               .examples = "seatrial-workload collective --device cuda -b 8 -e 1G -f 2\n"
                           "mpirun -np 16 -N 8 seatrial-workload collective --device cuda --op all_gather\n"
                           "mpirun -np 2 seatrial-workload collective --ranks 2 -b 1M -e 64M -f 4\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
