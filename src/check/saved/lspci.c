/* The output of lspci -vv or -vvv, as the files of /sys/bus/pci/devices. */
#include "check/saved/pastes.h"

#include "base/text.h"
#include "check/health/ports.h"
#include "gpu/devices.h"

enum { MOST_HOPS = 32 };

typedef struct Listed {
    const char *address; /* with its domain, and with a mark if an earlier listing had it too */
    const char *bus;     /* as a key of PciListing.bridges */
    bool faces_away;     /* it is a root port, or a switch's downstream port */
} Listed;

typedef struct {
    Snapshot *snapshot;
    GPtrArray *devices;
    GHashTable *seen;
    GHashTable *bridges; /* each Listed by the bus behind it */
} PciListing;

typedef struct {
    const char *name, *id;
} PciName;

static const PciName classes[] = {
    { "PCI bridge", "0x060400" },
    { "VGA compatible controller", "0x030000" },
    { "3D controller", "0x030200" },
    { "Display controller", "0x038000" },
    { "Processing accelerators", "0x120000" },
    { "Ethernet controller", "0x020000" },
    { "Infiniband controller", "0x020700" },
    { "InfiniBand", "0x0c0600" },
    { "Non-Volatile memory controller", "0x010802" },
    { "RAID bus controller", "0x010400" },
    { "Serial Attached SCSI controller", "0x010700" },
    { 0 },
};

static const PciName vendors[] = {
    { "NVIDIA", "0x10de" },
    { "Advanced Micro Devices, Inc. [AMD/ATI]", "0x1002" },
    { "Mellanox", "0x15b3" },
    { "Intel", "0x8086" },
    { 0 },
};

static const char *id_of(const PciName *names, const char *text)
{
    while (names->name && !g_str_has_prefix(text, names->name))
        names++;
    return names->id;
}

/* The length of the address that LINE starts with, such as 3b:00.0 or 0000:3b:00.0; or 0. */
static size_t address_length(const char *line)
{
    size_t length = strspn(line, "0123456789abcdef:.");
    bool fits = length == strlen("3b:00.0") ||
                (length >= strlen("0000:3b:00.0") && length <= 16 && line[length - 8] == ':');
    return fits && line[length] == ' ' && line[length - 2] == '.' && line[length - 5] == ':' &&
                   g_ascii_isalnum(line[length + 1]) && strstr(line + length, ": ")
               ? length
               : 0;
}

static bool starts(const char *line)
{
    return address_length(line) > 0;
}

static void add_file(const PciListing *listing, const Listed *device, const char *file, const char *text)
{
    if (text)
        snapshot_add(listing->snapshot, text, PCI_DEVICES "/%s/%s", device->address, file);
}

/* The number of the card's model if it is shown, as by -nn, and otherwise its name. */
static char *model_of(const char *description)
{
    const char *bracket = strrchr(description, '['), *unnamed = strstr(description, " Device ");
    if (bracket && g_pattern_match_simple("[????:????]*", bracket))
        return g_strndup(bracket + strlen("[10de:"), 4);
    if (unnamed)
        return g_strndup(unnamed + strlen(" Device "), 4);
    const char *revision = strstr(description, " (rev ");
    return revision ? g_strndup(description, (size_t)(revision - description)) : g_strdup(description);
}

static const char *bus_key(const PciListing *listing, const char *address, const char *bus)
{
    return pool_printf(listing->snapshot->pool, "%.*s:%.2s%s", (int)strcspn(address, ":"), address, bus,
                       strstr(address, REPEAT_MARK) ?: "");
}

