/* Each rule about an NVIDIA GPU gives the same findings from the live driver, from nvidia-smi's XML and from
 * its text. A machine is described once, as changes to the second of two healthy GPUs. */
#include "base/text.h"
#include "check/rules/parts.h"
#include "gpu/nvidia/health.h"
#include "gpu/nvidia/smi.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *xml, *text, *healthy;
} ReportField;

#define REASON "clocks_event_reasons/clocks_event_reason_"
#define TIME "clocks_event_reasons_counters/clocks_event_reasons_counters_"

// clang-format off
static const ReportField fields[] = {
    { "product_name", "Product Name", "NVIDIA H100 80GB HBM3" },
    { "mig_mode/current_mig", "MIG Mode/Current", "Disabled" },
    { "serial", "Serial Number", "165#" },
    { "uuid", "GPU UUID", "GPU-a#" },
    { "vbios_version", "VBIOS Version", "96.00.74.00.01" },
    { "gpu_reset_status/reset_required", "GPU Reset Status/Reset Required", "N/A" },
    { "gpu_reset_status/drain_and_reset_recommended", "GPU Reset Status/Drain and Reset Recommended", "N/A" },
    { "gpu_recovery_action", "GPU Recovery Action", "None" },
    { "pci/pci_bus_id", "PCI/Bus Id", "00000000:1#:00.0" },
    { "pci/pci_gpu_link_info/link_widths/max_link_width", "PCI/GPU Link Info/Link Width/Max", "16x" },
    { "pci/pci_gpu_link_info/link_widths/current_link_width", "PCI/GPU Link Info/Link Width/Current", "16x" },
    { "pci/replay_counter", "PCI/Replays Since Reset", "120" },
    { "fan_speed", "Fan Speed", "N/A" },
    { "performance_state", "Performance State", "P0" },
    { REASON "gpu_idle", "Clocks Event Reasons/Idle", "Active" },
    { REASON "applications_clocks_setting", "Clocks Event Reasons/Applications Clocks Setting", "Not Active" },
    { REASON "sw_power_cap", "Clocks Event Reasons/SW Power Cap", "Active" },
    { REASON "hw_slowdown", "Clocks Event Reasons/HW Slowdown", "Not Active" },
    { REASON "hw_thermal_slowdown", "Clocks Event Reasons/HW Slowdown/HW Thermal Slowdown", "Not Active" },
    { REASON "hw_power_brake_slowdown", "Clocks Event Reasons/HW Slowdown/HW Power Brake Slowdown", "Not Active" },
    { REASON "sync_boost", "Clocks Event Reasons/Sync Boost", "Not Active" },
    { REASON "sw_thermal_slowdown", "Clocks Event Reasons/SW Thermal Slowdown", "Not Active" },
    { TIME "hw_therm_slowdown", "Clocks Event Reasons Counters/HW Thermal Slowdown", "0 us" },
    { TIME "hw_power_brake", "Clocks Event Reasons Counters/HW Power Braking", "0 us" },
    { "fb_memory_usage/total", "FB Memory Usage/Total", "81559 MiB" },
    { "fb_memory_usage/used", "FB Memory Usage/Used", "0 MiB" },
    { "fb_memory_usage/free", "FB Memory Usage/Free", "81007 MiB" },
    { "compute_mode", "Compute Mode", "Default" },
    { "utilization/gpu_util", "Utilization/GPU", "0 %" },
    { "utilization/memory_util", "Utilization/Memory", "0 %" },
    { "ecc_mode/current_ecc", "ECC Mode/Current", "Enabled" },
    { "ecc_mode/pending_ecc", "ECC Mode/Pending", "Enabled" },
    { "ecc_errors/volatile/sram_uncorrectable_secded", "ECC Errors/Volatile/SRAM Uncorrectable SEC-DED", "0" },
    { "ecc_errors/volatile/dram_correctable", "ECC Errors/Volatile/DRAM Correctable", "3" },
    { "ecc_errors/aggregate/dram_uncorrectable", "ECC Errors/Aggregate/DRAM Uncorrectable", "0" },
    { "ecc_errors/aggregate/sram_threshold_exceeded", "ECC Errors/Aggregate/SRAM Threshold Exceeded", "No" },
    { "ecc_errors/channel_repair_pending", "ECC Errors/Channel Repair Pending", "No" },
    { "ecc_errors/tpc_repair_pending", "ECC Errors/TPC Repair Pending", "No" },
    { "ecc_errors/unrepairable_memory", "ECC Errors/Unrepairable Memory", "No" },
    { "retired_pages/multiple_single_bit_retirement/retired_count", "Retired Pages/Single Bit ECC", "2" },
    { "retired_pages/double_bit_retirement/retired_count", "Retired Pages/Double Bit ECC", "0" },
    { "retired_pages/pending_retirement", "Retired Pages/Pending Page Blacklist", "N/A" },
    { "remapped_rows/remapped_row_corr", "Remapped Rows/Correctable Error", "1" },
    { "remapped_rows/remapped_row_unc", "Remapped Rows/Uncorrectable Error", "0" },
    { "remapped_rows/remapped_row_pending", "Remapped Rows/Pending", "No" },
    { "remapped_rows/remapped_row_failure", "Remapped Rows/Remapping Failure Occurred", "No" },
    { "remapped_rows/row_remapper_histogram/row_remapper_histogram_none",
      "Remapped Rows/Bank Remap Availability Histogram/None", "0 bank(s)" },
    { "temperature/gpu_temp", "Temperature/GPU Current Temp", "36 C" },
    { "temperature/gpu_temp_tlimit", "Temperature/GPU T.Limit Temp", "50 C" },
    { "temperature/gpu_temp_slow_threshold", "Temperature/GPU Slowdown Temp", "N/A" },
    { "temperature/gpu_temp_max_gpu_threshold", "Temperature/GPU Max Operating Temp", "N/A" },
    { "temperature/memory_temp", "Temperature/Memory Current Temp", "44 C" },
    { "temperature/gpu_temp_max_mem_threshold", "Temperature/Memory Max Operating Temp", "N/A" },
    { "gpu_power_readings/power_draw", "GPU Power Readings/Power Draw", "71.97 W" },
    { "gpu_power_readings/current_power_limit", "GPU Power Readings/Current Power Limit", "700.00 W" },
    { "gpu_power_readings/default_power_limit", "GPU Power Readings/Default Power Limit", "700.00 W" },
    { "applications_clocks/graphics_clock", "Applications Clocks/Graphics", "1980 MHz" },
    { "applications_clocks/mem_clock", "Applications Clocks/Memory", "2619 MHz" },
    { "default_applications_clocks/graphics_clock", "Default Applications Clocks/Graphics", "1980 MHz" },
    { "default_applications_clocks/mem_clock", "Default Applications Clocks/Memory", "2619 MHz" },
    { "fabric/state", "Fabric/State", "Completed" },
    { "fabric/status", "Fabric/Status", "Success" },
    { "fabric/health/summary", "Fabric/Health/Summary", "Healthy" },
    { "fabric/health/bandwidth", "Fabric/Health/Bandwidth", "Full" },
    { "fabric/health/route_recovery_in_progress", "Fabric/Health/Route Recovery in progress", "False" },
    { "fabric/health/route_unhealthy", "Fabric/Health/Route Unhealthy", "False" },
    { "fabric/health/access_timeout_recovery", "Fabric/Health/Access Timeout Recovery", "N/A" },
    { "fabric/health/incorrect_configuration", "Fabric/Health/Incorrect Configuration", "None" },
    { "mig_mode/pending_mig", "MIG Mode/Pending", "Disabled" },
    { "processes/process_info/pid", "Processes/Process ID", NULL },
};

