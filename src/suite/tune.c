/* The keys of `telemetry:` and `tune:`. */
#include "suite/shapes.h"

static const Field telemetry_fields[] = {
    { "enabled", &field_flag, offsetof(TelemetrySettings, enabled),
      "Whether sensors are read during each attempt", "true" },
    { "gpu_wait", &field_duration, offsetof(TelemetrySettings, gpu_wait),
      "How long a GPU attempt waits for its GPUs to be idle", "30s" },
    { "power_command", &field_text, offsetof(TelemetrySettings, power_command),
      "A shell command that prints the power, in watts, of the node $SEATRIAL_NODE", .pattern = "\\S",
      .example = "a command, such as 'sudo -n ipmitool dcmi power reading'" },
    { "power_interval", &field_duration, offsetof(TelemetrySettings, power_interval),
      "The time between readings of power_command (default: 1s)" },
    { "power_timeout", &field_duration, offsetof(TelemetrySettings, power_timeout),
      "The time limit for one reading of power_command (default: 10s)" },
    { 0 },
};

const Shape telemetry_shape = { telemetry_fields, sizeof(TelemetrySettings), "enabled" };

static const Field tune_fields[] = {
    { "persistence", &field_flag, offsetof(Tune, persistence), "Keep the NVIDIA driver loaded" },
    { "gpu_clock", &field_count, offsetof(Tune, gpu_clock),
      "Lock the graphics clock at this many MHz, or max", .min = 1, .max = 100000, .keyword = "max" },
    { "gpu_memory_clock", &field_count, offsetof(Tune, gpu_memory_clock),
      "Lock the memory clock at this many MHz, or max", .min = 1, .max = 100000, .keyword = "max" },
    { "power_limit", &field_count, offsetof(Tune, power_limit), "Each GPU's power limit in watts, or max",
      .min = 1, .max = 100000, .keyword = "max" },
    { "governor", &field_text, offsetof(Tune, governor), "The CPU frequency governor, such as performance",
      .pattern = "^[a-z_]{1,15}$", .example = "the name of a governor, such as performance" },
    { "hold", &field_duration, offsetof(Tune, hold),
      "On a cluster: how long a node keeps the settings if seatrial does not come back to restore them "
      "(default: 24h)" },
    { "patch", &field_json, offsetof(Tune, patch),
      "On a cluster: a patch for the template of the pods that apply the settings" },
    { 0 },
};

const Shape tune_shape = { tune_fields, sizeof(Tune) };