static Listed *add_device(const PciListing *listing, const char *line, size_t length)
{
    Pool *pool = listing->snapshot->pool;
    const char *class = line + length + 1, *description = strstr(class, ": ") + 2;
    g_autofree char *address =
        g_strdup_printf("%s%.*s", length == strlen("3b:00.0") ? "0000:" : "", (int)length, line);
    g_autofree char *model = model_of(description);
    Listed *device = pool_alloc(pool, sizeof *device);
    device->address = paste_unique_name(listing->snapshot, listing->seen, address);
    device->bus = bus_key(listing, device->address, strchr(address, ':') + 1);
    g_ptr_array_add(listing->devices, device);
    add_file(listing, device, "class", id_of(classes, class));
    add_file(listing, device, "vendor", id_of(vendors, description));
    add_file(listing, device, "device", model);
    if (strstr(description, "Virtual Function"))
        add_file(listing, device, "physfn@", "unknown");
    if (strstr(description, "(rev ff)")) /* it does not answer, so every register reads as all ones */
        add_file(listing, device, "current_link_width", "63");
    return device;
}

static const char *after(const char *line, const char *word)
{
    const char *found = strstr(line, word);
    return found ? found + strlen(word) : NULL;
}

static void add_acs(const PciListing *listing, const Listed *device, const char *line)
{
    static const char *const flags[] = { "SrcValid+", "TransBlk+", "ReqRedir+", "CmpltRedir+" };
    unsigned control = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        control |= strstr(line, flags[i]) ? 1U << i : 0;
    add_file(listing, device, KEY_ACS, pool_printf(listing->snapshot->pool, "0000 %04x", control));
}

/* The rules read only the number that a file starts with, so the rest of the line may follow it. */
static void add_detail(const PciListing *listing, Listed *device, const char *line)
{
    if (g_str_has_prefix(line, "LnkCap:")) {
        add_file(listing, device, "max_link_speed", after(line, "Speed "));
        add_file(listing, device, "max_link_width", after(line, "Width x"));
    } else if (g_str_has_prefix(line, "LnkSta:")) {
        add_file(listing, device, "current_link_speed", after(line, "Speed "));
        add_file(listing, device, "current_link_width", after(line, "Width x"));
    } else if (g_str_has_prefix(line, "ACSCtl:")) {
        add_acs(listing, device, line);
    } else if (g_str_has_prefix(line, "Status: D")) {
        add_file(listing, device, "power_state", after(line, "Status: "));
    } else if (g_str_has_prefix(line, "Kernel driver in use:")) {
        add_file(listing, device, "driver@", after(line, "use: "));
    } else if (g_str_has_prefix(line, "Bus:") && after(line, "secondary=")) {
        g_hash_table_insert(listing->bridges,
                            (void *)bus_key(listing, device->address, after(line, "secondary=")), device);
    } else if (g_str_has_prefix(line, "Capabilities:")) {
        device->faces_away |= strstr(line, ") Root Port") || strstr(line, ") Downstream Port");
    }
}

/* The rules tell the two ends of a link by their depth, so a port that the paste lacks gets a stand-in. */
static void add_path(const PciListing *listing, const Listed *device)
{
    g_autoptr(GString) path = g_string_new(device->address);
    const Listed *top = device, *above;
    for (int hops = 0; hops < MOST_HOPS && (above = g_hash_table_lookup(listing->bridges, top->bus));
         hops++) {
        top = above;
        g_string_prepend(g_string_prepend_c(path, '/'), top->address);
    }
    g_string_prepend(path, top->faces_away ? "/pci/" : "/pci/unlisted/");
    add_file(listing, device, "@", path->str);
}

static void convert(const char *text, Snapshot *snapshot)
{
    Pool *pool = snapshot->pool;
    PciListing listing = { snapshot, pool_array(pool), pool_text_table(pool), pool_text_table(pool) };
    Listed *device = NULL;
    for (const char *end; *text; text = *end ? end + 1 : end) {
        end = strchrnul(text, '\n');
        g_autofree char *line = g_strstrip(g_strndup(text, (size_t)(end - text)));
        size_t length = address_length(line);
        if (length)
            device = add_device(&listing, line, length);
        else if (device)
            add_detail(&listing, device, line);
    }
    EACH(const Listed, each, listing.devices)
        add_path(&listing, each);
}

const PasteForm paste_lspci = { starts, convert };
