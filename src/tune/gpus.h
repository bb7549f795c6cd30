/* Makes and undoes the settings of NVIDIA GPUs. Both functions open *NVML if it is NULL, and the caller
 * closes it last of all, because the driver may unload and forget its settings once nothing has it open. */
#pragma once

#include "gpu/nvidia/nvml.h"
#include "tune/changes.h"

/* Saves each change in CHANGES before making it, and appends what is then in force to SETTINGS. */
bool tune_gpus(Nvml **nvml, const Tune *tune, TuneChanges *changes, GPtrArray *settings, Error **err);
bool tune_undo_gpu(Nvml **nvml, const TuneChange *change, Error **err);
