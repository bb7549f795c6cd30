#include "gpu/nvidia/nvml.h"

#include "base/os/file.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

static char *state;

static Nvml *open_with(const char *changes, Error **err)
{
    g_assert_true(file_write(state, changes, 0600, NULL));
    bool absent = true;
    Nvml *nvml = nvml_open(&absent, err);
    g_assert_false(absent);
    return nvml;
}

static void test_readings_come_in_plain_units(void)
{
    g_autoptr(Nvml) nvml = open_with("1/utilization/gpu_util=50 %\n1/nvlinks=1101\n", NULL);
    g_assert_cmpint(nvml_count(nvml), ==, 2);
    g_assert_cmpstr(nvml_driver_version(nvml), ==, "550.90.07");
    g_assert_cmpstr(nvml_cuda_version(nvml), ==, "12.4");
    NvmlGpu *gpu = nvml_gpu(nvml, 1);
    g_assert_cmpstr(gpu->bus_id, ==, "00000000:37:00.0");
    g_assert_cmpfloat(nvml_read(gpu, GPU_UTILISATION), ==, 0.5);
    g_assert_cmpfloat(nvml_read(gpu, GPU_MEMORY_TOTAL), ==, 80 * 0x1p30);
    g_assert_cmpfloat(nvml_read(gpu, GPU_POWER), ==, 60);
    g_assert_cmpfloat(nvml_read(gpu, GPU_NVLINKS), ==, 4);
    g_assert_cmpfloat(nvml_read(gpu, GPU_NVLINKS_UP), ==, 3);
}

static void test_no_answer_is_not_zero(void)
{
    g_autoptr(Nvml) nvml = open_with("0/temperature/gpu_temp=N/A\n1/nvmlDeviceGetPowerUsage=15\n", NULL);
    g_assert_true(isnan(nvml_read(nvml_gpu(nvml, 0), GPU_TEMPERATURE)));
    g_assert_null(nvml_gpu(nvml, 0)->fault);
    g_assert_true(isnan(nvml_read(nvml_gpu(nvml, 1), GPU_POWER)));
    g_assert_cmpstr(nvml_gpu(nvml, 1)->fault, ==, "has fallen off the bus");
}

static void test_settings_outlive_the_library(void)
{
    g_autoptr(Nvml) first = open_with("", NULL);
    g_assert_true(nvml_set_persistence(nvml_gpu(first, 0), true, NULL));
    g_assert_true(nvml_lock_clock(nvml_gpu(first, 0), 1200, NULL));
    g_assert_true(nvml_lock_memory_clock(nvml_gpu(first, 0), 1215, NULL));
    g_assert_true(nvml_set_power_limit(nvml_gpu(first, 0), 250, NULL));
    g_assert_true(nvml_set_application_clocks(nvml_gpu(first, 1), 1593, 900, NULL));

    g_autoptr(Nvml) nvml = nvml_open(NULL, NULL);
    NvmlGpu *gpu = nvml_gpu(nvml, 0);
    g_assert_cmpfloat(nvml_read(gpu, GPU_PERSISTENCE), ==, 1);
    g_assert_cmpfloat(nvml_read(gpu, GPU_CLOCK), ==, 1200);
    g_assert_cmpfloat(nvml_read(gpu, GPU_MEMORY_CLOCK), ==, 1215);
    g_assert_cmpfloat(nvml_read(gpu, GPU_POWER_LIMIT), ==, 250);
    g_assert_cmpfloat(nvml_read(nvml_gpu(nvml, 1), GPU_APPLICATION_CLOCK), ==, 900);
    g_assert_true(nvml_lock_clock(gpu, 0, NULL));
    g_assert_cmpfloat(nvml_read(gpu, GPU_CLOCK), ==, 1410);
}

static void test_refused_setting_says_root(void)
{
    g_autoptr(Nvml) nvml = open_with("all/nvmlDeviceSetGpuLockedClocks=4\n", NULL);
    g_autoptr(Error) err = NULL;
    g_assert_false(nvml_lock_clock(nvml_gpu(nvml, 1), 1200, &err));
    g_assert_cmpstr(err->message, ==,
                    "cannot lock the clock of GPU 1 (NVIDIA A100-SXM4-80GB): Insufficient Permissions");
    g_assert_cmpstr(err->hint, ==, "changing a GPU's settings needs root");
}

static void test_upgraded_driver_says_reboot(void)
{
    g_autoptr(Error) err = NULL;
    g_assert_null(open_with("all/nvmlInit_v2=18\n", &err));
    g_assert_nonnull(strstr(err->message, "Driver/library version mismatch"));
    g_assert_nonnull(strstr(err->hint, "reboot"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* Once it is loaded, its name finds it. */
    g_autofree char *library =
        g_test_build_filename(G_TEST_BUILT, "../stand-ins/nvml/libnvidia-ml.so.1", NULL);
    g_assert_nonnull(dlopen(library, RTLD_NOW));
    close(g_file_open_tmp("nvml-state-XXXXXX", &state, NULL));
    g_setenv("NVML_STATE", state, true);
    g_test_add_func("/nvml/readings-come-in-plain-units", test_readings_come_in_plain_units);
    g_test_add_func("/nvml/no-answer-is-not-zero", test_no_answer_is_not_zero);
    g_test_add_func("/nvml/settings-outlive-the-library", test_settings_outlive_the_library);
    g_test_add_func("/nvml/refused-setting-says-root", test_refused_setting_says_root);
    g_test_add_func("/nvml/upgraded-driver-says-reboot", test_upgraded_driver_says_reboot);
    int status = g_test_run();
    unlink(state);
    return status;
}
