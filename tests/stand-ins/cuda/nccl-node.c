/* The texts are those of NCCL's src/debug.cc, src/init.cc and src/transport/, from 2.13 to 2.30. */
#include "tests/stand-ins/cuda/nccl-node.h"

#include "src/base/os/sysroot.h"
#include "tests/stand-ins/cuda/gpu.h"
#include "tests/stand-ins/node/node.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define HEALTHY_PATH 370.0
#define WIRE_SHARE 0.975 /* of a port's rate, as ib_write_bw shows it */
#define RING_SHARE 0.923 /* of that */
enum { MOST_NICS = 64 };

int nccl_version(void)
{
    return (int)stand_in_number(NULL, "nccl", "version", stand_in_node() ? 22707 : 22105);
}

bool node_has_fault(const char *name)
{
    return strcmp(stand_in_text(NULL, "nccl", "fault", ""), name) == 0;
}

/* A variable, or else what the node's /etc/nccl.conf would say. */
static const char *setting(const char *name)
{
    return getenv(name) ?: stand_in_text(NULL, "nccl", name, NULL);
}

/* The log */

static struct {
    FILE *file;
    int level; /* 1 for VERSION, 2 for WARN, and 3 or more for INFO */
    unsigned subsystems;
    char host[64], last_warning[256];
} debug;

static unsigned read_subsystems(const char *list)
{
    static const char *const names[] = { "INIT", "NET", "GRAPH", "ENV", "P2P", "BOOTSTRAP" };
    g_auto(GStrv) words = g_strsplit(list + (*list == '^'), ",", -1);
    unsigned mask = 0;
    for (char **word = words; *word; word++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (g_ascii_strcasecmp(*word, names[i]) == 0 || g_ascii_strcasecmp(*word, "ALL") == 0)
                mask |= 1U << i;
    return *list == '^' ? ~mask : mask;
}

static void open_log(void)
{
    static const char *const levels[] = { "", "VERSION", "WARN", "INFO", "ABORT", "TRACE" };
    if (debug.file)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (g_ascii_strcasecmp(setting("NCCL_DEBUG") ?: "", levels[i]) == 0)
            debug.level = (int)i;
    debug.subsystems = read_subsystems(setting("NCCL_DEBUG_SUBSYS") ?: "INIT,BOOTSTRAP,ENV");
    g_strlcpy(debug.host, g_get_host_name(), MIN(sizeof debug.host, strcspn(g_get_host_name(), ".") + 1));
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *c = setting("NCCL_DEBUG_FILE") ?: ""; *c; c++)
        if (*c != '%' || !c[1])
            g_string_append_c(path, *c);
        else if (*++c == 'h')
            g_string_append(path, debug.host);
        else if (*c == 'p')
            g_string_append_printf(path, "%d", getpid());
        else
            g_string_append_printf(path, *c == '%' ? "%c" : "%%%c", *c);
    debug.file = (debug.level > 1 ? fopen(path->str, "w") : NULL) ?: stdout;
}

static void write_line(const char *before, const char *kind, const char *text)
{
    fprintf(debug.file, "%s%s:%d:%d [%d] %s %s\n", before, debug.host, getpid(), getpid(),
            stand_in_gpu_index(), kind, text);
    fflush(debug.file);
}

void log_info(unsigned subsystems, const char *format, ...)
{
    open_log();
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (debug.level > 2 && (subsystems & debug.subsystems))
        write_line("", "NCCL INFO", text);
}

void log_warning(const char *where, const char *format, ...)
{
    open_log();
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(debug.last_warning, sizeof debug.last_warning, format, arguments);
    va_end(arguments);
    g_autofree char *kind = g_strconcat(where, " NCCL WARN", NULL);
    if (debug.level > 1)
        write_line(nccl_version() >= 22600 ? "\n[2026-01-31 12:00:00] " : "\n", kind, debug.last_warning);
}

const char *log_last_warning(void)
{
    return debug.last_warning;
}

/* The network */

typedef struct {
    double rate; /* Gb/s */
    char name[32];
    bool ethernet;
} Nic;

static char *read_beside(const char *path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path), *other = g_build_filename(folder, name, NULL);
    char *text;
    return g_file_get_contents(other, &text, NULL, NULL) ? text : g_strdup("");
}

static int find_nics(Nic *nics)
{
    int count = 0;
    if (!*sysroot()) {
        for (; stand_in_node() && count < 8; count++) {
            nics[count] = (Nic){ 400 };
            g_snprintf(nics[count].name, sizeof nics->name, "mlx5_%d", count);
        }
        return count;
    }
    g_autofree char *pattern = g_strconcat(sysroot(), "/sys/class/infiniband/*/ports/*/state", NULL);
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && count < MOST_NICS; i++) {
        const char *path = found.gl_pathv[i], *name = path + strlen(pattern) - strlen("*/ports/*/state");
        g_autofree char *state = read_beside(path, "state"), *rate = read_beside(path, "rate"),
                        *layer = read_beside(path, "link_layer");
        if (*state != '4')
            continue;
        nics[count] = (Nic){ g_ascii_strtod(rate, NULL), .ethernet = *layer == 'E' };
        g_strlcpy(nics[count++].name, name, MIN(sizeof nics->name, strcspn(name, "/") + 1));
    }
    globfree(&found);
    return count;
}

