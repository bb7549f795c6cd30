/* The kernel log's rules line by line, and what those and the host's make of a node before and after a load.
 */
#include "base/text.h"
#include "check/health/inspection.h"
#include "check/health/kernel-log.h"
#include "check/health/log-search.h"

#define XID(address, code) "NVRM: Xid (PCI:0000:" address ":00): " code ", text"

/* One line for each finding. ITEMS and those from BEFORE, which may be NULL, are in a snapshot's format. */
static char *judge(void (*rules)(const Inspection *), const char *items, const char *before, Since since)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Snapshot) now =
        snapshot_parse(g_strconcat(SNAPSHOT_START "1\n", items, "\n" SNAPSHOT_END, NULL), NULL);
    g_autoptr(Snapshot) earlier =
        before ? snapshot_parse(g_strconcat(SNAPSHOT_START "1\n", before, NULL), NULL) : NULL;
    Node *node = node_new(pool, "node");
    node->findings = pool_array(pool);
    rules(&(Inspection){ now, earlier, 600, since, node, pool });
    GString *text = g_string_new(NULL);
    EACH(const Finding, finding, node->findings)
        g_string_append_printf(text, "%s %s|%s\n", health_name(finding->health), layer_name(finding->layer),
                               finding->message);
    return g_string_free(text, FALSE);
}

/* FINDINGS, which this frees, has one line for each of EXPECTED, in order, that has that text. */
static void assert_findings(char *findings, const char *const *expected)
{
    g_auto(GStrv) lines = g_strsplit(g_strchomp(findings), "\n", -1);
    bool right = g_strv_length(lines) == g_strv_length((char **)expected);
    for (size_t i = 0; right && expected[i]; i++)
        right = strstr(lines[i], expected[i]);
    if (!right)
        g_error("expected '%s' and so on, but found:\n%s", expected[0], findings);
    g_free(findings);
}

static void assert_row(const char *kind, const char *said, const char *log)
{
    /* The search strides, so where a mark lies must not matter. */
    for (int padding = 0; padding < 4; padding++) {
        g_autofree char *lines = text_replace(log, "\n", "\n| ");
        g_autofree char *items =
            g_strdup_printf("read " KEY_KMSG "\n| 6,0,0,-;start%*s\n| %s", padding, "", lines);
        char *findings = judge(health_judge_kernel_log, items, NULL, (Since){ 0 });
        if (!g_str_has_prefix(findings, kind))
            g_error("expected '%s' for '%s', but found:\n%s", kind, log, findings);
        assert_findings(findings, WORDS(said));
    }
}

static void test_each_line_has_its_meaning_and_each_rule_its_line(void)
{
    g_autofree char *table = NULL;
    g_assert_true(g_file_get_contents(SOURCE_DIR "/tests/fixtures/health/log-lines.txt", &table, NULL, NULL));
    g_auto(GStrv) rows = g_strsplit(g_strchomp(table), "\n", -1);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (char **row = rows; *row; row++) {
        if (**row == '#')
            continue;
        g_auto(GStrv) fields = g_strsplit(*row, "|", 3);
        g_autofree char *log = g_strcompress(fields[2]);
        assert_row(fields[0], fields[1], log);
        LogMatch match;
        for (const char *at = log; log_search(&at, strchr(log, '\0'), &match);)
            g_hash_table_add(used, (void *)match.rule);
    }
    for (const LogRule *rule = log_rules; rule->mark; rule++)
        if (!g_hash_table_contains(used, rule))
            g_error("no line tests the rule for '%s' and '%s'", rule->mark, rule->pattern);
}

#define BOOT "read " KEY_KMSG "\n| 6,0,0,-;Linux version 6\n| 4,1,5000000,-;" XID("01", "48") "\n"
#define UPTIME "read /proc/uptime = 9000\n"

