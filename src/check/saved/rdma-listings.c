/* The output of ibstat, as the files of /sys/class/infiniband that it was read from. */
#include "check/saved/pastes.h"

#include "base/text.h"
#include "check/health/ports.h"

/* A state's number is its place in its list. */
static const char *const states[] = { "???", "Down", "Initializing", "Armed", "Active", NULL };
static const char *const physical_states[] = {
    "No state change",   "Sleep",   "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
    "LinkErrorRecovery", "PhyTest", NULL
};

static const struct {
    const char *title, *file;
    bool of_port;
    const char *const *numbered;
} fields[] = {
    { "CA type", "hca_type" },          { "Firmware version", "fw_ver" },
    { "State", "state", true, states }, { "Physical state", "phys_state", true, physical_states },
    { "Rate", "rate", true },           { "Base lid", "lid", true },
    { "SM lid", "sm_lid", true },       { "Link layer", "link_layer", true },
};

/* For a single port it starts with "CA: 'mlx5_0'". */
static bool starts(const char *line)
{
    return g_str_has_prefix(line, "CA '") || g_str_has_prefix(line, "CA: '");
}

static void add_field(Snapshot *snapshot, const char *device, const char *port, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *value = text_field(line, fields[i].title, ':');
        if (!value || !*value || fields[i].of_port != (port != NULL))
            continue;
        const char *text = value;
        for (int number = 1; fields[i].numbered && fields[i].numbered[number]; number++)
            if (text_is(value, fields[i].numbered[number]))
                text = pool_printf(snapshot->pool, "%d: %s", number, value);
        snapshot_add(snapshot, text, RDMA_DEVICES "/%s/%s%s", device, port ?: "", fields[i].file);
    }
}

static void convert(const char *text, Snapshot *snapshot)
{
    if (!strstr(text, "CA '") && !strstr(text, "CA: '"))
        return;
    GHashTable *seen = pool_text_table(snapshot->pool);
    const char *device = NULL, *port = NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **each = lines; *each; each++) {
        char *line = g_strstrip(*each), *name = starts(line) ? strchr(line, '\'') + 1 : NULL;
        if (name) {
            name[strcspn(name, "'/")] = '\0';
            device = paste_unique_name(snapshot, seen, name);
            port = NULL;
        } else if (device && g_str_has_prefix(line, "Port ") && g_ascii_isdigit(line[5])) {
            port = pool_printf(snapshot->pool, "ports/%.0f/", snapshot_leading_number(line + 5));
            /* So that a port whose lines were cut off is not overlooked. */
            snapshot_add(snapshot, "", RDMA_DEVICES "/%s/%slisted", device, port);
        } else if (device) {
            add_field(snapshot, device, port, line);
        }
    }
}

const PasteForm paste_ibstat = { starts, convert };
