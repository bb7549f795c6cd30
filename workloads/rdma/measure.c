#include "workloads/rdma/measure.h"

#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/rdma/child.h"

#include <math.h>
#include <poll.h>
#include <sys/wait.h>

enum { LOOK_EVERY_US = 10000, GRACE_S = 10, MOST_TIMINGS = 8 };

/* A rail that reaches this share of its link's rate was not held back by another. */
#define FULL_SHARE 0.9

/* One test of one rail. */
typedef struct {
    Rail *rail;
    int port;           /* on which its server listens */
    Child *children[2]; /* by end; NULL if it is the other rank's, or was not started */
    double deadline;
} Run;

static bool start_end(const Bench *bench, Test test, Run *run, int end, Pool *pool, Error **err)
{
    run->deadline = clock_now() + bench->timeout;
    run->children[end] =
        child_start(perftest_command(&bench->perftest, test, run->rail, end, run->port, pool),
                    run->rail->ends[end]->address, pool, err);
    return run->children[end];
}

/* Starts the servers, on rank 0, and returns each one's port and whether it listens. */
static json_t *start_servers(const Bench *bench, Test test, const GPtrArray *runs, Pool *pool, Error **err)
{
    json_auto_t *servers = json_array();
    if (bench->peer->rank != 0)
        return g_steal_pointer(&servers);
    EACH(Run, run, runs)
        if ((run->port = port_reserve(pool, err)) < 0 || !start_end(bench, test, run, 0, pool, err))
            return NULL;
    EACH(Run, run, runs) {
        bool listens;
        while (!(listens = port_has_server(run->port)) && child_is_running(run->children[0]) &&
               clock_now() < run->deadline)
            g_usleep(LOOK_EVERY_US / 4);
        json_array_append_new(servers, json_pack("{si sb}", "port", run->port, "listens", listens));
    }
    return g_steal_pointer(&servers);
}

static bool start_clients(const Bench *bench, Test test, const GPtrArray *runs, const json_t *servers,
                          Pool *pool, Error **err)
{
    EACH(Run, run, runs) {
        const json_t *server = json_array_get(servers, run_index);
        run->port = (int)json_integer_value(json_at(server, "port"));
        if (!json_is_true(json_at(server, "listens")))
            continue;
        run->deadline = clock_now() + bench->timeout;
        if (bench->peer->rank == bench->peer->ranks - 1 && !start_end(bench, test, run, 1, pool, err))
            return false;
    }
    return true;
}

/* An end whose partner has gone may poll for ever, so it gets only a little longer. */
static void await_children(const Bench *bench, const GPtrArray *runs)
{
    for (bool running = true; running; g_usleep(running ? LOOK_EVERY_US : 0)) {
        bool peer_is_done = poll(&(struct pollfd){ bench->peer->link.fd, POLLIN }, 1, 0) > 0;
        running = false;
        EACH(Run, run, runs)
            for (int end = 0; end < 2; end++) {
                Child *child = run->children[end];
                if (child && clock_now() > run->deadline)
                    child_end(child);
                if (child && child_is_running(child))
                    running = true;
                if (peer_is_done || (child && !child->pid))
                    run->deadline = fmin(run->deadline, clock_now() + GRACE_S);
            }
    }
}

/* Describes how that END of the test finished, or returns null if this rank did not run it. Set-up faults are
 * recognised here, on the node whose limits caused them. */
static json_t *describe_end(const Run *run, int end)
{
    const Child *child = run->children[end];
    if (!child)
        return json_null();
    g_autoptr(Error) setup = NULL;
    g_autofree char *output = child_output(child),
                    *how =
                        child->status
                            ? process_describe_end(WEXITSTATUS(child->status),
                                                   WIFSIGNALED(child->status) ? WTERMSIG(child->status) : 0)
                            : NULL;
    if (child->status)
        perftest_blames_setup(output, run->rail->ends[end], &setup);
    return json_pack("{so sb ss* ss* ss*}", "output", json_text(output), "overdue", child->overdue, "failed",
                     child->overdue ? NULL : how, "setup", setup ? setup->message : NULL, "hint",
                     setup ? setup->hint : NULL);
}

static const char *output_of(const json_t *end)
{
    return json_text_at(end, "output") ?: "";
}

static void log_run(const Bench *bench, Test test, const Run *run, const json_t *ends[2], Pool *pool)
{
    for (int end = 0; bench->log && end < 2 && json_is_object(ends[end]); end++) {
        g_autofree char *command = text_shell_words(
                            perftest_command(&bench->perftest, test, run->rail, end, run->port, pool)),
                        *output = g_strdup(output_of(ends[end]));
        fprintf(bench->log, "%s$ %s\n%s\n\n", bench->hosts[end], command, g_strchomp(output));
        fflush(bench->log);
    }
}

/* Picks the more telling end's failure. When one end fails, the other can only say that it lost touch. */
static char *describe_failure(const Bench *bench, const json_t *ends[2])
{
    char *best = NULL;
    for (int end = 0, best_worth = 0; end < 2; end++) {
        const char *failed = json_text_at(ends[end], "failed");
        g_autofree char *complaint = failed ? perftest_complaint(output_of(ends[end])) : NULL;
        bool echo = complaint &&
                    g_regex_match_simple("(read|write|exchange) .*(socket|remote|data)", complaint, 0, 0);
        int worth = failed ? (echo ? 1 : 3) : json_is_true(json_at(ends[end], "overdue")) ? 2 : 0;
        if (worth <= best_worth)
            continue;
        best_worth = worth;
        g_free(best);
        best = !failed ? g_strdup_printf("did not finish within %s", duration_rounded(bench->timeout).text)
               : bench->peer->ranks == 1
                   ? g_strdup_printf("failed: %s", complaint ?: failed)
                   : g_strdup_printf("failed on %s: %s", bench->hosts[end], complaint ?: failed);
    }
    return best;
}

