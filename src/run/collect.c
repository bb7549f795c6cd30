#include "run/collect.h"

#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/text.h"
#include "history/digest.h"
#include "run/digest-file.h"
#include "run/saved.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_READERS = 16, FEWEST_FOR_READER = 4 };

/* Judges a run and returns one line of JSON: its digest, or a string that says why there is none. The caller
 * frees it. */
static char *judge_afresh(const char *path)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Error) err = NULL;
    const Result *result = run_read_result(path, pool, problems);
    if (!result)
        problems_to_error(problems, &err);
    json_auto_t *answer =
        result ? digest_of_result(result) : json_text(err ? err->message : "it cannot be read");
    return json_dumps(answer, JSON_COMPACT | JSON_ENCODE_ANY) ?: g_strdup("null");
}

static char *read_answer(const char *path)
{
    return run_read_digest(path) ?: judge_afresh(path);
}

/* Returns false if ANSWER, which it frees, is malformed. */
static bool take_answer(Collection *collection, const char *path, char *answer)
{
    json_auto_t *value = json_loads(answer, JSON_DECODE_ANY, NULL);
    g_free(answer);
    if (json_is_string(value))
        collection_leave_out(collection, path, json_string_value(value));
    return json_is_string(value) || collection_add(collection, path, value);
}

/* A child process that reads every Nth run, in order. It cannot be a thread, because judging uses unlocked
 * caches. */
typedef struct {
    pid_t pid;
    FILE *answers; /* NULL if it could not be started, or has died */
} RunReader;

static RunReader start_reader(const GPtrArray *paths, guint first, guint stride)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (RunReader){ -1 };
    fcntl(ends[1], F_SETPIPE_SZ, (int)MIB); /* so that it seldom waits for the others */
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        for (guint i = first; i < paths->len; i += stride) {
            g_autofree char *answer = read_answer(paths->pdata[i]);
            if (!file_write_all(ends[1], answer, strlen(answer)) || !file_write_all(ends[1], "\n", 1))
                break;
        }
        _exit(0);
    }
    close(ends[1]);
    FILE *answers = pid > 0 ? fdopen(ends[0], "r") : NULL;
    if (!answers)
        close(ends[0]);
    return (RunReader){ pid, answers };
}

static void end_reader(RunReader *reader)
{
    g_clear_pointer(&reader->answers, fclose);
    if (reader->pid > 0) {
        kill(reader->pid, SIGKILL);
        waitpid(reader->pid, NULL, 0);
    }
    reader->pid = -1;
}

static char *next_answer(RunReader *reader, const char *path)
{
    if (!reader->answers)
        return read_answer(path);
    g_autofree char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&line, &capacity, reader->answers);
    if (length > 0 && line[length - 1] == '\n')
        return g_steal_pointer(&line);
    end_reader(reader);
    return g_strdup("\"the process that was reading it was killed, perhaps for want of memory\"");
}

static bool is_run_directory(const char *path)
{
    g_autofree char *journal = journal_path(path), *suite = run_suite_path(path);
    return g_file_test(journal, G_FILE_TEST_EXISTS) || g_file_test(suite, G_FILE_TEST_EXISTS);
}

/* Adds PATH to RUNS or, if it is a directory that contains runs, adds those. */
static void add_runs_at(GPtrArray *runs, const char *path, Pool *pool)
{
    g_autoptr(GDir) listing = is_run_directory(path) ? NULL : g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        char *inner = pool_keep(pool, g_build_filename(path, name, NULL), g_free);
        if (g_str_has_suffix(name, ".zip") || is_run_directory(inner))
            g_ptr_array_add(found, inner);
    }
    g_ptr_array_sort(found, compare_texts);
    EACH(char, inner, found)
        g_ptr_array_add(runs, inner);
    if (found->len == 0)
        g_ptr_array_add(runs, (void *)path);
}

void run_collect(const GPtrArray *paths, Collection *collection, Pool *pool)
{
    GPtrArray *runs = pool_array(pool);
    EACH(const char, path, paths)
        add_runs_at(runs, path, pool);
    guint cpus = (guint)cpus_usable(), useful = MIN(cpus, runs->len / FEWEST_FOR_READER);
    guint count = CLAMP(useful, 1, MOST_READERS);
    RunReader readers[MOST_READERS];
    for (guint i = 0; i < count; i++)
        readers[i] = count > 1 ? start_reader(runs, i, count) : (RunReader){ -1 };
    EACH(const char, path, runs)
        if (!take_answer(collection, path, next_answer(&readers[path_index % count], path)) &&
            !take_answer(collection, path, judge_afresh(path)))
            collection_leave_out(collection, path, "its figures cannot be read");
    for (guint i = 0; i < count; i++)
        end_reader(&readers[i]);
}
