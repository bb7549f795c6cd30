/* Converts the output of lspci, with any of -v, -n, -D, -k and -x, into the files of /sys/bus/pci/devices. */
#include "check/saved/forms.h"

#include "check/health/ports.h"
#include "gpu/devices.h"

enum { MOST_HOPS = 32, MOST_DEVICES = 8192 };

typedef struct Listed {
    const char *address; /* with its domain, and with a mark if an earlier listing had it too */
    const char *bus;     /* as a key of PciListing.bridges */
    bool faces_away;     /* it is a root port, or a switch's downstream port */
    bool has_limits;     /* its LnkCap has been read */
    bool has_link;       /* its LnkSta has been read */
} Listed;

typedef struct {
    Paste *paste;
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
    { "Bridge", "0x068000" },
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

/* TEXT starts with a name, or with four digits of the number if lspci was given -n. */
static const char *id_of(const PciName *names, const char *text)
{
    size_t digits = strspn(text, "0123456789abcdef");
    while (names->name && !g_str_has_prefix(text, names->name) &&
           !(digits == 4 && text[digits] == ':' && memcmp(text, names->id + strlen("0x"), digits) == 0))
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
                   g_ascii_isalnum(line[length + 1]) &&
                   memmem(line + length, (size_t)(strchrnul(line, '\n') - line) - length, ": ", 2)
               ? length
               : 0;
}

static bool starts(const char *line)
{
    return address_length(line) > 0;
}

/* A web page may have dropped the indentation. Details then show by their labels, or by flags such as
 * "Mem+". The rows of a dump start with an offset. */
static bool continues(const char *line)
{
    size_t digits = strspn(line, "0123456789abcdef"), word = strcspn(line, " \t\n");
    return line_is_indented(line) ||
           (digits >= 2 && digits <= 3 && word == digits + 1 && line[digits] == ':') ||
           (word > 1 && g_ascii_isalpha(*line) && strchr("+-", line[word - 1])) ||
           line_start_among(line, WORDS("!!! ", "Subsystem:", "Control:", "Status:", "Latency:", "Interrupt:",
                                        "Flags:", "Region ", "Memory ", "Bus:", "Capabilities:", "Kernel ",
                                        "Dev", "Lnk", "Slt", "Root", "ACS", "UE", "CE", "AER", "NUMA node:",
                                        "IOMMU group:", "Physical Slot:", "Address:", "MaxPayload", "I/O ",
                                        "Prefetchable ", "Secondary status:", "BridgeCtl:", "Expansion ROM",
                                        "HeaderLog:"));
}

static bool keep(Paste *paste, const char *text)
{
    paste_keep(&paste->pci, text);
    paste->sections++;
    return true;
}

const PasteForm paste_lspci = { WORDS("lspci"), starts, continues, keep };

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
    if (g_pattern_match_simple("????:????*", description))
        return g_strndup(description + strlen("10de:"), 4);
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

static char *full_address(const char *line, size_t length)
{
    return g_strdup_printf("%s%.*s", length == strlen("3b:00.0") ? "0000:" : "", (int)length, line);
}

/* A hypervisor makes up its bridges, and what they say of their links. */
static bool is_emulated(const char *class, const char *description)
{
    return text_is(id_of(classes, class), "0x060400") &&
           line_start_among(description, WORDS("Red Hat", "VMware", "1b36:", "15ad:"));
}

static Listed *add_device(const PciListing *listing, const char *line, size_t length)
{
    Pool *pool = listing->snapshot->pool;
    const char *class = line + length + 1, *description = strstr(class, ": ") + 2;
    g_autofree char *address = full_address(line, length);
    g_autofree char *model = model_of(description);
    Listed *device = pool_alloc(pool, sizeof *device);
    device->address = paste_unique_name(listing->snapshot, listing->seen, address);
    device->bus = bus_key(listing, device->address, strchr(address, ':') + 1);
    g_ptr_array_add(listing->devices, device);
    add_file(listing, device, "class", id_of(classes, class));
    add_file(listing, device, "vendor", id_of(vendors, description));
    add_file(listing, device, "device", model);
    if (is_emulated(class, description))
        snapshot_add(listing->snapshot, "unknown", "/sys/hypervisor/type");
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

/* The status bits stay set until the next boot, and are not a count, so any number of them is one error.
 * UnsupReq is ignored, since probing a healthy device sets it. */
static void add_errors(const PciListing *listing, const Listed *device, const char *line)
{
    int bits = strstr(line, "UnsupReq+") ? -1 : 0;
    for (const char *at = line; (at = strchr(at, '+')); at++)
        bits++;
    if (bits > 0)
        add_file(listing, device, "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 1");
}

/* In output that went through grep, a LnkSta line may lack its LnkCap, or belong to a device whose own line
 * is missing. */
static void add_link(const PciListing *listing, Listed *device, const char *line)
{
    if (device->has_limits && !device->has_link) {
        add_file(listing, device, "current_link_speed", after(line, "Speed "));
        add_file(listing, device, "current_link_width", after(line, "Width x"));
    } else if (strstr(line, "(downgraded)")) {
        paste_note(listing->paste, HEALTH_UNVERIFIED, "keep all that 'sudo lspci -vv' prints",
                   "a link at or after %s is downgraded, and lspci's other lines about it are missing",
                   device->address);
    }
    device->has_link = true;
}

/* The rules read only the number that a file starts with, so the rest of the line may follow it. */
static void add_detail(const PciListing *listing, Listed *device, const char *line)
{
    if (g_str_has_prefix(line, "LnkCap:") && !device->has_limits) {
        device->has_limits = true;
        add_file(listing, device, "max_link_speed", after(line, "Speed "));
        add_file(listing, device, "max_link_width", after(line, "Width x"));
    } else if (g_str_has_prefix(line, "LnkSta:")) {
        add_link(listing, device, line);
    } else if (g_str_has_prefix(line, "!!! Unknown header type 7f")) {
        add_file(listing, device, "current_link_width", "63");
    } else if (g_str_has_prefix(line, "UESta:")) {
        add_errors(listing, device, line);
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

/* Whether the device at LINE has details below it. */
static bool is_detailed(const char *line)
{
    line = paste_next_line(line);
    line += strspn(line, " \t\n");
    return *line && !starts(line);
}

/* A bug report lists the bus twice, briefly and then in detail, and so do people. The detailed entries are
 * read first. A brief entry is then read only if its device is new, or does not answer. */
static bool is_wanted(const PciListing *listing, GHashTable *detailed, const char *line, size_t length,
                      bool brief)
{
    char *address = pool_keep(listing->snapshot->pool, full_address(line, length), g_free);
    bool lost = strstr(line, "(rev ff)");
    if (!brief)
        g_hash_table_insert(detailed, address, lost ? address : NULL);
    return !brief || !g_hash_table_contains(detailed, address) ||
           (lost && !g_hash_table_lookup(detailed, address));
}

static bool add_devices(const PciListing *listing, GHashTable *detailed, bool brief)
{
    Listed *device = NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *at = listing->paste->pci->str; *at; at = paste_next_line(at)) {
        at += strspn(at, " \t");
        size_t length = address_length(at);
        /* A last line that was cut within "x16" must not read as a narrow link. */
        if (!length && (!device || (!strchr(at, '\n') && g_str_has_suffix(at, "Width x1"))))
            continue;
        g_strchomp(g_string_append_len(g_string_truncate(line, 0), at, strchrnul(at, '\n') - at)->str);
        if (length && listing->devices->len == MOST_DEVICES)
            return false;
        if (!length)
            add_detail(listing, device, line->str);
        else if (is_detailed(at) != brief && address_length(line->str) &&
                 is_wanted(listing, detailed, line->str, length, brief))
            device = add_device(listing, line->str, length);
        else
            device = NULL;
    }
    return true;
}

void paste_convert_pci(Paste *paste, Snapshot *snapshot)
{
    Pool *pool = snapshot->pool;
    PciListing listing = { paste, snapshot, pool_array(pool), pool_text_table(pool), pool_text_table(pool) };
    GHashTable *detailed = pool_text_table(pool);
    if (!add_devices(&listing, detailed, false) || !add_devices(&listing, detailed, true))
        paste_note(paste, HEALTH_UNVERIFIED, "give each machine a file of its own",
                   "only the first %d PCI devices were judged", MOST_DEVICES);
    EACH(const Listed, each, listing.devices)
        add_path(&listing, each);
}
