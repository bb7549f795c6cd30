#include "engine/slurm/settings.h"

#define SLURM_NAME .pattern = "^[^\\s|]+$", .example = "a name without spaces"

static const char *const containers[] = { "auto", "none", "apptainer", "pyxis", NULL };

static const Field slurm_fields[] = {
    { "partition", &field_text, offsetof(SlurmSettings, partition),
      "The Slurm partition, or several with commas between", SLURM_NAME },
    { "account", &field_text, offsetof(SlurmSettings, account), "The Slurm account to charge", SLURM_NAME },
    { "qos", &field_text, offsetof(SlurmSettings, qos), "The Slurm quality of service", SLURM_NAME },
    { "reservation", &field_text, offsetof(SlurmSettings, reservation), "The Slurm reservation to run in",
      SLURM_NAME },
    { "gpu_type", &field_text, offsetof(SlurmSettings, gpu_type), "The type of GPU to ask Slurm for",
      SLURM_NAME },
    { "container", &field_choice, offsetof(SlurmSettings, container),
      "Which workloads run in a container under Slurm or ssh. auto: those that have an image or use "
      "engine.builtin_image. none: no workload. apptainer: all of them. pyxis (Slurm only): those that have "
      "an image",
      .choices = containers },
    { "shared", &field_flag, offsetof(SlurmSettings, shared),
      "Ask Slurm for just the workload's resources, and not for whole nodes" },
    { 0 },
};

const Shape slurm_shape = { slurm_fields, sizeof(SlurmSettings) };
