#include "workloads/collective/run.h"

#include "base/quantity.h"
#include "base/text.h"
#include "workloads/collective/capture.h"
#include "workloads/collective/measure.h"
#include "workloads/collective/route.h"
#include "workloads/collective/table.h"
#include "workloads/collective/watch.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    const RankSettings *settings;
    Trial *trial;
    MeasureSetup setup;
    Sweep sweep;                  /* the sweep that was asked for, fitted to the number of ranks */
    size_t sizes[1 + MOST_SIZES]; /* with --latency, the first is the smallest message */
    int size_count;
    /* Rank 0 alone has these: */
    Peer *peers;
    GArray *routes;
    Row rows[1 + MOST_SIZES];
    int failed_checks;
    char *first_failure;
} CollectiveRun;

/* After a failure this is never freed, since closing MPI or NCCL would wait for every rank. */
static Pool *pool;

static bool settings_suit(const RankSettings *settings, int ranks, Error **err)
{
    const Sweep *sweep = &settings->sweep;
    size_t sizes[MOST_SIZES],
        largest = sweep->per_rank ? sweep->per_rank * (size_t)ranks : sizes[sweep_sizes(sweep, sizes) - 1];
    if (!launch_expects(&settings->launch, ranks, settings->ranks, err))
        return false;
    if (ranks > MOST_RANKS)
        return error_set(err, "%d ranks are more than the limit of %d", ranks, MOST_RANKS);
    if (sweep->root >= ranks)
        return error_set(err, "--root is %ld, but the last rank is %d", sweep->root, ranks - 1);
    if (operation_count(sweep->operation, largest, ranks) > 0)
        return true;
    error_set(err, "%zu bytes are too few for %s among %d ranks", largest, sweep->operation->name, ranks);
    return error_hint(err, "raise %s", sweep->per_rank ? "--per-rank" : "-e");
}

static Peer describe_self(const RankSettings *settings)
{
    const Sweep *sweep = &settings->sweep;
    const DeviceInfo *device = &settings->device;
    Peer self = { .pid = getpid(), .group = (int)settings->launch.group, .memory = device->memory };
    long index = 0;
    if (device->kind == DEVICE_CUDA)
        count_parse(strchr(device->id, ':') + 1, 0, G_MAXINT, &index, NULL);
    self.device = (int)index;
    g_strlcpy(self.host, g_get_host_name(), sizeof self.host);
    g_strlcpy(self.name, device->name, sizeof self.name);
    g_strlcpy(self.pci, device->pci, sizeof self.pci);
    g_strlcpy(self.uuid, device->uuid, sizeof self.uuid);
    g_snprintf(self.settings, sizeof self.settings,
               "%s on the %s -b %zu -e %zu -i %zu -f %ld -n %ld -w %ld -r %ld%s%s%s", sweep->operation->name,
               device->type, sweep->least, sweep->most, sweep->step, sweep->factor, sweep->iterations,
               sweep->warmups, sweep->root, sweep->per_rank ? " --per-rank " : "",
               sweep->per_rank ? size_name(sweep->per_rank).text : "", sweep->latency ? " --latency" : "");
    return self;
}

/* For a field that came over the network. */
static void make_printable(char *field, size_t size)
{
    field[size - 1] = '\0';
    g_autofree char *clean = text_excerpt(field, size);
    g_strlcpy(field, clean, size);
}

/* Rank 0 learns who is there, and tells all how much memory they can count on. */
static bool introduce(CollectiveRun *run, Error **err)
{
    const World *world = run->setup.world;
    Peer self = describe_self(run->settings);
    int known = world->rank ? 0 : world->size;
    run->peers = pool_alloc(pool, (size_t)known * sizeof self);
    if (!world->gather(&self, run->peers, sizeof self, err))
        return false;
    for (int i = 0; i < known; i++) {
        Peer *peer = &run->peers[i];
        make_printable(peer->host, sizeof peer->host);
        make_printable(peer->name, sizeof peer->name);
        make_printable(peer->pci, sizeof peer->pci);
        make_printable(peer->uuid, sizeof peer->uuid);
        make_printable(peer->settings, sizeof peer->settings);
        if (!text_is(peer->settings, self.settings)) {
            error_set(err, "rank %d on %s runs '%s', not '%s'", i, peer->host, peer->settings, self.settings);
            return error_hint(err, "give every rank the same options");
        }
        self.memory = MIN(self.memory, peer->memory);
    }
    run->setup.memory = self.memory;
    return world->share(&run->setup.memory, sizeof run->setup.memory, err);
}