/* Changes are NAME=VALUE, between semicolons. NAME ends a path of the XML, or is "links" (1, 0 or s for each), or
 * a counter of the first link, or "inforom". With a * in front, the change is to both GPUs. */
typedef struct {
    const char *changes;
    Health health;
    const char *finding;
    const char *before; /* the changes of a reading a minute earlier, or NULL for none */
} Example;

#define GPU_1 "GPU 1 (0000:11:00.0)"
#define SERIAL " (serial 1651)"
#define NO_FABRIC "*state=N/A;*summary=N/A;"
#define PCIE_CARDS NO_FABRIC "*product_name=NVIDIA H100 PCIe;"

static const Example examples[] = {
    { "", HEALTH_PASS, "fabric: all 4 NVLinks are up" },
    { "*summary=N/A;*bandwidth=N/A;*route_unhealthy=N/A;*incorrect_configuration=N/A", HEALTH_PASS, "fabric: registered" },
    { "gpu_temp=GPU is lost", HEALTH_FAIL, "hardware: " GPU_1 " has fallen off the bus" SERIAL },
    { "gpu_util=GPU requires reset", HEALTH_FAIL, GPU_1 " needs a reset" },
    { "power_draw=Insufficient External Power", HEALTH_FAIL, GPU_1 " has a power cable that is not attached" },
    { "gpu_recovery_action=Reboot", HEALTH_FAIL, GPU_1 " needs the node to be rebooted" },
    { "*gpu_recovery_action=Drain P2P", HEALTH_FAIL, "GPUs 0, 1: each needs its traffic with other GPUs to be stopped" },
    { "gpu_recovery_action=Reset;remapped_row_pending=Yes", HEALTH_FAIL, "a bad memory row waits" },
    { "gpu_recovery_action=N/A;reset_required=Yes", HEALTH_FAIL, GPU_1 " needs a reset" },
    { "gpu_recovery_action=N/A;drain_and_reset_recommended=Yes", HEALTH_FAIL, "needs to be drained and reset" },
    { "fan_speed=Unknown Error;power_draw=Unknown Error", HEALTH_FAIL, "an error when asked for: fan, power (" },
    { "sram_uncorrectable_secded=Unknown Error", HEALTH_FAIL, "an error when asked for: ecc uncorrected" },
    { "replay_counter=Unknown Error", HEALTH_WARN, "an error when asked for: pcie replays" },
    { "inforom=14", HEALTH_FAIL, "hardware: " GPU_1 ": its InfoROM" },
    { "gpu_temp=N/A", HEALTH_UNVERIFIED, "its temperature is not reported, though that of a like GPU is" },

    { "remapped_row_failure=Yes", HEALTH_FAIL, "ecc: " GPU_1 ": a bad memory row could not be remapped" SERIAL "; replace" },
    { "*remapped_row_pending=Yes", HEALTH_FAIL, "remapped (0000:10:00.0, serial 1650; 0000:11:00.0, serial 1651)" },
    { "pending_retirement=Yes", HEALTH_FAIL, "a bad memory page waits to be retired" },
    { "unrepairable_memory=Yes", HEALTH_FAIL, "unrepairable memory" SERIAL "; replace the GPU" },
    { "sram_threshold_exceeded=Yes", HEALTH_FAIL, "exceeded the threshold" SERIAL "; replace the GPU" },
    { "channel_repair_pending=Yes", HEALTH_FAIL, "channel has a repair pending" SERIAL "; stop its processes and reset" },
    { "tpc_repair_pending=Yes", HEALTH_FAIL, "(TPC) has a repair pending" },
    { "sram_uncorrectable_secded=2", HEALTH_FAIL, "2 uncorrected memory errors since the driver was loaded" },
    { "dram_uncorrectable=1", HEALTH_WARN, "1 uncorrected memory error in its lifetime" },
    { "dram_correctable=5000", HEALTH_WARN, "5000 corrected memory errors since the driver was loaded" },
    { "dram_correctable=2000000", HEALTH_FAIL, "2000000 corrected memory errors" },
    { "remapped_row_corr=11", HEALTH_WARN, "11 rows remapped for corrected errors in its lifetime" },
    { "remapped_row_unc=511", HEALTH_WARN, "511 rows remapped for uncorrected errors" },
    { "remapped_row_unc=512", HEALTH_FAIL, "512 rows remapped for uncorrected errors" },
    { "double_bit_retirement/retired_count=61", HEALTH_FAIL, "63 memory pages retired" },
    { "row_remapper_histogram_none=1 bank(s)", HEALTH_WARN, "a memory bank has no spare row left" },
    { "current_ecc=Disabled", HEALTH_WARN, "ECC is off" },
    { "*sram_uncorrectable_secded=N/A", HEALTH_UNKNOWN, "ecc: no error counts are reported" },

    { "hw_slowdown=Active;hw_power_brake_slowdown=Active", HEALTH_FAIL, "clocks: " GPU_1 ": throttled by the power brake" },
    { "hw_slowdown=Active;hw_thermal_slowdown=Active", HEALTH_FAIL, "throttled by the hardware for heat" },
    { "hw_slowdown=Active", HEALTH_FAIL, "throttled by the hardware (" },
    { "sw_thermal_slowdown=Active", HEALTH_WARN, "throttled by the driver for heat" },
    { "hw_power_brake=90000000 us", HEALTH_WARN, "90 s of slowdown by the power brake since" },
    { "gpu_temp=88 C;gpu_temp_tlimit=-1 C", HEALTH_FAIL, "it is at 88 C, 1 C above its limit" },
    { "gpu_temp=84 C;gpu_temp_tlimit=3 C", HEALTH_WARN, "it is at 84 C, 3 C below its limit" },
    { "gpu_temp=85 C;gpu_temp_tlimit=N/A;max_gpu_threshold=85 C;slow_threshold=89 C", HEALTH_FAIL, "85 C, right at its limit" },
    { "gpu_temp=91 C;gpu_temp_tlimit=N/A;slow_threshold=89 C", HEALTH_FAIL, "2 C above its limit" },
    { "gpu_temp=91 C;gpu_temp_tlimit=N/A", HEALTH_WARN, "it is at 91 C, and states no limit" },
    { "memory_temp=86 C;max_mem_threshold=85 C", HEALTH_FAIL, "its memory is at 86 C, 1 C above its limit" },
    { "memory_temp=92 C", HEALTH_WARN, "its memory is at 92 C, 3 C below its limit" },
    { "current_power_limit=500.00 W", HEALTH_WARN, "the power limit is 500 W, below the default of 700 W" },
    { "default_applications_clocks/graphics_clock=2000 MHz", HEALTH_WARN, "the application clock is 1980 MHz" },
    { "default_applications_clocks/mem_clock=3000 MHz", HEALTH_WARN, "the application memory clock is 2619 MHz" },

    { "current_link_width=8x", HEALTH_WARN, "pcie: " GPU_1 ": the link is x8 of x16" },
    { "replay_counter=1500", HEALTH_WARN, "1500 PCIe replays since the driver was loaded" },
    { "replay_counter=2000", HEALTH_FAIL, "2000 PCIe replays" }, /* over 31 a minute, in an hour of uptime */

    { "state=In Progress", HEALTH_FAIL, "fabric: " GPU_1 ": registration with the NVSwitch fabric has not finished" },
    { "fabric/status=Insufficient Resources", HEALTH_FAIL, "has failed, so CUDA cannot start" },
    { "summary=Unhealthy;route_unhealthy=True", HEALTH_FAIL, "(Summary: Unhealthy; Route Unhealthy: True)" },
    { "summary=Limited Capacity", HEALTH_FAIL, "(Summary: Limited Capacity)" },
    { "*summary=;bandwidth=Degraded", HEALTH_FAIL, "(Bandwidth: Degraded)" },
    { "incorrect_configuration=No Partition", HEALTH_FAIL, "(Incorrect Configuration)" },
    { "route_recovery_in_progress=True", HEALTH_WARN, "recovering a route" },
    { "access_timeout_recovery=True", HEALTH_WARN, "recovering from an access timeout" },
    { "links=0110", HEALTH_FAIL, "2 of 4 NVLinks are up, where another GPU has 4; down: link 0, 3" },
    { NO_FABRIC "*links=0000", HEALTH_FAIL, "fabric: no NVLink is up (0000:10:00.0, serial 1650; " },
    { NO_FABRIC "*links=1110", HEALTH_FAIL, "3 of 4 NVLinks are up; down: link 3" },
    { NO_FABRIC "links=0000", HEALTH_FAIL, GPU_1 ": no NVLink is up, where another GPU has 4" },
    { "*product_name=NVIDIA X1;*links=0000", HEALTH_FAIL, "no NVLink is up" },
    { "links=ssss", HEALTH_FAIL, GPU_1 ": an NVLink runs at 12.5 GB/s, where others run at 26.562" },
    { "*links=11s1", HEALTH_FAIL, "an NVLink runs at 12.5 GB/s, where others run at 26.562" },
    { "links=", HEALTH_UNVERIFIED, "its NVLinks are not reported, where another GPU has 4 up" },
    { "*links=", HEALTH_UNKNOWN, "the state of the NVLinks is not reported" },
    { "current_mig=Enabled;links=0000", HEALTH_PASS, "1 of them in MIG mode" },
    { PCIE_CARDS "*links=0000", HEALTH_UNKNOWN, "as is normal if none is connected" },
    { PCIE_CARDS "*links=1100", HEALTH_WARN, "2 of 4 NVLinks are up" },
    { PCIE_CARDS "links=0000", HEALTH_WARN, "no NVLink is up, where another GPU has 4" },
    { "CRC Errors=500", HEALTH_WARN, "500 NVLink CRC errors" },
    { "Replay Errors=2353", HEALTH_FAIL, "2353 NVLink replays or bad packets" },
    { "Rx Errors=2;Symbol Errors=3", HEALTH_WARN, "5 NVLink replays or bad packets" },
    { "Link recovery successful events=1", HEALTH_WARN, "1 NVLink recovery since" },
    { "Link recovery failed events=1", HEALTH_FAIL, "1 NVLink failure since" },
    { "FEC Errors - 0=17941761;Effective BER=15e-255;Tx packets=9", HEALTH_PASS, "all 4 NVLinks are up" },

    { "compute_mode=Prohibited", HEALTH_FAIL, "processes: " GPU_1 ": its compute mode prohibits processes" },
    { "pid=77", HEALTH_WARN, "in use by a process (pid 77)" },
    { "gpu_util=90 %", HEALTH_WARN, "in use by processes that are not listed" },

    { "", HEALTH_PASS, "2 NVIDIA GPUs answer", "" },
    { "replay_counter=201", HEALTH_FAIL, "81 PCIe replays during the run", "" },
    { "replay_counter=9000", HEALTH_WARN, "9000 PCIe replays since", "replay_counter=8990" },
    { "replay_counter=100", HEALTH_FAIL, "100 PCIe replays during the run", "replay_counter=500" },
    { "dram_correctable=4", HEALTH_WARN, "1 corrected memory error during the run", "" },
    { "dram_correctable=1004", HEALTH_FAIL, "1001 corrected memory errors during the run", "" },
    { "remapped_row_corr=2", HEALTH_WARN, "1 row remapped for corrected errors during the run", "" },
    { "remapped_row_unc=1", HEALTH_FAIL, "1 row remapped for uncorrected errors during the run", "" },
    { "remapped_row_unc=600", HEALTH_FAIL, "600 rows remapped for uncorrected errors in", "remapped_row_unc=600" },
    { "hw_therm_slowdown=5000000 us", HEALTH_FAIL, "5 s of slowdown for heat by the hardware during the run", "" },
    { "Recovery Errors=3", HEALTH_FAIL, "1 NVLink recovery during the run", "Recovery Errors=2" },
    { "*links=ssss", HEALTH_FAIL, "an NVLink fell from 26.562 to 12.5 GB/s during the run", "" },
    { "CRC Errors=5000", HEALTH_WARN, "5000 NVLink CRC errors during the run", "CRC Errors=0" },
    { "CRC Errors=7000", HEALTH_FAIL, "7000 NVLink CRC errors during the run", "CRC Errors=0" },
    { PCIE_CARDS "*links=0000", HEALTH_FAIL, "no NVLink is up", PCIE_CARDS },
};
// clang-format on

