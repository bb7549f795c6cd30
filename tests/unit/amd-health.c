/* An AMD card's health, from files in the forms that amdgpu gives them. */
#include "base/text.h"
#include "check/rules/parts.h"
#include "gpu/devices.h"
#include "gpu/sysfs-health.h"

#include <fnmatch.h>

#define CARD PCI_DEVICES "/0000:83:00.0/"

// clang-format off
static const char *const healthy[] = {
    "product_name", "AMD Instinct MI300X OAM\n", "serial_number", "692251001124\n", "unique_id", "9ab3\n",
    "vbios_version", "113-M3000100-102\n", "mem_info_vram_total", "206141652992\n", "mem_info_vram_used", "296878080\n",
    "gpu_busy_percent", "0\n", "pcie_replay_count", "0\n", "ras/features", "feature mask: 0x0000ffff\n",
    "ras/umc_err_count", "ue: 0\nce: 2\nde: 0\n", "ras/xgmi_wafl_err_count", "ue: 0\nce: 0\n", "ras/gpu_vram_bad_pages", "",
    "hwmon/temp2_label", "junction\n", "hwmon/temp2_input", "41000\n", "hwmon/temp2_crit", "100000\n",
    "hwmon/temp3_label", "mem\n", "hwmon/temp3_input", "35000\n", "hwmon/temp3_crit", "105000\n",
    "hwmon/power1_cap", "750000000\n", "hwmon/power1_cap_default", "750000000\n", NULL,
};

typedef struct {
    const char *file, *text;
    Health health;
    const char *finding;
} Example;

static const Example examples[] = {
    { "", "", HEALTH_UNKNOWN, "no uncorrected errors" }, /* sysfs does not show throttling */
    { "ras/umc_err_count", "ue: 2\nce: 0\n", HEALTH_FAIL,
      "GPU 0 (0000:83:00.0): 2 uncorrected errors since the driver was loaded, in umc (serial 692251001124); "
      "stop its processes and reset it with 'amd-smi" },
    { "ras/xgmi_wafl_err_count", "ue: 1\nce: 0\n", HEALTH_FAIL, "in xgmi_wafl" },
    { "ras/gfx_err_count", "ue: 0\nce: 5000\n", HEALTH_WARN, "5002 corrected" },
    { "ras/umc_err_count", "ue: 0\nce: 0\nde: 1\n", HEALTH_WARN, "1 deferred memory error" },
    { "ras/umc_err_count", "Query currently inaccessible\n", HEALTH_FAIL, "(serial 692251001124); look for amdgpu lines" },
    { "ras/features", "feature mask: 0x00000000\n", HEALTH_WARN, "ECC is off" },
    { "ras/gpu_vram_bad_pages", "0x0000F001 : 0x00001000 : R\n0x00000002 : 0x00001000 : R\n", HEALTH_WARN, "2 bad memory pages" },
    { "ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : P\n", HEALTH_FAIL, "waits to be retired" },
    { "ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : F\n", HEALTH_FAIL, "could not be retired" },
    { "hwmon/temp2_input", "101000\n", HEALTH_FAIL, "it is at 101 C, 1 C above its limit" },
    { "hwmon/temp3_input", "102000\n", HEALTH_WARN, "its memory is at 102 C, 3 C below its limit" },
    { "hwmon/power1_cap", "500000000\n", HEALTH_WARN, "500 W, below the default of 750 W" },
    { "pcie_replay_count", "40000\n", HEALTH_WARN, "40000 PCIe replays" },
    { "gpu_busy_percent", "100\n", HEALTH_WARN, "in use" },
};
// clang-format on

/* Only what the vendor's row lists is saved in a snapshot. */
static bool is_collected(const char *file)
{
    g_autofree char *real = g_str_has_prefix(file, "hwmon/")
                                ? g_strconcat("hwmon/hwmon4", strchr(file, '/'), NULL)
                                : g_strdup(file);
    for (const char *const *pattern = gpu_vendor_named("amd")->health_files; *pattern; pattern++)
        if (fnmatch(*pattern, real, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static const char *read_file(const void *data, const char *path)
{
    const Example *example = data;
    if (!g_str_has_prefix(path, CARD))
        return NULL;
    path += strlen(CARD);
    g_assert_true(is_collected(path));
    for (const char *const *file = healthy; *file && !text_is(path, example->file); file += 2)
        if (text_is(path, *file))
            return file[1];
    return text_is(path, example->file) ? example->text : NULL;
}

static void test_each_fault_is_named(void)
{
    for (const Example *example = examples; example < examples + G_N_ELEMENTS(examples); example++) {
        g_autoptr(Pool) pool = pool_new();
        g_autoptr(Checkup) checkup = checkup_new();
        g_autoptr(GString) lines = g_string_new(NULL);
        SysfsView view = { read_file, example, WORDS("0000:83:00.0") };
        rules_judge_gpus(checkup->whole, gpu_sysfs_health(pool, gpu_vendor_named("amd"), &view), NULL);
        Health worst = HEALTH_PASS;
        EACH(const Finding, finding, checkup->whole->findings) {
            g_string_append_printf(lines, "%s; %s\n", finding->message, finding->hint ?: "");
            worst = MAX(worst, finding->health);
        }
        if (worst != example->health || !strstr(lines->str, example->finding) || strstr(lines->str, "nvidia"))
            g_error("wanted %s and '%s', but got:\n%s", health_name(example->health), example->finding,
                    lines->str);
    }
}

static void test_reading_clears_nothing(void)
{
    g_assert_false(is_collected("xgmi_error"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/amd-health/each-fault-is-named", test_each_fault_is_named);
    g_test_add_func("/amd-health/reading-clears-nothing", test_reading_clears_nothing);
    return g_test_run();
}