static void choose_sizes(CollectiveRun *run)
{
    Sweep *sweep = &run->sweep;
    int ranks = run->setup.world->size;
    size_t smallest = 16 * operation_blocks(sweep->operation, ranks);
    sweep_fit(sweep, ranks, MAX(measure_largest_message(&run->setup), smallest));
    run->sizes[0] = smallest;
    run->size_count = sweep->latency + sweep_sizes(sweep, run->sizes + sweep->latency);
}

static void close_device(void *device)
{
    device_close(device);
}

static bool set_up(CollectiveRun *run, Error **err)
{
    const RankSettings *settings = run->settings;
    MeasureSetup *setup = &run->setup;
    bool mpi = settings->launch.launcher == LAUNCHER_MPI;
    /* Only MPI knows how many it has started. */
    if (!mpi && !settings_suit(settings, launch_ranks(&settings->launch), err))
        return false;
    const World *world = setup->world =
        mpi ? world_of_mpi(pool, err) : world_of_tcp(&settings->launch, pool, err);
    if (!world || (mpi && !settings_suit(settings, world->size, err)) || !introduce(run, err))
        return false;
    choose_sizes(run);
    watch_step("preparing %s", settings->device.id);
    Trial opening = *run->trial;
    opening.device = settings->device.id;
    Device *device = setup->device = pool_keep(pool, device_open(&opening, err), close_device);
    g_string_truncate(opening.text, 0); /* the table names every rank's device instead */
    const Operation *operation = setup->sweep->operation;
    size_t count =
        operation_count(operation, MAX(run->sizes[0], run->sizes[run->size_count - 1]), world->size);
    size_t length = measure_buffer_length(setup, count * operation_blocks(operation, world->size));
    if (!device || !(setup->buffers = buffers_new(device, length, pool, err)))
        return false;
    /* Meet before entering NCCL, where a rank whose GPU has hung could not be told from those that wait for
     * it. */
    if (!world->barrier(err))
        return false;
    if (!setup->on_host && !capture_start(world->rank, run->trial->progress, err))
        return false;
    setup->transport = settings->device.kind == DEVICE_CUDA ? transport_of_nccl(world, device, pool, err)
                       : mpi                                ? transport_of_mpi()
                                                            : transport_of_tcp(pool, err);
    if (!setup->transport || count <= setup->transport->longest)
        return setup->transport;
    error_set(err, "%s takes at most %zu elements in a block", setup->transport->library,
              setup->transport->longest);
    return error_hint(err, "choose a smaller -e");
}

static void combine(CollectiveRun *run, Row *row, Place place, const Timing *timings)
{
    const Sweep *sweep = run->setup.sweep;
    int ranks = run->setup.world->size;
    double seconds[] = { [TIME_OF_FIRST] = timings->seconds, [TIME_LEAST] = INFINITY, [TIME_MOST] = 0 };
    for (int i = 0; i < ranks; i++) {
        seconds[TIME_MEAN] += timings[i].seconds / ranks;
        seconds[TIME_LEAST] = fmin(seconds[TIME_LEAST], timings[i].seconds);
        seconds[TIME_MOST] = fmax(seconds[TIME_MOST], timings[i].seconds);
        row->at[place].wrong += timings[i].wrong;
        if (timings[i].wrong && run->failed_checks++ == 0)
            run->first_failure = pool_printf(
                pool, "%s of %s, %s, gave rank %d on %s %" PRIu64 " wrong element%s", sweep->operation->name,
                bytes_rounded((double)row->bytes).text, place_names[place], i, run->peers[i].host,
                timings[i].wrong, plural(timings[i].wrong));
    }
    row->at[place].seconds = seconds[sweep->whose];
    row->at[place].algbw = (double)row->bytes / 1e9 / seconds[sweep->whose];
    row->at[place].busbw = row->at[place].algbw * operation_bus_factor(sweep->operation, ranks);
}

static bool measure_row(CollectiveRun *run, size_t asked, long iterations, Row *row, Error **err)
{
    const World *world = run->setup.world;
    const Operation *operation = run->setup.sweep->operation;
    size_t count = operation_count(operation, asked, world->size);
    *row = (Row){ asked, count * operation_blocks(operation, world->size) * sizeof(float), count };
    g_autofree Timing *timings = g_new(Timing, world->size);
    for (Place place = 0; count && place < PLACES; place++) {
        Timing mine;
        if (!measure(&run->setup, count, iterations, place, &mine, err) ||
            !world->gather(&mine, timings, sizeof mine, err))
            return false;
        if (world->rank == 0)
            combine(run, row, place, timings);
    }
    return true;
}