static char *machine_file, *state_file;

/* The value of the first change to GPU whose name ends PATH, or else FALLBACK. */
static const char *changed(Pool *pool, const char *changes, int gpu, const char *path, const char *fallback)
{
    g_auto(GStrv) list = g_strsplit(changes, ";", -1);
    for (char **change = list; *change && **change; change++) {
        char *name = *change + (**change == '*'), *equals = strchr(name, '=');
        *equals = '\0';
        if ((gpu == 1 || **change == '*') && g_str_has_suffix(path, name))
            return pool_text(pool, equals + 1);
    }
    return fallback ? g_strdelimit(pool_text(pool, fallback), "#", (char)('0' + gpu)) : NULL;
}

/* Each field is given its own sections, which both readers allow. */
static void put_field(GString *out, const char *path, const char *value, bool xml)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int count = (int)g_strv_length(names);
    for (int i = 0; i < count; i++)
        if (xml)
            g_string_append_printf(out, "<%s>", names[i]);
        else
            g_string_append_printf(out, "%*s%s%s", 4 * (i + 1), "", names[i],
                                   i + 1 < count ? "\n" : "    : ");
    g_string_append(out, value);
    while (xml && count-- > 0)
        g_string_append_printf(out, "</%s>", names[count]);
    g_string_append_c(out, '\n');
}

