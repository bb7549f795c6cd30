/* What Slurm and pyxis print, as recorded from 22.05 and 24.11 or written from their sources. */
#include "base/text.h"
#include "engine/slurm/allowance.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/enroot.h"

static void test_exit_codes_read_in_both_forms(void)
{
    static const char *const cases[][2] = {
        { "24832", "cannot see the run's directory" },
        { "97:0", "cannot see the run's directory" },
        { "25088", "was requeued" },
        { "98:0", "was requeued" },
        { "0:97", "ended before its work did" },
        { "", "ended before its work did" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        g_autoptr(Error) err = NULL;
        const char *row =
            pool_printf(pool, "7|seatrial-a-1|FAILED|%s|n1|NonZeroExitCode|login|/run\n", cases[i][0]);
        diagnose_end("7", listing_jobs(row, pool)->pdata[0], "/run", &err);
        g_assert_nonnull(strstr(err->message, cases[i][1]));
    }
}

static void test_limits_on_submitted_jobs_are_named(void)
{
    static const char *const cases[][2] = {
        { "QOSMaxSubmitJobPerUserLimit", "QOSMaxSubmitJobPerUserLimit" },
        { "QOSGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit" },
        { "MaxSubmitJobsPerAccount", "MaxSubmitJobsPerAccount" },
        { "AssocMaxSubmitJobLimit", "AssocMaxSubmitJobLimit" },
        { "AssocGrpSubmitJobsLimit", "AssocGrpSubmitJobsLimit" },
        { "Slurm temporarily unable to accept job, sleeping and retrying", "MaxJobCount" },
        { "Slurm job queue full, sleeping and retrying", "MaxJobCount" },
        { "QOSMaxWallDurationPerJobLimit", NULL },
        { "AssocGrpCpuLimit", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words =
            g_strdup_printf("sbatch: error: %s\nsbatch: error: Batch job submission failed: Job violates "
                            "accounting/QOS policy (job submit limit, user's size and/or time limits)\n",
                            cases[i][0]);
        g_assert_cmpstr(diagnose_submit_limit(words), ==, cases[i][1]);
        g_assert_true(!cases[i][1] || diagnose_usage_limit(cases[i][1]));
    }
}

static void test_only_lasting_reasons_are_hopeless(void)
{
    for (const char *const *reason =
             WORDS("PartitionTimeLimit", "QOSMaxGRESPerJob", "MaxMemPerLimit", "InvalidQOS",
                   "launch failed requeued held", "Reservation r was deleted",
                   "Job's account not permitted to use this partition (p allows a not b)");
         *reason; reason++)
        g_assert_true(diagnose_hopeless(*reason));
    for (const char *const *reason =
             WORDS("Resources", "ReqNodeNotAvail, UnavailableNodes:n1", "QOSMaxJobsPerUserLimit",
                   "MaxNodePerAccount", "InvalidReason", "Reservation", "MaxPoweredUpNodes");
         *reason; reason++)
        g_assert_false(diagnose_hopeless(*reason));
}

static void test_nodes_that_come_back_are_not_out_of_service(void)
{
    for (const char *const *state =
             WORDS("down", "down*", "drained", "draining", "drained~", "failing", "inval");
         *state; state++)
        g_assert_true(node_is_out_of_service(&(SinfoRow){ .state = *state }));
    for (const char *const *state =
             WORDS("idle*", "idle%", "mixed-", "planned", "maint", "reboot^", "down^", "draining@");
         *state; state++)
        g_assert_false(node_is_out_of_service(&(SinfoRow){ .state = *state }));
}

static void test_a_job_is_held_to_the_highest_limit(void)
{
    static const char records[] = "QOS=a(2) GrpJobs=N(0) GrpJobsAccrue=0(0) GrpSubmitJobs=0(0) "
                                  "GrpTRES=cpu=N(0),mem=3072(0),node=4(3),gres/gpu=N(0),"
                                  "gres/gpu:a100=1(0) GrpTRESMins=cpu=1(0) User Limits= "
                                  "me(7)={MaxSubmitJobsPU=0(0) MaxTRESPU=cpu=N(0),node=1(0)}\n"
                                  "QOS=b(3) GrpTRES=cpu=N(0),mem=N(0) User Limits= "
                                  "me(7)={MaxSubmitJobsPU=9(9) MaxTRESPU=cpu=N(0),node=2(2)}\n";
    static const char *const cases[][3] = {
        { "QOSGrpMemLimit", "cpu=2,mem=3.50G", "it needs mem=3.50G, and the limit is 3072M" },
        { "QOSGrpMemLimit", "mem=3G,node=5", NULL },
        { "QOSGrpNodeLimit", "node=4", NULL },
        { "QOSGrpCpuLimit", "cpu=64", NULL },
        { "QOSGrpCPUMinutesLimit", "cpu=64", NULL },
        { "QOSGrpGRES", "gres/gpu=2,gres/gpu:a100=2", "it needs gres/gpu:a100=2, and the limit is 1" },
        { "QOSMaxNodePerUserLimit", "node=2", NULL },
        { "QOSMaxNodePerUserLimit", "node=3", "it needs node=3, and the limit is 2" },
        { "QOSGrpSubmitJobsLimit", "", "the limit is 0" },
        { "QOSMaxSubmitJobPerUserLimit", "", NULL },
        { "QOSGrpJobsLimit", "", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        LimitPlace place = allowance_place(cases[i][0]);
        g_assert_cmpstr(place.records ? allowance_excess(&place, records, cases[i][1], pool) : NULL, ==,
                        cases[i][2]);
    }
}

static void test_memory_rules_follow_what_is_constrained(void)
{
    static const struct {
        const char *ram, *swap;
        double allowed, scale, most;
    } cases[] = { { "yes", "no", 150, 1.5, 0.75 },
                  { "yes", "yes", 50, 0.5, 0.5 },
                  { "no", "no", 50, 1, 1 },
                  { "no", "yes", 50, 1.25, 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *config = g_strdup_printf(
            "AllowedRAMSpace         = %.1f%%\nAllowedSwapSpace        = 25.0%%\n"
            "ConstrainRAMSpace       = %s\nConstrainSwapSpace      = %s\nMaxRAMPercent           = 75.0%%\n",
            cases[i].allowed, cases[i].ram, cases[i].swap);
        g_assert_cmpfloat(listing_memory_rules(config).scale, ==, cases[i].scale);
        g_assert_cmpfloat(listing_memory_rules(config).most, ==, cases[i].most);
    }
}

static void test_only_forced_sharing_beats_exclusive(void)
{
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *names = listing_oversubscribed("a|NO\nb|YES:4\nc|FORCE:1\nd|FORCE:4\ne|EXCLUSIVE\n", pool);
    g_assert_cmpuint(names->len, ==, 1);
    g_assert_cmpstr(names->pdata[0], ==, "d");
}

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void test_images_are_named_as_enroot_reads_them(void)
{
    static const char *const cases[][2] = {
        { "debian", "library/debian:latest" },
        { "docker://nvcr.io/nvidia/pytorch:24.01", "nvcr.io#nvidia/pytorch:24.01" },
        { "docker://me@nvcr.io#nvidia/pytorch", "me@nvcr.io#nvidia/pytorch" },
        { "host:5000/app:1@" DIGEST, "host:5000#app:" DIGEST },
        { "dockerd://app", "dockerd://app" },
        { "images/app.sqsh", "/suite/images/app.sqsh" },
        { "./a#b", "/suite/a#b" },
        { "app.sif", NULL },
        { "oras://host/app", NULL },
        { "/", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *image = enroot_image(cases[i][0], "/suite", NULL);
        g_assert_cmpstr(image, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm/exit-codes-read-in-both-forms", test_exit_codes_read_in_both_forms);
    g_test_add_func("/slurm/limits-on-submitted-jobs-are-named", test_limits_on_submitted_jobs_are_named);
    g_test_add_func("/slurm/only-lasting-reasons-are-hopeless", test_only_lasting_reasons_are_hopeless);
    g_test_add_func("/slurm/nodes-that-come-back-are-not-out-of-service",
                    test_nodes_that_come_back_are_not_out_of_service);
    g_test_add_func("/slurm/a-job-is-held-to-the-highest-limit", test_a_job_is_held_to_the_highest_limit);
    g_test_add_func("/slurm/memory-rules-follow-what-is-constrained",
                    test_memory_rules_follow_what_is_constrained);
    g_test_add_func("/slurm/only-forced-sharing-beats-exclusive", test_only_forced_sharing_beats_exclusive);
    g_test_add_func("/slurm/images-are-named-as-enroot-reads-them",
                    test_images_are_named_as_enroot_reads_them);
    return g_test_run();
}
