/* The rules for one GPU. gpu.c applies them to each GPU of a node, and merges the remarks that several
 * share. */
#pragma once

#include "gpu/driver.h"
#include "model/finding.h"

/* A GPU, with what it is compared to. */
typedef struct {
    const Gpu *gpu;
    const double *values;    /* the GPU's own values */
    const GpuDriver *driver; /* has the node's other GPUs */
    const Gpu *before;       /* the same GPU before a load, or NULL */
    double seconds;          /* since then, or NaN */
} GpuInContext;

/* What one rule says of one GPU. */
typedef struct {
    Layer layer;
    Health health;
    char *evidence;  /* owned */
    const char *fix; /* may be NULL */
    Refusal refusal;
} Remark;

/* Each appends to REMARKS, an array of Remark. */
void gpu_remark_on_state(GArray *remarks, const GpuInContext *subject);
void gpu_remark_on_counters(GArray *remarks, const GpuInContext *subject);

/* A rule's warning about SUBJECT gets its Refusal from one of these. */
Refusal gpu_refuse_if_odd(const GpuInContext *subject);
Refusal gpu_refuse_if_odd_or_module(const GpuInContext *subject);
Refusal gpu_refuse_if_far_hotter(const GpuInContext *subject);
Refusal gpu_refuse_if_left_over(const GpuInContext *subject);

/* Appends "GPU 2 (0000:75:00.0): EVIDENCE (serial 1650000000002)". If EVIDENCE is the GPU's fault, such as
 * "is lost", the colon is left out. */
void gpu_describe(GString *text, const Gpu *gpu, const char *evidence);

/* The temperature at which it slows down, or NaN. */
double gpu_temperature_limit(const Gpu *gpu);

enum { NEAR_LIMIT_C = 5 };

#define REPLACE_GPU "replace the GPU"
#define REPLACE_GPU_IF_MORE "replace the GPU if that number grows"
#define CHECK_COOLING "check the fans, the airflow and the heat sink"
#define CHECK_POWER "check the power supplies and their cables"