static const char *report_of(Pool *pool, const char *changes, bool xml)
{
    GString *out = g_string_new(xml ? "<nvidia_smi_log>\n" : "====NVSMI LOG====\n");
    for (int gpu = 0; gpu < 2; gpu++) {
        g_string_append_printf(out, xml ? "<gpu id=\"00000000:1%d:00.0\">\n" : "GPU 00000000:1%d:00.0\n",
                               gpu);
        for (const ReportField *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
            const char *value = changed(pool, changes, gpu, field->xml, field->healthy);
            if (value && *value)
                put_field(out, xml ? field->xml : field->text, value, xml);
        }
        g_string_append(out, xml ? "</gpu>\n" : "\n");
    }
    g_string_append(out, xml ? "</nvidia_smi_log>\n" : "");
    if (strstr(changes, "inforom"))
        g_string_append(out, "WARNING: infoROM is corrupted at gpu 0000:11:00.0\n");
    return pool_keep(pool, g_string_free(out, FALSE), g_free);
}

/* What `nvidia-smi nvlink` prints goes in LISTING, and the same for the stand-in in STATE. */
static void describe_links(Pool *pool, const char *changes, GString *listing, GString *state)
{
    g_auto(GStrv) list = g_strsplit(changes, ";", -1);
    for (int gpu = 0; gpu < 2; gpu++) {
        const char *links = changed(pool, changes, gpu, "links", "1111");
        g_string_append_printf(state, "%d/nvlinks=%s\n", gpu, links);
        g_string_append_printf(listing, "GPU %d: NVIDIA H100 (UUID: GPU-a%d)\n", gpu, gpu);
        if (*links && !strpbrk(links, "1s"))
            g_string_append(listing,
                            "NVML: Unable to retrieve NVLink information as all links are inActive\n");
        for (int link = 0; strpbrk(links, "1s") && links[link]; link++)
            g_string_append_printf(listing, "\t Link %d: %s\n", link,
                                   links[link] == '1'   ? "26.562 GB/s"
                                   : links[link] == 's' ? "12.5 GB/s"
                                                        : "<inactive>");
    }
    for (char **change = list; *change; change++)
        if (g_ascii_isupper(**change)) {
            g_auto(GStrv) pair = g_strsplit(*change, "=", 2);
            g_string_append_printf(state, "1/link0/%s\n", *change);
            g_string_append_printf(listing, "\t Link 0: %s: %s\n", pair[0], pair[1]);
        }
}

