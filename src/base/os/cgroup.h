/* This process's control groups, v1 or v2. ROOT is "" for the live system, or a recorded tree. */
#pragma once

#include <stdbool.h>

/* The directory of our group for CONTROLLER ("cpu", "memory"), or NULL. The caller frees it. If MOUNT is
 * not NULL it gets the length of the directory's leading part that is the hierarchy's mount point. */
char *cgroup_directory(const char *root, const char *controller, int *mount);

/* The tightest limit of our group and its visible ancestors, or infinity. */
double cgroup_cpu_quota(const char *root);    /* in CPUs */
double cgroup_memory_limit(const char *root); /* in bytes */

/* Whether CONTROLLER is available in the v2 group in DIRECTORY, so that it can be enabled for the group's
 * children. */
bool cgroup_offers(const char *directory, const char *controller);

/* The v2 group of this user's own systemd, below which lie the user's scopes and rootless containers. It is
 * NULL if there is none, and the caller frees it. */
char *cgroup_user_directory(const char *root);

/* The tightest limit of that group and its ancestors, or infinity. */
double cgroup_user_cpu_quota(const char *root);
double cgroup_user_memory_limit(const char *root);

/* Tells the user how to delegate every controller that seatrial uses to that group. */
#define CGROUP_DELEGATION_HINT                                                                               \
    "as root, run `systemctl edit user@.service`, add `Delegate=cpu cpuset memory pids` under `[Service]`, " \
    "and "                                                                                                   \
    "restart this user's user@UID.service"
