#include "gpu/amd/health.h"

#include "gpu/amd/ras.h"
#include "gpu/devices.h"

#include <math.h>

typedef struct {
    Pool *pool;
    const SysfsView *view;
    Gpu *gpu;
} AmdCard;

/* The text of the card's file, or NULL. */
G_GNUC_PRINTF(2, 3) static const char *card_file(const AmdCard *card, const char *format, ...)
{
    g_autofree char *name = FORMAT_ARGUMENTS(format);
    g_autofree char *path = g_strconcat(PCI_DEVICES "/", card->gpu->bus_id, "/", name, NULL);
    return card->view->read(card->view->data, path);
}

static const char *first_line(Pool *pool, const char *text)
{
    char *line = text ? g_strstrip(pool_keep(pool, g_strndup(text, strcspn(text, "\n")), g_free)) : NULL;
    return line && *line ? line : NULL;
}

static double number(const char *text)
{
    double value = text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
    return value < 1e15 ? value : NAN;
}

static void add_count(double *total, double count)
{
    if (count >= 0)
        *total = fmax(*total, 0) + count;
}

static void read_errors(const AmdCard *card)
{
    static const char *const blocks[] = { RAS_BLOCKS };
    Gpu *gpu = card->gpu;
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        const char *text = card_file(card, "ras/%s_err_count", blocks[i]);
        if (!text || !*text)
            continue;
        double uncorrected = ras_count(text, RAS_UNCORRECTED);
        gpu->erred[GPU_ECC_UNCORRECTED] |= uncorrected < 0;
        add_count(&gpu->values[GPU_ECC_UNCORRECTED], uncorrected);
        add_count(&gpu->values[GPU_ECC_CORRECTED], ras_count(text, RAS_CORRECTED));
        add_count(&gpu->values[GPU_ECC_DEFERRED], ras_count(text, RAS_DEFERRED));
        if (uncorrected > 0)
            gpu->ecc_blocks =
                gpu->ecc_blocks ? pool_printf(card->pool, "%s, %s", gpu->ecc_blocks, blocks[i]) : blocks[i];
    }
    const char *features = card_file(card, "ras/features"), *mask = features ? strstr(features, "0x") : NULL;
    if (mask)
        gpu->values[GPU_ECC] = g_ascii_strtoull(mask, NULL, 16) != 0;
}

/* Each line is "ADDRESS : SIZE : FLAG", where R is retired, P pending and F failed. */
static void read_bad_pages(const AmdCard *card)
{
    const char *text = card_file(card, "ras/gpu_vram_bad_pages");
    double *values = card->gpu->values;
    if (!text)
        return;
    values[GPU_BAD_PAGES] = values[GPU_RETIREMENT_PENDING] = values[GPU_RETIREMENT_FAILED] = 0;
    for (const char *colon = text; (colon = strstr(colon, ": ")); colon++) {
        values[GPU_BAD_PAGES] += colon[2] == 'R';
        values[GPU_RETIREMENT_PENDING] += colon[2] == 'P';
        values[GPU_RETIREMENT_FAILED] += colon[2] == 'F';
    }
}

/* A card has up to three sensors: edge, junction and memory. Of the first two, the one nearer to its limit is
 * reported. */
static void read_temperatures(const AmdCard *card)
{
    enum { MEMORY_SENSOR = 3 };
    double *values = card->gpu->values;
    for (int sensor = 1; sensor <= MEMORY_SENSOR; sensor++) {
        const char *label = card_file(card, "hwmon/temp%d_label", sensor);
        double now = number(card_file(card, "hwmon/temp%d_input", sensor)) / 1e3;
        double limit = number(card_file(card, "hwmon/temp%d_crit", sensor)) / 1e3;
        if (isnan(now))
            continue;
        if (label ? g_str_has_prefix(label, "mem") : sensor == MEMORY_SENSOR) {
            values[GPU_MEMORY_TEMPERATURE] = now;
            values[GPU_MEMORY_TEMPERATURE_LIMIT] = limit;
        } else if (!(values[GPU_TEMPERATURE_LIMIT] > 0) ||
                   (limit > 0 && limit - now < values[GPU_TEMPERATURE_LIMIT] - values[GPU_TEMPERATURE])) {
            values[GPU_TEMPERATURE] = now;
            values[GPU_TEMPERATURE_LIMIT] = limit;
        }
    }
}

static void read_card(const AmdCard *card)
{
    static const struct {
        const char *file;
        GpuValue value;
        double unit;
    } readings[] = {
        { "mem_info_vram_total", GPU_MEMORY_TOTAL, 1 },
        { "mem_info_vram_used", GPU_MEMORY_USED, 1 },
        { "gpu_busy_percent", GPU_UTILISATION, 100 },
        { "pcie_replay_count", GPU_PCIE_REPLAYS, 1 },
        { "hwmon/power1_cap", GPU_POWER_LIMIT_ENFORCED, 1e6 },
        { "hwmon/power1_cap_default", GPU_POWER_LIMIT_DEFAULT, 1e6 },
    };
    Gpu *gpu = card->gpu;
    const char *id = first_line(card->pool, card_file(card, "unique_id"));
    gpu->uuid = id ? pool_printf(card->pool, "GPU-%s", id) : NULL;
    gpu->name = first_line(card->pool, card_file(card, "product_name"));
    gpu->serial = first_line(card->pool, card_file(card, "serial_number"));
    gpu->vbios = first_line(card->pool, card_file(card, "vbios_version"));
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        gpu->values[readings[i].value] = number(card_file(card, "%s", readings[i].file)) / readings[i].unit;
    if (gpu->values[GPU_POWER_LIMIT_ENFORCED] == 0) /* the card has no cap to show */
        gpu->values[GPU_POWER_LIMIT_ENFORCED] = NAN;
    read_errors(card);
    read_bad_pages(card);
    read_temperatures(card);
}

GpuDriver *amd_health(Pool *pool, const SysfsView *view)
{
    GpuDriver *driver = gpu_driver_new(pool, gpu_vendor_named("amd"));
    /* Only AMD's own build of the module has a version. */
    driver->version = first_line(pool, view->read(view->data, "/sys/module/amdgpu/version"));
    for (const char *const *address = view->addresses; *address; address++) {
        AmdCard card = { pool, view, gpu_driver_add(driver) };
        card.gpu->bus_id = pool_text(pool, *address);
        read_card(&card);
    }
    return driver;
}