static bool conclude(const Bench *bench, Test test, Rail *rail, const json_t *ends[2], Pool *pool,
                     Error **err)
{
    for (int end = 0; end < 2; end++)
        if (json_text_at(ends[end], "setup")) {
            error_set(err, "on %s, %s", bench->hosts[end], json_text_at(ends[end], "setup"));
            error_hint(err, "%s", json_text_at(ends[end], "hint") ?: "see its output above");
            return error_cause(err, CAUSE_SETUP);
        }
    g_autofree char *failure = describe_failure(bench, ends);
    double figure = perftest_figure(test, output_of(ends[test != TEST_OUTWARD]));
    *(test == TEST_LATENCY ? &rail->latency : &rail->bandwidth[test != TEST_OUTWARD]) = figure;
    rail->untimed =
        !failure && isnan(figure) && perftest_lost_its_clock(output_of(ends[test != TEST_OUTWARD]));
    if (failure || (isnan(figure) && !rail->untimed))
        rail->failure = pool_printf(pool, "%s %s", perftest_program(test, rail->ends[0]),
                                    failure ?: "printed no figure above 0");
    rail->unreachable =
        perftest_got_no_answer(output_of(ends[0])) || perftest_got_no_answer(output_of(ends[1]));
    return true;
}

/* Runs TEST at the same time on those of RAILS that have not failed. */
static bool run_test(const Bench *bench, Test test, const GPtrArray *rails, Pool *pool, Error **err)
{
    g_autoptr(Pool) scratch = pool_new();
    GPtrArray *runs = pool_array(scratch);
    EACH(Rail, rail, rails)
        if (!rail->failure) {
            Run *run = pool_alloc(scratch, sizeof *run);
            run->rail = rail;
            g_ptr_array_add(runs, run);
        }
    const json_t *said[2];
    json_t *servers = start_servers(bench, test, runs, scratch, err);
    if (!servers || !peer_exchange(bench->peer, servers, said, scratch, err) ||
        !start_clients(bench, test, runs, said[0], scratch, err))
        return false;
    await_children(bench, runs);
    json_t *ours = json_array();
    EACH(const Run, run, runs)
        json_array_append_new(ours, json_pack("[oo]", describe_end(run, 0), describe_end(run, 1)));
    if (!peer_exchange(bench->peer, ours, said, scratch, err))
        return false;
    EACH(const Run, run, runs) {
        const json_t *ends[2] = { json_array_get(json_array_get(said[0], run_index), 0),
                                  json_array_get(json_array_get(said[1], run_index), 1) };
        log_run(bench, test, run, ends, scratch);
        if (!conclude(bench, test, run->rail, ends, pool, err))
            return false;
    }
    return true;
}

static bool run_alone(const Bench *bench, Test test, Rail *rail, Pool *pool, Error **err)
{
    GPtrArray *alone = pool_array(pool);
    g_ptr_array_add(alone, rail);
    return run_test(bench, test, alone, pool, err);
}

/* A test that perftest could not time says nothing of the NIC. */
static bool insist_on_timing(const Bench *bench, Test test, Rail *rail, Pool *pool, Error **err)
{
    for (int runs = 1; rail->untimed && runs < MOST_TIMINGS; runs++)
        if (!run_alone(bench, test, rail, pool, err))
            return false;
    if (!rail->untimed)
        return true;
    error_set(err, "perftest could not calibrate its clock in %d tests of %s", MOST_TIMINGS, rail->name);
    error_hint(err, "stop whatever else keeps the CPUs busy, and lift any CPU quota");
    return error_cause(err, CAUSE_SETUP);
}

/* Rails that share nothing within each node can still meet in the fabric. So a rail that falls short while
 * others are running is measured again alone. */
static bool measure_batch(const Bench *bench, const GPtrArray *batch, Pool *pool, Error **err)
{
    for (Test test = 0; test < TEST_COUNT; test++) {
        if (test == TEST_OUTWARD && bench->peer->ranks == 1)
            continue;
        if (!run_test(bench, test, batch, pool, err))
            return false;
        EACH(Rail, rail, batch) {
            bool crowded = batch->len > 1 && test != TEST_LATENCY &&
                           rail->bandwidth[test != TEST_OUTWARD] < FULL_SHARE * rail->link;
            if ((crowded && !run_alone(bench, test, rail, pool, err)) ||
                !insist_on_timing(bench, test, rail, pool, err))
                return false;
        }
    }
    return true;
}

bool measure_rails(const Bench *bench, const GPtrArray *rails, Pool *pool, Error **err)
{
    GPtrArray *batches = pool_array(pool);
    EACH(Rail, rail, rails) {
        GPtrArray *home = NULL;
        EACH(GPtrArray, batch, batches) {
            bool fits = !home && batch->len < (guint)bench->most_at_once;
            EACH(const Rail, other, batch)
                fits &= rails_are_apart(rail, other);
            home = fits ? batch : home;
        }
        if (!home)
            g_ptr_array_add(batches, home = pool_array(pool));
        g_ptr_array_add(home, rail);
    }
    EACH(const GPtrArray, batch, batches)
        if (!measure_batch(bench, batch, pool, err))
            return false;
    return true;
}
