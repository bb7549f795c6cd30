#include "readers/crashes.h"

#include "base/text.h"

static const char *const signs[] = {
    /* Open MPI, MPICH and UCX */
    "MPI_ABORT was invoked",
    "exited on signal",
    "non-zero exit code",
    "has exited due to process rank",
    "RTE has lost communication",
    "*** Process received signal",
    "*** An error occurred in MPI",
    "BAD TERMINATION",
    "Fatal error in ",
    "Caught signal ",
    /* Slurm, torchrun, pdsh and clush */
    "srun: error:",
    " CANCELLED AT ",
    "DUE TO TIME LIMIT",
    "kill event",
    "ChildFailedError",
    "exited with exit code",
    /* Shells and the C++ library */
    "Segmentation fault",
    "(core dumped)",
    "Bus error",
    "Illegal instruction",
    "Killed",
    "terminate called ",
    "command not found",
    /* Tools that give up before they print a title */
    "This test requires ",
    "iperf3: error",
};

static bool is_harmless(const char *text, const char *at)
{
    if (g_str_has_prefix(at, "srun: error: "))
        return g_str_has_prefix(at + strlen("srun: error: "), "ioctl(");
    /* A shell writes this word alone, or pads it before the command. */
    if (g_str_has_prefix(at, "Killed"))
        return !(at == text || at[-1] == '\n' ? strchr("\n", at[6]) != NULL : g_str_has_prefix(at + 6, "  "));
    /* A missing command in a shell's start-up file does not stop the program. */
    if (g_str_has_prefix(at, "command not found")) {
        const char *start = at;
        while (start > text && start[-1] != '\n' && at - start < 200)
            start--;
        return g_strstr_len(start, at - start, "rc: line ") || g_strstr_len(start, at - start, "profile");
    }
    return false;
}

enum { START = 4, HASH_BITS = 12 }; /* No sign is shorter than START. */

static guint hash_start(const char *at)
{
    guint32 bytes;
    memcpy(&bytes, at, START);
    return bytes * 0x9e3779b1U >> (32 - HASH_BITS);
}

/* Adds to PLACES the first sign in each line. One pass that rules out most bytes by a hash is several times
 * as fast as a search for each sign. */
static void find_signs(const char *text, GPtrArray *places)
{
    bool starts[1 << HASH_BITS] = { false };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        starts[hash_start(signs[i])] = true;
    for (const char *at = text, *end = text + strlen(text); end - at >= START; at++) {
        if (!starts[hash_start(at)])
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
            if (*at == *signs[i] && strncmp(at, signs[i], strlen(signs[i])) == 0 && !is_harmless(text, at)) {
                g_ptr_array_add(places, (void *)at);
                at = strchrnul(at, '\n') - 1;
                break;
            }
    }
}

static int compare_lines(const void *a, const void *b)
{
    long first = (*(const ToolRun *const *)a)->line, second = (*(const ToolRun *const *)b)->line;
    return (first > second) - (first < second);
}

void crashes_find(ToolLog *log, guint first)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (guint i = first; i < log->runs->len; i++)
        if (((ToolRun *)log->runs->pdata[i])->line)
            g_ptr_array_add(runs, log->runs->pdata[i]);
    if (!runs->len && (first == 0 || first < log->runs->len))
        return;
    find_signs(log->text, places);
    g_ptr_array_sort(runs, compare_lines);
    ToolRun *run = NULL;
    const char *start = log->text;
    long line = 1;
    guint next = 0;
    EACH(const char, place, places) {
        for (const char *end; (end = memchr(start, '\n', (size_t)(place - start))); line++)
            start = end + 1;
        while (next < runs->len && ((ToolRun *)runs->pdata[next])->line <= line)
            run = runs->pdata[next++];
        run = run ?: tool_run_begin(log);
        tool_run_fail(run, line, "the run is cut off: '%.*s'", (int)MIN(strcspn(start, "\n"), 1000), start);
    }
}