static GpuDriver *parse(Pool *pool, const char *text)
{
    GPtrArray *reports = pool_array(pool);
    g_assert_true(smi_parse(pool, "report", text, 1, reports, NULL));
    g_assert_cmpuint(reports->len, ==, 1);
    return (GpuDriver *)((SmiReport *)reports->pdata[0])->driver;
}

/* Without waiting for the disk. */
static void write_quickly(const char *path, const char *text, size_t size)
{
    FILE *file = fopen(path, "w");
    g_assert_true(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
}

typedef enum { FROM_DRIVER, FROM_XML, FROM_TEXT } Origin;

static GpuDriver *read_machine(Pool *pool, const char *changes, Origin origin, double seconds)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    g_autoptr(GString) state =
        g_string_new(strstr(changes, "inforom") ? "1/nvmlDeviceValidateInforom=14\n" : "");
    const char *report = report_of(pool, changes, origin != FROM_TEXT);
    describe_links(pool, changes, listing, state);
    GpuDriver *driver;
    if (origin == FROM_DRIVER) {
        write_quickly(machine_file, report, (size_t)(strstr(report, "</nvidia_smi_log>") - report));
        write_quickly(state_file, state->str, state->len);
        driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
        gpu_driver_read(driver, json_keep(pool, gpu_driver_to_json(nvml_health(pool))));
    } else {
        driver = parse(pool, report);
        smi_add_nvlinks(driver, listing->str);
    }
    driver->seconds = seconds;
    return driver;
}