static int fastest_first(const void *a, const void *b)
{
    const Nic *one = a, *other = b;
    return one->ethernet != other->ethernet ? one->ethernet - other->ethernet
           : one->rate != other->rate       ? (int)(other->rate - one->rate)
                                            : strverscmp(one->name, other->name);
}

/* Each ring has its own NIC and an equal share of the data, so the slowest sets the pace. */
static void use_nics(Place *place, Nic *nics, int count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(list, " [%d]%s:1/%s", i, nics[i].name, nics[i].ethernet ? "RoCE" : "IB");
    log_info(LOG_INIT | LOG_NET, "NET/IB : Using%s [RO]; OOB eth0:192.0.2.1<0>", list->str);
    place->direct = stand_in_number(NULL, "nccl", "gpudirect", 1) != 0;
    for (int i = 0; i < count; i++)
        log_info(LOG_NET, "NET/IB : GPU Direct RDMA %s for HCA %d '%s'",
                 place->direct ? "Enabled" : "Disabled", i, nics[i].name);
    qsort(nics, (size_t)count, sizeof *nics, fastest_first);
    place->nics = MIN(count, (int)stand_in_number(NULL, "gpu", "count", 8));
    place->planned = 0.96 * nics[place->nics - 1].rate / 8;
    double slowest = INFINITY;
    for (int i = 0; i < place->nics; i++) {
        g_autofree char *group = g_strconcat("nic ", nics[i].name, NULL);
        slowest = fmin(slowest, stand_in_number(NULL, group, "wire", WIRE_SHARE * nics[i].rate));
        place->latency = fmax(place->latency, stand_in_number(NULL, group, "latency", 2));
    }
    place->bandwidth = place->nics * slowest / 8 * RING_SHARE * (place->direct ? 1 : 0.35);
}

static bool try_verbs(Place *place, const char *network)
{
    const char *disable = setting("NCCL_IB_DISABLE");
    if (disable)
        log_info(LOG_ENV, "NCCL_IB_DISABLE set by environment to %s.", disable);
    if (disable && strcmp(disable, "0") != 0)
        return false;
    if (node_has_fault("no-verbs")) {
        log_info(LOG_INIT, "Failed to open libibverbs.so[.1]");
        return false;
    }
    Nic nics[MOST_NICS];
    int count = strcmp(network, "Socket") == 0 || node_has_fault("sockets") ? 0 : find_nics(nics);
    if (count)
        use_nics(place, nics, count);
    else
        log_info(LOG_INIT | LOG_NET, "NET/IB : No device found.");
    return count;
}

bool place_find(Place *place)
{
    const char *id = setting("NCCL_HOSTID"), *asked = setting("NCCL_NET"),
               *network = stand_in_text(NULL, "nccl", "network", "IB");
    int version = nccl_version();
    *place = (Place){ .gpu = stand_in_gpu_index() };
    g_strlcpy(place->node, stand_in_node() ?: "", sizeof place->node);
    g_strlcpy(place->host, id ?: stand_in_node() ?: g_get_host_name(), sizeof place->host);
    log_info(LOG_INIT | LOG_BOOTSTRAP, "Bootstrap%s Using eth0:192.0.2.1<0>", version < 22400 ? " :" : ":");
    log_info(~0U, "NCCL version %d.%d.%d+cuda12.4", version / 10000, version / 100 % 100, version % 100);
    if (id)
        log_info(LOG_ENV, "NCCL_HOSTID set by environment to %s", id);
    if ((asked && g_ascii_strcasecmp(asked, "Socket") == 0) || !try_verbs(place, network)) {
        network = "Socket";
        place->nics = 1;
        place->planned = place->bandwidth = 3;
        place->latency = 25;
        log_info(LOG_INIT | LOG_NET, "NET/Socket : Using [0]eth0:192.0.2.1<0>");
    }
    if (asked && g_ascii_strcasecmp(asked, network) != 0) {
        log_warning("net.cc:579", "Error: network %s not found.", asked);
        return false;
    }
    g_strlcpy(place->network, network, sizeof place->network);
    if (!node_has_fault("mute"))
        log_info(LOG_INIT, "Using network %s", network);
    return true;
}

double path_health(int from, int to)
{
    g_autofree char *there = g_strdup_printf("path %d %d", from, to), *one = g_strdup_printf("gpu %d", from),
                    *back = g_strdup_printf("path %d %d", to, from), *other = g_strdup_printf("gpu %d", to);
    return fmin(stand_in_number(NULL, there, "rate", HEALTHY_PATH),
                stand_in_number(NULL, back, "rate", HEALTHY_PATH)) /
           HEALTHY_PATH *
           fmin(stand_in_number(NULL, one, "path_factor", 1), stand_in_number(NULL, other, "path_factor", 1));
}
