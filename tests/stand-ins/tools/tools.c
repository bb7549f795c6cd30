/* Stands in for the tool that it is called as, nvidia-smi, smartctl or ipmitool, on a simulated node.
 *
 * It prints what the node says that it prints. The answer to `smartctl -H /dev/sda` is in the file
 * DIR/NAME.tools/smartctl_-H__dev_sda, whose first line is the exit code, or "hang".
 *
 * `nvidia-smi --query-gpu=... --format=csv,noheader,nounits [--loop-ms=N] [--id=LIST]` is answered from the
 * machine of the stand-in for NVML. As in a container, it sees only the UUIDs in NVIDIA_VISIBLE_DEVICES. */
#include "tests/stand-ins/node/node.h"
#include "tests/stand-ins/nvml/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *option(char **argv, const char *start)
{
    for (; *argv; argv++)
        if (g_str_has_prefix(*argv, start))
            return *argv + strlen(start);
    return NULL;
}

static void print_reasons(int gpu)
{
    unsigned long mask = 0;
    for (unsigned bit = 0; bit < REASON_COUNT; bit++) {
        g_autofree char *key =
            g_strconcat("clocks_event_reasons/clocks_event_reason_", reason_names[bit], NULL);
        mask |= (unsigned long)(g_strcmp0(machine_text(gpu, key), "Active") == 0) << bit;
    }
    printf("0x%016lX", mask);
}

static void print_field(int gpu, int index, const char *field)
{
    static const char *const keys[][2] = {
        { "utilization.gpu", "utilization/gpu_util" },
        { "memory.used", "fb_memory_usage/used" },
        { "clocks.gr", "clocks/graphics_clock" },
        { "clocks.mem", "clocks/mem_clock" },
        { "power.draw", "gpu_power_readings/power_draw" },
        { "power.limit", "gpu_power_readings/requested_power_limit" },
        { "enforced.power.limit", "gpu_power_readings/current_power_limit" },
        { "temperature.gpu", "temperature/gpu_temp" },
        { "ecc.errors.corrected.volatile.total", "ecc_errors/volatile/dram_correctable" },
        { "ecc.errors.uncorrected.volatile.total", "ecc_errors/volatile/dram_uncorrectable" },
    };
    const char *text = machine_text(gpu, field); /* uuid and serial */
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (strcmp(field, keys[i][0]) == 0)
            text = machine_text(gpu, keys[i][1]);
    if (strcmp(field, "index") == 0)
        printf("%d", index);
    else if (strcmp(field, "clocks_throttle_reasons.active") == 0)
        print_reasons(gpu);
    else if (!text || strcmp(text, "N/A") == 0)
        printf("[N/A]");
    else
        printf("%.*s", (int)strcspn(text, " "), text);
}

static bool lists(const char *list, const char *id)
{
    g_auto(GStrv) ids = g_strsplit(list ?: id, ",", -1);
    return g_strv_contains((const char *const *)ids, id);
}

static void print_rows(char **fields, const char *ids)
{
    for (int gpu = 0, index = 0; gpu < (int)machine_gpus(); gpu++) {
        const char *uuid = machine_text(gpu, "uuid");
        if (!lists(getenv("NVIDIA_VISIBLE_DEVICES"), uuid))
            continue;
        g_autofree char *number = g_strdup_printf("%d", index);
        for (char **field = fields; *field && (lists(ids, uuid) || lists(ids, number)); field++) {
            print_field(gpu, index, *field);
            fputs(field[1] ? ", " : "\n", stdout);
        }
        index++;
    }
}

static int query(char **argv)
{
    g_auto(GStrv) fields = g_strsplit(option(argv, "--query-gpu="), ",", -1);
    const char *period = option(argv, "--loop-ms=");
    if (!machine_load())
        return 9;
    do
        print_rows(fields, option(argv, "--id="));
    while (fflush(stdout) == 0 && period && usleep(1000 * strtoul(period, NULL, 10)) == 0);
    return 0;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    if (option(argv, "--query-gpu="))
        return query(argv);
    argv[0] = basename(argv[0]);
    g_autofree char *command = g_strdelimit(g_strjoinv(" ", argv), " /", '_');
    g_autofree char *path =
        g_strdup_printf("%s/%s.tools/%s", stand_in_directory() ?: "", stand_in_node() ?: "", command);
    g_autofree char *answer = NULL;
    if (!g_file_get_contents(path, &answer, NULL, NULL) || !strchr(answer, '\n')) {
        fprintf(stderr, "%s: the stand-in has no answer in %s\n", argv[0], path);
        return 2;
    }
    while (g_str_has_prefix(answer, "hang\n"))
        pause();
    fputs(strchr(answer, '\n') + 1, stdout);
    return (int)strtol(answer, NULL, 10);
}
