/* This process's control groups, v1 or v2. ROOT is "" for the live system, or a recorded tree. */
#pragma once

/* The directory of our group for CONTROLLER ("cpu", "memory"), or NULL. The caller frees it. If MOUNT is
 * not NULL it gets the length of the directory's leading part that is the hierarchy's mount point. */
char *cgroup_directory(const char *root, const char *controller, int *mount);

/* The tightest limit of our group and its visible ancestors, or infinity. */
double cgroup_cpu_quota(const char *root);    /* in CPUs */
double cgroup_memory_limit(const char *root); /* in bytes */
