/* What the files of the tuner share. */
#pragma once

#include "gpu/nvidia/nvml.h"
#include "tune/tuner.h"

struct Tuner {
    int lock;
    char *path;
    json_t *changes; /* in the order made: {setting, gpu or cpu, before...} */
    Nvml *nvml;      /* once needed. While it is open the driver stays loaded, and so keeps its settings */
};

/* Puts CHANGE on record, taking its reference. */
bool tuner_note(Tuner *tuner, json_t *change, Error **err);
bool tuner_save(const Tuner *tuner, Error **err);

bool tune_gpus(Tuner *tuner, const Tune *tune, json_t *settings, Error **err);
bool tune_undo_gpu(Tuner *tuner, const json_t *change, Error **err);