/* A line for each finding. */
static const char *findings_of(Pool *pool, const GpuDriver *driver, const GpuDriver *before, Health *worst)
{
    g_autoptr(Checkup) checkup = checkup_new();
    GString *lines = g_string_new(NULL);
    rules_judge_gpus(checkup->whole, driver, before);
    *worst = HEALTH_PASS;
    EACH(const Finding, finding, checkup->whole->findings) {
        g_string_append_printf(lines, "%s: %s; %s\n", layer_name(finding->layer), finding->message,
                               finding->hint ?: "");
        g_assert_true(finding->health < HEALTH_WARN ? !strstr(finding->message, "serial")
                                                    : finding->hint != NULL);
        *worst = MAX(*worst, finding->health);
    }
    return pool_keep(pool, g_string_free(lines, FALSE), g_free);
}

static void expect(const char *findings, Health worst, const char *finding, Health health)
{
    if (worst != health || !strstr(findings, finding))
        g_error("wanted %s and '%s', but got %s:\n%s", health_name(health), finding, health_name(worst),
                findings);
}

static void test_live_and_saved_get_the_same_findings(void)
{
    for (const Example *example = examples; example < examples + G_N_ELEMENTS(examples); example++) {
        g_autoptr(Pool) pool = pool_new();
        const char *live = NULL;
        for (Origin origin = FROM_DRIVER; origin <= FROM_TEXT; origin++) {
            const GpuDriver *before =
                example->before ? read_machine(pool, example->before, origin, 3540) : NULL;
            Health worst;
            const char *findings =
                findings_of(pool, read_machine(pool, example->changes, origin, 3600), before, &worst);
            expect(findings, worst, example->finding, example->health);
            live = live ?: findings;
            g_assert_cmpstr(findings, ==, live);
        }
    }
}

