/* What a grid site tells us: the size of a job's slot, and a node's power. */
#include "base/os/batch-slot.h"
#include "base/os/file.h"
#include "base/text.h"
#include "telemetry/power-reading.h"

static void test_slot_is_read_as_each_system_declares_it(void)
{
    static const char *const files[][2] = {
        { "machine.ad", "TotalCpus = 64.0\r\nDetectedCpus = 64\r\ncpus = 8.0\r\nCpusUsage = 0.9\r\n" },
        { "job.ad", "RequestCpus = 2\nCpusProvisioned = 4\n" },
        { "old-job.ad", "RequestCpus = 2\n" },
        { "expression.ad", "RequestCpus = ifThenElse(WantWholeNode, 64, 1)\n" },
        { "allocated_cpu", "6\n" },
    };
    static const struct {
        const char *env;
        int cpus;
        const char *source;
    } cases[] = {
        { "HOME=/", 0 },
        { "SLURM_CPUS_PER_TASK=4 SLURM_CPUS_ON_NODE=16", 4, "SLURM_CPUS_PER_TASK" },
        { "SLURM_CPUS_ON_NODE=16", 16, "SLURM_CPUS_ON_NODE" },
        { "SLURM_CPUS_ON_NODE=16 SLURM_STEP_TASKS_PER_NODE=8(x2),4 SLURM_NODEID=1", 2, "SLURM_CPUS_ON_NODE" },
        { "SLURM_CPUS_ON_NODE=16 SLURM_STEP_TASKS_PER_NODE=8(x2),4 SLURM_NODEID=2", 4, "SLURM_CPUS_ON_NODE" },
        { "SLURM_JOB_ID=7 SLURM_JOB_CPUS_PER_NODE=2", 0 }, /* salloc's shell, on a login node */
        { "SLURM_CPUS_PER_TASK=0 SLURM_CPUS_ON_NODE=many", 0 },
        { "_CONDOR_MACHINE_AD=machine.ad _CONDOR_JOB_AD=job.ad OMP_NUM_THREADS=1", 8, "_CONDOR_MACHINE_AD" },
        { "_CONDOR_MACHINE_AD=absent _CONDOR_JOB_AD=job.ad", 4, "_CONDOR_JOB_AD" },
        { "_CONDOR_JOB_AD=old-job.ad", 2, "_CONDOR_JOB_AD" },
        { "_CONDOR_JOB_AD=expression.ad OMP_NUM_THREADS=3", 3, "OMP_NUM_THREADS" },
        { "BATCH_SYSTEM=HTCondor OMP_NUM_THREADS=3", 3, "OMP_NUM_THREADS" },
        { "OMP_NUM_THREADS=3", 0 },
        { "_CONDOR_MACHINE_AD=/dev/zero", 0 },
        { "JOBFEATURES=.", 6, "JOBFEATURES" },
        { "SLURM_CPUS_ON_NODE=64 _CONDOR_MACHINE_AD=machine.ad", 8, "_CONDOR_MACHINE_AD" }, /* a pilot */
    };
    g_autofree char *dir = g_dir_make_tmp("slot-XXXXXX", NULL);
    g_assert_cmpint(chdir(dir), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_assert_true(file_write(files[i][0], files[i][1], 0600, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) env = g_strsplit(cases[i].env, " ", -1);
        BatchSlot slot = batch_slot_declared(env);
        g_test_message("%s", cases[i].env);
        g_assert_cmpint(slot.cpus, ==, cases[i].cpus);
        g_assert_cmpstr(slot.source, ==, cases[i].source);
    }
    g_assert_true(chdir("/") == 0 && file_remove_tree(dir, NULL));
}

#define IPMITOOL(watts, state)                                                                               \
    "\n    Instantaneous power reading:                   " watts " Watts\n"                                 \
    "    Minimum during sampling period:                  6 Watts\n"                                         \
    "    Average power reading over sample period:       49 Watts\n"                                         \
    "    Power reading state is:                   " state "\n\n"
#define FREEIPMI(state)                                                                                      \
    "Current Power                        : 164 Watts\nMinimum Power over sampling duration : 48 watts\n"    \
    "Power Measurement                    : " state "\n"

static void test_power_is_one_plausible_number_of_watts(void)
{
    static const struct {
        const char *output;
        double watts;
        const char *complaint;
    } cases[] = {
        { "250\n", 250 },
        { "\xef\xbb\xbf\r\n 312.5 W\r\n", 312.5 },
        { IPMITOOL("220", "activated"), 220 },
        { FREEIPMI("Active"), 164 },
        { "Current Power:     49 Watts\nPower reading state is:  active\nPower Limit: 896 Watts (inactive)\n",
          49 },
        { IPMITOOL("220", "deactivated"), 0, "not measuring" },
        { FREEIPMI("Not Available"), 0, "not measuring" },
        { IPMITOOL("0", "activated"), 0, "printed 0 W" },
        { IPMITOOL("65535", "activated"), 0, "printed 65535 W" },
        { IPMITOOL("220", "activated") IPMITOOL("230", "activated"), 0, "not one number" },
        { " \n", 0, "printed nothing" },
        { "-5", 0, "printed -5 W" },
        { "250\n260\n", 0, "not one number" },
        { "1,250", 0, "printed '1,250'" },
        { "1.2 kW", 0, "not one number" },
        { "nan", 0, "not one number" },
        { "error 404", 0, "not one number" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) err = NULL;
        double watts;
        g_test_message("%s", cases[i].output);
        g_assert_cmpint(power_reading_parse(cases[i].output, &watts, &err), ==, !cases[i].complaint);
        if (err && cases[i].complaint)
            g_assert_nonnull(strstr(err->message, cases[i].complaint));
        else
            g_assert_cmpfloat(watts, ==, cases[i].watts);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/grid/slot-is-read-as-each-system-declares-it",
                    test_slot_is_read_as_each_system_declares_it);
    g_test_add_func("/grid/power-is-one-plausible-number-of-watts",
                    test_power_is_one_plausible_number_of_watts);
    return g_test_run();
}
