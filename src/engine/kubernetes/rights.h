/* Checks the user's RBAC rights before a run, so that a missing one is not discovered hours into it. */
#pragma once

#include "kube/kube.h"

/* The rights that a run can do without. */
typedef struct {
    bool events, proxy;
} Rights;

/* Fails, naming them all, if any that a run needs is missing. */
bool rights_check(Kube *kube, Rights *rights, Error **err);
