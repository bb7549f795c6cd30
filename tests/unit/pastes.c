/* What people paste into tickets, as `seatrial check --from` judges it. The samples are the fuzzer's seeds.
 */
#include "base/text.h"
#include "check/check.h"

#define XID "[ 7613.900000] NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.\n"
#define REFUSED "refused"

/* A healthy sample, and an edit that breaks it. */
static const struct {
    const char *file, *pattern, *replacement, *fault;
} samples[] = {
    { "smi-table.txt", " 34C", "ERR!",
      "GPU 0 (0000:17:00.0): the driver answers with an error when asked for: temperature" },
    { "smi-table-old.txt", " 0 \\|", " 2 |", "GPU 0 (0000:06:00.0): 2 uncorrected memory errors" },
    { "nvlinks.txt", "(?s)(GPU-b.*?Link 2: )25 GB/s", "\\1<inactive>",
      "GPU 1 (GPU-b): 2 of 3 NVLinks are up" },
    { "ibstat.txt", "State: Active", "State: Initializing",
      "mlx5_1 port 1 has a link, but no subnet manager" },
    { "ibstatus.txt", "4: ACTIVE", "1: DOWN",
      "mlx5_0 port 1 is down (DOWN, LinkUp), though a subnet manager" },
    { "ibv-devinfo.txt", "PORT_ACTIVE .4.", "PORT_INIT (2)",
      "mlx5_0 port 1 has a link, but no subnet manager" },
    { "lspci.txt", "\\(downgraded\\), Width x16", "(downgraded), Width x4",
      "GPU 0000:3b:00.0: the link to 0000:3a:00.0 runs at 16 GT/s x4" },
    { "describe.txt", "(?s)(Allocatable:.*?gpu: +)8", "\\g<1>7", "only 7 of its 8 GPU devices are healthy" },
    { "bug-report.txt", "Pending( +): No", "Pending\\1: Yes", "a bad memory row waits to be remapped" },
};

static char *sample(const char *name)
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/fuzz/seeds/check-saved", name, NULL);
    char *text;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* The verdict, and then a line "NODE: STATUS MESSAGE" for each finding. */
static char *judge(const char *text)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Checkup) checkup = checkup_new();
    g_autoptr(Error) err = NULL;
    SuiteNeeds *needs = suite_needs_new(pool, NULL, NULL);
    suite_needs_parse(needs, NULL);
    SavedFacts saved = { cluster_new(needs), pool_array(pool), checkup->whole };
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    bool read = saved_read_stream(&saved, "paste", file, &err);
    fclose(file);
    if (!read)
        return g_strdup_printf(REFUSED "\n%s\n", err->message);
    saved_finish(&saved);
    check_saved(checkup, needs, &saved);
    checkup_finish(checkup);
    GString *said = g_string_append_c(g_string_new(verdict_name(checkup->verdict)), '\n');
    g_ptr_array_add(checkup->nodes, checkup->whole);
    EACH(const Subject, node, checkup->nodes)
        EACH(const Finding, finding, node->findings)
            g_string_append_printf(said, "%s: %s %s\n", node->name ?: "all", health_name(finding->health),
                                   finding->message);
    return g_string_free(said, FALSE);
}

/* PATTERN is a glob for part of one finding. With a "!" before it, no finding may match. */
static void expect(const char *text, const char *verdict, const char *pattern)
{
    g_autofree char *said = judge(text);
    g_autofree char *glob = g_strconcat("*", pattern + (*pattern == '!'), "*", NULL);
    g_auto(GStrv) lines = g_strsplit(said, "\n", -1);
    bool found = false;
    for (char **line = lines + 1; *line; line++)
        found |= g_pattern_match_simple(glob, *line);
    if (text_is(lines[0], verdict) && found != (*pattern == '!'))
        return;
    g_printerr("%s\n-- wanted %s with '%s', and got %s\n", text, verdict, pattern, said);
    g_test_fail();
}

/* Puts PREFIX before each line of TEXT, with HOST in place of "@H" and its last digit in place of "@R". */
static char *prefixed(const char *text, const char *prefix, const char *host)
{
    g_autofree char *named = text_replace(prefix, "@H", host),
                    *ranked = text_replace(named, "@R", strchr(host, '\0') - 1);
    return text_replace(text, "(?m)^", ranked);
}

