#include "base/os/batch-slot.h"

#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

/* Returns the number of CPUs in TEXT, or 0 if TEXT is NULL or no such number. HTCondor may write 8 as 8.0. */
static int cpus_in(const char *text)
{
    g_autofree char *word = g_strdup(text);
    double number;
    return word && number_parse(g_strstrip(word), &number, NULL) && number > 0 && number <= CPUS_MOST
               ? (int)ceil(number)
               : 0;
}

static BatchSlot from_variable(char **env, const char *name)
{
    return (BatchSlot){ cpus_in(g_environ_getenv(env, name)), name };
}

static BatchSlot first_of(BatchSlot preferred, BatchSlot other)
{
    return preferred.cpus ? preferred : other;
}

/* This node's count in one of Slurm's lists, such as "72(x2),36"; or 0. */
static int count_of_node(char **env, const char *name)
{
    g_auto(GStrv) runs = g_strsplit(g_environ_getenv(env, name) ?: "", ",", -1);
    guint64 node = g_ascii_strtoull(g_environ_getenv(env, "SLURM_NODEID") ?: "0", NULL, 10);
    for (char **run = runs; *run; run++) {
        char *times = strstr(*run, "(x");
        guint64 nodes = times ? g_ascii_strtoull(times + strlen("(x"), NULL, 10) : 1;
        if (times)
            *times = '\0';
        if (node < nodes)
            return cpus_in(*run);
        node -= nodes;
    }
    return 0;
}

/* Without --cpus-per-task, a batch script has all of the job's CPUs on its node, and srun's tasks share
 * them. The shell of salloc on a login node has neither variable, and is in no slot. */
static BatchSlot slurm_slot(char **env)
{
    BatchSlot shared = from_variable(env, "SLURM_CPUS_ON_NODE");
    int tasks = count_of_node(env, "SLURM_STEP_TASKS_PER_NODE");
    if (shared.cpus && tasks)
        shared.cpus = MAX(1, shared.cpus / tasks);
    return first_of(from_variable(env, "SLURM_CPUS_PER_TASK"), shared);
}

/* Only a regular file is read, since a FIFO would be waited on for ever. */
static char *read_regular(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, MIB, NULL, NULL) : NULL;
}

/* Reads ATTRIBUTE from the ClassAd in the file that VARIABLE names. Attribute names are case-insensitive. */
static BatchSlot from_class_ad(char **env, const char *variable, const char *attribute)
{
    g_autofree char *ad = read_regular(g_environ_getenv(env, variable)),
                    *pattern = g_strdup_printf("^[ \\t]*%s[ \\t]*=(.*)", attribute);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *value = ad && g_regex_match(regex, ad, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return (BatchSlot){ cpus_in(value), variable };
}

/* The slot may be larger than the job requested, so its own size is preferred. In a container the ClassAd
 * files may be hidden, but HTCondor also sets OMP_NUM_THREADS. Outside HTCondor that variable is only the
 * user's preference, and is ignored. */
static BatchSlot htcondor_slot(char **env)
{
    bool inside = text_is(g_environ_getenv(env, "BATCH_SYSTEM"), "HTCondor");
    for (const char *const *name =
             WORDS("_CONDOR_MACHINE_AD", "_CONDOR_JOB_AD", "_CONDOR_SLOT", "_CONDOR_SCRATCH_DIR");
         *name; name++)
        inside |= g_environ_getenv(env, *name) != NULL;
    if (!inside)
        return (BatchSlot){ 0 };
    BatchSlot slot = first_of(from_class_ad(env, "_CONDOR_MACHINE_AD", "Cpus"),
                              from_class_ad(env, "_CONDOR_JOB_AD", "CpusProvisioned"));
    slot = first_of(slot, from_class_ad(env, "_CONDOR_JOB_AD", "RequestCpus"));
    return first_of(slot, from_variable(env, "OMP_NUM_THREADS"));
}

/* WLCG's Machine/Job Features. They may also be at a URL, which is not fetched. */
static BatchSlot job_features_slot(char **env)
{
    const char *dir = g_environ_getenv(env, "JOBFEATURES");
    g_autofree char *path = dir && *dir ? g_build_filename(dir, "allocated_cpu", NULL) : NULL,
                    *text = read_regular(path);
    return (BatchSlot){ cpus_in(text), "JOBFEATURES" };
}

BatchSlot batch_slot_declared(char **env)
{
    const BatchSlot slots[] = { htcondor_slot(env), slurm_slot(env), job_features_slot(env) };
    BatchSlot smallest = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        if (slots[i].cpus && (!smallest.cpus || slots[i].cpus < smallest.cpus))
            smallest = slots[i];
    return smallest;
}
