#include "workloads/risk/job.h"

#include "base/os/cgroup.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

static double host_memory(void)
{
    static const char key[] = "\nMemAvailable:";
    g_autofree char *meminfo = file_read("/proc/meminfo", MIB, NULL, NULL);
    const char *line = meminfo ? strstr(meminfo, key) : NULL;
    return fmin(line ? 1024 * g_ascii_strtod(line + strlen(key), NULL) : INFINITY, cgroup_memory_limit(""));
}

/* A driver needs room of its own, and one that runs on the CPU shares the host's memory. */
static double usable_memory(const DeviceInfo *info)
{
    double memory =
        text_is(info->type, "cpu") ? fmin((double)info->memory, host_memory()) : (double)info->memory;
    return info->kind == DEVICE_CPU ? memory : fmax(0, 0.9 * memory - 512.0 * MIB);
}

bool risk_fits(const DeviceInfo *info, int threads, RiskSize size, Error **err)
{
    bool cpu = info->kind == DEVICE_CPU;
    double need = cpu ? pricer_cpu_need(size, threads) : pricer_device_need(size),
           usable = usable_memory(info);
    if (need > usable)
        error_set(err, "%ld assets, %ld paths and %ld steps need %s of memory, but %s has %s available",
                  size.assets, size.paths, size.steps, bytes_rounded(need).text,
                  cpu ? "this process" : info->id, bytes_rounded(usable).text);
    else if (!cpu && pricer_device_buffer(size) > (double)info->largest_buffer)
        error_set(err, "%ld assets, %ld paths and %ld steps need a buffer of %s, but the limit on %s is %s",
                  size.assets, size.paths, size.steps, bytes_rounded(pricer_device_buffer(size)).text,
                  info->id, bytes_rounded((double)info->largest_buffer).text);
    else
        return true;
    return error_hint(err, "choose a smaller --size, or fewer --paths or --steps");
}

Pricer *risk_pricer(Device *device, int threads, Simd simd, Error **err)
{
    const DeviceInfo *info = device_info(device);
    double memory = usable_memory(info);
    if (info->kind == DEVICE_CPU)
        return pricer_new_cpu(threads, simd, memory, err);
    /* Wide batches are for filling a GPU. A CPU gains little by them. */
    return pricer_new_device(device, text_is(info->type, "cpu") ? fmin(memory, 2e9) : memory, err);
}

RiskJob *risk_job_run(Pricer *pricer, RiskProblem *problem, double deadline, Error **err)
{
    g_autoptr(RiskJob) job = g_new0(RiskJob, 1);
    job->problem = problem;
    job->prices.values = g_new0(Valuation, problem->n_scenarios);
    job->prices.returns = g_try_new(double, problem->size.assets * problem->size.paths);
    if (!job->prices.returns) {
        error_set(err, "there is no memory for the results of %ld paths", problem->size.paths);
        error_cause(err, CAUSE_SETUP);
        error_hint(err, "lower --paths");
        return NULL;
    }
    if (!pricer->price(pricer, problem, deadline, &job->prices, err))
        return NULL;
    if (!job->prices.late)
        job->greeks = risk_greeks(problem, job->prices.values);
    return g_steal_pointer(&job);
}

void risk_job_free(RiskJob *job)
{
    if (!job)
        return;
    risk_problem_free(job->problem);
    g_free(job->prices.values);
    g_free(job->prices.returns);
    json_decref(job->greeks);
    g_free(job);
}