static char *interleaved(const char *one, const char *other)
{
    g_auto(GStrv) first = g_strsplit(one, "\n", -1), second = g_strsplit(other, "\n", -1);
    GString *text = g_string_new(NULL);
    for (guint i = 0; first[i] && second[i] && first[i + 1]; i++)
        g_string_append_printf(text, "%s\n%s\n", first[i], second[i]);
    return g_string_free(text, FALSE);
}

static void test_each_kind_passes_and_its_fault_fails_however_it_is_wrapped(void)
{
    static const char *const edits[][2] = {
        { "\\A", "" },
        { "(?m)^", "> " },
        { "(?m)^", ">> " },
        { "(?m)^", "    " },
        { "(?m)^", "2026-01-31T12:00:00.123456789Z " },
        { "(?m)^", "2026-01-31T12:00:00.123456789Z stdout F " },
        { "(?m)^", "[2026-01-31 12:00:01] " },
        { "(?m) +$", "" },
        { "\\n", "\r\n" },
        { "\\n", "\n\n" },
        { " ", "\u00a0" },
        { "\\A", "\ufeffHello,\n\nthe job failed with an error. Is it down?\n\ufeff[root@gpu7 ~]# ./look\n" },
        { "(?s).+", "From: a@example.org\nSubject: GPU failed\n\n```console\n\\0```\nThanks,\nSam\n" },
        { "(?s)(.+)\\n", "```\\1```\n" },
        { "(?s).+", "{noformat}\n\\0{noformat}\n" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        for (size_t e = 0; e < G_N_ELEMENTS(edits); e++) {
            g_autofree char *healthy = sample(samples[i].file),
                            *broken = text_replace(healthy, samples[i].pattern, samples[i].replacement);
            g_autofree char *good = text_replace(healthy, edits[e][0], edits[e][1]),
                            *bad = text_replace(broken, edits[e][0], edits[e][1]);
            expect(good, "pass", "!does not read");
            expect(bad, "fail", samples[i].fault);
        }
}

static void test_the_hosts_of_a_launcher_are_nodes(void)
{
    static const struct {
        const char *prefix, *heading, *name;
    } launchers[] = {
        { "@H: ", NULL, "gpu2" },
        { "> @H: ", NULL, "gpu2" },
        { " @R: ", NULL, "paste[2]" },
        { "[1,@R]<stdout>:", NULL, "paste[2]" },
        { "[prterun-login-7@1,@R]<stdout>: ", NULL, "paste[2]" },
        { "[@R] ", NULL, "paste[2]" },
        { "[pod/@H/main] 2026-01-31T12:00:00.1Z ", NULL, "pod/gpu2/main" },
        { "@H  | ", NULL, "paste[gpu2]" },
        { NULL, "----------------\n@H\n----------------\n", "gpu2" },
        { NULL, "---------------\n@H,x[@R-@R] (2)\n---------------\n", "x2" },
        { NULL, "@H | CHANGED | rc=0 >>\n", "gpu2" },
        { NULL, "[@R] 12:00:01 [SUCCESS] root@@H:22\n", "gpu2" },
        { NULL, "(base) me@@H:~$ ./look\n", "gpu2" },
        { NULL, "[me@login ~]$ ssh -i key root@@H ./look\n", "gpu2" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        for (size_t l = 0; l < G_N_ELEMENTS(launchers) && !text_is(samples[i].file, "describe.txt"); l++) {
            g_autofree char *healthy = sample(samples[i].file),
                            *broken = text_replace(healthy, samples[i].pattern, samples[i].replacement);
            g_autofree char *fault = g_strdup_printf("%s: fail *%s", launchers[l].name, samples[i].fault);
            for (int sick = 0; sick < 2; sick++) {
                const char *second = sick ? broken : healthy, *prefix = launchers[l].prefix;
                g_autofree char *one = prefixed(prefix ? healthy : "\n", prefix ?: "", "gpu1"),
                                *two = prefixed(prefix ? second : "\n", prefix ?: "", "gpu2");
                g_autofree char *above_one = prefixed("\n", launchers[l].heading ?: "", "gpu1"),
                                *above_two = prefixed("\n", launchers[l].heading ?: "", "gpu2");
                g_autofree char *text =
                    prefix ? interleaved(one, two) : g_strconcat(above_one, healthy, above_two, second, NULL);
                expect(text, sick ? "fail" : "pass", sick ? fault : "!does not read");
                expect(text, sick ? "fail" : "pass", "!1*: fail ");
            }
        }
}

/* Each text is its parts joined. A part that ends in .txt is a sample, and "~PATTERN~REPLACEMENT" edits the
 * part before it. */
typedef struct {
    const char *verdict, *finding, *parts[8];
} Ticket;

static void expect_tickets(const Ticket *tickets)
{
    for (const Ticket *ticket = tickets; ticket->verdict; ticket++) {
        g_autoptr(GPtrArray) parts = words_new();
        for (const char *const *part = ticket->parts; *part; part++) {
            if (**part != '~') {
                g_ptr_array_add(parts, g_str_has_suffix(*part, ".txt") ? sample(*part) : g_strdup(*part));
                continue;
            }
            g_auto(GStrv) edit = g_strsplit(*part + 1, "~", 2);
            g_autofree char *before = parts->pdata[parts->len - 1];
            parts->pdata[parts->len - 1] = text_replace(before, edit[0], edit[1]);
            g_assert_cmpstr(parts->pdata[parts->len - 1], !=, before);
        }
        g_autofree char *text = g_strjoinv("", (char **)words_end(parts));
        expect(text, ticket->verdict, ticket->finding);
    }
}

#define TABLE "smi-table.txt"
#define ROW(index)                                                                                           \
    "|   " #index "  NVIDIA H100 80GB HBM3  On  |   00000000:1" #index                                       \
    ":00.0 Off |  0 |\n| N/A 34C P0 61W / 700W | 1MiB / 81559MiB | 0% Default |\n+---+\n"
#define SEVEN ROW(0) ROW(1) ROW(2) ROW(3) ROW(4) ROW(5) ROW(6)
#define CARD(index) "1" #index ":00.0 3D controller: NVIDIA Corporation GH100 [H100 SXM5 80GB] (rev a1)\n"
#define SEVEN_CARDS CARD(0) CARD(1) CARD(2) CARD(3) CARD(4) CARD(5) CARD(6)
#define SWITCH(revision) "05:00.0 Bridge: NVIDIA Corporation GH100 [H100 NVSwitch] (rev " revision ")\n"
#define RULE "----------------\n"
#define ON(host) "~(?m)^~" host ": "

// clang-format off
static void test_the_plain_table(void)
{
    expect_tickets((const Ticket[]){
        { "pass", "NVIDIA 610.47, for CUDA up to 13.3", { TABLE, "~Driver Version: 570.86.15~KMD Version: 610.47", "~CUDA Version: 12.8~CUDA UMD Version: 13.3" } },
        { "pass", "1 of them in MIG mode", { TABLE, "~ +~ " } },
        { "pass", "in use by python (pid 4242, 178 MiB)", { "smi-table-old.txt" } },
        { "pass", "in use by train (pid 77, 2", { TABLE, "~No running processes found~1 2 0 77 C train 2048MiB" } },
        { "pass", "ECC is off", { TABLE, "~    0 \\|\\n\\| N/A~ Off* |\n| N/A" } },
        { "pass", "it is at 93 C", { TABLE, "~34C~93C" } },
        { "pass", "may lack GPUs", { TABLE, "~(?s)\\n\\n.*~\n" } },
        { "pass", "2 NVIDIA GPUs answer", { TABLE, "~(?m)^~#" } },
        { "pass", "2 NVIDIA GPUs answer", { TABLE, "~(?m)^~(worker pid=7) " } },
        { "pass", "2 NVIDIA GPUs answer", { TABLE, "~(?m)^~Jan  3 12:00:01 gpu7 prolog[12]: " } },
        { "fail", "GPU 1 (0000:3B:00.0): 3 uncorrected", { TABLE, "~42      0~42      3" } },
        { "fail", "when asked for: power", { TABLE, "~61W~Unknown Error" } },
        { "fail", "its compute mode prohibits", { TABLE, "~Default~Prohibited" } },
        { "fail", "paste: fail Unable to determine", { "Unable to determine the device handle for GPU2: 0000:C1:00.0: Unknown Error\n", TABLE } },
        { "fail", "GPU 1 (0000:3B:00.0): its InfoROM", { TABLE, "WARNING: infoROM is corrupted at gpu 0000:3B:00.0\n" } },
        { "fail", "paste:*: fail *temperature", { TABLE, TABLE, "~34C~ERR!" } },
        { "not-judged", "describes only 2 of the 3 GPUs", { TABLE, "~\\|   1  NVIDIA~|   2  NVIDIA" } },
        { "not-judged", "paste:3: nvidia-smi's table is cut short", { TABLE, "~(?s)\\| N/A   36C.*~" } },
        { "not-judged", "a row that was not understood", { TABLE, "~34C~hot" } },
        { "not-judged", "7 x NVIDIA H100 80GB HBM3, which come on boards", { SEVEN } },
        { "not-judged", "shows only 7 of the 8 NVIDIA GPUs on its bus", { SEVEN, SEVEN_CARDS CARD(7) } },
        { "fail", "which come on boards", { SEVEN, SEVEN_CARDS } },
        { "pass", "8 NVIDIA GPUs answer", { SEVEN ROW(7), SEVEN_CARDS CARD(7) SWITCH("a1") } },
        { "fail", "b2: fail it has 7 GPUs, where nodes like it have 8", { SEVEN ROW(7), ON("b1"), SEVEN, ON("b2") } },
        { 0 } });
}

static void test_ports_links_and_the_bus(void)
{
    expect_tickets((const Ticket[]){
        { "pass", "2 of 3 ports are active: 2 at 200", { "ibv-devinfo.txt", "ibstat.txt", "ibstatus.txt" } },
        { "fail", "mlx5_1 port 1 is down", { "ibstat.txt", "ibstatus.txt", "~4: ACTIVE~1: DOWN" } },
        { "pass", "2 of 3 ports are active", { "ibstat.txt", "~(?m)^(?!CA |\\t\\tState|\\t\\tRate).*\\n~" } },
        { "pass", "2 of 3 ports are active", { "ibstat.txt", "~\\t~" } },
        { "pass", "what a bad link falls back to", { "ibv-devinfo.txt", "~4X .2.~1X (1)" } },
        { "pass", "2 of 2 ports", { "ibstatus.txt", "~'mlx5_1' port 1~'mlx5_0' port 2" } },
        { "not-judged", "mlx5_1 is cut short", { "ibstatus.txt", "~(?s)(0xd.*ACTIVE\\n).*~\\1" } },
        { "not-judged", "the state of mlx5_9 port 1 cannot be read", { "ibstat.txt", "CA 'mlx5_9'\n" } },
        { "not-judged", "ibpanic", { "ibstat.txt", "ibpanic: [7] main: stat of IB device 'mlx5_3' failed: No such file\n" } },
        { "fail", "b2: fail it has 2 active RDMA ports, where nodes like it have 3", { "ibstat.txt", "~Down~Active", "~Polling~LinkUp", ON("b1"), "ibstat.txt", ON("b2") } },
        { "fail", "2 of 3 NVLinks are up", { "nvlinks.txt", "~Link 2: 25 GB/s~Link 2: <inactive>", "nvlinks.txt" } },
        { "fail", "5000 NVLink replays", { "nvlinks.txt", "~Replay Errors: 0~Replay Errors: 5000", "nvlinks.txt" } },
        { "not-judged", "paste:10: *Link 0: Replay Errors: Unknown Error", { "nvlinks.txt", "~Replay Errors: 0~Replay Errors: Unknown Error" } },
        { "pass", "!all: ", { TABLE, "nvlinks.txt", "ibstat.txt", "lspci.txt", "~3D controller .0302.~Non-Volatile memory controller" } },
        { "fail", "GPU 0000:10:00.0 is listed, but does not answer", { CARD(0), "~rev a1~rev ff" } },
        { "fail", "GPU 0000:3b:00.0 is listed, but does not answer", { "3b:00.0 0302: 10de:2330 (rev ff)\n" } },
        { "fail", "is listed, but does not answer", { "lspci.txt", "3b:00.0 3D controller: NVIDIA Corporation GH100 (rev ff)\n" } },
        { "fail", "NVSwitch 0000:05:00.0 is listed, but does not answer", { SEVEN_CARDS CARD(7) SWITCH("ff") } },
        { "fail", "its bus has 7 GPUs, where a board with NVSwitches has 8", { SEVEN_CARDS SWITCH("a1") } },
        { "pass", "1 uncorrected PCIe error", { "lspci.txt", "\t\tUESta:\tDLP- CmpltTO+ UnsupReq+\n" } },
        { "pass", "!PCIe error", { "lspci.txt", "\t\tUESta:\tDLP- CmpltTO- UnsupReq+\n" } },
        { "pass", "1 GPU (16 GT/s x16)", { "lspci.txt", "~(?m)^\\t+~" } },
        { "pass", "!fail", { "lspci.txt", "~Intel Corporation~Red Hat, Inc. QEMU", "~downgraded., Width x16~downgraded), Width x8" } },
        { "not-judged", "is downgraded, and lspci's other lines", { TABLE, "lspci.txt", "~.*LnkCap.*\\n~" } },
        { 0 } });
}

static void test_described_nodes_and_bug_reports(void)
{
    expect_tickets((const Ticket[]){
        { "fail", "gpu02: fail it is not Ready: kubelet is posting", { "describe.txt", "\n\n", "describe.txt", "~gpu01~gpu02", "~Ready            True ~Ready            False" } },
        { "fail", "gpu01#2: fail *KernelDeadlock", { "describe.txt", "describe.txt", "~Deadlock   False~Deadlock   True " } },
        { "pass", "!#2", { "describe.txt", "describe.txt" } },
        { "pass", "cordon", { "describe.txt", "~false~true" } },
        { "pass", "warn it has had the event Rebooted: boot id 7", { "describe.txt", "  Warning  Rebooted  5m (x2 over 1h)  kubelet  boot id 7\n" } },
        { "not-judged", "the event GPUUnhealthy", { "describe.txt", "  Warning  GPUUnhealthy  5m  monitor  lost\n" } },
        { "fail", "only 7 of its 8", { "Capacity:\n  nvidia.com/gpu: 8\n--\nAllocatable:\n  nvidia.com/gpu: 7\n" } },
        { "fail", "only 7 of its 8", { "list.yaml", "describe.txt", "~(?s)(Allocatable:.*?gpu: +)8~\\g<1>7" } },
        { "not-judged", "Reason:  Error", { "describe.txt", "\nName:  pod\nNamespace:  default\n  Reason:  Error\n" } },
        { "fail", "Xid 79", { "bug-report.txt", "~dmesg:\\n~dmesg:\n" XID } },
        { "pass", "the end of the bug report is missing", { "bug-report.txt", "~End of NVIDIA.*~" } },
        { "not-judged", "ends before nvidia-smi's report", { "bug-report.txt", "~(?s)/usr/bin/nvidia-smi.*~" } },
        { "pass", "!fail", { "bug-report.txt", "~fpu~fpu hypervisor", "~downgraded., Width x16~downgraded), Width x8" } },
        { 0 } });
}

static void test_what_was_not_judged_is_never_silent(void)
{
    expect_tickets((const Ticket[]){
        { "pass", "paste:37: 3 lines of output that seatrial does not read", { TABLE, "$ free -g\n   total  used\nMem:  10  1\nSwap:  0  0\n" } },
        { "pass", "does not read", { TABLE, "\nRX:  bytes 10  errors 0\nfailed units: none\n" } },
        { "pass", "does not read", { TABLE, "$ nvidia-smi topo -m\n\tGPU0\tGPU1\nGPU0\t X \tNV12\n" } },
        { "pass", "!all: ", { TABLE, "$ dmesg | grep Xid\n$ \n" } },
        { "pass", "no fault", { "usb 1-1: new device\nNVRM: loading\nACPI: probe failed: error -2\nfoo: bar  baz\n" } },
        { "not-judged", "paste:38: this speaks of trouble*PSU2", { TABLE, "\nPSU1 | ok\nPSU2 | Failure detected\n" } },
        { "not-judged", "this speaks of trouble", { TABLE, "We saw Xid 79 here last night.\n" } },
        { "not-judged", "this output of ipmitool was not read", { TABLE, "# ipmitool sel list\n1 | 01/05 | Memory\n" } },
        { "not-judged", "this output of rocm-smi", { TABLE, "=== ROCm System Management Interface ===\n" } },
        { "not-judged", "this output of nvidia-smi", { "ibstat.txt", "$ nvidia-smi --query-gpu=x --format=csv,noheader\n3\n" } },
        { "not-judged", "nvidia-smi was run, and printed nothing", { "ibstat.txt", "root@a:~# nvidia-smi\n" } },
        { "not-judged", "this output of nvidia-smi", { "ibstat.txt", "$ nvidia-smi\n^C\n" } },
        { "not-judged", "no object of Kubernetes", { TABLE, "{\"card0\": {}}\n" } },
        { "not-judged", "a report of nvidia-smi cannot be read", { "ibstat.txt", "report.txt", "~(?m)^ +~" } },
        { "fail", "Xid 79", { "report.txt", "~(?m)^ +~", XID } },
        { "fail", "Xid 79", { "{\"kind\": \"List\", \"items\": []}\n", XID } },
        { "fail", "Xid 79", { "ibstat.txt", "~\\tPort 1:\\n~\\0" XID } },
        { "not-judged", "b2: *nothing that can be judged: bash: nvidia-smi: command not found", { TABLE, ON("b1"), "b2: bash: nvidia-smi: command not found\n" } },
        { "not-judged", "b2: *exit code 255", { TABLE, ON("b1"), "pdsh@login: b2: ssh exited with exit code 255\n" } },
        { "not-judged", "b1: *exit code 14", { TABLE, ON("b1"), "clush: b1: exited with exit code 14\n" } },
        { "pass", "b1: pass", { "Note: see below\n", TABLE, ON("b1"), "pdsh@login: b1: ssh exited with exit code 1\n" } },
        { "not-judged", "task 1: Exited", { TABLE, ON("0"), "srun: error: b2: task 1: Exited with exit code 9\n" } },
        { "not-judged", "b2: *UNREACHABLE", { "b2 | UNREACHABLE! => {\n    \"msg\": \"No route\"\n}\nb1 | CHANGED | rc=0 >>\n", TABLE } },
        { "not-judged", "b2: *Timed out", { "[1] 12:00:01 [SUCCESS] b1\n", TABLE, "[2] 12:01:01 [FAILURE] b2 Timed out\n" } },
        { "fail", "b1: fail *no subnet manager", { "ok: [b1] => {\n    \"out.stdout_lines\": [\n", "ibstat.txt", "~Active~Armed", "~\\t~\\\\t", "~(?m)^.+~  \"\\0\",", "    ]\n}\n" } },
        { "fail", "b1: fail *no subnet manager", { "b1 | CHANGED | rc=0 | (stdout) ", "ibstat.txt", "~Active~Armed", "~\\n~\\\\n" } },
        { "fail", "west: fail *Xid 79", { "east: [    1.000000] usb 1-1: new device\nwest: " XID } },
        { "not-judged", "a row that was not understood", { TABLE, "+---+\n| Memory | Fail - GPU: 1 |\n" } },
        { "not-judged", "CUDA error", { "ibstat.txt", "\n    CUDA error: unknown\n" } },
        { "not-judged", "describes only 1 of the 2", { "==NVSMI LOG==\nAttached GPUs : 2\nGPU 00000000:17:00.0\n    Compute Mode : Default\n", TABLE } },
        { "not-judged", "too little to say", { SEVEN_CARDS CARD(7) SWITCH("a1") } },
        { "not-judged", "!like it have", { "ibstatus.txt", ON("b1"), "ibstatus.txt", "~(?s)(0xd\\n).*~\\1", ON("b2") } },
        { "pass", "!all: ", { TABLE, "$ nvidia-smi nvlink -s\n" } },
        { "pass", "!does not read", { "b1 | CHANGED | rc=0 >>\n", TABLE } },
        { "not-judged", "b2: *nothing that can be judged", { RULE "b1\n" RULE, TABLE, RULE "pdsh@login\n" RULE "b2: ssh exited with exit code 255\n" } },
        { "fail", "b2: fail *temperature", { TABLE, ON("b[1-2]"), "~b.1-2.(.*) 34C(.*)~b1\\1 34C\\2\nb2\\1ERR!\\2" } },
        { REFUSED, "larger than the limit", { TABLE, ON("b[1-99999]") } },
        { REFUSED, "nothing in it to check; paste:1: this output of DCGM", { "DCGM_FI_DEV_XID_ERRORS 79\n" } },
        { 0 } });
}

#define IB "ibstat.txt"
#define LOGGED "~(?m)^~Jan  5 10:00:00 gpu01 prolog[123]: "
#define BOOTED "Jan  5 09:00:00 gpu01 kernel: Linux version 6.8.0\n"
#define STATES "nvlinks.txt", "~(?s)GPU 0[^\\n]*\\n\\t Link 0: Replay.*~"

static void test_logged_output_hung_tools_and_lesser_hosts(void)
{
    expect_tickets((const Ticket[]){
        { "not-judged", "a program logged", { IB, "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error\n", LOGGED } },
        { "fail", "2 of 3 NVLinks are up", { BOOTED, "nvlinks.txt", "~Link 2: 25 GB/s~Link 2: <inactive>", LOGGED } },
        { "fail", "only 7 of its 8", { TABLE, "describe.txt", "~(?s)(Allocatable:.*?gpu: +)8~\\g<1>7", LOGGED } },
        { "pass", "2 lines of a log from", { BOOTED, "error: Connection refused\nslurmstepd: error: *** JOB 7 CANCELLED ***\n", LOGGED } },
        { "not-judged", "nvidia-smi", { IB, "$ timeout 10 nvidia-smi\n^C\n" } },
        { "not-judged", "nvidia-smi", { IB, "# kubectl exec p -- nvidia-smi 2>&1\n" } },
        { "not-judged", "nvidia-smi", { IB, "$ docker run --gpus all cuda /usr/bin/nvidia-smi\n" } },
        { "not-judged", "nvidia-smi was run", { "$ date; ibstat && nvidia-smi\n", IB, "^C\n" } },
        { "not-judged", "nvidia-smi was run", { IB, "$ nvidia-smi\n" BOOTED } },
        { "pass", "!was run", { IB, "$ which nvidia-smi\n$ ps ax | grep nvidia-smi\n# now run nvidia-smi\n" } },
        { "pass", "!was run", { "$ srun -l nvidia-smi\nsrun: job 7 queued and waiting for resources\n", TABLE, ON("0") } },
        { "pass", "!was run", { "$ pdsh -w b1 nvidia-smi | dshbak\n$ clush -b -w b1 nvidia-smi\n" RULE "b1\n" RULE, TABLE } },
        { "pass", "1 line of other text", { TABLE, "all is quiet\n" } },
        { "fail", "b2: fail it has 2 NVLinks up on a GPU", { STATES, ON("b1"), STATES, "~.*Link 2.*\\n~", ON("b2") } },
        { "fail", "b2: fail it has 12 GB/s on an NVLink", { STATES, ON("b1"), STATES, "~25 GB~12.5 GB", ON("b2") } },
        { "fail", "b2: fail it has 200 Gb/s over all", { IB, ON("b1"), IB, "~Rate: 200~Rate: 100", ON("b2") } },
        { "not-judged", "b2: *no output of nvidia-smi", { TABLE, ON("b1"), IB, ON("b1"), IB, ON("b2") } },
        { "pass", "b2: warn it shows no RDMA ports", { TABLE, ON("b1"), IB, ON("b1"), TABLE, ON("b2") } },
        { "pass", "warn only 0 of its 8 rdma/ib", { "describe.txt", "~Capacity:\\n~\\0  rdma/ib: 8\n", "~Allocatable:\\n~\\0  rdma/ib: 0\n" } },
        { "not-judged", "!pass 0 of", { IB, "~Active~Down", "~LinkUp~Polling", "~lid: \\d+~lid: 0" } },
        { "not-judged", "NVLinks is cut short", { STATES, "~/s\\n\\z~" } },
        { "not-judged", "!runs at", { IB, "~(?s)(mlx5_1.*?Rate: 20).*~\\1" } },
        { "not-judged", "middle of its last line", { "lspci.txt", "~(?s)(downgraded., Width x1).*~\\1" } },
        { 0 } });
}
// clang-format on

static void test_one_line_of_trouble_is_not_judged(void)
{
    static const char *const lines[] = {
        "srun: error: Node failure on gpu02",
        "srun: error: gpu02: tasks 1-3: Terminated",
        "srun: error: Task launch for StepId=7.0 failed on node gpu02: Communication connection failure",
        "slurmstepd: error: *** STEP 7.0 ON gpu01 CANCELLED AT 2026-01-05T10:00:00 DUE TO TIME LIMIT ***",
        "mpirun noticed that process rank 1 with PID 0 on node gpu02 exited on signal 9 (Killed).",
        "Connection to gpu02 closed by remote host.",
        "GPU requires reset",
        "mlx5_0 port 1 ==> ib0 (Down)",
        "3, 00000000:48:00.0, [GPU requires reset]",
        "Pending : Yes",
        "   Active: failed (Result: exit-code)",
        "Killed",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        expect_tickets((const Ticket[]){ { "not-judged", "speaks of trouble", { TABLE, lines[i] } },
                                         { "not-judged", "speaks of trouble", { IB, lines[i] } },
                                         { "not-judged", "speaks of trouble", { IB, ON("0"), lines[i] } },
                                         { 0 } });
}

/* These listings have no mark at their end, so some cuts look whole. */
static void test_a_cut_listing_never_fails(void)
{
    for (const char *const *file = WORDS("nvlinks.txt", IB, "ibstatus.txt", "ibv-devinfo.txt", "lspci.txt");
         *file; file++) {
        g_autofree char *text = sample(*file);
        for (char *end = strchr(text, '\0'); end > text; end--) {
            *end = '\0';
            g_autofree char *said = judge(text);
            if (g_str_has_prefix(said, "fail")) {
                g_printerr("%s\n-- got %s\n", text, said);
                g_test_fail();
            }
        }
    }
}

/* A cut may hide a fault, so what is left must say that it is not all. Nor may a cut make one up. */
static void test_a_cut_at_any_byte_is_noted_and_blames_nothing(void)
{
    static const struct {
        const char *file, *last; /* the last thing that is judged in it */
    } cuts[] = { { TABLE, "MIG devices" },
                 { "describe.txt", "pods:               110\nSystem" },
                 { "bug-report.txt", "End of" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        g_autofree char *text = sample(cuts[i].file);
        for (char *end = strstr(text, cuts[i].last); end > text; end -= MIN(end - text, 3)) {
            *end = '\0';
            g_autofree char *said = *text ? judge(text) : g_strdup(REFUSED);
            if (g_str_has_prefix(said, "fail") ||
                (g_str_has_prefix(said, "pass") && !strstr(said, "may lack") &&
                 !strstr(said, "is missing"))) {
                g_printerr("%s\n-- got %s\n", text, said);
                g_test_fail();
            }
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pastes/each-kind-passes-and-its-fault-fails-however-it-is-wrapped",
                    test_each_kind_passes_and_its_fault_fails_however_it_is_wrapped);
    g_test_add_func("/pastes/the-hosts-of-a-launcher-are-nodes", test_the_hosts_of_a_launcher_are_nodes);
    g_test_add_func("/pastes/the-plain-table", test_the_plain_table);
    g_test_add_func("/pastes/ports-links-and-the-bus", test_ports_links_and_the_bus);
    g_test_add_func("/pastes/described-nodes-and-bug-reports", test_described_nodes_and_bug_reports);
    g_test_add_func("/pastes/what-was-not-judged-is-never-silent", test_what_was_not_judged_is_never_silent);
    g_test_add_func("/pastes/a-cut-at-any-byte-is-noted-and-blames-nothing",
                    test_a_cut_at_any_byte_is_noted_and_blames_nothing);
    g_test_add_func("/pastes/logged-output-hung-tools-and-lesser-hosts",
                    test_logged_output_hung_tools_and_lesser_hosts);
    g_test_add_func("/pastes/one-line-of-trouble-is-not-judged", test_one_line_of_trouble_is_not_judged);
    g_test_add_func("/pastes/a-cut-listing-never-fails", test_a_cut_listing_never_fails);
    return g_test_run();
}
