#include "shim/ranks/rank.h"

#include "base/os/small-files.h"
#include "model/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { SHOWN_BYTES = 4096 };

const char *set_number(const char *name, int value)
{
    static char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
    return text;
}

static void fill_words(char **words, const char *mark, const char *value)
{
    for (; *words; words++)
        for (char *at, *old; (at = strstr(old = *words, mark));)
            if (asprintf(words, "%.*s%s%s", (int)(at - old), old, value, at + strlen(mark)) < 0)
                abort();
}

void fill_in(char **argv, const char *mark, const char *value)
{
    fill_words(argv, mark, value);
    fill_words(environ, mark, value);
}

static const char *rank_path(int rank, const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" RANK_DIRECTORY "%s", getenv("SEATRIAL_RESULTS") ?: ".", rank, name);
    return path;
}

void rank_become(char **argv, int rank, int local, bool apart)
{
    fill_in(argv, LATE_RANK, set_number("SEATRIAL_RANK", rank));
    fill_in(argv, LATE_COPY, set_number("SEATRIAL_LOCAL_RANK", local));
    if (!apart)
        return;
    mkdir(rank_path(rank, ""), 0777);
    int log = open(rank_path(rank, "/" RANK_LOG), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) {
        perror(rank_path(rank, "/" RANK_LOG));
        _exit(126);
    }
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    setenv("SEATRIAL_RESULTS", rank_path(rank, ""), 1);
}

void rank_show_output(int rank)
{
    char text[SHOWN_BYTES];
    int log = open(rank_path(rank, "/" RANK_LOG), O_RDONLY | O_NONBLOCK);
    bool cut = lseek(log, -SHOWN_BYTES, SEEK_END) > 0;
    ssize_t n = read(log, text, sizeof text);
    /* Only whole lines are shown, because a secret that was cut in half would not be masked. */
    const char *start = n <= 0 ? NULL : cut ? memchr(text, '\n', (size_t)n) : text;
    if (!start)
        return;
    start += cut;
    dprintf(STDERR_FILENO, "[seatrial: the output of rank %d]\n", rank);
    file_write_all(STDERR_FILENO, start, (size_t)(text + n - start));
    if (text[n - 1] != '\n')
        file_write_all(STDERR_FILENO, "\n", 1);
}

int rank_execute(char **argv)
{
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    return errno;
}
