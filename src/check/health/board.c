/* Whether a board of GPU modules has all its GPUs. One that was gone at the boot leaves no other trace. */
#include "check/health/board.h"

#include "base/text.h"
#include "check/health/pci-tree.h"
#include "node/machine.h"

#define CONSOLE_CLASS "0x0300" /* a VGA controller, which no module is */

static const Gpu *find_module(const GpuDriver *driver)
{
    if (driver)
        EACH(const Gpu, gpu, driver->gpus)
            if (gpu_is_module(gpu))
                return gpu;
    return NULL;
}

void health_judge_board(const Inspection *inspection)
{
    if (!inspection->now->whole)
        return;
    const MachineDetails *machine = inspection->node->machine;
    const Gpu *module = find_module(machine->driver) ?: find_module(machine->sysfs_driver);
    guint gpus = 0, switches = 0;
    EACH(const PciDevice, device, inspection->pci) {
        gpus += device->kind == PCI_GPU && !g_str_has_prefix(device->class, CONSOLE_CLASS);
        switches += device->nvswitch;
    }
    /* IBM's AC922 has six V100s. A virtual machine may be given any part of a board. */
    bool uneven = gpus & (gpus - 1) && !(gpus == 6 && module && gpu_name_has(module, WORDS("V100")));
    const char *hint = "power the node off and on; if a GPU stays away, have the board repaired";
    if (switches && gpus < WHOLE_BOARD && !inspection->virtual)
        inspection_note(inspection, LAYER_HARDWARE, HEALTH_FAIL, hint,
                        "its bus has %u GPU%s, where a board with NVSwitches has %d", gpus, plural(gpus),
                        WHOLE_BOARD);
    else if (module && uneven)
        inspection_note(inspection, LAYER_HARDWARE, inspection->virtual ? HEALTH_WARN : HEALTH_FAIL, hint,
                        "its bus has %u x %s, which come on boards of 4 or 8", gpus, module->name);
}
