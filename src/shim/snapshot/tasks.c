#include "shim/snapshot/tasks.h"

#include "base/os/clock.h"
#include "base/os/exit-code.h"
#include "base/os/small-files.h"
#include "shim/snapshot/items.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_TASKS = 512, KEY_SIZE = 1024, MOST_TOOL_OUTPUT = 4 << 20, EXIT_NO_TOOL = 127, POLL_US = 500 };

/* The tasks share this memory with their parent. */
typedef struct {
    pid_t pid;
    int output;
    double deadline;
    char key[KEY_SIZE];
} CollectingTask;

static CollectingTask *tasks, *own;
static int count;

void task_reads(const char *key)
{
    fflush(stdout);
    snprintf(own->key, sizeof own->key, "%s", key);
}

void task_start(const char *key, double seconds, void (*collect)(const void *data), const void *data)
{
    if (!tasks) {
        void *shared =
            mmap(NULL, MOST_TASKS * sizeof *tasks, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        tasks = shared == MAP_FAILED ? NULL : shared;
    }
    fflush(stdout);
    errno = ENOMEM;
    int output = tasks && count < MOST_TASKS ? memfd_create("snapshot", MFD_CLOEXEC) : -1;
    pid_t pid = output < 0 ? -1 : fork();
    if (pid == 0) {
        /* A process that is stuck in the kernel must not keep the snapshot's own output open. */
        dup2(output, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpgid(0, 0);
        own = &tasks[count];
        task_reads(key);
        collect(data);
        _exit(fflush(stdout) != 0);
    }
    if (pid < 0) {
        item_put(ITEM_FAILED, key, strerror(errno));
        if (output >= 0)
            close(output);
        return;
    }
    tasks[count].pid = pid;
    tasks[count].output = output;
    tasks[count++].deadline = clock_now() + seconds;
}

void task_exec(char *const *argv)
{
    execvp(argv[0], argv);
    setenv("PATH", TOOL_PATH, 1);
    execvp(argv[0], argv);
}

bool task_run_tool(const char *key, void (*exec)(char *const *argv), char *const *argv)
{
    task_reads(key);
    int output = memfd_create("tool", MFD_CLOEXEC), status = 0;
    pid_t pid = output < 0 ? -1 : fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("LC_ALL", "C", 1);
        setenv("TZ", "UTC", 1);
        exec(argv);
        _exit(EXIT_NO_TOOL);
    }
    char *text = pid > 0 && waitpid(pid, &status, 0) == pid && lseek(output, 0, SEEK_SET) == 0
                     ? item_read(output, MOST_TOOL_OUTPUT)
                     : NULL;
    int code = exit_code_of(status);
    bool absent = text && !*text && code == EXIT_NO_TOOL;
    item_put(absent ? ITEM_ABSENT : code || !text ? ITEM_FAILED : ITEM_READ, key, text ?: strerror(errno));
    if (code && !absent) {
        char code_key[KEY_SIZE], number[16];
        snprintf(code_key, sizeof code_key, KEY_EXIT_CODE "%s", key);
        snprintf(number, sizeof number, "%d", code);
        item_put(ITEM_READ, code_key, number);
    }
    free(text);
    if (output >= 0)
        close(output);
    return !absent;
}

static void finish(CollectingTask *task)
{
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(task->pid, &status, WNOHANG)) == 0 && clock_now() < task->deadline)
        usleep(POLL_US);
    if (ended == 0)
        kill(-task->pid, SIGKILL);
    char buffer[16384], last = '\n';
    ssize_t got;
    for (off_t at = 0; (got = pread(task->output, buffer, sizeof buffer, at)) > 0; at += got) {
        fwrite(buffer, 1, (size_t)got, stdout);
        last = buffer[got - 1];
    }
    if (last != '\n')
        putchar('\n');
    if (ended == 0)
        item_put(ITEM_TIMED_OUT, task->key, NULL);
    else if (status != 0)
        item_put(ITEM_FAILED, task->key, "the process that read it did not end well");
    close(task->output);
}

void tasks_finish(void)
{
    for (int i = 0; i < count; i++)
        finish(&tasks[i]);
    count = 0;
}
