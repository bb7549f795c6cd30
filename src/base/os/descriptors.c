#include "base/os/descriptors.h"

#include "base/shortage.h"

enum { PASSING = 16 }; /* starting a child briefly takes up to ten */

struct rlimit descriptors_given_limit(void)
{
    static struct rlimit given;
    if (!given.rlim_max)
        getrlimit(RLIMIT_NOFILE, &given);
    return given;
}

static long count_taken(void)
{
    long count = PASSING;
    g_autoptr(GDir) dir = g_dir_open("/proc/self/fd", 0, NULL);
    while (dir && g_dir_read_name(dir))
        count++;
    return count;
}

long descriptors_spare(void)
{
    return (long)MIN(descriptors_given_limit().rlim_cur, G_MAXINT) - count_taken();
}

void descriptors_raise_limit(void)
{
    rlim_t most = descriptors_given_limit().rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
}

bool descriptors_reserve(long count, const char *what, Error **err)
{
    struct rlimit given = descriptors_given_limit();
    long needed = count_taken() + count;
    if ((rlim_t)needed > given.rlim_cur)
        descriptors_raise_limit();
    if ((rlim_t)needed <= given.rlim_max)
        return true;
    error_set(err, "%s takes %ld open files on this machine, and its hard limit is %ld", what, needed,
              (long)given.rlim_max);
    return error_hint(err, "raise `ulimit -Hn`, which nofile in /etc/security/limits.d sets at login");
}

bool descriptors_have_sufficed(Error **err)
{
    if (!shortage_remedy())
        return true;
    error_set(err, "seatrial itself ran out of open files");
    return error_hint(err, "%s", shortage_remedy());
}
