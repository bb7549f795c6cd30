/* Converts the output of ibstat, ibstatus and ibv_devinfo into the files of /sys/class/infiniband that it
 * came from. */
#include "check/saved/forms.h"

#include "check/health/ports.h"
#include "check/saved/unread.h"

#include <math.h>

enum { MOST_PORTS = 2048, MOST_PORTS_OF_DEVICE = 8, LONGEST_LINE = 256 };

typedef enum { IBSTAT, IBSTATUS, IBV_DEVINFO, LISTER_COUNT } Lister;

/* A state's number is its place in its list. ibstatus and ibv_devinfo print the number themselves. */
static const char *const states[] = { "???", "Down", "Initializing", "Armed", "Active", NULL };
static const char *const physical_states[] = {
    "No state change",   "Sleep",   "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
    "LinkErrorRecovery", "PhyTest", NULL
};

typedef struct {
    const char *file; /* NULL for a line that is recognised but not used */
    const char *titles[LISTER_COUNT];
    bool of_port;
    const char *const *numbered;
} ListedField;

static const ListedField fields[] = {
    { "hca_type", { "CA type" } },
    { "board_id", { [IBV_DEVINFO] = "board_id" } },
    { "fw_ver", { "Firmware version", NULL, "fw_ver" } },
    { "state", { "State", "state", "state" }, true, states },
    { "phys_state", { "Physical state", "phys state", "phys_state" }, true, physical_states },
    { "rate", { "Rate", "rate" }, true },
    { "lid", { "Base lid", "base lid", "port_lid" }, true },
    { "sm_lid", { "SM lid", "sm lid", "sm_lid" }, true },
    { "link_layer", { "Link layer", "link_layer", "link_layer" }, true },
    { NULL, { "Number of ports", "default gid", "phys_port_cnt" } },
    { NULL, { "Hardware version", NULL, "transport" } },
    { NULL, { "Node GUID", NULL, "node_guid" } },
    { NULL, { "System image GUID", NULL, "sys_image_guid" } },
    { NULL, { "LMC", NULL, "port_lmc" } },
    { NULL, { "Capability mask", NULL, "vendor_id" } },
    { NULL, { "Port GUID", NULL, "vendor_part_id" } },
    { NULL, { [IBV_DEVINFO] = "hw_ver" } },
    { NULL, { [IBV_DEVINFO] = "port" } },
    { NULL, { [IBV_DEVINFO] = "max_mtu" } },
    { NULL, { [IBV_DEVINFO] = "active_mtu" } },
};

typedef struct {
    Paste *paste;
    Snapshot *snapshot;
    GHashTable *files;              /* from each path below RDMA_DEVICES to its text */
    GHashTable *seen[LISTER_COUNT]; /* each tool may list the machine once */
    GString *models;
    Lister lister;
    const char *device;
    int port;     /* 0 before the device's first */
    int promised; /* the number of ports that it says it has, or 0 if that line is missing */
    int listed;
    bool has_state, has_end; /* of the present port */
    double lanes;
} RdmaListing;

/* For a single port, ibstat starts with "CA: 'mlx5_0'". */
static const char *device_in(const char *line, Lister *lister)
{
    const char *start = line_start_among(line, WORDS("CA '", "CA: '", "Infiniband device '", "hca_id:"));
    if (!start)
        return NULL;
    *lister = *start == 'C' ? IBSTAT : *start == 'I' ? IBSTATUS : IBV_DEVINFO;
    return line + strlen(start) + strspn(line + strlen(start), " \t");
}

static bool starts(const char *line)
{
    Lister lister;
    return device_in(line, &lister);
}

/* What follows "TITLE:" at the start of LINE, or NULL. */
static const char *value_of(const char *line, const char *title)
{
    if (!title || *line != *title || !g_str_has_prefix(line, title) || line[strlen(title)] != ':')
        return NULL;
    return line + strlen(title) + 1 + strspn(line + strlen(title) + 1, " \t");
}

