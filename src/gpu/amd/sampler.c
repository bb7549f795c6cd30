#include "gpu/amd/sampler.h"

#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "gpu/amd/ras.h"
#include "gpu/sampling.h"

#include <poll.h>

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

/* Reading the error counts makes the driver query the card's firmware, so it is done only once in this many
 * rounds, and when the shim asks for it. */
enum { ROUNDS_PER_ERROR_COUNT = 10, MOST_KFD_NODES = 1024 };

static unsigned long property(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoul(line + strlen(key), NULL, 10) : 0;
}

/* ROCm numbers GPUs as the kernel's compute driver (KFD) lists them, which is often not the order of the bus.
 * This sorts DEVICES into that order, and returns how many KFD nodes they have, which exceeds COUNT if a card
 * is partitioned. */
static int sort_as_rocm(const char *root, GpuDevice *devices, int count)
{
    char text[4096], slot[32];
    int placed = 0, nodes = 0;
    for (int node = 0; node < MOST_KFD_NODES; node++) {
        errno = 0;
        if (!read_small(text, sizeof text, "%s" KFD_NODES "/%d/properties", root, node) && errno == ENOENT)
            break;
        unsigned long location = property(text, "\nlocation_id ");
        snprintf(slot, sizeof slot, "%04lx:%02lx:%02lx.", property(text, "\ndomain "), location >> 8 & 0xff,
                 location >> 3 & 0x1f);
        for (int i = 0; property(text, "\nsimd_count ") && i < count; i++) {
            if (strncmp(devices[i].address, slot, strlen(slot)) != 0)
                continue;
            nodes++;
            if (i >= placed) {
                GpuDevice next = devices[i];
                memmove(devices + placed + 1, devices + placed, (size_t)(i - placed) * sizeof next);
                devices[placed++] = next;
            }
            break;
        }
    }
    return nodes;
}

int amd_discover(const GpuVendor *vendor, const GpuBus *bus, GpuDevice *found)
{
    int count = gpu_discover_render_nodes(vendor, bus, found);
    sort_as_rocm(bus->root, found, count);
    return count;
}

typedef struct {
    const GpuDevice *device;
    int index;
    char dir[PATH_MAX], hwmon[NAME_MAX + 8], serial[64];
    double columns[COLUMN_SERIAL]; /* negative if unknown */
} WatchedCard;

static double figure(const WatchedCard *card, const char *folder, const char *file, double unit)
{
    char text[32];
    read_small(text, sizeof text, "%s/%s/%s", card->dir, folder, file);
    return *text >= '0' && *text <= '9' ? strtod(text, NULL) / unit : -1;
}

static double either(double first, double second)
{
    return first >= 0 ? first : second;
}

static void read_sensors(WatchedCard *card)
{
    const char *hwmon = card->hwmon;
    double *columns = card->columns;
    columns[COLUMN_UTILISATION] = figure(card, ".", "gpu_busy_percent", 1);
    columns[COLUMN_MEMORY_USED] = figure(card, ".", "mem_info_vram_used", 0x1p20);
    columns[COLUMN_CLOCK] = figure(card, hwmon, "freq1_input", 1e6);
    columns[COLUMN_MEMORY_CLOCK] = figure(card, hwmon, "freq2_input", 1e6);
    columns[COLUMN_POWER] =
        either(figure(card, hwmon, "power1_average", 1e6), figure(card, hwmon, "power1_input", 1e6));
    /* The second sensor is at the junction, and the first at the edge. */
    columns[COLUMN_TEMPERATURE] =
        either(figure(card, hwmon, "temp2_input", 1e3), figure(card, hwmon, "temp1_input", 1e3));
    columns[COLUMN_REASONS] = -1;
}

/* A sum that lacks a block could hide a rise, so it is unknown if any block gives no count. */
static void read_errors(WatchedCard *card)
{
    static const char *const blocks[] = { RAS_BLOCKS };
    char text[128];
    double corrected = 0, uncorrected = 0;
    bool any = false, whole = true;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        if (!read_small(text, sizeof text, "%s/ras/%s_err_count", card->dir, blocks[i]))
            continue;
        any = true;
        whole &= ras_count(text, RAS_CORRECTED) >= 0 && ras_count(text, RAS_UNCORRECTED) >= 0;
        corrected += ras_count(text, RAS_CORRECTED);
        uncorrected += ras_count(text, RAS_UNCORRECTED);
    }
    card->columns[COLUMN_ECC_CORRECTED] = any && whole ? corrected : -1;
    card->columns[COLUMN_ECC_UNCORRECTED] = any && whole ? uncorrected : -1;
}

