/* The facts about one machine, from the live host or from a saved nvidia-smi report. rules.h judges them. */
#pragma once

#include "gpu/gpu.h"
#include "model/checkup.h"

typedef struct {
    int index;
    const char *name, *bus_id; /* may be NULL */
    const char *fault;         /* "needs a reset"; NULL if it can be used */
    double values[GPU_VALUE_COUNT];
    GArray *processes; /* of GpuProcess; NULL if unknown */
} Gpu;

/* What NVIDIA's driver says. */
typedef struct {
    bool asked;
    bool absent;         /* its library is not installed */
    const Error *broken; /* why it gave no answer, or NULL */
    const char *version, *cuda;
    int attached;    /* can exceed the GPUs that a saved report describes */
    GPtrArray *gpus; /* of Gpu */
} NvidiaDriver;

/* A GPU on the PCI bus. */
typedef struct {
    Vendor vendor;
    const char *address;
    const char *driver, *name; /* may be NULL */
    const char *barred;        /* a device file that it needs and that we cannot open, or NULL */
    bool integrated;
    double memory, width, width_max; /* NaN if unknown */
} Card;

/* What only a live host has. NaN or NULL where unknown. */
typedef struct {
    double load; /* processes that compete with us */
    const char *governor;
    double cpus_online, cpus_allowed, cpu_quota, memory_limit;
    const char *directory; /* whose disk was measured */
    double open_files, address_space, cpu_time, locked_memory;
    bool rdma;
    bool bus_seen;    /* a sandbox may hide the PCI bus */
    GPtrArray *cards; /* of Card; NULL if nobody looked */
    json_t *devices;  /* the report of `seatrial-workload devices`, or NULL */
    const Error *devices_error;
} Host;

typedef struct {
    const char *name;
    double cpus, memory, disk; /* NaN where unknown */
    NvidiaDriver nvidia;
    const Host *host; /* NULL for a saved report */
    Pool *pool;       /* owns all of the above, and is not the machine's to free */
} Machine;

Machine *machine_new(Pool *pool, const char *name);
Gpu *machine_add_gpu(Machine *machine);                     /* with every value unknown */
GArray *machine_list_processes(Machine *machine, Gpu *gpu); /* makes them known, and none if they were not */

/* Hands ERROR to the machine's pool. */
const Error *machine_keep_error(Machine *machine, Error *error);

/* The vendor whose GPUs count: WANTED, or else the first of NVIDIA, AMD and Intel that has any. */
Vendor machine_vendor(const Machine *machine, Vendor wanted);
Equipment machine_equipment(const Machine *machine, Vendor wanted);

/* Whether its own compute driver is bound to CARD. */
bool card_is_driven(const Card *card);
