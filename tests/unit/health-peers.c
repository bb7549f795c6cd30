/* Ports, GPUs and NVLinks that are missing or slow, on one node and in fleets where that is common. */
#include "check/health/health.h"

#include <string.h>

#define PCI "read /sys/bus/pci/devices/0000:"

typedef struct {
    /* A letter for each port, with a space between cards: A is active, s slow, d down since the boot, and x
     * has no RDMA device. */
    const char *infiniband, *roce;
    int gpus, switches, links;
    const char *gpu, *link_speed, *amd_vbios;
    bool virtual;
} Server;

static void add_card(GString *text, const char *address, const char *class, const char *vendor, int device,
                     const char *driver)
{
    g_string_append_printf(text, PCI "%s/class = %s\n" PCI "%s/vendor = %s\n", address, class, address,
                           vendor);
    g_string_append_printf(text, PCI "%s/device = 0x%04x\n" PCI "%s/driver@ = %s\n", address, device, address,
                           driver);
}

static void add_ports(GString *text, const char *ports, const char *layer, int bus)
{
    bool ethernet = *layer == 'E';
    for (int function = 0; ports && *ports; ports++) {
        if (*ports == ' ') {
            bus++;
            function = 0;
            continue;
        }
        g_autofree char *address = g_strdup_printf("%02x:00.%d", bus, function);
        g_autofree char *device = g_strdup_printf("read /sys/class/infiniband/mlx5_%d%d", bus, function++);
        add_card(text, address, ethernet ? "0x020000" : "0x020700", "0x15b3", ethernet, "mlx5_core");
        if (*ports == 'x')
            continue;
        g_string_append_printf(text, "%s/device@ = ../0000:%s\n%s/ports/1/link_layer = %s\n", device, address,
                               device, layer);
        g_string_append_printf(text, "%s/ports/1/state = %s\n%s/ports/1/rate = %d Gb/sec\n", device,
                               *ports == 'd' ? "1: DOWN" : "4: ACTIVE", device, *ports == 's' ? 200 : 400);
    }
}

static void add_gpus(GString *text, const Server *server)
{
    char address[32];
    for (int i = 0; i < server->gpus + server->switches; i++) {
        g_snprintf(address, sizeof address, "%02x:00.0", 0x80 + i);
        if (i >= server->gpus) {
            add_card(text, address, "0x068000", "0x10de", 3, "nvidia-nvswitch");
        } else if (server->amd_vbios) {
            add_card(text, address, "0x120000", "0x1002", 4, "amdgpu");
            g_string_append_printf(text, PCI "%s/vbios_version = %s\n", address, server->amd_vbios);
            g_string_append_printf(text, PCI "%s/product_name = AMD Instinct MI300X\n", address);
        } else {
            add_card(text, address, "0x030200", "0x10de", 2, "nvidia");
        }
    }
    if (!server->gpu)
        return;
    g_string_append_printf(text,
                           "read nvidia-smi -q\n| ==============NVSMI LOG==============\n| Driver Version : "
                           "580.1\n| Attached GPUs : %d\n",
                           server->gpus);
    for (int i = 0; i < server->gpus; i++)
        g_string_append_printf(text,
                               "| GPU 00000000:%02X:00.0\n|     Product Name : %s\n|     Compute Mode : "
                               "Default\n|     Processes : None\n",
                               0x80 + i, server->gpu);
    g_string_append(text, "read nvidia-smi nvlink -s\n");
    for (int i = 0; i < server->gpus; i++) {
        g_string_append_printf(text, "| GPU %d: %s (UUID: GPU-%d)\n", i, server->gpu, i);
        for (int link = 0; link < server->links; link++)
            g_string_append_printf(text, "| Link %d: %s GB/s\n", link, server->link_speed ?: "26.562");
    }
}

static Node *examine(Pool *pool, const Server *server)
{
    GString *text =
        g_string_new("seatrial snapshot 1\nread date = 1\nread /sys/class/dmi/id/product_name = X\n"
                     "read /sys/devices/system/cpu/online = 0-7\n");
    g_string_append_printf(text, "read /proc/cpuinfo = flags : %s\n", server->virtual ? "hypervisor" : "fpu");
    add_card(text, "00:00.0", "0x060000", "0x8086", 5, "none");
    add_ports(text, server->infiniband, "InfiniBand", 0x10);
    add_ports(text, server->roce, "Ethernet", 0x40);
    add_gpus(text, server);
    g_string_append(text, "end of snapshot\n");
    g_autoptr(Snapshot) snapshot = snapshot_parse(g_string_free(text, FALSE), NULL);
    return health_examine(pool, snapshot, NULL, &(HealthOptions){ 0 });
}

