/* The machine that a hep-score run is on, as far as it shapes the run. */
#pragma once

#include "hepscore/config/config.h"

typedef struct {
    const char *system, *arch;   /* from uname */
    int cores, cpus;             /* in the affinity mask, and in all */
    const char *implementation;  /* apptainer, singularity, podman, docker or unknown */
    const char *version_line;    /* what the engine's --version printed */
    bool root, userns, unsquash; /* USERNS: namespaces are usable; UNSQUASH: apptainer has that flag */
    bool nvidia;                 /* its driver is loaded */
    const char *cache_dir;       /* where singularity keeps images, or NULL */
    double disk, cache_disk;     /* free bytes; NaN if unknown, as is MEMORY */
    double memory;
    double processes, open_files, file_size; /* ulimits; infinity for none */
} HepHost;

/* Adds what HOST lacks for a run of CONFIG in OUTDIR: an error if the run is bound to fail, and a warning
 * if it may. */
void hep_host_check(const HepHost *host, const HepConfig *config, const char *outdir, Problems *problems);
