/* Preloaded, it makes this machine look like the one that a hep-score test describes: HOST_UID, HOST_CORES,
 * HOST_IN_CONTAINER (0 or 1) and HOST_FREE_BYTES. What is not set stays as it is. */
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : -1;
}

uid_t getuid(void)
{
    return setting("HOST_UID") >= 0 ? (uid_t)setting("HOST_UID") : REAL(getuid)();
}

/* A shell gives up its privileges if the two differ. */
uid_t geteuid(void)
{
    return getuid();
}

int access(const char *name, int type)
{
    if (setting("HOST_IN_CONTAINER") < 0 ||
        (strcmp(name, "/.dockerenv") && strcmp(name, "/run/.containerenv")))
        return REAL(access)(name, type);
    errno = ENOENT;
    return setting("HOST_IN_CONTAINER") ? 0 : -1;
}

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    if (setting("HOST_CORES") < 0)
        return REAL(sched_getaffinity)(pid, cpusetsize, cpuset);
    CPU_ZERO_S(cpusetsize, cpuset);
    for (long cpu = 0; cpu < setting("HOST_CORES"); cpu++)
        CPU_SET_S(cpu, cpusetsize, cpuset);
    return 0;
}

int statvfs(const char *file, struct statvfs *buf)
{
    int status = REAL(statvfs)(file, buf);
    if (status == 0 && setting("HOST_FREE_BYTES") >= 0)
        buf->f_bfree = buf->f_bavail = (fsblkcnt_t)setting("HOST_FREE_BYTES") / buf->f_frsize;
    return status;
}
