/* Machines that we do not have, as trees of /proc and /sys. */
#include "node/inventory.h"
#include "base/os/cgroup.h"
#include "base/os/file.h"
#include "base/text.h"
#include "node/machine.h"

#include <math.h>

/* A directory with those files, given as path, content, path, content... */
static char *make_tree(const char *const *files)
{
    char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL), *dir = g_path_get_dirname(path);
        g_assert_true(file_make_dirs(dir, NULL) && file_write(path, files[1], 0644, NULL));
    }
    return root;
}

#define TREE(...) make_tree(WORDS(__VA_ARGS__))

static void test_v2_takes_the_tightest_ancestor(void)
{
    g_autofree char *root =
        TREE("proc/self/cgroup", "0::/pods/pod1/box\n", "proc/self/mountinfo",
             "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n",
             "sys/fs/cgroup/pods/pod1/box/cpu.max", "max 100000\n", "sys/fs/cgroup/pods/pod1/cpu.max",
             "25000 50000\n", "sys/fs/cgroup/pods/cpu.max", "400000 100000\n",
             "sys/fs/cgroup/pods/memory.max", "1048576\n");
    g_assert_cmpfloat(cgroup_cpu_quota(root), ==, 0.5);
    g_assert_cmpfloat(cgroup_memory_limit(root), ==, 1048576);
    json_auto_t *host = inventory_take(root);
    g_assert_cmpfloat(json_figure_at(host, "usable_cpus"), ==, 0.5);
    g_autoptr(Pool) pool = pool_new();
    g_assert_cmpint(node_cpu_count(machine_node(pool, &(MachineRequest){ root })), ==, 1);
    file_remove_tree(root, NULL);
}

static void test_v1_inside_a_container_that_sees_only_its_own_group(void)
{
    g_autofree char *root =
        TREE("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n0::/\n",
             "proc/self/mountinfo",
             "40 39 0:30 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "41 39 0:31 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
             "42 39 0:32 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
             "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "150000\n",
             "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n",
             "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    g_assert_cmpfloat(cgroup_cpu_quota(root), ==, 1.5);
    g_assert_true(isinf(cgroup_memory_limit(root)));
    file_remove_tree(root, NULL);
}

#define CPU(n, socket, siblings)                                                                             \
    "sys/devices/system/cpu/cpu" n "/topology/physical_package_id", socket,                                  \
        "sys/devices/system/cpu/cpu" n "/topology/thread_siblings_list", siblings,                           \
        "sys/devices/system/cpu/cpu" n "/cpufreq/scaling_governor", "powersave\n"

static void test_a_two_socket_machine_with_a_gpu(void)
{
    g_autofree char *root = TREE(CPU("0", "0", "0,2"), CPU("1", "1", "1,3"), CPU("2", "0", "0,2"),
                                 CPU("3", "1", "1,3"), "sys/devices/system/cpu/online", "0-3\n",
                                 "proc/cpuinfo", "model\t\t: 85\nmodel name\t: Xeon 9\n", "proc/meminfo",
                                 "MemTotal:   2048 kB\n", "sys/class/drm/renderD128/device/vendor",
                                 "0x8086\n", "sys/class/drm/renderD129/device/vendor", "0x1002\n");
    json_auto_t *host = inventory_take(root);
    g_autofree char *topology = json_format(json_at(host, "topology"), STYLE_COMPACT);
    g_assert_cmpstr(topology, ==, "{\"sockets\":2,\"cores\":2,\"threads\":4,\"numa_nodes\":null}");
    g_assert_cmpstr(json_text_at(host, "cpu.model"), ==, "Xeon 9");
    g_assert_cmpstr(json_text_at(host, "governor"), ==, "powersave");
    g_assert_cmpfloat(json_figure_at(host, "memory"), ==, 2 * MIB);
    g_assert_cmpstr(json_text_at(host, "gpus.vendor"), ==, "amd");
    file_remove_tree(root, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inventory/v2-takes-the-tightest-ancestor", test_v2_takes_the_tightest_ancestor);
    g_test_add_func("/inventory/v1-inside-a-container-that-sees-only-its-own-group",
                    test_v1_inside_a_container_that_sees_only_its_own_group);
    g_test_add_func("/inventory/a-two-socket-machine-with-a-gpu", test_a_two_socket_machine_with_a_gpu);
    return g_test_run();
}
