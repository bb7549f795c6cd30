/* An attempt's notes on their way to the journal and back. Texts have ' in place of ". */
#include "model/attempt.h"

#include <math.h>

#define MACHINE                                                                                              \
    "'seconds':6.5,'cpus':0.9987,'machine_cpus':1.25,'machine_cpus_total':64,'steal':0,'throttled':null,"    \
    "'cpu_mhz':2400,'cpu_mhz_least':800,'cpu_mhz_most':3100,'pressure_cpu':1.2e-05,'pressure_memory':0.5,"   \
    "'pressure_io':0.25,'memory_used':1049000,'memory_available':540700000000,'cpu_joules':30"
#define GPU(use, reasons)                                                                                    \
    "'uuid':'GPU-a','serial':null,'use':" use ",'index':3,'utilisation':0.9,'utilisation_before':0,"         \
    "'memory_used':524300000,'mhz':1400,'mhz_least':1200,'mhz_most':1410,'memory_mhz':1593,'watts':61.5,"    \
    "'watts_most':70,'joules':399.8,'celsius_most':88,'throttle_reasons':" reasons ",'ecc_corrected':12345," \
    "'ecc_uncorrected':null"
#define BUSY_GPU GPU("'busy'", "['power_cap','hardware_thermal']")

static Attempt *attempt_with(const char *notes)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'outcome':'ok','notes':%s}", notes), "'", '"');
    json_auto_t *object = json_parse("attempt", text, NULL);
    g_assert_nonnull(object);
    return attempt_from_json(object, NULL);
}

static void assert_notes(const Attempt *attempt, const char *expected)
{
    json_auto_t *object = attempt_to_json(attempt);
    g_autofree char *text = json_format(json_at(object, "notes"), STYLE_COMPACT);
    g_assert_cmpstr(g_strdelimit(text, "\"", '\''), ==, expected);
}

static void test_notes_come_back_to_the_byte(void)
{
    static const char *const cases[] = {
        "{}",
        "{'paused':0.25,'kernel':'6.8.0','driver':'580.1','rank':0,'telemetry':{" MACHINE "}}",
        "{'image_id':'sha256:0','kernel':'6.8.0','slurm_job':'7','rank':2,'telemetry':{" MACHINE
        "},'runs':{}}",
        "{'telemetry':{" MACHINE ",'gpus':[{" BUSY_GPU "},{" GPU("null", "null") "},{" GPU(
            "'unused'",
            "[]") "}],"
                  "'gpu_wait':0,'timeline':{'seconds':[2,4],'gpu_mhz':[1410,1200],'cpu_mhz':[null,2400]}}}",
        "{'telemetry':{" MACHINE ",'gpus':null,'gpu_error':'no driver','timeline':{}}}",
        /* These have keys and values that this release does not know. */
        "{'kernel':6,'rank':'last','telemetry':false,'later':[1]}",
        "{'telemetry':{" MACHINE ",'gpus':[{" GPU(
            "'shared'", "['power_cap','later']") ",'fan':1}],"
                                                 "'timeline':{'seconds':[2],'fan':[1]},'fans':2}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Attempt) attempt = attempt_with(cases[i]);
        assert_notes(attempt, cases[i]);
    }
}

static void test_notes_are_read_into_members(void)
{
    g_autoptr(Attempt) attempt =
        attempt_with("{'kernel':'6.8.0','telemetry':{" MACHINE ",'gpus':[{" BUSY_GPU "}]}}");
    g_assert_cmpstr(attempt->kernel, ==, "6.8.0");
    g_assert_cmpint(attempt->blamed_rank, ==, -1);
    g_assert_null(attempt->notes);
    g_assert_cmpfloat(attempt->telemetry->cpu_joules, ==, 30);
    g_assert_true(isnan(attempt->telemetry->throttled));
    const GpuTelemetry *gpu = attempt->telemetry->gpus->pdata[0];
    g_assert_cmpstr(gpu->uuid, ==, "GPU-a");
    g_assert_cmpint(gpu->use, ==, GPU_USE_BUSY);
    g_assert_true(gpu->throttle_reasons.seen[THROTTLE_HARDWARE_THERMAL]);
    g_assert_false(gpu->throttle_reasons.seen[THROTTLE_POWER_BRAKE]);
}

static void test_telemetry_stands_between_an_engines_notes_and_a_readers(void)
{
    g_autoptr(Attempt) attempt = attempt_with("{'kernel':'6.8.0','rank':1,'telemetry':{" MACHINE "}}");
    attempt_note(attempt, "slurm_job", json_string("7"));
    attempt->blamed_rank = -1;
    json_auto_t *found = json_pack("{si}", "step_lines", 3);
    attempt_append_notes(attempt, found);
    assert_notes(attempt, "{'kernel':'6.8.0','slurm_job':'7','telemetry':{" MACHINE "},'step_lines':3}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/attempt/notes-come-back-to-the-byte", test_notes_come_back_to_the_byte);
    g_test_add_func("/attempt/notes-are-read-into-members", test_notes_are_read_into_members);
    g_test_add_func("/attempt/telemetry-stands-between-an-engines-notes-and-a-readers",
                    test_telemetry_stands_between_an_engines_notes_and_a_readers);
    return g_test_run();
}
