/* Reads the limits of accounts and qualities of service, as `scontrol show assoc_mgr` prints them. */
#pragma once

#include "base/pool.h"

/* Where to look for the limit that one of Slurm's reasons names. */
typedef struct {
    const char *records; /* "qos" or "assoc", for scontrol's flags= */
    const char *key;     /* such as GrpTRES */
    const char *counted; /* the prefix of the resources that it counts; NULL if it counts jobs */
} LimitPlace;

/* Its RECORDS is NULL unless REASON is a limit on what several jobs may have at one time. */
LimitPlace allowance_place(const char *reason);

/* Checks whether a job that asks for REQUEST, such as "cpu=2,mem=4G,node=2", would exceed the limit at PLACE
 * even with no other job running. Returns words such as "it needs node=2, and the limit is 1", or NULL. The
 * highest limit in RECORDS is used, so a job is never wrongly said to exceed it. */
const char *allowance_excess(const LimitPlace *place, const char *records, const char *request, Pool *pool);
