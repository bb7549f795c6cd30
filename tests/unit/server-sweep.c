/* The answer and the verdict of a sweep of a server, on made-up runs. */
#include "base/text.h"
#include "fleet/fleet.h"
#include "plan/cases.h"
#include "report/report.h"
#include "suite/load.h"

enum { RUNS = 5, MOST_POINTS = 4 };

/* How one point's runs go. What is left out is quiet and has room to spare. */
typedef struct {
    double p99;
    double scatter;   /* of P99, from run to run */
    double throttled; /* the server's share of the time. It then uses its whole quota */
    double client, client_throttled, others; /* CPUs, a share of the time, and CPUs */
    double seconds;
    const char *client_end, *server_end;
} MadeUpPoint;

#define SLOW                                                                                                 \
    {                                                                                                        \
        80, .throttled = 0.5                                                                                 \
    }
#define FAST                                                                                                 \
    {                                                                                                        \
        2                                                                                                    \
    }
#define LATENCY "p99: {better: lower, max: 10}"
#define WITH_RATE LATENCY ", rate: {min: 1}"
#define CPUS "cpus: [250m, 500m, 1]"

typedef struct {
    const char *name, *metrics, *matrix;
    MadeUpPoint points[MOST_POINTS];
    Verdict verdict;
    const char *words;
} Row;

static const Row rows[] = {
    { "sizes-that-miss-are-the-answer",
      LATENCY,
      CPUS,
      { SLOW, FAST, FAST },
      VERDICT_PASS,
      "meet the gates is db.cpus=500m. # for db resources: cpus: 500m" },
    { "smallest-may-not-be-the-least", LATENCY, CPUS, { FAST, FAST, FAST }, VERDICT_PASS, "so less may do" },
    { "none-meets-them",
      LATENCY,
      CPUS,
      { SLOW, SLOW, SLOW },
      VERDICT_FAIL,
      "above its max of 10. Try larger ones" },
    { "none-meets-them-and-quota-is-not-the-cause",
      LATENCY,
      CPUS,
      { SLOW, { 20 }, { 20 } },
      VERDICT_FAIL,
      "unlikely to help" },
    { "smaller-size-is-undecided",
      LATENCY,
      CPUS,
      { SLOW, { 10, 2 }, FAST },
      VERDICT_PASS,
      "is db.cpus=1. These runs cannot tell whether db.cpus=500m would do" },
    { "largest-size-is-undecided",
      LATENCY,
      CPUS,
      { SLOW, SLOW, { 10, 2 } },
      VERDICT_INCONCLUSIVE,
      "cannot tell: at db.cpus=1, p99 is 10" },
    { "lucky-small-size-is-not-recommended",
      LATENCY,
      CPUS,
      { FAST, SLOW, FAST },
      VERDICT_PASS,
      "is db.cpus=1. db.cpus=250m met them too" },
    { "largest-misses-what-smaller-meets",
      LATENCY,
      CPUS,
      { SLOW, FAST, { 20 } },
      VERDICT_INCONCLUSIVE,
      "though a smaller one met them" },
    { "throttled-client-is-not-the-servers-fault",
      LATENCY,
      CPUS,
      { SLOW, SLOW, { 50, .client_throttled = 0.4 } },
      VERDICT_NOT_JUDGED,
      "own CPU quota held it back 40%" },
    { "full-client-proves-no-latency",
      LATENCY,
      CPUS,
      { SLOW, { 2, .client = 0.98 }, { 2, .client = 0.98 } },
      VERDICT_NOT_JUDGED,
      "was itself the bottleneck: it kept 98% of one CPU busy" },
    { "full-client-that-delivers-its-rate-does",
      WITH_RATE,
      CPUS,
      { SLOW, { 2, .client = 0.98 }, FAST },
      VERDICT_PASS,
      "is db.cpus=500m" },
    { "client-with-threads-has-room",
      LATENCY,
      CPUS,
      { SLOW, { 2, .client = 2 }, FAST },
      VERDICT_PASS,
      "is db.cpus=500m" },
    { "client-with-threads-fills-its-cpus",
      LATENCY,
      CPUS,
      { SLOW, SLOW, { 20, .client = 3.8 } },
      VERDICT_NOT_JUDGED,
      "used 95% of the CPUs that it had" },
    { "other-load-is-not-the-servers-fault",
      LATENCY,
      CPUS,
      { SLOW, SLOW, { 20, .others = 7.5 } },
      VERDICT_NOT_JUDGED,
      "other processes kept" },
    { "burst-outruns-the-quota",
      LATENCY,
      "cpus: [50m, 100m]",
      { { 2, .seconds = 0.1 }, { 2, .seconds = 0.1 } },
      VERDICT_NOT_JUDGED,
      "ended before its quota could slow it" },
    { "server-out-of-memory-is-too-small",
      LATENCY,
      "memory: [8Mi, 64Mi]",
      { { .client_end = "failed", .server_end = "oom" }, FAST },
      VERDICT_PASS,
      "is db.memory=64Mi" },
    { "more-cpu-with-less-memory-is-not-larger",
      LATENCY,
      "cpus: [500m, 1], memory: [8Mi, 64Mi]",
      { { .server_end = "oom" }, FAST, { .server_end = "oom" }, FAST },
      VERDICT_PASS,
      "is db.cpus=500m db.memory=64Mi." },
    { "wide-table-is-wrapped-and-not-cut",
      LATENCY ", rate: {min: 1, unit: requests}",
      "cpus: [500m, 1500m], memory: [1024Mi, 2048Mi]",
      { SLOW, SLOW, FAST, FAST },
      VERDICT_PASS,
      "db.cpus, db.memory client CPUs 500m, 1024Mi 0.30" },
    { "starved-client-times-out",
      LATENCY,
      CPUS,
      { { .throttled = 0.7, .client_end = "timeout" }, FAST, FAST },
      VERDICT_PASS,
      "is db.cpus=500m" },
    { "hang-is-a-failure",
      LATENCY,
      CPUS,
      { { .client_end = "timeout" }, FAST, FAST },
      VERDICT_FAIL,
      "timeout" },
    { "crash-is-a-failure",
      LATENCY,
      CPUS,
      { { .throttled = 0.7, .server_end = "failed" }, FAST, FAST },
      VERDICT_FAIL,
      "cannot tell whether db.cpus=250m would do" },
    { "size-that-did-not-run-may-be-enough",
      LATENCY,
      CPUS,
      { SLOW, SLOW, { .server_end = "unstarted" } },
      VERDICT_NOT_JUDGED,
      "db.cpus=1 was not judged" },
    { "without-a-gate-the-best-speed-counts",
      "p99: {better: lower}",
      CPUS,
      { SLOW, FAST, FAST },
      VERDICT_PASS,
      "within 5% of the best is db.cpus=500m" },
    { "without-a-gate-a-full-client-hides-the-best",
      "p99: {better: lower}",
      CPUS,
      { SLOW, { 2, .client = 1 }, { 2, .client = 1 } },
      VERDICT_PASS,
      "was itself the bottleneck" },
};

