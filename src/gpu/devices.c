#include "gpu/devices.h"

#include "base/os/small-files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#define RENDER_NODES "/sys/class/drm"

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The first line of FILE in the folder DIR/NAME, or the empty text. */
static const char *attribute(char *text, size_t size, const char *dir, const char *name, const char *file)
{
    read_small(text, size, "%s/%s/%s", dir, name, file);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void find_barred(GpuCard *card, const char *root, const char *dir)
{
    const GpuVendor *vendor = card->vendor;
    char path[PATH_MAX];
    if (!vendor->group_file) /* it has no render nodes */
        return;
    if (vendor->control_file && !can_open("%s%s", root, vendor->control_file)) {
        snprintf(card->barred, sizeof card->barred, "%s", vendor->control_file);
        return;
    }
    snprintf(path, sizeof path, "%.4000s/%s/drm", dir, card->address);
    DirListing nodes = dir_listing_read(path, "renderD");
    for (int i = 0; i < nodes.count; i++)
        if (!can_open("%s/dev/dri/%s", root, nodes.entries[i]->d_name))
            snprintf(card->barred, sizeof card->barred, "/dev/dri/%.20s", nodes.entries[i]->d_name);
    dir_listing_free(&nodes);
}

const GpuVendor *gpu_vendor_of_device(const char *id, const char *class)
{
    EACH_GPU_VENDOR(vendor)
        for (const char *const *prefix = vendor->pci_classes; *prefix; prefix++)
            if (strcmp(id, vendor->pci_id) == 0 && starts(class, *prefix))
                return vendor;
    return NULL;
}

static const GpuVendor *vendor_of_card(const char *dir, const char *address)
{
    char id[16], class[16];
    attribute(class, sizeof class, dir, address, "class");
    /* Most of a server's hundreds of devices are of a class that no GPU has, and need no second read. */
    EACH_GPU_VENDOR(vendor)
        if (gpu_vendor_of_device(vendor->pci_id, class))
            return gpu_vendor_of_device(attribute(id, sizeof id, dir, address, "vendor"), class);
    return NULL;
}

void gpu_bus_read(GpuBus *bus, const char *root)
{
    char dir[PATH_MAX], link[PATH_MAX], target[PATH_MAX];
    snprintf(dir, sizeof dir, "%s" PCI_DEVICES, root);
    DirListing devices = dir_listing_read(dir, "");
    bus->root = root;
    bus->hidden = devices.count == 0;
    bus->count = 0;
    for (int i = 0; i < devices.count && bus->count < GPUS_MOST; i++) {
        const char *address = devices.entries[i]->d_name;
        const GpuVendor *vendor = vendor_of_card(dir, address);
        if (!vendor)
            continue;
        GpuCard *card = &bus->cards[bus->count++];
        *card = (GpuCard){ vendor, .integrated = vendor->integrated_address &&
                                                 strcmp(address, vendor->integrated_address) == 0 };
        snprintf(card->address, sizeof card->address, "%.15s", address);
        snprintf(link, sizeof link, "%.4000s/%s/driver", dir, card->address);
        ssize_t length = readlink(link, target, sizeof target - 1);
        target[length > 0 ? length : 0] = '\0';
        snprintf(card->module, sizeof card->module, "%.31s", basename(target));
        find_barred(card, root, dir);
    }
    dir_listing_free(&devices);
}

bool gpu_card_is_driven(const GpuCard *card)
{
    for (const char *const *module = card->vendor->modules; *module; module++)
        if (strcmp(*module, card->module) == 0)
            return true;
    return false;
}

bool gpu_card_is_passed_through(const GpuCard *card)
{
    return strcmp(card->module, "vfio-pci") == 0;
}

static void read_unique_id(GpuDevice *device, const char *dir, const char *name, const char *file)
{
    char id[32];
    if (*attribute(id, sizeof id, dir, name, file))
        snprintf(device->uuid, sizeof device->uuid, "GPU-%s", id);
}

/* Finds them where the PCI bus is hidden, so that only the render nodes themselves tell of them. */
static int discover_without_bus(const GpuVendor *vendor, const char *root, GpuDevice *found)
{
    char dir[PATH_MAX], id[16];
    snprintf(dir, sizeof dir, "%s" RENDER_NODES, root);
    DirListing nodes = dir_listing_read(dir, "renderD");
    int count = 0;
    for (int i = 0; i < nodes.count && count < GPUS_MOST; i++) {
        const char *name = nodes.entries[i]->d_name;
        if (strcmp(attribute(id, sizeof id, dir, name, "device/vendor"), vendor->pci_id) != 0 ||
            (!can_open("%s/dev/dri/%s", root, name) && errno != ENOENT))
            continue;
        found[count] = (GpuDevice){ 0 };
        read_unique_id(&found[count++], dir, name, "device/unique_id");
    }
    dir_listing_free(&nodes);
    return count;
}

int gpu_discover_render_nodes(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found)
{
    char dir[PATH_MAX];
    snprintf(dir, sizeof dir, "%s" PCI_DEVICES, bus->root);
    int count = 0;
    for (const GpuCard *card = bus->cards; card < bus->cards + bus->count; card++) {
        if (card->vendor != vendor || !gpu_card_is_driven(card) || *card->barred)
            continue;
        found[count] = (GpuDevice){ .integrated = card->integrated };
        memcpy(found[count].address, card->address, sizeof card->address);
        read_unique_id(&found[count++], dir, card->address, "unique_id");
    }
    return bus->hidden ? discover_without_bus(vendor, bus->root, found) : count;
}

int gpu_prefer_cards(GpuDevice *devices, int count)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!devices[i].integrated)
            devices[kept++] = devices[i];
    return kept ? kept : count;
}