static void test_vanished_gpu_fails(void)
{
    g_autoptr(Pool) pool = pool_new();
    GpuDriver *before = read_machine(pool, "", FROM_TEXT, NAN),
              *after = read_machine(pool, "", FROM_TEXT, NAN);
    g_ptr_array_remove_index(after->gpus, 0);
    ((Gpu *)after->gpus->pdata[0])->index = 0;
    after->attached = 1;
    Health worst;
    const char *findings = findings_of(pool, after, before, &worst);
    expect(findings, worst, "GPU 0 (0000:10:00.0): vanished during the run (serial 1650)", HEALTH_FAIL);
}

static void test_text_in_other_spellings(void)
{
    static const Example texts[] = {
        { "    Temperature\n        GPU Current Temp : ERR!\n", HEALTH_FAIL, "asked for: temperature" },
        { "    Fan Speed : [Unknown Error]\n", HEALTH_FAIL, "asked for: fan" },
        { "    Fan Speed : [GPU requires reset]\n", HEALTH_FAIL, "needs a reset" },
        { "    Remapped Rows : Unknown Error\n", HEALTH_FAIL, "asked for: remap failed" },
        { "    Encoder Stats\n        Average FPS : Unknown Error\n", HEALTH_WARN,
          "encoder stats/average fps" },
        { "    Inforom Version\n        ECC Object : Unknown Error\n", HEALTH_FAIL, "InfoROM" },
        { "    GPU Recovery Action : Something New\n", HEALTH_FAIL, "needs the recovery action" },
        { "    Temperature\n        GPU Current T.Limit Temp : -2.5 C\n", HEALTH_FAIL, "above its limit" },
        { "    ECC Errors\n        Volatile\n            Double Bit\n                Total : 4\n",
          HEALTH_FAIL, "4 uncorrected" },
        { "GPU 0: Tesla T4 (UUID: GPU-a)\nmy note : Unknown Error\n", HEALTH_UNKNOWN,
          "1 NVIDIA GPU answers" },
        { "==NVSMI LOG==\nDriver Version : 580.1\nAttached Units : 0\n", HEALTH_UNKNOWN,
          "1 NVIDIA GPU answers" },
    };
    for (const Example *example = texts; example < texts + G_N_ELEMENTS(texts); example++) {
        g_autoptr(Pool) pool = pool_new();
        GpuDriver *driver = parse(pool, pool_printf(pool,
                                                    "==NVSMI LOG==\nDriver Version : 610.57.04 [Deprecated]\n"
                                                    "GPU 00000000:10:00.0\n    Compute Mode : Default\n%s",
                                                    example->changes));
        Health worst;
        const char *findings = findings_of(pool, driver, NULL, &worst);
        expect(findings, worst, example->finding, example->health);
        g_assert_cmpstr(driver->version, ==, "610.57.04");
    }
}

