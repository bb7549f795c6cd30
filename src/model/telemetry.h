/* What the sensors showed during one attempt. docs/telemetry.md says what each figure means. A figure that
 * could not be read is NaN. To add one, add a member here and a row to its table in telemetry.c. */
#pragma once

#include "base/data/json-struct.h"

typedef enum {
    GPU_USE_UNKNOWN,
    GPU_USE_BUSY,
    GPU_USE_IDLE,   /* every sample showed 0% */
    GPU_USE_UNUSED, /* it was idle, and nothing took any of its memory */
} GpuUse;

/* Why a GPU ran below its full clock. */
typedef enum {
    THROTTLE_POWER_CAP,
    THROTTLE_HARDWARE_SLOWDOWN,
    THROTTLE_SOFTWARE_THERMAL,
    THROTTLE_HARDWARE_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_COUNT
} Throttle;

extern const char *const throttle_names[THROTTLE_COUNT];

typedef struct {
    bool known;
    bool seen[THROTTLE_COUNT];
} Throttles;

typedef struct {
    const char *uuid, *serial; /* interned, or NULL */
    GpuUse use;
    double index;
    double utilisation, utilisation_before; /* from 0 to 1 */
    double memory_used;
    double mhz, mhz_least, mhz_most, memory_mhz;
    double watts, watts_most, joules;
    double celsius_most;
    Throttles throttle_reasons;
    double ecc_corrected, ecc_uncorrected; /* new since the attempt began */
    json_t *rest;                          /* keys in a journal that this release does not know, or NULL */
} GpuTelemetry;

typedef enum {
    TRACE_SECONDS, /* when each point of the other traces was taken */
    TRACE_MACHINE_CPUS,
    TRACE_CPU_MHZ,
    TRACE_CPU_WATTS,
    TRACE_GPU_UTILISATION,
    TRACE_GPU_MHZ,
    TRACE_GPU_WATTS,
    TRACE_GPU_CELSIUS,
    TRACE_COUNT
} TraceKind;

typedef struct {
    double seconds;
    double cpus, machine_cpus, machine_cpus_total, steal, throttled;
    double cpu_mhz, cpu_mhz_least, cpu_mhz_most;
    double pressure_cpu, pressure_memory, pressure_io;
    double memory_used, memory_available;
    double cpu_joules;
    GPtrArray *gpus; /* of GpuTelemetry. NULL if no GPU was to be watched, and empty if GPU_ERROR is set */
    double gpu_wait; /* seconds spent waiting for the GPUs to be idle */
    const char *gpu_error; /* interned: why the GPUs could not be read. NULL if they could */
    GPtrArray *timeline;   /* NULL for a short attempt. Read it with telemetry_trace */
    json_t *rest;          /* as in GpuTelemetry */
} Telemetry;

/* In a new Telemetry or GpuTelemetry, everything is unknown. */
Telemetry *telemetry_new(void);
void telemetry_free(Telemetry *telemetry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Telemetry, telemetry_free)

GpuTelemetry *telemetry_add_gpu(Telemetry *telemetry);
void telemetry_set_gpu_error(Telemetry *telemetry, const char *why);

/* Gives TELEMETRY a timeline, to which telemetry_add_trace then adds empty arrays of double. */
void telemetry_begin_timeline(Telemetry *telemetry);
GArray *telemetry_add_trace(Telemetry *telemetry, TraceKind kind);

/* One sensor's values over time, as doubles. NULL if there are none, or if TELEMETRY is NULL. */
GArray *telemetry_trace(const Telemetry *telemetry, TraceKind kind);

/* For a member that is a Telemetry *, which the struct then owns. */
extern const JsonType json_as_telemetry;