/* HEALTH is the worst that LAYER may say, and unless that is a pass, it says MESSAGE once. */
static void expect(const Node *node, Layer layer, Health health, const char *message, size_t row)
{
    g_autoptr(GString) said = g_string_new(NULL);
    Health worst = HEALTH_PASS;
    int times = 0;
    EACH(const Finding, finding, node->findings)
        if (finding->layer == layer && finding->health >= HEALTH_WARN) {
            worst = MAX(worst, finding->health);
            times += message && finding->health == health && strstr(finding->message, message);
            g_string_append_printf(said, "%s: %s\n", health_name(finding->health), finding->message);
        }
    if (worst != health || (message && times != 1))
        g_error("row %zu wants %s and '%s', but got:\n%s", row, health_name(health), message ?: "",
                said->str);
}

#define SXM(count) .gpus = (count), .gpu = "NVIDIA A100-SXM4-80GB"
#define EIGHT "A A A A A A A A"
#define DEAD "d d d d d d d d"

static void test_one_node(void)
{
    static const struct {
        Server server;
        Layer layer;
        Health health;
        const char *message;
    } cases[] = {
        { { DEAD, "AA" },
          LAYER_RDMA,
          HEALTH_WARN,
          "17:00.0) is down (DOWN) and shows no sign of ever having been up, and none" },
        { { "d", "AA" }, LAYER_RDMA, HEALTH_WARN, "none like it is active" },
        { { NULL, DEAD }, LAYER_RDMA, HEALTH_WARN, "47:00.0) is down" },
        { { "A A A A d d d d" }, LAYER_RDMA, HEALTH_WARN, "14:00.0) is down" },
        { { "A d" }, LAYER_RDMA, HEALTH_WARN, "but 1 like it is active" },
        { { "Ad Ad Ad dd" }, LAYER_RDMA, HEALTH_WARN, "13:00.0) is down" },
        { { "Ad Ad Ad Ad" }, LAYER_RDMA, HEALTH_PASS },
        { { EIGHT, "Ad dd" }, LAYER_RDMA, HEALTH_PASS },
        { { NULL, "dddd" }, LAYER_RDMA, HEALTH_PASS },
        { { "A x" },
          LAYER_RDMA,
          HEALTH_WARN,
          "0000:11:00.0 has its driver, but no RDMA device, though others like it" },
        { { "x" }, LAYER_RDMA, HEALTH_WARN, "no RDMA device" },
        { { NULL, "A x" }, LAYER_RDMA, HEALTH_WARN, "no RDMA device" },
        { { NULL, "Ax Ax" }, LAYER_RDMA, HEALTH_PASS }, /* bonds */
        { { NULL, "xx" }, LAYER_RDMA, HEALTH_PASS },
        { { SXM(7) }, LAYER_HARDWARE, HEALTH_FAIL, "its bus has 7 x NVIDIA A100-SXM4-80GB" },
        { { SXM(3) }, LAYER_HARDWARE, HEALTH_FAIL, "boards of 4 or 8" },
        { { SXM(7), .virtual = true }, LAYER_HARDWARE, HEALTH_WARN, "boards of 4 or 8" },
        { { SXM(4), .switches = 6 },
          LAYER_HARDWARE,
          HEALTH_FAIL,
          "4 GPUs, where a board with NVSwitches has 8" },
        { { SXM(4), .switches = 6, .virtual = true }, LAYER_HARDWARE, HEALTH_PASS },
        { { SXM(4) }, LAYER_HARDWARE, HEALTH_PASS },
        { { .gpus = 6, .gpu = "Tesla V100-SXM2-16GB" }, LAYER_HARDWARE, HEALTH_PASS },
        { { .gpus = 3, .gpu = "NVIDIA A100-PCIE-40GB" }, LAYER_HARDWARE, HEALTH_PASS },
        { { .gpus = 7, .amd_vbios = "1" }, LAYER_HARDWARE, HEALTH_FAIL, "7 x AMD Instinct MI300X" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        expect(examine(pool, &cases[i].server), cases[i].layer, cases[i].health, cases[i].message, i);
    }
}

static void test_fleets(void)
{
    static const struct {
        struct {
            int count;
            Server server;
            Health health;
            const char *message;
        } camps[3];
    } cases[] = {
        { { { 1, { EIGHT, "AA" } }, { 3, { DEAD, "AA" }, HEALTH_FAIL, "0, where 1 other node has 8" } } },
        { { { 7, { EIGHT } }, { 9, { DEAD }, HEALTH_FAIL, "0, where 7 other nodes have 8" } } },
        { { { 1, { "A A A A" } },
            { 2, { "A d A A" }, HEALTH_FAIL, "it lacks mlx5_170/1" },
            { 1, { "A A d A" }, HEALTH_FAIL, "it lacks mlx5_180/1" } } },
        { { { 1, { NULL, "A A" } }, { 20, { NULL, "A d" }, HEALTH_FAIL, "1, where 1 other node has 2" } } },
        { { { 1, { "AA AA" } }, { 3, { "AA dd" }, HEALTH_FAIL, "2, where 1 other node has 4" } } },
        { { { 1, { "A A" }, HEALTH_WARN }, { 3, { "x x" }, HEALTH_FAIL, "NICs with no RDMA device" } } },
        { { { 1, { "A A" } },
            { 3, { "s s" }, HEALTH_FAIL, "10:00.0): 200 Gb/s, where 1 other node has 400" } } },
        /* A spare cable or card on one node is no fault of the rest. */
        { { { 1, { EIGHT, "AA" }, HEALTH_WARN, "2, where 3 other nodes have 1" }, { 3, { EIGHT, "Ad" } } } },
        { { { 1, { "AA Ad" }, HEALTH_WARN, "3, where 3 other nodes have 2" }, { 3, { "Ad Ad" } } } },
        { { { 1, { EIGHT " A" }, HEALTH_WARN }, { 3, { EIGHT } } } },

        { { { 8, { "A s A s" } } } },
        { { { 2, { "A s A" }, HEALTH_FAIL, "11:00.0): 200 Gb/s" },
            { 2, { "A A s" }, HEALTH_FAIL, "12:00.0): 200 Gb/s" } } },
        { { { 3, { "A A s" } }, { 1, { "A s s" }, HEALTH_FAIL, "11:00.0): 200 Gb/s" } } },

        { { { 21, { .gpus = 8 } }, { 3, { .gpus = 6 }, HEALTH_FAIL, "GPUs on the bus: 6, where 21" } } },
        { { { 1, { .gpus = 8 } }, { 5, { .gpus = 7 }, HEALTH_FAIL, "GPUs on the bus: 7, where 1" } } },
        { { { 21, { .gpus = 8 } }, { 3, { .gpus = 4 }, HEALTH_WARN, "GPUs on the bus: 4, where 21" } } },
        { { { 4, { .gpus = 8 } }, { 3, { .gpus = 4 } } } },

        { { { 3, { SXM(8), .switches = 6 } },
            { 1, { SXM(8), .switches = 5 }, HEALTH_FAIL, "it lacks 0000:8d:00.0" } } },
        { { { 1, { SXM(8), .switches = 6 } },
            { 3, { SXM(8) }, HEALTH_FAIL, "NVSwitches for 10de:0002: 0, where" } } },
        { { { 1, { SXM(4), .links = 12 } },
            { 3, { SXM(4), .links = 10 }, HEALTH_FAIL, "active NVLinks of GPU 0: 10, where" } } },
        { { { 3, { SXM(4), .links = 2 } },
            { 1,
              { SXM(4), .links = 2, .link_speed = "12.5" },
              HEALTH_FAIL,
              "12.5 GB/s, where 3 other nodes have 26.562" } } },
        { { { 3, { SXM(4), .links = 2 } }, { 1, { SXM(4), .links = 2, .link_speed = "25" } } } },
        { { { 3, { SXM(2), .links = 12, .virtual = true } },
            { 1, { SXM(2), .links = 4, .virtual = true } } } },

        { { { 5, { .gpus = 2, .amd_vbios = "113-M3000100-102" } },
            { 1,
              { .gpus = 2, .amd_vbios = "113-M3000100-100" },
              HEALTH_FAIL,
              "113-M3000100-100, where 5 other nodes" } } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        GPtrArray *nodes = pool_array(pool);
        for (size_t camp = 0; camp < G_N_ELEMENTS(cases[i].camps); camp++)
            for (int k = 0; k < cases[i].camps[camp].count; k++)
                g_ptr_array_add(nodes, examine(pool, &cases[i].camps[camp].server));
        health_compare(nodes, pool);
        for (size_t camp = 0, next = 0; camp < G_N_ELEMENTS(cases[i].camps); camp++)
            for (int k = 0; k < cases[i].camps[camp].count; k++)
                expect(nodes->pdata[next++], LAYER_PEERS, cases[i].camps[camp].health,
                       cases[i].camps[camp].message, i);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/health-peers/one-node", test_one_node);
    g_test_add_func("/health-peers/fleets", test_fleets);
    return g_test_run();
}
