#include "workloads/rdma/perftest.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "readers/perftest-table.h"

#include <math.h>
#include <sys/resource.h>

enum { FEWEST_ITERATIONS = 16, LATENCY_ITERATIONS = 5000, SOFTWARE_LATENCY_ITERATIONS = 200 };

#define AMPLE_LOCKED_MEMORY (256 * MIB)

typedef struct {
    long bytes, queue_pairs, depth;
} Traffic;

/* One queue pair does not fill the fastest ports, and a bond spreads its load only between queue pairs. A
 * send on EFA must fit one packet. A software port may take minutes to drain a deep queue. */
static Traffic traffic_for(const Rail *rail)
{
    const Nic *a = rail->ends[0], *b = rail->ends[1];
    return text_is(a->layer, LAYER_EFA) ? (Traffic){ 8192, 4, 128 }
           : a->software || b->software ? (Traffic){ 16384, 1, 4 }
           : a->bond || b->bond         ? (Traffic){ MIB / 4, 16, 128 }
                                        : (Traffic){ MIB, 4, 128 };
}

/* EFA has no reliable connections, and only its later models can write. */
const char *perftest_program(Test test, const Nic *nic)
{
    if (text_is(nic->layer, LAYER_EFA))
        return test == TEST_LATENCY ? "ib_send_lat" : "ib_send_bw";
    return test == TEST_LATENCY ? "ib_write_lat" : "ib_write_bw";
}

static void add_number(GPtrArray *words, const char *option, double value)
{
    words_add(words, option, NULL);
    words_addf(words, "%.0f", value);
}

/* perftest times only whole seconds, so a port whose rate is known gets a number of messages instead. */
static void add_traffic(GPtrArray *words, const Rail *rail, double seconds)
{
    Traffic traffic = traffic_for(rail);
    double each_round = 8.0 * (double)traffic.bytes * (double)traffic.queue_pairs;
    add_number(words, "-s", (double)traffic.bytes);
    add_number(words, "-q", (double)traffic.queue_pairs);
    add_number(words, "-t", (double)traffic.depth);
    if (rail->link > 0)
        add_number(words, "-n", fmax(FEWEST_ITERATIONS, rail->link * 1e9 * seconds / each_round));
    else
        add_number(words, "-D", ceil(seconds));
    /* -N skips the peak, which takes quadratic time to find. */
    words_add(words, "--report_gbits", "-N", NULL);
}

const char *const *perftest_command(const PerftestSettings *settings, Test test, const Rail *rail, int end,
                                    int port, Pool *pool)
{
    const Nic *nic = rail->ends[end];
    GPtrArray *words = pool_keep(pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    words_add(words, perftest_program(test, nic), "-d", nic->device, NULL);
    add_number(words, "-i", nic->port);
    if (nic->gid_index >= 0)
        add_number(words, "-x", nic->gid_index);
    if (nic->pkey_index > 0)
        words_addf(words, "--pkey_index=%d", nic->pkey_index);
    if (text_is(nic->layer, LAYER_EFA))
        words_add(words, "-c", "SRD", NULL);
    if (test == TEST_LATENCY)
        add_number(words, "-n",
                   rail->ends[0]->software || rail->ends[1]->software ? SOFTWARE_LATENCY_ITERATIONS
                                                                      : LATENCY_ITERATIONS);
    else
        add_traffic(words, rail, settings->seconds);
    words_add(words, "-F", test == TEST_OUTWARD ? "--reversed" : NULL, NULL);
    words_add(words, settings->ipv6 ? "--ipv6-addr" : NULL, NULL);
    add_number(words, "-p", port);
    EACH(const char, word, settings->extra)
        words_add(words, word, NULL);
    words_add(words, end ? settings->server : NULL, NULL);
    return words_end(words);
}

static bool shows(const char *output, const char *pattern)
{
    return g_regex_match_simple(pattern, output, G_REGEX_RAW, 0);
}

bool perftest_blames_setup(const char *output, const Nic *nic, Error **err)
{
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    g_autofree char *complaint = perftest_complaint(output);
    if (shows(output, "Couldn't allocate MR|Couldn't create CQ|Unable to create QP") &&
        locked.rlim_cur < AMPLE_LOCKED_MEMORY) {
        error_set(err, "perftest may lock only %s of memory, which is too little",
                  bytes_rounded((double)locked.rlim_cur).text);
        error_hint(err,
                   "make memlock unlimited: in /etc/security/limits.conf, with LimitMEMLOCK=infinity for "
                   "slurmd or containerd, or with resources: {rdma: true} for a container");
    } else if (shows(output, "Did not detect devices|IB device \\S+ not found")) {
        error_set(err, "the verbs library does not find %s", nic->device);
        error_hint(err, "install its provider (ibverbs-providers, or rdma-core); " GIVE_DEVICES);
    } else if (shows(output, "Couldn't connect to|Couldn't listen to|Problem in resolving")) {
        error_set(err, "perftest's two ends cannot meet over TCP: %s", complaint);
        error_hint(err, "let the nodes reach each other on every TCP port, as NCCL also needs");
    } else if (shows(output, "Parser function exited|error while loading shared|SRD not detected|"
                             "not compatible with versions|Failed to negotiate parameters")) {
        error_set(err, "this perftest cannot run the test: %s", complaint);
        error_hint(err, "install the same recent perftest on every node, and check any --perftest-arg");
    } else {
        return false;
    }
    return !error_cause(err, CAUSE_SETUP);
}

/* Status 12 is IBV_WC_RETRY_EXC_ERR. RoCE fails earlier if it has no route to the other end. */
bool perftest_got_no_answer(const char *output)
{
    return shows(output, "Failed status( 12|-[^(]*\\(12\\)):|Failed to modify QP \\d+ to RTR|"
                         "Incompatibility issue with GID");
}

bool perftest_lost_its_clock(const char *output)
{
    return strstr(output, "Correlation coefficient r^2");
}

char *perftest_complaint(const char *output)
{
    static const char pattern[] =
        "^.*(Failed|Couldn't|Unable|Problem|Did not|not (found|detected|compatible)|state is|Incompatib|"
        "unrecognized|[Ii]nvalid|error while).*$";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    return line ? text_excerpt(g_strstrip(line), 120) : NULL;
}

double perftest_figure(Test test, const char *output)
{
    g_autoptr(GArray) rows = perftest_rows(output);
    const PerftestRow *row = rows->len ? &g_array_index(rows, PerftestRow, rows->len - 1) : NULL;
    double figure = !row ? NAN : test == TEST_LATENCY ? row->latency : row->bandwidth;
    return figure > 0 ? figure : NAN;
}