static bool measure_rows(CollectiveRun *run, Error **err)
{
    const MeasureSetup *setup = &run->setup;
    FILE *out = setup->world->rank ? NULL : run->trial->progress;
    if (out)
        table_begin(out, setup->sweep, setup->transport->library, run->peers, setup->world->size);
    for (int i = 0; i < run->size_count; i++) {
        long least = run->sweep.latency && i == 0 ? LATENCY_ITERATIONS : 1;
        if (!measure_row(run, run->sizes[i], MAX(run->sweep.iterations, least), &run->rows[i], err))
            return false;
        if (out)
            table_add(out, setup->sweep, &run->rows[i]);
    }
    if (out)
        table_end(out, setup->sweep, run->rows, run->size_count, run->failed_checks);
    if (!run->failed_checks)
        return true;
    error_set(err, "%s", run->first_failure);
    return error_hint(err,
                      "data was corrupted, in memory or on the way; run fewer nodes at a time to find where");
}

static json_t *describe_place(const Row *row, Place place)
{
    return json_pack("{so so so}", "time_us", json_figure(1e6 * row->at[place].seconds), "algbw",
                     json_figure(row->at[place].algbw), "busbw", json_figure(row->at[place].busbw));
}

static void summarise(const CollectiveRun *run, Trial *trial)
{
    const Sweep *sweep = run->setup.sweep;
    int ranks = run->setup.world->size;
    json_t *peers = json_array(), *rows = json_array();
    for (const Peer *peer = run->peers; peer < run->peers + ranks; peer++)
        json_array_append_new(peers, json_pack("{so so so*}", "host", json_text(peer->host), "name",
                                               json_text(peer->name), "uuid",
                                               *peer->uuid ? json_text(peer->uuid) : NULL));
    for (const Row *row = run->rows; row < run->rows + run->size_count; row++) {
        if (!row->count)
            continue;
        json_array_append_new(rows, json_pack("{sI sI so so}", "bytes", (json_int_t)row->bytes, "count",
                                              (json_int_t)row->count, "out_of_place",
                                              describe_place(row, OUT_OF_PLACE), "in_place",
                                              describe_place(row, IN_PLACE)));
        g_autofree char *name = g_strconcat("busbw_", size_name(row->asked).text, NULL);
        if (!sweep->per_rank && row >= run->rows + sweep->latency)
            trial_score(trial, name, row->at[OUT_OF_PLACE].busbw, "GB/s");
    }
    const Row *last = &run->rows[run->size_count - 1];
    trial_score(trial, "busbw", last->at[OUT_OF_PLACE].busbw, "GB/s");
    if (sweep->latency)
        trial_score(trial, "latency", 1e6 * run->rows[0].at[OUT_OF_PLACE].seconds, "us");
    if (!run->setup.on_host)
        routes_expect(run->routes, sweep->operation, last->bytes, run->peers, trial);
    if (run->routes->len)
        routes_report(run->routes, trial);
    json_auto_t *run_info =
        json_pack("{ss si sI sI}", "collective", sweep->operation->name, "ranks", ranks, "iterations",
                  (json_int_t)sweep->iterations, "warmups", (json_int_t)sweep->warmups);
    json_object_update(trial->run_info, run_info);
    json_object_set_new(trial->app, "library", json_text(run->setup.transport->library));
    json_object_set_new(trial->report, "ranks", peers);
    json_object_set_new(trial->report, "sizes", rows);
    if (ranks == 1)
        g_string_append(trial->text, "warning: there is one rank, so no link was measured\n");
}

/* Open MPI does not say which network it used. */
static bool trace_routes(CollectiveRun *run, Error **err)
{
    const MeasureSetup *setup = &run->setup;
    run->routes = pool_values(pool, sizeof(Route));
    return (setup->on_host && run->settings->launch.launcher == LAUNCHER_MPI) ||
           routes_gather(setup->world, setup->on_host ? NETWORK_TCP : NULL, run->peers, run->routes, err);
}

/* The others wait here for rank 0, and so fail if it does. */
static bool finish_together(const World *world, Error **err)
{
    watch_step("finishing");
    watch_release_ranks();
    return world->barrier(err);
}

bool collective_run(const RankSettings *settings, Trial *trial, Error **err)
{
    pool = pool_new();
    CollectiveRun *run = pool_alloc(pool, sizeof *run);
    *run = (CollectiveRun){
        settings, trial, { &run->sweep, .on_host = settings->device.kind == DEVICE_CPU }, settings->sweep
    };
    int rank = launch_rank(&settings->launch);
    if (!watch_start(rank, settings->timeout, err) || !set_up(run, err) || !measure_rows(run, err) ||
        !trace_routes(run, err) || !finish_together(run->setup.world, err))
        return run->first_failure ? false : error_prefix(err, "rank %d on %s", rank, g_get_host_name());
    trial->silent = run->setup.world->rank != 0;
    if (!trial->silent)
        summarise(run, trial);
    g_clear_pointer(&pool, pool_free);
    watch_stop();
    return true;
}
