/* All that differs between the makers of GPUs. A new maker is a folder with a vendor.c, and a name in
 * GPU_VENDORS. The table uses only libc, so that the shim sees GPUs with the same code as the runner. */
#pragma once

#include <stdbool.h>

/* In order of preference, for a machine that has several kinds. */
#define GPU_VENDORS(X) X(nvidia) X(amd) X(intel)

enum { GPUS_MOST = 256 }; /* on one machine */

/* A GPU that this process can open. */
typedef struct {
    char uuid[64];    /* empty if unknown */
    char address[16]; /* on the PCI bus; empty if unknown */
    bool integrated;
} GpuDevice;

/* How a Kubernetes node's labels describe its GPUs. Each list holds keys, and ends with NULL. */
typedef struct {
    const char *present[8];  /* the node has a card if one of these is "true" */
    const char *model[6];    /* likewise if one of these has any value */
    const char *count[3];    /* of cards */
    const char *replicas[3]; /* how many pods may share each card */
    const char *driver[2];   /* its version */
    const char *memory;      /* of each card */
    double memory_scale;     /* from that label's quantity to bytes */
} GpuLabels;

/* The repairs that each maker's tools do in their own way. */
typedef enum { FIX_NONE, FIX_RESET, FIX_LOST_GPU, FIX_ECC_OFF, FIX_POWER_LIMIT, FIX_COUNT } GpuFix;

typedef struct GpuBus GpuBus; /* gpu/devices.h */

typedef struct GpuVendor GpuVendor;
struct GpuVendor {
    const char *name, *title; /* "amd" in a suite, and "AMD" in a sentence */

    /* On a machine. */
    const char *pci_id;
    const char *pci_classes[3];     /* how the class of one of its GPUs may begin */
    const char *modules[3];         /* the kernel drivers that can compute on it */
    const char *integrated_address; /* where a GPU that is part of the CPU sits, or NULL */
    const char *control_file;       /* a device file that every process needs, or NULL */
    const char *version_file;       /* holds the driver's version, or NULL */
    /* Fills in at most GPUS_MOST, in the order in which workloads number them. */
    int (*discover)(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found);
    const char *visibility; /* the variable that says which of them a process may use */
    /* Further variables that the vendor's runtimes obey. They number the GPUs that `visibility` leaves, and
     * only the first that is set counts. */
    const char *more_visibility[4];
    const char *api; /* the kind of --device that suits it best */
    /* Where sysfs shows its health (gpu/sysfs-health.h), the patterns of those files below a card's
     * directory, ending with NULL. Otherwise NULL. */
    const char *const *health_files;
    const char *fixes[FIX_COUNT]; /* hints; only a vendor whose health is read needs them */
    /* Commands of seatrial, or NULL. They are processes of their own, because a broken driver hangs. */
    const char *health_command; /* prints a GpuDriver */
    const char *sample_command; /* prints rows, as in gpu/sampling.h */
    /* For where seatrial itself is not installed: execs the vendor's tool that prints those rows. IDS is the
     * option that picks the GPUs, or NULL. Returns the tool's name if it cannot be run. */
    const char *(*exec_sample_tool)(char *ids);
    /* An alternative to sample_command and exec_sample_tool, or NULL. It prints the rows itself, in a child
     * of the shim, until its input ends. WHICH is "all" of the GPUs that this process may use, or the index
     * of one of them. */
    void (*sample)(const GpuVendor *vendor, const char *which);

    /* In a container. */
    const char *cdi_kind;        /* its runtime hands GPUs out under this name; NULL if it has none */
    const char *runtime_ids;     /* the variable in which that runtime lists them */
    const char *icd_file;        /* the file that names its OpenCL library, which that runtime does not add */
    const char *device_files[3]; /* to pass in where there is no such runtime */
    const char *group_file;      /* belongs to the group that may open those */
    const char *apptainer_flag;  /* NULL to bind DEVICE_FILES */

    /* On Kubernetes. */
    const char *resources[5];   /* patterns of its device plugins' resources; the first is the usual one */
    const char *slice_resource; /* a pattern of those that are parts of a card, or NULL */
    const char *plugin_pods[3]; /* patterns of NAMESPACE/NAME */
    const char *plugin_hint;    /* what to do when the plugin runs and finds no GPU */
    const char *dra_driver;     /* also the name of its DeviceClass */
    const char *dra_slice_class;
    GpuLabels labels;

    /* On Slurm: a regular expression for a GRES type or a feature that names one of its GPUs. */
    const char *slurm_names;
};

extern const GpuVendor *const gpu_vendors[]; /* ends with NULL */
extern const char *const gpu_vendor_names[]; /* "any", and then the name of each of those */

#define EACH_GPU_VENDOR(vendor)                                                                              \
    for (const GpuVendor *const *vendor##_row = gpu_vendors, *vendor; (vendor = *vendor##_row);              \
         vendor##_row++)

const GpuVendor *gpu_vendor_named(const char *name); /* NULL for NULL, "any" or an unknown name */

static inline bool gpu_vendor_can_be_sampled(const GpuVendor *vendor)
{
    return vendor->sample_command || vendor->sample;
}

/* VENDOR, or the most likely one if that is NULL. */
static inline const GpuVendor *gpu_vendor_or_usual(const GpuVendor *vendor)
{
    return vendor ? vendor : gpu_vendors[0];
}
