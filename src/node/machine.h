/* The Node of a single machine: the one that seatrial is on, or one that a saved report describes. */
#pragma once

#include "gpu/devices.h"
#include "gpu/driver.h"
#include "model/survey.h"

/* What sysfs says of a card, beyond what finding it took. */
typedef struct {
    GpuCard card;
    const char *name; /* may be NULL */
    double memory;    /* NaN if unknown */
} CardDetails;

/* The OpenCL devices that the built-in workloads see. */
typedef struct {
    const Error *error;   /* why they could not be listed, or NULL */
    GPtrArray *platforms; /* of names; NULL if nobody looked */
    bool gpu;             /* some device is not a CPU */
} OpenclDetails;

typedef struct MachineTraits MachineTraits; /* check/health/ */

/* NaN or NULL where unknown. */
struct MachineDetails {
    const GpuDriver *driver;                             /* NULL unless it was asked */
    const GpuDriver *driver_before;                      /* what it said before a fleet's load, or NULL */
    const GpuDriver *sysfs_driver, *sysfs_driver_before; /* likewise, where a snapshot reads it in sysfs */
    bool bus_hidden;
    /* It is known only from pasted output in which a launcher named it. */
    bool launched;
    GPtrArray *cards;            /* of CardDetails; NULL if the bus was not seen */
    const MachineTraits *traits; /* NULL unless a snapshot of it was judged */
    bool rdma;
    double locked_memory; /* the limit, which counts only with RDMA */

    bool live;   /* whether the fields below are set; a saved report or a snapshot lacks them */
    double load; /* processes that compete with us */
    const char *governor;
    double cpus_online, cpus_allowed, cpu_quota, memory_limit;
    const char *directory;                                            /* whose disk was measured */
    double open_files, address_space, cpu_time, processes, file_size; /* infinity for none */
    OpenclDetails opencl;
};

typedef struct {
    const char *root;        /* as for sysroot */
    const char *directory;   /* whose disk counts; may be NULL */
    const GpuVendor *vendor; /* whose GPUs to describe; NULL for the first that has any */
    bool ask_driver;         /* without it, GPUs are known only by their device files */
    bool thorough;           /* also what is too slow to do before every run, such as every CPU's governor */
    double seconds;          /* for each driver to answer */
} MachineRequest;

Node *machine_node(Pool *pool, const MachineRequest *request);

Node *machine_node_of_report(Pool *pool, const char *name, const GpuDriver *driver, const GpuVendor *vendor);

/* This machine as the only node of an engine. DIRECTORY is where results go. NATIVE is whether workloads use
 * the machine's own libraries, and not those of an image. */
Survey *machine_survey(const SurveyRequest *request, const char *directory, bool native);
