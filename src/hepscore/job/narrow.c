#include "hepscore/job/narrow.h"

#include "base/os/cpus.h"
#include "base/text.h"
#include "hepscore/job/log.h"

#include <errno.h>

/* Docker's daemon starts its containers, so neither our affinity nor our quota reaches them. */
static bool has_daemon(const HepJob *job)
{
    return job->config->docker && !text_is(job->host.implementation, "podman");
}

static bool pin(HepJob *job, int count)
{
    CpuSet set = cpuset_idlest(count);
    if (sched_setaffinity(0, sizeof set, set.parts) != 0) {
        hep_warn(job, "cannot keep the run to %d CPU%s: %s", count, plural(count), g_strerror(errno));
        return false;
    }
    job->host.cpuset = pool_keep(job->pool, cpuset_format(&set), g_free);
    job->host.cores = cpuset_count(&set);
    return true;
}

void hep_narrow(HepJob *job)
{
    const HepChoices *choices = &job->choices;
    HepHost *host = &job->host;
    long ncores = job->config->ncores, threads = choices->threads;
    int reach = has_daemon(job) ? host->cpus : host->cores;
    const char *basis = choices->slot ? pool_printf(job->pool, SLOT_BASIS, choices->slot) : THREADS_BASIS;
    host->load = (Divisor){ reach, "the CPUs that it may run on" };
    if (ncores && ncores <= reach) {
        host->load = (Divisor){ (double)ncores, ncores == threads ? basis : "the cores that ncores loads" };
        if (choices->slot && ncores == threads)
            hep_log(job, "INFO",
                    "$%s declares a slot of %ld CPU%s, so ncores is %ld, which is part of the hash",
                    choices->slot, threads, plural(threads), threads);
    } else if (!ncores && threads && threads < reach && !(choices->slot && choices->ncores == 0) &&
               pin(job, (int)threads)) {
        host->load = (Divisor){ host->cores, basis };
        hep_log(job, "INFO", "Keeping to the CPUs %s, for %s", host->cpuset, basis);
    }
    if (choices->slot && host->load.value > (double)threads)
        hep_warn(job, "the workloads will load %.0f CPUs, and $%s declares a slot of %ld", host->load.value,
                 choices->slot, threads);
    if (!has_daemon(job) && host->node->machine->cpu_quota < host->load.value)
        host->load = (Divisor){ host->node->machine->cpu_quota, "its CPU quota" };
}

/* Docker needs nothing, since its saved command lines already have --cpuset-cpus. */
void hep_narrow_again(HepJob *job)
{
    if (job->host.cpuset && !job->config->docker)
        pin(job, job->host.cores);
}