/* A listing goes on past grep's separator, and even if a web page has dropped its indentation. */
static bool continues(const char *line)
{
    const char *text = line + strspn(line, " \t");
    if (line_start_among(line, WORDS("Port ", "--\n")))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        for (Lister lister = 0; lister < LISTER_COUNT; lister++)
            if (value_of(text, fields[i].titles[lister]))
                return true;
    return text > line && !unread_is_complaint(text);
}

static bool keep(Paste *paste, const char *text)
{
    paste_keep(&paste->rdma, text);
    paste->sections++;
    return true;
}

const PasteForm paste_rdma_listing = { WORDS("ibstat", "ibstatus", "ibv_devinfo"), starts, continues, keep };

/* If two tools disagree about a port, the lower state or rate counts. Returns whether the file is new. */
static bool set_file(RdmaListing *listing, bool of_port, const char *file, const char *text)
{
    Pool *pool = listing->snapshot->pool;
    char *path = of_port ? pool_printf(pool, "%s/ports/%d/%s", listing->device, listing->port, file)
                         : pool_printf(pool, "%s/%s", listing->device, file);
    const char *old = g_hash_table_lookup(listing->files, path);
    if (!old || (of_port && snapshot_leading_number(text) < snapshot_leading_number(old)))
        g_hash_table_insert(listing->files, path, pool_text(pool, text));
    return !old;
}

static void note_cut(const RdmaListing *listing)
{
    paste_note(listing->paste, HEALTH_UNVERIFIED, "keep all that the tool prints",
               "the listing of %s is cut short", listing->device);
}

static void end_port(const RdmaListing *listing)
{
    if (listing->port && listing->promised && listing->has_state && !listing->has_end)
        note_cut(listing);
}

/* A port gets a file at once, so that one whose lines were cut off is not overlooked. */
static void start_port(RdmaListing *listing, double number)
{
    end_port(listing);
    listing->port = (int)fmin(fmax(number, 1), 1000);
    listing->listed++;
    listing->has_state = listing->has_end = false;
    listing->paste->rdma_ports += set_file(listing, true, "listed", "");
}

static void end_device(RdmaListing *listing)
{
    if (!listing->device)
        return;
    if (!listing->listed)
        start_port(listing, 1);
    else if (listing->listed < listing->promised && listing->lister == IBSTAT)
        note_cut(listing);
    end_port(listing);
}

/* ibstatus has a heading for each port, and so only its first port starts another listing. */
static void start_device(RdmaListing *listing, Lister lister, char *name)
{
    const char *port = lister == IBSTATUS ? strstr(name, "' port ") : NULL;
    double number = port ? snapshot_leading_number(port + strlen("' port ")) : NAN;
    name[strcspn(name, "'/ \t")] = '\0';
    bool same = listing->device && listing->lister == IBSTATUS && number > listing->port &&
                strcspn(listing->device, REPEAT_MARK) == strlen(name) &&
                g_str_has_prefix(listing->device, name);
    if (!same) {
        end_device(listing);
        listing->device = paste_unique_name(listing->snapshot, listing->seen[lister], name);
        listing->lister = lister;
        listing->port = listing->promised = listing->listed = 0;
    }
    if (port)
        start_port(listing, number);
}

/* As sysfs has it: "4: ACTIVE". ibv_devinfo prints "PORT_ACTIVE (4)", and ibstat "Active". */
static char *numbered_state(const ListedField *field, const char *value)
{
    const char *bracket = strstr(value, " (");
    if (bracket && g_ascii_isdigit(bracket[2]))
        return g_strdup_printf("%.0f: %.*s", snapshot_leading_number(bracket + 2), (int)(bracket - value),
                               value);
    for (int number = 1; field->numbered[number]; number++)
        if (text_is(value, field->numbered[number]))
            return g_strdup_printf("%d: %s", number, value);
    return g_strdup(value);
}