/* Returns false if sysfs shows neither the card's load nor its errors. */
static bool open_card(WatchedCard *card, const GpuDevice *device, int index)
{
    char hwmon[PATH_MAX + 8];
    *card = (WatchedCard){ device, index };
    snprintf(card->dir, sizeof card->dir, "%.4000s" PCI_DEVICES "/%s", sysroot(), device->address);
    snprintf(hwmon, sizeof hwmon, "%s/hwmon", card->dir);
    DirListing sensors = dir_listing_read(hwmon, "hwmon");
    snprintf(card->hwmon, sizeof card->hwmon, "hwmon/%s", sensors.count ? sensors.entries[0]->d_name : "");
    dir_listing_free(&sensors);
    read_small(card->serial, sizeof card->serial, "%s/serial_number", card->dir);
    card->serial[strcspn(card->serial, ",\n")] = '\0';
    read_sensors(card);
    read_errors(card);
    return card->columns[COLUMN_UTILISATION] >= 0 || card->columns[COLUMN_ECC_UNCORRECTED] >= 0;
}

static void print_row(FILE *out, const WatchedCard *card)
{
    fprintf(out, "%s, %d", *card->device->uuid ? card->device->uuid : card->device->address, card->index);
    for (int column = COLUMN_UTILISATION; column < COLUMN_SERIAL; column++)
        if (card->columns[column] >= 0)
            fprintf(out, ", %.3f", card->columns[column]);
        else
            fputs(", [N/A]", out);
    fprintf(out, ", %s\n", *card->serial ? card->serial : "[N/A]");
}

/* Marks in CHOSEN those of COUNT DEVICES that the command may use, or the one of them that WHICH numbers. */
static void choose(const GpuVendor *vendor, const char *which, const GpuDevice *devices, int count,
                   bool *chosen)
{
    static VisibleGpu visible[GPUS_MOST];
    int left =
        gpu_narrow_further(vendor, visible, gpu_visible(getenv(vendor->visibility), devices, count, visible));
    for (int i = 0; i < left; i++) {
        if (strcmp(which, "all") != 0 && i != strtol(which, NULL, 10))
            continue;
        for (int index = 0; index < count; index++)
            chosen[index] |= gpu_id_is_uuid(visible[i].id) ? strcmp(visible[i].uuid, devices[index].uuid) == 0
                                                           : index == strtol(visible[i].id, NULL, 10);
    }
}

/* Returns how many of CARDS it has opened, or 0 once it has said why there are none. */
static int open_cards(const GpuVendor *vendor, const char *which, WatchedCard *cards, FILE *out)
{
    static GpuBus bus;
    static GpuDevice devices[GPUS_MOST];
    bool chosen[GPUS_MOST] = { false };
    gpu_bus_read(&bus, sysroot());
    int count = gpu_discover_render_nodes(vendor, &bus, devices), opened = 0;
    /* With partitions, GPU numbers do not identify cards, so all cards are watched. Watching the wrong card
     * would make a busy workload look idle. */
    bool partitioned = sort_as_rocm(bus.root, devices, count) > count;
    choose(vendor, which, devices, count, chosen);
    for (int i = 0; i < count; i++)
        if ((chosen[i] || partitioned) && !open_card(&cards[opened++], &devices[i], i)) {
            fprintf(out, "sysfs shows neither the load nor the errors of AMD GPU %d\n", i);
            return 0;
        }
    if (opened == 0)
        fputs("sysfs shows no AMD GPU that it may use\n", out);
    return opened;
}

void amd_sample(const GpuVendor *vendor, const char *which)
{
    FILE *out = fdopen(STDOUT_FILENO, "w"); /* a stream of its own, without what the shim had buffered */
    WatchedCard *cards = calloc(GPUS_MOST, sizeof *cards);
    int count = out && cards ? open_cards(vendor, which, cards, out) : 0;
    char cue;
    bool cued = false, more = true;
    for (long round = 1; count > 0; round++) {
        for (WatchedCard *card = cards; card < cards + count; card++) {
            read_sensors(card);
            if (cued || round % ROUNDS_PER_ERROR_COUNT == 0)
                read_errors(card);
            print_row(out, card);
        }
        if (fflush(out) != 0 || !more)
            break;
        cued = poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, GPU_PERIOD_MS) > 0;
        more = !cued || read(STDIN_FILENO, &cue, 1) == 1;
    }
    if (out)
        fclose(out);
    free(cards);
}
