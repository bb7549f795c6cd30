#include "node/machine-gpus.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"
#include "gpu/api.h"

#include <math.h>

/* The number that TEXT starts with, or NaN. Frees TEXT. */
static double leading_number(char *text)
{
    double number = text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
    g_free(text);
    return number;
}

static CardDetails *describe_card(Pool *pool, const char *root, const GpuCard *card)
{
    g_autofree char *device = g_strconcat(root, PCI_DEVICES "/", card->address, NULL);
    g_autofree char *name = file_value("%s/product_name", device);
    CardDetails *details = pool_alloc(pool, sizeof *details);
    *details = (CardDetails){
        .card = *card,
        .name = name && *name ? pool_text(pool, name) : NULL,
        .memory = leading_number(file_value("%s/mem_info_vram_total", device)),
    };
    return details;
}

/* The JSON that one of our own programs prints, kept in POOL. */
static json_t *ask_child(Pool *pool, const char *name, const char *command, const char *option,
                         double seconds, Error **err)
{
    g_autofree char *program = file_own_program(name, err);
    const char *const argv[] = { program, command, option, NULL };
    g_auto(Output) output = { 0 };
    if (!program || !process_capture(argv, NULL, seconds, CAPTURE_INTERRUPTIBLE, &output, err))
        return NULL;
    if (output.status == 0)
        return json_keep(pool, json_parse(command, output.out, err));
    g_autofree char *end = process_describe_end(output.status, output.status > 128 ? output.status - 128 : 0);
    error_set(err, "the process that asked it ended with %s", end);
    return NULL;
}

static const GpuDriver *ask_driver(Pool *pool, const GpuVendor *vendor, double seconds)
{
    GpuDriver *driver = gpu_driver_new(pool, vendor);
    Error *err = NULL;
    const json_t *answer = ask_child(pool, "seatrial", vendor->health_command, NULL, seconds, &err);
    if (answer) {
        gpu_driver_read(driver, answer);
        return driver;
    }
    error_prefix(&err, "the %s driver gave no answer", vendor->title);
    error_hint(&err, "look for NVRM and Xid lines in dmesg; a driver that hangs needs a reboot");
    gpu_driver_break(driver, err);
    return driver;
}

static OpenclDetails ask_opencl(Pool *pool, double seconds)
{
    Error *err = NULL;
    const json_t *answer = ask_child(pool, "seatrial-workload", "devices", "--json", seconds, &err);
    OpenclDetails opencl = { pool_keep(pool, err, (GDestroyNotify)error_free),
                             answer ? pool_array(pool) : NULL };
    size_t i;
    json_t *device;
    json_array_foreach(json_at(answer, "report.devices"), i, device) {
        const char *id = json_text_at(device, "device_id"), *platform = json_text_at(device, "platform");
        if (!id || !platform || !g_str_has_prefix(id, API_OPENCL))
            continue;
        opencl.gpu |= !text_is(json_text_at(device, "type"), "cpu");
        if (!g_ptr_array_find_with_equal_func(opencl.platforms, platform, g_str_equal, NULL))
            g_ptr_array_add(opencl.platforms, (void *)platform);
    }
    return opencl;
}

/* Counts one more usable GPU. If the model or memory of any GPU is unknown, so is that of the whole set. */
static void count_gpu(NodeGpus *gpus, Pool *pool, const char *model, double memory)
{
    if (gpus->usable++ == 0) {
        gpus->model = model;
        gpus->memory = memory;
        return;
    }
    gpus->memory = isnan(memory) || memory < gpus->memory ? memory : gpus->memory;
    g_auto(GStrv) models = g_strsplit(gpus->model ?: "", " + ", -1);
    if (!model || !gpus->model)
        gpus->model = NULL;
    else if (!g_strv_contains((const char *const *)models, model))
        gpus->model = pool_printf(pool, "%s + %s", gpus->model, model);
}

void machine_take_gpus(Node *node, Pool *pool, const GpuDriver *driver)
{
    NodeGpus *gpus = &node->gpus;
    *gpus = (NodeGpus){ driver->vendor, MAX(1, driver->attached),  0,
                        .memory = NAN,  .driver = driver->version, .offers = pool_array(pool) };
    EACH(const Gpu, gpu, driver->gpus)
        if (!gpu->fault)
            count_gpu(gpus, pool, gpu->name, gpu->values[GPU_MEMORY_TOTAL]);
    for (int i = (int)driver->gpus->len; i < driver->attached; i++)
        count_gpu(gpus, pool, NULL, NAN);
    gpus->granted = gpus->usable;
    node_add_offer(node, pool, (GpuOffer){ driver->vendor, (int)gpus->usable });
}

/* The GPUs of one vendor that can be used. */
typedef struct {
    GpuDevice devices[GPUS_MOST];
    int count;
    NodeGpus gpus;
} Usable;

/* A driver that answers is preferred to the device files, which remain after a GPU has failed. But no more
 * GPUs are usable than have files, unless the system has no such files at all, as under WSL. */
static void take_from_driver(Usable *usable, Pool *pool, const GpuDriver *driver)
{
    int most = usable->count ?: GPUS_MOST;
    usable->count = 0;
    usable->gpus.present = fmax(usable->gpus.present, driver->attached);
    usable->gpus.driver = driver->version;
    EACH(const Gpu, gpu, driver->gpus) {
        if (gpu->fault || usable->count == most)
            continue;
        GpuDevice *device = &usable->devices[usable->count++];
        *device = (GpuDevice){ 0 };
        g_strlcpy(device->uuid, gpu->uuid ?: "", sizeof device->uuid);
        count_gpu(&usable->gpus, pool, gpu->name, gpu->values[GPU_MEMORY_TOTAL]);
    }
}

