/* Checks that a board of GPU modules has all its GPUs. A GPU that was already gone at boot leaves no other
 * trace. */
#include "check/health/board.h"

#include "base/text.h"
#include "check/health/pci-tree.h"
#include "node/machine.h"

#define CONSOLE_CLASS "0x0300" /* a VGA controller, which is never a GPU module */
#define POWER_CYCLE "power the node off and on; if a GPU stays away, have the board repaired"
#define SHORT_BOARD "its bus has %u GPU%s, where a board with NVSwitches has %d"

static const Gpu *find_module(const GpuDriver *driver)
{
    if (driver)
        EACH(const Gpu, gpu, driver->gpus)
            if (gpu_is_module(gpu))
                return gpu;
    return NULL;
}

/* Whether GPUS is an unlikely number of modules for a board: not a power of two, nor the six V100s of IBM's
 * AC922. */
static bool is_uneven(guint gpus, const Gpu *module)
{
    return module && gpus & (gpus - 1) && !(gpus == 6 && gpu_name_has(module, WORDS("V100")));
}

/* A paste may list only part of the bus, or come from a job that was given only some GPUs. So it fails only
 * if lspci and nvidia-smi agree on the count, or if exactly one GPU is missing. */
static void judge_pasted(const Inspection *inspection, const Gpu *module, guint on_bus, guint switches)
{
    const GpuDriver *driver = inspection->node->machine->driver;
    guint shown = driver && !driver->broken ? (guint)driver->attached : 0;
    const char *hint = "run nvidia-smi and lspci on the node itself, outside any job or container, and keep "
                       "all that they print; if a GPU is missing there, look for NVRM lines in dmesg";
    bool certain = !inspection->virtual && (on_bus == shown || on_bus == WHOLE_BOARD - 1);
    if (switches && on_bus && on_bus < WHOLE_BOARD && shown < WHOLE_BOARD && !inspection->virtual)
        inspection_note(inspection, LAYER_HARDWARE, certain ? HEALTH_FAIL : HEALTH_UNVERIFIED,
                        certain ? POWER_CYCLE : hint, SHORT_BOARD, on_bus, plural(on_bus), WHOLE_BOARD);
    else if (shown && shown < on_bus)
        inspection_note(inspection, LAYER_HARDWARE, HEALTH_UNVERIFIED, hint,
                        "nvidia-smi shows only %u of the %u NVIDIA GPUs on its bus", shown, on_bus);
    else if (is_uneven(shown, module) && shown < WHOLE_BOARD)
        inspection_note(inspection, LAYER_HARDWARE, certain ? HEALTH_FAIL : HEALTH_UNVERIFIED,
                        certain ? POWER_CYCLE : hint, "it shows %u x %s, which come on boards of 4 or 8",
                        shown, module->name);
}

void health_judge_board(const Inspection *inspection)
{
    const MachineDetails *machine = inspection->node->machine;
    const Gpu *module = find_module(machine->driver) ?: find_module(machine->sysfs_driver);
    guint gpus = 0, switches = 0, nvidia = 0;
    EACH(const PciDevice, device, inspection->pci) {
        bool counts = device->kind == PCI_GPU && !g_str_has_prefix(device->class, CONSOLE_CLASS);
        gpus += counts;
        nvidia += counts && !device->passed_through &&
                  gpu_vendor_of_device(device->vendor, device->class) == gpu_vendor_named("nvidia");
        switches += device->nvswitch;
    }
    /* A virtual machine may be given any part of a board. */
    if (!inspection->now->whole && machine->cards) /* a snapshot that was cut short, not a paste */
        return;
    if (!inspection->now->whole)
        judge_pasted(inspection, module, switches ? gpus : nvidia, switches);
    else if (switches && gpus < WHOLE_BOARD && !inspection->virtual)
        inspection_note(inspection, LAYER_HARDWARE, HEALTH_FAIL, POWER_CYCLE, SHORT_BOARD, gpus, plural(gpus),
                        WHOLE_BOARD);
    else if (is_uneven(gpus, module))
        inspection_note(inspection, LAYER_HARDWARE, inspection->virtual ? HEALTH_WARN : HEALTH_FAIL,
                        POWER_CYCLE, "its bus has %u x %s, which come on boards of 4 or 8", gpus,
                        module->name);
}
