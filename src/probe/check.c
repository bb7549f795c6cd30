#include "probe/check.h"

#include "base/quantity.h"

#include <math.h>
#include <sys/statvfs.h>

static void hold(json_t *findings, const char *key, double required, double found, Figure (*show)(double))
{
    if (!required || found >= required)
        return;
    json_array_append_new(findings,
                          json_pack("{ss ss so ss s[]}", "layer", "require", "status", "fail", "message",
                                    json_sprintf("the suite requires %s: %s, and this machine has %s", key,
                                                 show(required).text, show(found).text),
                                    "hint", "use a machine that has it, or lower 'require'", "nodes"));
}

json_t *check_before_run(const Record *record, const json_t *host, const char *dir, struct Kube *cluster)
{
    const Require *require = &record->suite->require;
    json_t *findings = json_array();
    struct statvfs disk;
    if (cluster)
        return findings;
    hold(findings, "cpus", require->cpus, json_figure_at(host, "usable_cpus"), number_exact);
    hold(findings, "gpus", (double)require->gpus, json_figure_at(host, "gpus.count"), number_exact);
    hold(findings, "memory", require->memory,
         fmin(json_figure_at(host, "memory"), json_figure_at(host, "memory_limit")), bytes_rounded);
    hold(findings, "disk", require->disk,
         statvfs(dir, &disk) == 0 ? (double)disk.f_bavail * (double)disk.f_frsize : NAN, bytes_rounded);
    return findings;
}