static void test_links_find_their_gpus(void)
{
    static const char listing[] =
        "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-b0)\r\n\t Link 0: 25 GB/s\r\n"
        "GPU 3: NVIDIA A100-SXM4-80GB (UUID: GPU-b3)\r\n\t Link 0: Replay Errors: 7\r\n"
        "GPU 4: NVIDIA A100-SXM4-80GB (UUID: GPU-b0)\r\n\t Link 0: <inactive>\r\n";
    g_autoptr(Pool) pool = pool_new();
    GpuDriver *driver =
        parse(pool, "==NVSMI LOG==\nKMD Version : 615.1\nGPU 00000000:10:00.0\n    GPU UUID : GPU-b3\n"
                    "    VBIOS Version : 92.00.45\n    Compute Mode : Default\n");
    g_assert_true(smi_nvlinks_start(listing) && !smi_nvlinks_start("GPU 00000000:10:00.0"));
    g_assert_false(smi_add_nvlinks(driver, "GPU 5: Tesla T4 (UUID: GPU-b5)\n"));
    g_assert_true(smi_add_nvlinks(driver, listing) && smi_add_nvlinks(driver, listing));
    g_assert_cmpuint(driver->gpus->len, ==, 3);
    Gpu **gpus = (Gpu **)driver->gpus->pdata;
    g_assert_cmpstr(driver->version, ==, "615.1");
    g_assert_cmpstr(gpus[0]->vbios, ==, "92.00.45");
    g_assert_true(gpus[0]->index == 3 && gpus[0]->values[GPU_NVLINK_BAD_PACKETS] == 7);
    g_assert_true(gpus[1]->index == 0 && gpus[1]->values[GPU_NVLINKS_UP] == 1);
    g_assert_true(gpus[2]->index == 4 && gpus[2]->values[GPU_NVLINKS_UP] == 0);
}

static void test_lone_module_may_have_no_links(void)
{
    g_autoptr(Pool) pool = pool_new();
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    smi_add_nvlinks(driver, "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-a)\nNVML: all links are inActive\n");
    Health worst;
    const char *findings = findings_of(pool, driver, NULL, &worst);
    expect(findings, worst, "GPU 0 (GPU-a): no NVLink is up", HEALTH_WARN);
    driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    smi_add_nvlinks(driver,
                    "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-a)\nLink 0: 25 GB/s\nLink 1: <inactive>\n");
    findings = findings_of(pool, driver, NULL, &worst);
    expect(findings, worst, "1 of 2 NVLinks are up; down: link 1", HEALTH_FAIL);
}

static void test_saved_values_are_known_by_name(void)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *names = pool_text_table(pool);
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        g_assert_true(gpu_value_name(value) && g_hash_table_add(names, (void *)gpu_value_name(value)));
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("nvidia"));
    const char *saved =
        "{\"gpus\": [{\"values\": {\"of_a_later_release\": 1, \"remap_failed\": 1, \"fan\": \"error\"}}]}";
    gpu_driver_read(driver, json_keep(pool, json_parse("saved", saved, NULL)));
    const Gpu *gpu = driver->gpus->pdata[0];
    g_assert_true(gpu->values[GPU_REMAP_FAILED] == 1 && gpu->erred[GPU_FAN] &&
                  isnan(gpu->values[GPU_UTILISATION]));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* Once it is loaded, its name finds it. */
    g_autofree char *library =
        g_test_build_filename(G_TEST_BUILT, "../stand-ins/nvml/libnvidia-ml.so.1", NULL);
    g_assert_nonnull(dlopen(library, RTLD_NOW));
    close(g_file_open_tmp("nvml-machine-XXXXXX", &machine_file, NULL));
    close(g_file_open_tmp("nvml-state-XXXXXX", &state_file, NULL));
    g_setenv("NVML_MACHINE", machine_file, true);
    g_setenv("NVML_STATE", state_file, true);
    g_test_add_func("/gpu-rules/live-and-saved-get-the-same-findings",
                    test_live_and_saved_get_the_same_findings);
    g_test_add_func("/gpu-rules/vanished-gpu-fails", test_vanished_gpu_fails);
    g_test_add_func("/gpu-rules/text-in-other-spellings", test_text_in_other_spellings);
    g_test_add_func("/gpu-rules/links-find-their-gpus", test_links_find_their_gpus);
    g_test_add_func("/gpu-rules/lone-module-may-have-no-links", test_lone_module_may_have_no_links);
    g_test_add_func("/gpu-rules/saved-values-are-known-by-name", test_saved_values_are_known_by_name);
    int status = g_test_run();
    unlink(machine_file);
    unlink(state_file);
    return status;
}
