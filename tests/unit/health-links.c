/* The rules for ports and links that need a snapshot from before a load. */
#include "check/health/health.h"

#include <math.h>
#include <string.h>

#define PORT "/sys/class/infiniband/mlx5_0/ports/1/"
#define CARD "/sys/bus/pci/devices/0000:01:00.0/"
#define ETH0 "/sys/class/net/eth0/"
#define ACTIVE PORT "state = 4: ACTIVE;"
#define LIT ETH0 "carrier = 1;"
#define NIC CARD "class = 0x020700;" CARD "driver@ = mlx5_core;"

/* ITEMS are separated by semicolons. */
static Snapshot *snapshot_at(int uptime, const char *items)
{
    g_auto(GStrv) lines = g_strsplit(items, ";", -1);
    g_autofree char *joined = g_strjoinv("\nread ", lines);
    return snapshot_parse(g_strdup_printf("seatrial snapshot 1\nread date = 1\nread /proc/uptime = %d\n"
                                          "read %s\nend of snapshot\n",
                                          uptime, joined),
                          NULL);
}

static void test_changes_in_ten_minutes(void)
{
    static const struct {
        Layer layer;
        Health health;
        const char *before, *now, *message;
    } cases[] = {
#define RISE(shared, file, before, now) shared file " = " before, shared file " = " now
        { LAYER_RDMA, HEALTH_FAIL, RISE(ACTIVE, PORT "counters/link_downed", "1", "2"),
          "link_downed rose by 1 in 10m" },
        { LAYER_RDMA, HEALTH_PASS, RISE(ACTIVE, PORT "counters/link_downed", "2", "2"), "is active" },
        { LAYER_RDMA, HEALTH_FAIL, RISE(ACTIVE, PORT "counters/link_downed", "9", "1"), "rose by 1" },
        { LAYER_RDMA, HEALTH_PASS, RISE(ACTIVE, PORT "counters/link_downed", "9", "0"), "is active" },
        { LAYER_RDMA, HEALTH_WARN, RISE(ACTIVE, PORT "counters/link_downed", "255", "255"),
          "cannot be seen" },
        { LAYER_RDMA, HEALTH_PASS, RISE(ACTIVE, PORT "counters/symbol_error", "100", "119"), "is active" },
        { LAYER_RDMA, HEALTH_FAIL, RISE(ACTIVE, PORT "counters/symbol_error", "100", "121"), "rose by 21" },
        { LAYER_RDMA, HEALTH_FAIL, RISE(ACTIVE, PORT "counters/port_rcv_errors", "65000", "65535"),
          "by 535 or more" },
        { LAYER_RDMA, HEALTH_WARN, RISE(ACTIVE, PORT "hw_counters/local_ack_timeout_err", "0", "700"),
          "by 700" },
        { LAYER_RDMA, HEALTH_FAIL,
          RISE(ACTIVE, "/sys/class/infiniband/mlx5_0/hw_counters/no_completion_cmds", "0", "1"),
          "unanswered" },
        { LAYER_RDMA, HEALTH_FAIL,
          RISE(ACTIVE PORT "gid_attrs/ndevs/0 = eth0;", ETH0 "carrier_down_count", "1", "2"), "flaps" },
        { LAYER_RDMA, HEALTH_FAIL, RISE(ACTIVE, PORT "rate", "400 Gb/sec", "100 Gb/sec"),
          "fell from 400 to 100" },
        { LAYER_RDMA, HEALTH_FAIL, ACTIVE, PORT "state = 1: DOWN", "it was active in the earlier snapshot" },
        { LAYER_RDMA, HEALTH_FAIL, ACTIVE, LIT, "mlx5_0 port 1 has disappeared" },
        { LAYER_PCIE, HEALTH_FAIL,
          RISE(NIC, CARD "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 1", "TOTAL_ERR_NONFATAL 2"),
          "1 uncorrected" },
        { LAYER_PCIE, HEALTH_FAIL,
          RISE(NIC, CARD "aer_dev_correctable", "TOTAL_ERR_COR 5", "TOTAL_ERR_COR 405"), "400 corrected" },
        { LAYER_PCIE, HEALTH_UNKNOWN,
          RISE(NIC, CARD "aer_dev_correctable", "TOTAL_ERR_COR 5", "TOTAL_ERR_COR 205"), "not shown" },
        { LAYER_PCIE, HEALTH_FAIL, NIC, LIT, "RDMA NIC 0000:01:00.0 has left the bus" },
        { LAYER_NETWORK, HEALTH_FAIL, RISE(LIT, ETH0 "carrier_down_count", "1", "3"),
          "eth0: the link flaps" },
        { LAYER_NETWORK, HEALTH_FAIL, RISE(LIT, ETH0 "statistics/rx_crc_errors", "0", "50"), "rose by 50" },
        { LAYER_NETWORK, HEALTH_PASS, RISE(LIT, ETH0 "statistics/rx_crc_errors", "50", "51"), "is up" },
        { LAYER_NETWORK, HEALTH_FAIL, RISE(LIT, ETH0 "speed", "25000", "10000"), "fell from 25 to 10" },
        { LAYER_NETWORK, HEALTH_FAIL, LIT, ETH0 "carrier = 0", "lost its carrier since" },
        { LAYER_NETWORK, HEALTH_FAIL, RISE(LIT, "/sys/class/net/bond0/bonding/slaves", "eth0 eth1", "eth0"),
          "eth1 has left" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        g_autoptr(Snapshot) before = snapshot_at(90000, cases[i].before),
                            now = snapshot_at(90600, cases[i].now);
        const Finding *worst = NULL;
        EACH(const Finding, finding, health_examine(pool, now, before, &(HealthOptions){ 0 })->findings)
            if (finding->layer == cases[i].layer && (!worst || finding->health > worst->health))
                worst = finding;
        if (!worst || worst->health != cases[i].health || !strstr(worst->message, cases[i].message))
            g_error("after '%s': %s", cases[i].now, worst ? worst->message : "no finding");
    }
}

static void test_active_ports_are_counted(void)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Snapshot) one = snapshot_at(1, ACTIVE "/sys/class/infiniband/mlx5_1/ports/1/state = 1: DOWN");
    g_autoptr(Snapshot) none = snapshot_at(1, LIT);
    g_assert_cmpfloat(health_examine(pool, one, NULL, &(HealthOptions){ 0 })->rdma_ports, ==, 1);
    g_assert_cmpfloat(health_examine(pool, none, NULL, &(HealthOptions){ 0 })->rdma_ports, ==, 0);
    none->whole = false;
    g_assert_true(isnan(health_examine(pool, none, NULL, &(HealthOptions){ 0 })->rdma_ports));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/health-links/changes-in-ten-minutes", test_changes_in_ten_minutes);
    g_test_add_func("/health-links/active-ports-are-counted", test_active_ports_are_counted);
    return g_test_run();
}
