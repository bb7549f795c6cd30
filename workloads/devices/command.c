/* devices: lists what --device can name, and says why a kind of device is missing. It gives no score. */
#include "base/quantity.h"
#include "workloads/device/device.h"

typedef struct {
    bool test;
} Options;

static const Option option_table[] = {
    { "test", 0, OPTION_FLAG, offsetof(Options, test),
      .help = "Also build and run a small kernel on each device, and fail if any cannot" },
    { 0 },
};

static bool run_small_kernel(Device *device, Error **err)
{
    enum { GROUP = 64, COUNT = 4 * GROUP, ADD = 1000 };
    uint32_t numbers[COUNT], total = 0, expected = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        numbers[i] = i;
    DeviceKernel *reverse = device_kernel(device, "check", "reverse", err);
    DeviceBuffer *buffer = reverse ? buffer_new(device, sizeof numbers, numbers, err) : NULL;
    DeviceBuffer *sum = buffer ? buffer_new(device, sizeof total, &total, err) : NULL;
    if (!sum ||
        !kernel_launch(reverse, COUNT, GROUP,
                       ARGUMENTS(ARG_BUFFER(buffer), ARG_BUFFER(sum), ARG(uint32_t, ADD)), err) ||
        !buffer_read(buffer, 0, numbers, sizeof numbers, err) ||
        !buffer_read(sum, 0, &total, sizeof total, err))
        return false;
    bool right = true;
    for (uint32_t i = 0; i < COUNT; i++) {
        right &= numbers[i] == (i ^ (GROUP - 1)) + ADD;
        expected += numbers[i] * (2 * (i % 4) + 1);
    }
    return (right && total == expected) ||
           error_set(err, "%s gave a wrong answer for a small kernel", device_info(device)->id);
}

static bool test_device(const char *id, int threads, Error **err)
{
    json_auto_t *app = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Device) device =
        device_open(&(Trial){ .device = id, .threads = threads, .app = app, .text = text }, err);
    return device && run_small_kernel(device, err);
}

static bool run(const void *data, Trial *trial, Error **err)
{
    static const char *const kinds[DEVICE_KINDS] = { "cpu", "opencl", "cuda" };
    const Options *options = data;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(DeviceInfo));
    g_autoptr(GString) notes = g_string_new(NULL);
    json_t *devices = json_array(), *missing = json_object();
    json_object_set_new(trial->report, "devices", devices);
    json_object_set_new(trial->report, "missing", missing);
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        g_autoptr(Error) cause = NULL;
        if (device_list(kind, trial->threads, found, &cause))
            continue;
        json_object_set_new(missing, kinds[kind], json_text(cause->message));
        g_string_append_printf(notes, "\nno %s device: %s\n", kinds[kind], cause->message);
        if (cause->hint)
            g_string_append_printf(notes, "  hint: %s\n", cause->hint);
    }

    g_string_append_printf(trial->text, "%-10s %-5s %5s %10s  %s\n", "DEVICE", "TYPE", "UNITS", "MEMORY",
                           "NAME (PLATFORM)");
    for (guint i = 0; i < found->len; i++) {
        const DeviceInfo *info = &g_array_index(found, DeviceInfo, i);
        json_array_append_new(devices, device_describe(info));
        g_string_append_printf(trial->text, "%-10s %-5s %5d %10s  %s (%s%s%s)\n", info->id, info->type,
                               info->units, bytes_rounded((double)info->memory).text, info->name,
                               info->platform, *info->driver ? " " : "", info->driver);
    }
    g_string_append(trial->text, notes->str);

    for (guint i = 0; options->test && i < found->len; i++) {
        const DeviceInfo *info = &g_array_index(found, DeviceInfo, i);
        if (info->kind == DEVICE_CPU)
            continue;
        if (!test_device(info->id, trial->threads, err))
            return false;
        g_string_append_printf(trial->text, "%s builds and runs kernels\n", info->id);
    }
    return true;
}

static bool check(G_GNUC_UNUSED const void *options, const Trial *trial, Error **err)
{
    return device_find(trial, NULL, err);
}

const Builtin builtin_devices = {
    .usage = { .name = "devices",
               .summary = "List the devices that --device can name",
               .about = "With --device, it fails unless that device is in the list.",
               .options = option_table,
               .examples = "seatrial-workload devices\nseatrial-workload devices --device cuda:7 --test\n" },
    .options_size = sizeof(Options),
    .check = check,
    .run = run,
};