static void take_from_sysfs(Usable *usable, Pool *pool, const GPtrArray *cards)
{
    for (const GpuDevice *device = usable->devices; device < usable->devices + usable->count; device++) {
        const CardDetails *own = NULL;
        EACH(const CardDetails, details, cards)
            own = text_is(details->card.address, device->address) ? details : own;
        count_gpu(&usable->gpus, pool, own ? own->name : NULL, own ? own->memory : NAN);
    }
}

/* A batch system, or the user, may have given us only some of them. */
static void grant(Node *node, Pool *pool, Usable *usable)
{
    NodeGpus *gpus = &usable->gpus;
    const char *variable = gpus->vendor->visibility, *list = g_getenv(variable);
    g_autofree VisibleGpu *visible = g_new(VisibleGpu, GPUS_MOST);
    int count = gpu_visible(list, usable->devices, usable->count, visible),
        left = gpu_narrow_further(gpus->vendor, visible, count);
    if (gpu_second_variable(gpus->vendor) && (left < count || !list))
        list = g_getenv(variable = gpu_second_variable(gpus->vendor));
    GpuOffer offer = { gpus->vendor, left, .integrated = usable->count > 0 && usable->devices->integrated,
                       .narrowed = list };
    offer.ids = pool_alloc(pool, ((size_t)offer.count + 1) * sizeof *offer.ids);
    for (int i = 0; i < offer.count; i++) {
        offer.ids[i] = pool_text(pool, visible[i].id);
        offer.sliced |= gpu_id_is_slice(visible[i].id);
    }
    gpus->granted = offer.count;
    if (offer.count < usable->count) {
        g_autofree char *shown = text_excerpt(list, 100);
        gpus->why_fewer = pool_printf(pool, "%s is '%s', which leaves %d of its %d", variable, shown,
                                      offer.count, usable->count);
        gpus->hint = pool_printf(pool, "unset %s, or name more GPUs in it", variable);
    }
    node_add_offer(node, pool, offer);
}

/* Adds VENDOR's offer to NODE, and returns what else there is to say of its GPUs. */
static NodeGpus find_gpus_of(Node *node, Pool *pool, const GpuVendor *vendor, const GpuBus *bus)
{
    const GpuDriver *driver = node->machine->driver;
    g_autofree Usable *usable = g_new(Usable, 1);
    usable->count = gpu_prefer_cards(usable->devices, vendor->discover(vendor, bus, usable->devices));
    usable->gpus = (NodeGpus){ vendor, gpu_count_present(vendor, bus), 0, .memory = NAN };
    if (driver && driver->vendor == vendor && !driver->absent)
        take_from_driver(usable, pool, driver);
    else
        take_from_sysfs(usable, pool, node->machine->cards);
    /* With the bus hidden, an installed driver that fails may be the only sign of a GPU. */
    if (driver && driver->vendor == vendor && driver->broken && !driver->absent && bus->hidden)
        usable->gpus.present = fmax(1, usable->gpus.present);
    grant(node, pool, usable);
    return usable->gpus;
}

/* Offers are in the vendors' order of preference. A card that is present, even if it is unusable, shuts out
 * later vendors' cards, because a workload must not move to another GPU when its own is broken. */
void machine_find_gpus(Node *node, Pool *pool, const MachineRequest *request)
{
    MachineDetails *machine = node->machine;
    g_autofree GpuBus *bus = g_new(GpuBus, 1);
    gpu_bus_read(bus, request->root);
    machine->bus_hidden = bus->hidden;
    machine->cards = pool_array(pool);
    for (int i = 0; i < bus->count; i++)
        g_ptr_array_add(machine->cards, describe_card(pool, request->root, &bus->cards[i]));

    NodeGpus chosen = { .memory = NAN };
    double present = 0;
    EACH_GPU_VENDOR(vendor) {
        if (request->ask_driver && vendor->health_command)
            machine->driver = ask_driver(pool, vendor, request->seconds);
        NodeGpus found = find_gpus_of(node, pool, vendor, bus);
        GpuOffer *offer = node->gpus.offers->pdata[node->gpus.offers->len - 1];
        offer->by_name = present > 0;
        present = fmax(present, found.present);
        if (request->vendor ? vendor == request->vendor : !chosen.vendor && found.present > 0)
            chosen = found;
    }
    chosen.present = chosen.present ?: present;
    chosen.offers = node->gpus.offers;
    node->gpus = chosen;
}

void machine_ask_opencl(Node *node, Pool *pool, double seconds)
{
    const GpuDriver *driver = node->machine->driver;
    if (!driver || !driver->broken || driver->absent) /* OpenCL would hang on the same broken driver */
        node->machine->opencl = ask_opencl(pool, seconds);
}

void machine_presume_gpus(Node *node, Pool *pool, const GpuVendor *vendor)
{
    EACH(const GpuOffer, offer, node->gpus.offers)
        if (node->gpus.present > 0 || offer->count > 0)
            return;
    node->gpus.offers = NULL;
    g_autofree Usable *unseen = g_new(Usable, 1);
    unseen->count = -1;
    unseen->gpus = (NodeGpus){ gpu_vendor_or_usual(vendor) };
    if (g_getenv(unseen->gpus.vendor->visibility))
        grant(node, pool, unseen);
}
