/* The share of this machine that a batch system says it has given to our job. Many sites declare it and
 * enforce nothing, so that neither the affinity mask nor a cgroup shows it. */
#pragma once

typedef struct {
    int cpus;           /* 0 if no slot is declared */
    const char *source; /* static: the variable that declared it */
} BatchSlot;

/* ENV is a list of NAME=VALUE. A grid pilot job may run one batch system inside another, so the smallest slot
 * that is declared is returned. */
BatchSlot batch_slot_declared(char **env);
