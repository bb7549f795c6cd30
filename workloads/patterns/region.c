#include "workloads/patterns/region.h"

#include <inttypes.h>

enum { MOST_ITEMS = 1 << 20, GROUP = 256 };

bool sweeper_init(Sweeper *sweeper, Device *device, Error **err)
{
    *sweeper = (Sweeper){ device, device_kernel(device, "patterns", "sweep_cells", err) };
    if (sweeper->kernel)
        sweeper->wrong = buffer_new(device, sizeof(WrongCells), &(WrongCells){ 0 }, err);
    return sweeper->wrong != NULL;
}

bool region_init(Region *region, const Sweeper *sweeper, uint64_t address, uint64_t size, Error **err)
{
    Contents all_set = { CELLS_ALIKE, .inverted = UINT64_MAX };
    *region = (Region){ sweeper, buffer_new(sweeper->device, size, NULL, err), address, size, all_set };
    return region->buffer != NULL;
}

bool region_sweep(Region *region, Contents next, bool downwards, Error **err)
{
    CellSweep sweep = { region->address, region->size / CELL_BYTES, downwards, region->holds, next };
    DeviceBuffer *cells = region->buffer, *wrong = region->sweeper->wrong;
    region->holds = next;
    return kernel_launch(region->sweeper->kernel, MIN(sweep.count, MOST_ITEMS), GROUP,
                         ARGUMENTS(ARG_BUFFER(cells), ARG_STRUCT(sweep), ARG_BUFFER(wrong)), err);
}

static bool collect(const Sweeper *sweeper, WrongCells *wrong, Error **err)
{
    if (!buffer_read(sweeper->wrong, 0, wrong, sizeof *wrong, err))
        return false;
    wrong->count = MIN(wrong->count, MOST_WRONG_CELLS);
    return wrong->count == 0 || buffer_fill(sweeper->wrong, 0, err);
}

static bool none_is_wrong(const WrongCells *wrong, Error **err)
{
    if (wrong->count == 0)
        return true;
    const WrongCell *lowest = wrong->cells;
    for (uint32_t i = 1; i < wrong->count; i++)
        if (wrong->cells[i].address < lowest->address)
            lowest = &wrong->cells[i];
    g_autofree char *others = g_strdup_printf(
        "; %s%u cells were wrong", wrong->count == MOST_WRONG_CELLS ? "at least " : "", wrong->count);
    return error_set(err,
                     "address 0x%" PRIx64 " holds %016" PRIx64 " instead of %016" PRIx64
                     " (wrong bits %016" PRIx64 ")%s",
                     lowest->address, lowest->found, lowest->expected, lowest->found ^ lowest->expected,
                     wrong->count > 1 ? others : "");
}

bool sweeper_verify(const Sweeper *sweeper, Error **err)
{
    WrongCells wrong;
    return collect(sweeper, &wrong, err) && none_is_wrong(&wrong, err);
}

bool region_prove(Region *region, Error **err)
{
    uint64_t offset = region->size - CELL_BYTES, address = region->address + offset;
    uint64_t planted = ~cell_value(region->holds, address);
    WrongCells wrong;
    if (!buffer_write(region->buffer, offset, &planted, sizeof planted, err) ||
        !region_sweep(region, region->holds, false, err) || !collect(region->sweeper, &wrong, err))
        return false;
    if (wrong.count == 0)
        return error_set(err, "the device does not run the kernel that verifies its memory");
    for (uint32_t i = 0; i < wrong.count; i++)
        if (wrong.cells[i].address == address)
            wrong.cells[i] = wrong.cells[--wrong.count];
    return none_is_wrong(&wrong, err);
}