int gpu_count_present(const GpuVendor *vendor, const GpuBus *bus)
{
    GpuDevice devices[GPUS_MOST];
    int on_bus = 0, opened = 0;
    for (const GpuCard *card = bus->cards; card < bus->cards + bus->count; card++)
        on_bus += card->vendor == vendor && !card->integrated && !gpu_card_is_passed_through(card);
    for (int i = vendor->discover(vendor, bus, devices); i-- > 0;)
        opened += !devices[i].integrated;
    return on_bus > opened ? on_bus : opened;
}

bool gpu_id_is_slice(const char *id)
{
    return starts(id, "MIG-");
}

bool gpu_id_is_uuid(const char *id)
{
    return starts(id, "GPU-") || gpu_id_is_slice(id);
}

enum { NO_GPU = -1, UNLISTED_GPU = -2 };

/* Returns the index of the device that ID names, or NO_GPU. Returns UNLISTED_GPU for a name that cannot be
 * checked here: that of a MIG instance, say, or a UUID when some device's UUID is unknown. */
static int resolve(const char *id, const GpuDevice *devices, int count)
{
    char *end;
    long index = strtol(id, &end, 10);
    if (end != id)
        return index < 0 || index >= (count < 0 ? GPUS_MOST : count) ? NO_GPU : (int)index;
    if (count == 0 || !gpu_id_is_uuid(id))
        return NO_GPU;
    bool comparable = count > 0 && starts(id, "GPU-") && !id[4 + strspn(id + 4, "0123456789abcdef-")];
    for (int i = 0; i < count; i++) {
        if (starts(devices[i].uuid, id))
            return i;
        comparable &= *devices[i].uuid != '\0';
    }
    return comparable ? NO_GPU : UNLISTED_GPU;
}

int gpu_visible(const char *list, const GpuDevice *devices, int count, VisibleGpu *visible)
{
    int found = 0;
    for (; !list && found < count; found++) {
        snprintf(visible[found].id, sizeof visible->id, "%d", found);
        memcpy(visible[found].uuid, devices[found].uuid, sizeof visible->uuid);
    }
    bool taken[GPUS_MOST] = { false };
    for (const char *entry = list; entry && found < GPUS_MOST; found++) {
        VisibleGpu *gpu = &visible[found];
        entry += strspn(entry, " ");
        snprintf(gpu->id, sizeof gpu->id, "%.*s", (int)strcspn(entry, ", "), entry);
        int index = resolve(gpu->id, devices, count);
        bool tile = index >= 0 && strchr(gpu->id, '.'); /* as in Intel's 0.1 */
        bool repeated = index >= 0 && !tile && taken[index];
        for (int earlier = 0; earlier < found; earlier++)
            repeated |= strcmp(visible[earlier].id, gpu->id) == 0;
        if (index == NO_GPU || repeated || (found == count && !tile && !gpu_id_is_slice(gpu->id)))
            break;
        snprintf(gpu->uuid, sizeof gpu->uuid, "%s",
                 index < 0           ? gpu->id
                 : count < 0 || tile ? ""
                                     : devices[index].uuid);
        if (index >= 0)
            taken[index] = true;
        entry = strchr(entry, ',') ? strchr(entry, ',') + 1 : NULL;
    }
    return found;
}

const char *gpu_second_variable(const GpuVendor *vendor)
{
    for (const char *const *name = vendor->more_visibility; *name; name++) {
        const char *value = getenv(*name);
        if (value && *value)
            return *name;
    }
    return NULL;
}

int gpu_narrow_further(const GpuVendor *vendor, VisibleGpu *visible, int count)
{
    static GpuDevice left[GPUS_MOST];
    static VisibleGpu kept[GPUS_MOST];
    const char *variable = gpu_second_variable(vendor);
    if (!variable)
        return count;
    for (int i = 0; i < count; i++)
        memcpy(left[i].uuid, visible[i].uuid, sizeof left->uuid);
    int found = gpu_visible(getenv(variable), left, count, kept);
    for (int i = 0; i < found; i++) {
        int index = resolve(kept[i].id, left, count);
        if (index >= 0)
            kept[i] = visible[index];
    }
    memcpy(visible, kept, (size_t)found * sizeof *kept);
    return found;
}