static void add_field(RdmaListing *listing, const ListedField *field, const char *value)
{
    bool state = field->numbered == states;
    /* grep may have dropped the ports' headings. */
    if (field->of_port && (!listing->port || (state && listing->has_state)))
        start_port(listing, listing->port + 1);
    listing->has_state |= state;
    listing->has_end |= text_is(field->file, listing->lister == IBV_DEVINFO ? "lid" : "rate");
    g_autofree char *text = field->numbered ? numbered_state(field, value)
                                            : g_strdup(text_is(value, "IB") ? "InfiniBand" : value);
    set_file(listing, field->of_port, field->file, text);
    if (!field->of_port && !text_is(field->file, "fw_ver") && listing->models->len < LONGEST_LINE &&
        !strstr(listing->models->str, value))
        g_string_append_printf(listing->models, "%s ", value);
}

static void read_line(RdmaListing *listing, const char *line)
{
    const char *value;
    if (g_str_has_prefix(line, "Port ") && g_ascii_isdigit(line[strlen("Port ")])) {
        start_port(listing, snapshot_leading_number(line + strlen("Port ")));
    } else if ((value = value_of(line, "port"))) {
        start_port(listing, snapshot_leading_number(value));
    } else if ((value = value_of(line, "Number of ports") ?: value_of(line, "phys_port_cnt"))) {
        listing->promised = (int)fmin(fmax(snapshot_leading_number(value), 0), MOST_PORTS_OF_DEVICE);
    } else if (value_of(line, "default gid")) {
        listing->promised = 1;
    } else if ((value = value_of(line, "active_width"))) {
        listing->lanes = snapshot_leading_number(value);
    } else if ((value = value_of(line, "active_speed")) && listing->port) {
        double lane = snapshot_leading_number(value);
        g_autofree char *rate = g_strdup_printf("%.0f Gb/sec (%.0fX%s)", listing->lanes * lane,
                                                listing->lanes, lane < 5 ? " SDR" : "");
        set_file(listing, true, "rate", rate);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && fields[i].file; i++)
        if ((value = value_of(line, fields[i].titles[listing->lister])) && *value)
            add_field(listing, &fields[i], value);
}

/* The rate of an active port if PATH is that file, or else 0. */
static double active_rate(GHashTable *files, const char *path, const char *text)
{
    if (!g_str_has_suffix(path, "/rate"))
        return 0;
    g_autofree char *state = g_strdup_printf("%.*sstate", (int)(strlen(path) - strlen("rate")), path);
    return snapshot_leading_number(g_hash_table_lookup(files, state) ?: "") == PORT_ACTIVE
               ? snapshot_leading_number(text)
               : 0;
}

void paste_convert_rdma(Paste *paste, Snapshot *snapshot)
{
    Pool *pool = snapshot->pool;
    g_autoptr(GString) models = g_string_new(NULL);
    RdmaListing listing = { paste,
                            snapshot,
                            pool_text_table(pool),
                            { pool_text_table(pool), pool_text_table(pool), pool_text_table(pool) },
                            models };
    const char *at = paste->rdma->str;
    for (; *at && paste->rdma_ports <= MOST_PORTS; at = paste_next_line(at)) {
        char line[LONGEST_LINE];
        at += strspn(at, " \t");
        *(char *)mempcpy(line, at, MIN((size_t)(strchrnul(at, '\n') - at), sizeof line - 1)) = '\0';
        Lister lister;
        const char *name = device_in(g_strchomp(line), &lister);
        if (name)
            start_device(&listing, lister, line + (name - line));
        else if (listing.device)
            read_line(&listing, line);
    }
    end_device(&listing);
    if (*at)
        paste_note(paste, HEALTH_UNVERIFIED, "give each machine a file of its own",
                   "only the first %d RDMA ports were judged", MOST_PORTS);
    paste->rdma_models = pool_text(paste->cluster->pool, models->str);
    GHashTableIter files;
    g_hash_table_iter_init(&files, listing.files);
    for (void *path, *text; g_hash_table_iter_next(&files, &path, &text);) {
        paste->rdma_rate += active_rate(listing.files, path, text);
        snapshot_add(snapshot, text, RDMA_DEVICES "/%s", (const char *)path);
    }
}
