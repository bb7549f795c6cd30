/* The GPUs of the stand-in driver. cuda.c lists the keys that describe them. */
#pragma once

#include "tests/stand-ins/cuda/gpu.h"
#include "tests/stand-ins/node/node.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_GPUS = 32 };

/* CUDA's codes. */
enum { INVALID_DEVICE = 101, ILLEGAL_ADDRESS = 700, LAUNCH_FAILED = 719, UNKNOWN = 999 };

typedef struct CUctx_st {
    int index, capability;
    char group[16], name[128], pci[24];
    uint8_t uuid[16];
    size_t memory;

    int users, busy_file;
    const char *activity;
    GQueue blocks; /* of its memory, by address */
    double opened; /* by the host's clock */
    double clock;  /* its own */
    long jobs;     /* the timed work that it has done, other than NCCL's */
    bool launched, copying_beside;
    unsigned error;          /* which lasts, as a real fault does */
    bool reaches[MOST_GPUS]; /* peer access is enabled, by index */
} Gpu;

extern Gpu *current;

/* Whether $STAND_IN_NODE is set. */
bool simulated(void);

/* Fills VISIBLE as CUDA numbers them, and returns how many there are. */
int machine_find(Gpu **visible);

double gpu_number(const Gpu *gpu, const char *key, double otherwise);
double path_number(const Gpu *from, const Gpu *to, const char *key, double otherwise);
bool gpu_has_fault(const Gpu *gpu, const char *name);

void gpu_open(Gpu *gpu);
void gpu_close(Gpu *gpu);
void gpu_publish(Gpu *gpu, const char *activity);

void *gpu_allocate(Gpu *gpu, size_t size); /* NULL if it is full */
void gpu_free(Gpu *gpu, void *memory);
size_t gpu_used(const Gpu *gpu);

/* Ends a job on the current GPU that moved or computed AMOUNT, at RATE thousand million a second. */
void gpu_worked(double amount, double rate);

/* Lets a bad cell spoil what was just written. */
void gpu_spoil(const Gpu *gpu);

/* Sleeps in proportion to the CPU time that was used since the last rest. */
void machine_rest(void);
double machine_rested(void); /* when that ended, by the host's clock */