static void test_lines_of_the_load_count_whatever_since_says(void)
{
    const char *after = UPTIME BOOT "| 4,2,8500000000,-;" XID("02", "79");
    assert_findings(judge(health_judge_kernel_log, after, BOOT, (Since){ .seconds = 1 }),
                    WORDS("Xid 79, it fell off the bus (1 line in the log, 1 during the load)"));
    assert_findings(judge(health_judge_kernel_log, after, NULL, (Since){ .seconds = 1 }),
                    WORDS("pass kernel|the kernel log shows no fault within --since"));
    assert_findings(
        judge(health_judge_kernel_log, after, "read /proc/uptime = 8400", (Since){ .seconds = 1 }),
        WORDS("1 during the load"));
}

static void test_what_the_load_overwrote_is_taken_from_the_earlier_log(void)
{
    assert_findings(
        judge(health_judge_kernel_log, "read " KEY_KMSG " = 6,2,9000000,-;next", BOOT, (Since){ 0 }),
        WORDS("Xid 48"));
    assert_findings(judge(health_judge_kernel_log, "read " KEY_KMSG " = 4,1,5000000,-;" XID("01", "48"), BOOT,
                          (Since){ 0 }),
                    WORDS("Xid 48, an uncorrectable memory error (1 line in the log)"));
    assert_findings(
        judge(health_judge_kernel_log, "read " KEY_KMSG " = 6,70,9000000,-;later", BOOT, (Since){ 0 }),
        WORDS("Xid 48",
              "unknown kernel|part of the kernel log from the time of the load has been overwritten"));
}

#define LOST "| Jan 10 10:50:00 n1 systemd-networkd[900]: eno1: Lost carrier\n"

static void assert_flaps(const char *between, const char *expected)
{
    g_autofree char *items =
        g_strconcat("read " KEY_SAVED_LOG "\n| Jan 10 10:00:00 n1 kernel: start\n" LOST LOST LOST "| ",
                    between, "\n" LOST LOST "|", NULL);
    assert_findings(judge(health_judge_kernel_log, items, NULL, (Since){ 0 }), WORDS(expected));
}

static void test_a_link_flaps_only_within_one_boot_of_its_host(void)
{
    assert_flaps("Jan 10 10:50:00 n1 kernel: [    0.000000] Linux version 5.15.0", "pass kernel");
    assert_flaps("-- Boot 0f --", "pass kernel");
    assert_flaps("-- Reboot --", "pass kernel");
    assert_flaps("Jan 10 10:50:00 n2 kernel: Linux version 5.15.0",
                 "on n1, interface eno1: its link is flapping");
    assert_flaps("Jan 10 10:50:00 n1 agent[7]: Linux version 5.15.0", "its link is flapping");
    assert_row(
        "pass kernel", "",
        "[ 50.000000] ib6: Lost carrier\n[ 60.000000] ib6: Lost carrier\n[ 70.000000] ib6: Lost carrier\n"
        "[ 50.000000] ib6: Lost carrier\n[ 60.000000] ib6: Lost carrier");
}

static void assert_host(const char *items, const char *before, const char *const *expected)
{
    assert_findings(judge(health_judge_host, items, before, (Since){ 0 }), expected);
}

#define DIMM(corrected)                                                                                      \
    "read /sys/devices/system/edac/mc/mc0/ue_count = 0\n"                                                    \
    "read /sys/devices/system/edac/mc/mc0/ce_count = " corrected "\n"                                        \
    "read /sys/devices/system/edac/mc/mc0/dimm0/dimm_label = A1\n"                                           \
    "read /sys/devices/system/edac/mc/mc0/dimm0/dimm_ce_count = " corrected

static void test_corrected_memory_errors_are_judged_by_their_increase(void)
{
    assert_host(DIMM("5000"), DIMM("5000"), WORDS("pass memory"));
    assert_host(DIMM("5002"), DIMM("5000"), WORDS("warn memory|DIMM A1: 2 corrected errors during the load"));
    assert_host(DIMM("7000"), DIMM("5000"),
                WORDS("fail memory|DIMM A1: 2000 corrected errors during the load"));
}

static void test_a_process_is_stuck_only_if_it_never_ran(void)
{
    const char *before = "read " KEY_BLOCKED "\n| 41 7 ls\n| 42 100 tar";
    assert_host(
        "read " KEY_BLOCKED "\n| 41 7 ls\n| 42 900 tar\n| 43 1 df", before,
        WORDS("fail kernel|1 process was stuck in the kernel through both snapshots, such as ls (PID 41)"));
    assert_host("read " KEY_BLOCKED " = 42 900 tar", before, (const char *[]){ NULL });
}

