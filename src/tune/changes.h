/* The file that lists what has been changed on this machine, so that any later process can undo it. It is
 * under /run, so a reboot ends the settings and removes the list together. */
#pragma once

#include "model/tune.h"

#define TUNE_STATE_DIR "%s/run/seatrial" /* after sysroot() */

typedef struct {
    const char *setting; /* static or interned, as are the other texts */
    const char *gpu;     /* the UUID of the GPU that was changed, or NULL */
    int cpu;             /* the number of the CPU that was changed, or -1 */
    TuneValue before;
    double before_memory; /* the memory clock, for application clocks, which are set as a pair */
    bool unsure;          /* the driver has yet to accept it, so there may be nothing to undo */
    json_t *rest;         /* keys in the file that this release does not know, or NULL */
} TuneChange;

typedef struct {
    char *path;
    GPtrArray *list; /* of TuneChange, in the order in which they were made */
} TuneChanges;

/* Whether the file exists. Safe in any process. */
bool tune_changes_exist(void);

/* Reads the file, if there is one. Clear CHANGES whether or not this succeeds. */
bool tune_changes_load(TuneChanges *changes, Error **err);
void tune_changes_clear(TuneChanges *changes);

/* Appends a change for the caller to fill in. It must be saved before it is made. */
TuneChange *tune_changes_add(TuneChanges *changes, const char *setting);

/* Replaces the file, or removes it if the list is empty. */
bool tune_changes_save(const TuneChanges *changes, Error **err);
