/* Reads the limits of accounts and qualities of service, as `scontrol show assoc_mgr` prints them. */
#pragma once

#include "base/pool.h"

/* Where to look for the limit that one of Slurm's reasons names. */
typedef struct {
    const char *records; /* "qos" or "assoc", for scontrol's flags= */
    const char *key;     /* such as GrpTRES */
    const char
        *counted; /* what the names of the resources that it counts start with; NULL if it counts jobs */
} LimitPlace;

/* Its RECORDS is NULL unless REASON is a limit on what several jobs may have at one time. */
LimitPlace allowance_place(const char *reason);

/* Whether a job that asks for REQUEST, such as "cpu=2,mem=4G,node=2", would be over the limit at PLACE with
 * no other job there. Of the limits in RECORDS, the highest is taken to be the job's, so a true answer is
 * sure. It returns words such as "it needs node=2, and the limit is 1", or NULL. */
const char *allowance_excess(const LimitPlace *place, const char *records, const char *request, Pool *pool);