static json_t *attempt_of(const char *outcome, double seconds, double cpus, double throttled, double machine)
{
    return json_pack("{ss si sf sf s{} s{s{sf sf} s{sf sf sf sf sf}}}", "outcome", outcome, "copy", 0,
                     "started", 100.0, "ended", 100 + seconds, "metrics", "notes", "granted", "cpus", 4.0,
                     "memory", 1e9, "telemetry", "seconds", seconds, "cpus", cpus, "throttled",
                     throttled * seconds, "machine_cpus", machine, "machine_cpus_total", 8.0);
}

static void apply(Record *record, json_t *event)
{
    g_assert_true(record_apply(record, json_keep(record->pool, event), NULL));
}

static void run_point(Record *record, const Case *bench_case, const MadeUpPoint *point)
{
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *members =
        members_of(record->suite, &(Step){ .bench_case = (Case *)bench_case }, pool, NULL);
    g_assert_cmpfloat(((Member *)members->pdata[0])->resources.cpus, ==, 0);
    double seconds = point->seconds ?: 10, client = point->client ?: 0.3;
    double server = point->throttled ? ((Member *)members->pdata[1])->resources.cpus : 0.2;
    double machine = client + server + point->others;
    for (int run = 0; run < (point->p99 ? RUNS : 1); run++) {
        json_t *load = attempt_of(point->client_end
                                      ?: point->p99 ? "ok"
                                                    : "stopped",
                                  seconds, client, point->client_throttled, machine),
               *db = attempt_of(point->server_end ?: "stopped", seconds, server, point->throttled, machine);
        json_object_set_new(db, "beside", json_string("db"));
        if (point->p99)
            json_object_set_new(load, "metrics",
                                json_pack("{sf sf sf}", "wall_time", seconds, "rate", 5.0, "p99",
                                          point->p99 + point->scatter * (run - 2)));
        int step = (int)record->steps->len;
        apply(record, json_pack("{ss si si sb}", "event", "start", "step", step, "case", bench_case->index,
                                "warmup", false));
        apply(record, json_pack("{ss si sf s[oo]}", "event", "step", "step", step, "seconds", seconds,
                                "attempts", load, db));
    }
}

static void test_row(const void *data)
{
    const Row *row = data;
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *text = g_strdup_printf(
        "{repeat: {runs: %d, warmup: 0}, workloads: {load: {command: [l], beside: [db], metrics: {%s}},"
        "db: {command: [d], support: true, matrix: {%s}}}}",
        RUNS, row->metrics, row->matrix);
    g_autoptr(YamlNode) root = yaml_parse("suite", text, YAML_STRICT, problems);
    g_autoptr(Suite) suite = suite_from_node(root, "/", NULL, problems);
    g_autoptr(Record) record = record_new(suite);
    GPtrArray *nodes = pool_array(record->pool);
    g_ptr_array_add(nodes, node_new(record->pool, "a"));
    json_t *cases = json_array();
    g_assert_true(cases_expand(suite, suite_workload(suite, "load"), nodes, cases, NULL));
    apply(record, json_pack("{ss ss}", "event", "run", "id", "x"));
    apply(record, json_pack("{ss so}", "event", "plan", "cases", cases));
    EACH(const Case, bench_case, record->cases)
        run_point(record, bench_case, &row->points[bench_case_index]);
    apply(record, json_pack("{ss sf}", "event", "end", "ended", 1e9));

    g_autoptr(Result) result = result_from_record(record);
    g_autofree char *report = report_text(result, "out"), *flat = text_replace(report, "\\s+", " "),
                    *junit = report_junit(result, "out");
    if (!strstr(flat, row->words))
        g_assert_cmpstr(flat, ==, row->words);
    g_assert_cmpstr(verdict_name(result->verdict), ==, verdict_name(row->verdict));
    g_assert_cmpint(strstr(junit, "failures=\"0\" errors=\"0\"") != NULL, ==, row->verdict == VERDICT_PASS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_strconcat("/server-sweep/", rows[i].name, NULL);
        g_test_add_data_func(path, &rows[i], test_row);
    }
    return g_test_run();
}
