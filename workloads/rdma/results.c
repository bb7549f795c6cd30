#include "workloads/rdma/results.h"

#include "base/text.h"

#include <math.h>

/* How a switch spreads a bond's traffic is a matter of chance, so the figure is capped at one member's
 * rate. */
static double bandwidth_of(const Bench *bench, const Rail *rail)
{
    if (bench->peer->ranks == 1)
        return rail->bandwidth[1];
    double lesser = fmin(rail->bandwidth[0], rail->bandwidth[1]);
    return (rail->ends[0]->bond || rail->ends[1]->bond) && rail->link ? fmin(lesser, rail->link) : lesser;
}

/* A storage port that cannot reach its counterpart is not a failure, since such ports often reach only their
 * servers. */
static bool is_excused(const Bench *bench, const Rail *rail)
{
    return rail->failure && rail->unreachable && bench->peer->ranks == 2 && rail->ends[0]->secondary &&
           rail->ends[1]->secondary;
}

static void note_left_out(Trial *trial, const char *name, const char *host, const char *why)
{
    if (!json_object_get(trial->report, "not_tested"))
        json_object_set_new(trial->report, "not_tested", json_array());
    json_array_append_new(json_object_get(trial->report, "not_tested"),
                          json_pack("{so so* so}", "name", json_text(name), "host",
                                    host ? json_text(host) : NULL, "why", json_text(why)));
    g_string_append_printf(trial->text, "not tested: %s%s%s: %s\n", name, host ? " on " : "", host ?: "",
                           why);
}

static void add_table(const Bench *bench, const GPtrArray *rails, GString *text)
{
    bool pair = bench->peer->ranks == 2;
    if (pair)
        g_string_append_printf(text, "Between %s and %s\n%-20s %9s %9s %9s %11s\n", bench->hosts[0],
                               bench->hosts[1], "RAIL", "LINK Gb/s", "OUT Gb/s", "BACK Gb/s", "LATENCY us");
    else
        g_string_append_printf(text, "In loopback on %s\n%-20s %9s %9s %11s\n", bench->hosts[0], "NIC",
                               "LINK Gb/s", "Gb/s", "LATENCY us");
    EACH(const Rail, rail, rails) {
        g_string_append_printf(text, rail->link ? "%-20s %9.0f" : "%-20s         -", rail->name, rail->link);
        if (rail->failure) {
            g_string_append_printf(text, " %s\n", rail->failure);
            continue;
        }
        for (int end = !pair; end < 2; end++)
            g_string_append_printf(text, " %9.2f", rail->bandwidth[end]);
        g_string_append_printf(text, " %11.2f\n", rail->latency);
    }
}

static const char *serial_of(const Bench *bench, const Rail *rail, Pool *pool)
{
    const char *first = rail->ends[0]->serial, *second = rail->ends[1]->serial;
    if (bench->peer->ranks == 1 || (!first && !second))
        return first;
    return pool_printf(pool, "%s on %s, %s on %s", first ?: "unknown", bench->hosts[0], second ?: "unknown",
                       bench->hosts[1]);
}

static bool report_failures(const Bench *bench, const GPtrArray *rails, Pool *pool, Error **err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const Rail, rail, rails) {
        const char *serial = serial_of(bench, rail, pool);
        if (rail->failure && !is_excused(bench, rail))
            g_string_append_printf(text, "%s%s%s: %s", text->len ? "; " : "", rail->name,
                                   serial ? pool_printf(pool, " (serial %s)", serial) : "", rail->failure);
    }
    if (!text->len)
        return true;
    error_set(err, "%s", text->str);
    error_hint(
        err,
        bench->peer->ranks == 1
            ? "see the kernel log, then reseat or replace the card; the commands above repeat the test"
            : "check that rail's cables, switch ports and addresses; the commands above repeat the test");
    return error_cause(err, CAUSE_HARDWARE);
}

/* One latency floor applies to all the rails, so it is that of the slowest kind among them. */
static const char *latency_figure(const GPtrArray *rails)
{
    const char *figure = "latency_" LAYER_INFINIBAND;
    EACH(const Rail, rail, rails) {
        if (rail->ends[0]->software || rail->ends[1]->software)
            return NULL;
        if (text_is(rail->ends[0]->layer, LAYER_EFA))
            figure = "latency_" LAYER_EFA;
        else if (text_is(rail->ends[0]->layer, LAYER_ETHERNET) && !text_is(figure, "latency_" LAYER_EFA))
            figure = "latency_" LAYER_ETHERNET;
    }
    return figure;
}

static void add_scores(const Bench *bench, const GPtrArray *rails, Trial *trial, Pool *pool)
{
    const Rail *slowest = rails->pdata[0];
    double latency = 0;
    EACH(const Rail, rail, rails) {
        const char *first = rail->ends[0]->model, *second = rail->ends[1]->model;
        TrialPart part = { .name = rail->name,
                           .value = bandwidth_of(bench, rail),
                           .link = rail->link,
                           .serial = serial_of(bench, rail, pool),
                           .kind = text_is(first, second) ? first
                                   : strcmp(first, second) < 0
                                       ? pool_printf(pool, "%s and %s", first, second)
                                       : pool_printf(pool, "%s and %s", second, first) };
        /* Healthy ports of one model may be cabled for different rates. */
        part.kind = rail->link ? pool_printf(pool, "%s at %.0f Gb/s", part.kind, rail->link) : part.kind;
        trial_part(trial, "write_bw", part);
        slowest = part.value < bandwidth_of(bench, slowest) ? rail : slowest;
        part.value = rail->latency;
        part.link = 0;
        trial_part(trial, "write_latency", part);
        latency = fmax(latency, rail->latency);
    }
    trial_score(trial, "write_bw", bandwidth_of(bench, slowest), "Gb/s");
    trial_score(trial, "write_latency", latency, "us");
    trial_expect(trial, "write_bw", "rdma", slowest->link);
    if (latency_figure(rails))
        trial_expect(trial, "write_latency", latency_figure(rails), 0);
}

bool results_publish(const Bench *bench, const GPtrArray *rails, const GPtrArray *nics[2], Trial *trial,
                     Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *measured = pool_array(pool);
    add_table(bench, rails, trial->text);
    for (int rank = 0; rank < bench->peer->ranks; rank++)
        EACH(const Nic, nic, nics[rank])
            if (nic->left_out)
                note_left_out(trial, nic->name, bench->peer->ranks == 2 ? bench->hosts[rank] : NULL,
                              nic->left_out);
    EACH(Rail, rail, rails) {
        if (is_excused(bench, rail))
            note_left_out(trial, rail->name, NULL,
                          "its ends cannot reach each other, and seem to be for storage");
        else
            g_ptr_array_add(measured, rail);
    }
    if (!report_failures(bench, rails, pool, err))
        return false;
    if (!measured->len) {
        error_set(err, "the rails of %s and %s differ, and they have none in common", bench->hosts[0],
                  bench->hosts[1]);
        error_hint(err, "pair nodes that are on the same fabric, or name a port on each with --nic");
        return error_cause(err, CAUSE_SETUP);
    }
    add_scores(bench, measured, trial, pool);
    return true;
}
