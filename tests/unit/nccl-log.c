/* The lines follow the formats in NCCL's source, from 2.13 to 2.30, and in aws-ofi-nccl's. */
#include "transport/nccl-log.h"

#include "base/os/file.h"

#include <string.h>
#include <sys/mman.h>

#define INFO "node1:31:45 [0] NCCL INFO "
#define RECEIVE INFO "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/"
#define TWO_NICS INFO "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB ib0:192.0.2.1<0>\n"

static GArray *read_log(const char *text)
{
    auto_fd int fd = memfd_create("log", 0);
    g_assert_true(file_write_all(fd, text, strlen(text)));
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
    nccl_log_read(nodes, fd);
    return nodes;
}

static void test_each_network_is_told_apart(void)
{
    static const struct {
        const char *log, *words;
        bool sockets;
        Obstacle obstacle;
    } cases[] = {
        { TWO_NICS INFO "Using network IB\n" RECEIVE "IB/0/GDRDMA(PCI)/Shared",
          "NCCL used IB on 2 NICs, with GPUDirect" },
        { INFO "Using network IB\n" RECEIVE "IB/0\n" INFO "Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0",
          "NCCL used IB, without GPUDirect" },
        { INFO "Using network IB\n" RECEIVE "IB/0/GDRDMA\n" INFO
               "Channel 00/0 : 0[1000] -> 8[1000] [send] via NET/IB/0",
          "NCCL used IB, with GPUDirect" },
        { INFO "Using network IBext_v8\n" RECEIVE "IBext_v8/0/GDRDMA\n" RECEIVE "IBext_v8/1",
          "NCCL used IBext_v8, with GPUDirect on only some of its connections" },
        { INFO "NET/IB : Using [0]={[0] mlx5_0:1/RoCE, [1] mlx5_1:1/RoCE} [1]mlx5_bond_0:1:0/RoCE ; OOB "
               "eth0:192.0.2.1<0>\n" INFO "Using network IB\r\n",
          "NCCL used IB on 3 NICs" },
        { INFO "NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)\n" INFO
               "Using network Libfabric\n" RECEIVE "Libfabric/0/GDRDMA",
          "NCCL used Libfabric (efa), with GPUDirect" },
        { INFO "NET/OFI Selected Provider is tcp;ofi_rxm\n" INFO "Using network AWS Libfabric",
          "NCCL used AWS Libfabric (tcp)", true },
        { INFO "NET/IB : No device found.\n" INFO "NET/IB : Using [RO]; OOB eth0:192.0.2.1<0>\n" INFO
               "Using network Socket\n" RECEIVE "Socket/0",
          "NCCL used Socket", true, OBSTACLE_NO_DEVICE },
        { INFO "Failed to open libibverbs.so[.1]\n" INFO "Using network Socket", "NCCL used Socket", true,
          OBSTACLE_NO_LIBRARY },
        { INFO "NCCL_IB_DISABLE set by environment to 1.\n" INFO "Using network Socket", "NCCL used Socket",
          true, OBSTACLE_DISABLED },
        { INFO "NCCL_IB_DISABLE set by environment to 0.\n" INFO "Using network IB\n"
               "node1:31:46 [0] NCCL INFO Using network Socket\n" INFO "Using network IB",
          "NCCL used Socket", true },
        { INFO "Using network Socket\n" INFO "Channel 00/0 : 3[3] -> 4[0] via P2P/MNNVL",
          "NCCL used NVLink between the nodes" },
        { INFO "Using network Socket\n" INFO "Channel 00/0 : 3[3] -> 4[0] via P2P/MNNVL\n" RECEIVE "Socket/0",
          "NCCL used Socket", true },
        { "\n[2026-01-31 12:00:00] node1:31:45 [0] misc/ibvwrap.cc:202 (wrap_ibv_reg_mr) NCCL WARN Call to "
          "ibv_reg_mr failed with error Cannot allocate memory",
          "NCCL's log does not show its network", false, OBSTACLE_LOCKED_MEMORY },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) nodes = read_log(cases[i].log);
        g_autoptr(GArray) again = NULL;
        json_auto_t *saved = json_as_transports.write(&nodes);
        g_assert_true(json_as_transports.read(&again, saved));
        g_assert_cmpuint(again->len, ==, 1);
        const NodeTransport *node = &g_array_index(again, NodeTransport, 0);
        g_autofree char *words = transport_describe(node);
        g_assert_cmpstr(words, ==, cases[i].words);
        g_assert_cmpstr(node->host, ==, "node1");
        g_assert_cmpint(transport_is_sockets(node), ==, cases[i].sockets);
        g_assert_cmpint(node->obstacle, ==, cases[i].obstacle);
    }
}

static void test_hosts_are_kept_apart_behind_any_prefix(void)
{
    g_autofree char *long_line = g_strnfill(40000, 'x');
    g_autofree char *log = g_strconcat("[1,0]<stdout>:gpu-1:7:7 [0] NCCL INFO Using network IB\n", long_line,
                                       "\n 8: gpu-2:7:9 [3] NCCL INFO Using network Socket\n"
                                       "NCCL INFO Using network Broken\n",
                                       NULL);
    g_autoptr(GArray) nodes = read_log(log);
    json_auto_t *saved = json_as_transports.write(&nodes);
    json_auto_t *expected = json_pack("[{ss ss} {ss ss}]", "host", "gpu-1", "network", "IB", "host", "gpu-2",
                                      "network", "Socket");
    g_assert_true(json_equal(saved, expected));
}

static void test_only_rings_over_nvlink_have_a_plan(void)
{
    static const struct {
        const char *line;
        double planned;
    } cases[] = {
        { INFO "Pattern 4, crossNic 0, nChannels 16, bw 24.000000/24.000000, type NVL/PIX, sameChannels 0",
          384 },
        { INFO "Pattern 4, crossNic 1, nChannels 2, speed 24.000000/12.000000, type LOC/PHB, sameChannels 1",
          24 },
        { INFO "Pattern 4, crossNic 0, nChannels 2, bw 10.000000/10.000000, type SYS/PIX, sameChannels 1",
          0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) nodes = read_log(cases[i].line);
        g_assert_cmpfloat(g_array_index(nodes, NodeTransport, 0).planned, ==, cases[i].planned);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nccl-log/each-network-is-told-apart", test_each_network_is_told_apart);
    g_test_add_func("/nccl-log/hosts-are-kept-apart-behind-any-prefix",
                    test_hosts_are_kept_apart_behind_any_prefix);
    g_test_add_func("/nccl-log/only-rings-over-nvlink-have-a-plan", test_only_rings_over_nvlink_have_a_plan);
    return g_test_run();
}