static void test_a_disk_that_goes_and_a_new_event_are_noticed(void)
{
    assert_host("", "read /sys/block/sdb/size = 8", WORDS("warn disk|disk sdb went away during the load"));
    assert_host(
        "read " KEY_IPMI_EVENTS " = 2 | Pre-Init | 0000000012 | Processor CPU1 | IERR | Asserted",
        "read " KEY_IPMI_EVENTS " = SEL has no entries",
        WORDS(
            "fail chassis|the BMC logged \"Processor CPU1: IERR\" at Pre-Init 0000000012, during the load"));
}

static void test_a_full_volume_of_a_container_only_warns(void)
{
    static const char *const rows[][2] = {
        { "warn disk", "/var/lib/kubelet/pods/1a/volumes/kubernetes.io~csi/pvc-1/mount" },
        { "warn disk", "/data/k/plugins/kubernetes.io/csi/ebs.csi.aws.com/0f/globalmount" },
        { "warn disk", "/var/lib/docker/volumes/db/_data" },
        { "warn disk", "/home/ada/.local/share/containers/storage/volumes/db/_data" },
        { "fail disk", "/var/lib/kubelet" },
        { "fail disk", "/var/lib/kubelet/pods" },
        { "fail disk", "/var/lib/docker/volumes" },
        { "fail disk", "/bootstrap" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *items =
            g_strdup_printf("read " KEY_MOUNTS " = 90 29 8:16 / %s rw - ext4 /dev/sdb rw\n"
                            "read " KEY_STATVFS "%s = 1e10 0 6e5 5e5",
                            rows[i][1], rows[i][1]);
        assert_host(items, NULL, WORDS(rows[i][0]));
    }
}

static void test_each_state_of_a_sensor_has_its_meaning(void)
{
    static const char *const rows[][2] = {
        { "fail chassis", "32.1 | Presence Detected, Memory Device Disabled" },
        { "fail chassis", "32.1 | Correctable ECC, Parity" },
        { "fail chassis", "7.1 | Drive Present, In Failed Array" },
        { "fail chassis", "7.1 | Drive Present, In Critical Array" },
        { "fail chassis", "3.1 | Presence detected, Disabled" },
        { "fail chassis", "3.1 | FRB2/Hang in POST failure" },
        { "warn chassis", "3.1 | Presence detected, Throttled" },
        { "warn chassis", "7.1 | Drive Present, Rebuild In Progress" },
        { "warn chassis", "40.1 | Failed, Presence Detected" },
        { "warn chassis", "10.1 | AC out-of-range, but present" },
        { "pass chassis", "7.1 | Drive Present, Hot Spare, Parity Check In Progress" },
        { "pass chassis", "11.1 | Disabled" },
        { "pass chassis", "7.1 | Limit Not Exceeded" },
        { "pass chassis", "7.1 | Fully Redundant" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *items = g_strconcat(
            "read " KEY_IPMI_EVENTS "\nread " KEY_IPMI_SENSORS " = A | c9h | ok | ", rows[i][1], NULL);
        assert_host(items, NULL, WORDS(rows[i][0]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/log/lines", test_each_line_has_its_meaning_and_each_rule_its_line);
    g_test_add_func("/log/load", test_lines_of_the_load_count_whatever_since_says);
    g_test_add_func("/log/overwritten", test_what_the_load_overwrote_is_taken_from_the_earlier_log);
    g_test_add_func("/log/boots", test_a_link_flaps_only_within_one_boot_of_its_host);
    g_test_add_func("/host/volumes", test_a_full_volume_of_a_container_only_warns);
    g_test_add_func("/host/sensors", test_each_state_of_a_sensor_has_its_meaning);
    g_test_add_func("/host/edac", test_corrected_memory_errors_are_judged_by_their_increase);
    g_test_add_func("/host/stuck", test_a_process_is_stuck_only_if_it_never_ran);
    g_test_add_func("/host/changes", test_a_disk_that_goes_and_a_new_event_are_noticed);
    return g_test_run();
}
