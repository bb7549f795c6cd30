/* What hep-score records of the machine and its container engine, and whether a run can succeed there. */
#pragma once

#include "hepscore/config/config.h"
#include "model/result.h"
#include "node/machine.h"

typedef struct {
    const char *system, *arch;   /* from uname */
    int cores, cpus;             /* in the affinity mask, and in all */
    const char *implementation;  /* apptainer, singularity, podman, docker or unknown */
    const char *version_line;    /* what the engine's --version printed */
    bool root, userns, unsquash; /* USERNS: namespaces are usable; UNSQUASH: apptainer has that flag */
    const char *cache_dir;       /* where singularity keeps images, or NULL */
    double disk, cache_disk;     /* free bytes; NaN if unknown */
    const char *cpuset;          /* the CPUs that the run has been narrowed to, or NULL */
    Divisor load;                /* the CPUs that the workloads are to load */
    const Node *node;            /* NULL for the machine of a saved run */
} HepHost;

/* Adds a problem for each thing that HOST lacks for a run of CONFIG in OUTDIR. It is an error if the run is
 * bound to fail, and a warning if it may. */
void hep_host_check(const HepHost *host, const HepConfig *config, const char *outdir, Problems *problems);
