/* The machine that the stand-in for NVML replays.
 *
 *   NVML_MACHINE  a file from `nvidia-smi -q -x`; two-gpus.xml by default
 *   NVML_STATE    a file of changes, read at every call. Setters append to it, and so may a test
 *
 * A change is a line GPU/KEY=VALUE, where GPU is an index or "all", and the last one counts. KEY is a path
 * of elements below <gpu>, or the name of a function that is to misbehave:
 *
 *   1/temperature/gpu_temp=91 C          all/nvmlInit_v2=hang
 *   0/nvlinks=110111 (one per link)      0/nvmlDeviceGetMemoryInfo=15 (a status; also "crash")
 *   all/driver_version=550.54.15         0/processes/process_info/pid=4242 (several: "1,2")
 *   0/link3/Replay Errors=7 (as `nvidia-smi nvlink -e` labels it)
 *
 * A link is 1 if it is up, 0 if it is down, and s if it is slow.
 * A value such as "Unknown Error" or "GPU is lost" makes the call that reads it give that status.
 * A lock shows as the keys locked_clock and locked_memory_clock, which are 0 once it is reset.
 *
 * On a simulated node (../node/node.h), the stand-in for CUDA writes "busy" or "tensor" to DIR/NAME.gpuN.busy
 * while it works. That GPU then shows a load, and under "tensor" draws nearly all of its power limit. A
 * change whose KEY starts with one of these words holds only for so long, and "busy" holds under both:
 *
 *   3/tensor/gpu_power_readings/power_draw=310 W      3/busy/temperature/gpu_temp=86 C */
#pragma once

#include <glib.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* The reasons for a lower clock, in the order of their bits. */
enum { REASON_COUNT = 8 };
extern const char *const reason_names[REASON_COUNT];

bool machine_load(void);
unsigned machine_gpus(void);

/* The text of the first of KEYS, separated by "|", that GPU has; or NULL. It is never freed. */
const char *machine_text(int gpu, const char *keys);

void machine_set(int gpu, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

#pragma GCC visibility pop
