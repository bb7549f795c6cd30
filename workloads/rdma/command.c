/* rdma: the bandwidth and latency of each RDMA port, through perftest (docs/rdma.md). */
#include "base/text.h"
#include "workloads/rdma/results.h"

#include <math.h>
#include <netdb.h>
#include <sys/resource.h>

enum { SETTING_UP_S = 20, SLOWEST_FACTOR = 10, PEER_MARGIN_S = 60, MOST_DURATION_S = 3600 };

typedef struct {
    double duration, timeout;
    GPtrArray *nics, *extra;
} Options;

static const Option option_table[] = {
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "How long each NIC or rail carries traffic at its full rate", "1s" },
    { "nic", 0, OPTION_LIST, offsetof(Options, nics), "NAME",
      "Test only this device or port, such as mlx5_3 or mlx4_0/2; may be repeated" },
    { "timeout", 0, OPTION_DURATION, offsetof(Options, timeout), "TIME",
      "The time limit for each run of perftest (default: 20s plus ten times the duration)" },
    { "perftest-arg", 0, OPTION_LIST, offsetof(Options, extra), "WORD",
      "One more argument for perftest, as in --perftest-arg=--tclass=106; may be repeated" },
    { 0 },
};

static bool validate(const void *data, Error **err)
{
    const Options *options = data;
    if (options->duration > 0 && options->duration <= MOST_DURATION_S)
        return true;
    error_set(err, "--duration must be above 0, and at most an hour");
    return error_hint(err, "it is for each NIC, and 1s is enough to reach the full rate");
}

static bool check(G_GNUC_UNUSED const void *options, G_GNUC_UNUSED const Trial *trial, Error **err)
{
    Peer peer;
    return peer_read(&peer, err);
}

static bool has_perftest(const GPtrArray *nics, Error **err)
{
    EACH(const Nic, nic, nics)
        for (Test test = 0; !nic->left_out && test < TEST_COUNT; test++) {
            g_autofree char *path = g_find_program_in_path(perftest_program(test, nic));
            if (path)
                continue;
            error_set(err, "%s is not installed", perftest_program(test, nic));
            return error_hint(err,
                              "install the package perftest; for containers and pods, use the image that "
                              "'seatrial image build --gpu' makes");
        }
    return true;
}

/* perftest busy-polls, so two ends on one CPU would measure the scheduler. */
static bool has_cpus(const Peer *peer, const Trial *trial, Error **err)
{
    if (peer->ranks == 2 || trial->threads >= 2)
        return true;
    error_set(err, "a test in loopback needs 2 CPUs, and there is 1");
    return error_hint(err, "give the workload resources: {cpus: 2} or more");
}

static bool has_ipv4(const char *host)
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found) != 0)
        return false;
    freeaddrinfo(found);
    return true;
}

/* Returns all that the other rank must know to make the same plan. A rank that cannot take part says why, so
 * that both ranks fail with that cause. */
static json_t *introduce(const Options *options, const Peer *peer, const Trial *trial, Pool *pool)
{
    g_autoptr(Error) obstacle = NULL;
    const GPtrArray *nics = nics_read(pool);
    if (rails_choose_nics(nics, options->nics, &obstacle) && has_perftest(nics, &obstacle))
        has_cpus(peer, trial, &obstacle);
    return json_pack("{so so so sf si sb so* so*}", "host", json_text(g_get_host_name()), "nics",
                     nics_to_json(nics), "server", json_text(peer->address), "duration", options->duration,
                     "cpus", trial->threads, "ipv6", !has_ipv4(peer->address), "obstacle",
                     obstacle ? json_text(obstacle->message) : NULL, "hint",
                     obstacle ? json_text(obstacle->hint) : NULL);
}

static bool read_introduction(const json_t *said, const char **host, const GPtrArray **nics, Pool *pool,
                              Error **err)
{
    *host = json_text_at(said, "host");
    *nics = nics_from_json(json_at(said, "nics"), pool);
    if (!*host || !*nics || !json_text_at(said, "server") || !(json_figure_at(said, "duration") > 0)) {
        error_set(err, "the other rank is not running rdma");
        error_hint(err, "start the same workload on both nodes");
    } else if (json_text_at(said, "obstacle")) {
        error_set(err, "on %s, %s", *host, json_text_at(said, "obstacle"));
        error_hint(err, "%s", json_text_at(said, "hint") ?: "see that node's output");
    } else {
        return true;
    }
    return error_cause(err, CAUSE_SETUP);
}

static bool run(const void *data, Trial *trial, Error **err)
{
    const Options *options = data;
    g_autoptr(Pool) pool = pool_new();
    struct rlimit locked;
    if (getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ locked.rlim_max, locked.rlim_max });

    Peer peer;
    Bench bench = { &peer, .timeout = options->timeout ?: SETTING_UP_S + SLOWEST_FACTOR * options->duration };
    const json_t *said[2];
    const GPtrArray *nics[2];
    if (!peer_read(&peer, err) || !peer_connect(&peer, 2 * bench.timeout + PEER_MARGIN_S, pool, err) ||
        !peer_exchange(&peer, introduce(options, &peer, trial, pool), said, pool, err))
        return false;
    for (int rank = 0; rank < 2; rank++)
        if (!read_introduction(said[rank], &bench.hosts[rank], &nics[rank], pool, err))
            return false;
    double duration = json_figure_at(said[0], "duration"),
           cpus = fmin(json_figure_at(said[0], "cpus"), json_figure_at(said[1], "cpus"));
    bench.perftest = (PerftestSettings){ duration / peer.ranks, json_text_at(said[1], "server"),
                                         json_is_true(json_at(said[1], "ipv6")), options->extra };
    bench.most_at_once = cpus >= 2 ? (int)(cpus / 2) : 1;
    bench.log = peer.rank == 0 ? trial->progress : NULL;

    const GPtrArray *rails =
        peer.ranks == 1 ? rails_in_loopback(nics[0], pool) : rails_match(nics[0], nics[1], pool);
    if (!measure_rails(&bench, rails, pool, err))
        return false;
    trial->silent = peer.rank != 0;
    json_object_set_new(trial->run_info, "ranks", json_integer(peer.ranks));
    json_object_set_new(trial->run_info, "duration", json_figure(duration));
    json_object_set_new(trial->app, "name", json_string("perftest"));
    return trial->silent || results_publish(&bench, rails, nics, trial, err);
}

const Builtin builtin_rdma = {
    .usage = { .name = "rdma",
               .summary = "Bandwidth and latency of each RDMA NIC or rail, through perftest",
               .about = "Alone, it tests each port in loopback. As one of two ranks, it tests each rail "
                        "between their nodes, in both directions.",
               .options = option_table,
               .examples =
                   "seatrial-workload rdma\nseatrial-workload rdma --nic mlx5_3 --duration 10s\n"
                   "RANK=0 WORLD_SIZE=2 MASTER_ADDR=node1 MASTER_PORT=29500 seatrial-workload rdma\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
