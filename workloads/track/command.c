/* seatrial-workload track: protons through a thin-element model of a collider ring (docs/track.md). */
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/common/workload.h"
#include "workloads/track/benchmark.h"
#include "workloads/track/line.h"
#include "workloads/track/reference.h"

typedef struct {
    long particles, turns;
    const char *lattice, *verify, *simd;
} Options;

static const Option option_table[] = {
    { "particles", 'p', OPTION_COUNT, offsetof(Options, particles), "N", "Particles to track", "20000",
      .min = 1, .max = 100000000 },
    { "turns", 't', OPTION_COUNT, offsetof(Options, turns), "N", "Turns of the ring", "15", .min = 1,
      .max = 10000000 },
    { "lattice", 0, OPTION_TEXT, offsetof(Options, lattice), "FILE",
      "Xtrack line JSON, gzipped or not (default: a built-in ring like the LHC)" },
    { "verify", 0, OPTION_TEXT, offsetof(Options, verify), "FILE",
      "Track the particles and turns of this reference file instead, and compare; gives no score" },
    { "simd", 0, OPTION_TEXT, offsetof(Options, simd), "SET",
      "The CPU's instruction set: auto, avx512, avx2, neon or plain", "auto" },
    { 0 },
};

typedef struct {
    Lattice *lattice;
    Reference *reference; /* NULL unless verifying */
    Simd simd;
} Inputs;

static void inputs_clear(Inputs *inputs)
{
    lattice_free(inputs->lattice);
    reference_free(inputs->reference);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* check() keeps the files that it read here for run(), because a file may be large, or may be a pipe that
 * cannot be read twice. */
static Inputs checked;

static Inputs inputs_take(Inputs *from)
{
    Inputs inputs = *from;
    *from = (Inputs){ 0 };
    return inputs;
}

static bool read_files(const Options *options, Inputs *inputs, Error **err)
{
    const char *path = options->lattice;
    if (options->verify) {
        inputs->reference = reference_read(options->verify, err);
        if (!inputs->reference)
            return false;
        path = path ? path : inputs->reference->lattice;
        if (!path) {
            error_set(err, "%s does not name its lattice", options->verify);
            return error_hint(err, "give it with --lattice");
        }
    }
    inputs->lattice = path ? line_read(path, err) : lattice_generate();
    if (!inputs->lattice)
        return options->lattice ? false : error_prefix(err, "the lattice of %s", options->verify);
    if (inputs->reference)
        inputs->lattice->beam = inputs->reference->beam;
    return true;
}

static bool validate(const void *options, Error **err)
{
    return simd_name_is_valid(((const Options *)options)->simd, err);
}

static bool check(const void *values, const Trial *trial, Error **err)
{
    const Options *options = values;
    g_auto(Inputs) inputs = { 0 };
    DeviceInfo device;
    if (!device_find(trial, &device, err))
        return false;
    if (!device.fp64) {
        error_set(err, "%s (%s) has no double precision, which track needs", device.id, device.name);
        return error_hint(err, "choose another with --device");
    }
    if (device.kind != DEVICE_CPU && !text_is(options->simd, "auto")) {
        error_set(err, "--simd does not apply to %s", device.id);
        return error_hint(err, "leave it out, or use --device cpu");
    }
    if (!simd_choose(options->simd, &inputs.simd, err) || !read_files(options, &inputs, err))
        return false;
    checked = inputs_take(&inputs);
    return true;
}

static void describe_tracker(const Tracker *tracker, const DeviceInfo *device, Trial *trial)
{
    json_object_set_new(trial->app, "kernel", json_text(tracker->kernel));
    g_string_append_printf(trial->text, "kernel: %s", tracker->kernel);
    if (device->kind == DEVICE_CPU) {
        json_object_set_new(trial->run_info, "threads", json_integer(trial->threads));
        g_string_append_printf(trial->text, " on %d thread%s", trial->threads, plural(trial->threads));
    }
    g_string_append_c(trial->text, '\n');
}

static void describe_lattice(const Lattice *lattice, const Program *program, Trial *trial)
{
    g_autofree char *digest = lattice_digest(lattice), *name = text_excerpt(lattice->name, 80);
    json_object_set_new(trial->run_info, "lattice", json_text(lattice->name));
    json_object_set_new(trial->run_info, "lattice_sha256", json_text(digest));
    json_object_set_new(trial->run_info, "elements", json_integer(lattice->elements->len));
    json_object_set_new(trial->run_info, "flop_per_particle_turn", json_integer(program_flop(program)));
    g_string_append_printf(trial->text, "lattice: %s (%.12s), %s elements\n", name, digest,
                           number_rounded(lattice->elements->len, 1).text);
}

static void report_agreement(const Agreement *agreement, const char *against, Trial *trial)
{
    json_object_set_new(trial->report, "check",
                        json_pack("{so sI so}", "against", json_text(against), "compared",
                                  (json_int_t)agreement->compared, "worst", json_figure(agreement->worst)));
    g_string_append_printf(trial->text,
                           "check: %ld results agree with %s, using %.1f%% of the tolerance at most\n",
                           agreement->compared, against, 100 * agreement->worst);
}

static void report_measurement(const Options *options, const Measurement *measured, Trial *trial)
{
    json_object_set_new(trial->run_info, "particles", json_integer(options->particles));
    json_object_set_new(trial->run_info, "turns", json_integer(options->turns));
    json_object_set_new(trial->report, "seconds", json_figure(measured->seconds));
    json_object_set_new(trial->report, "particle_turns", json_integer(measured->particle_turns));
    json_object_set_new(trial->report, "lost", json_integer(measured->lost));
    g_string_append_printf(trial->text, "tracked: %s particles x %s turns in %s, %s lost\n",
                           number_rounded((double)options->particles, 1).text,
                           number_rounded((double)options->turns, 1).text,
                           duration_rounded(measured->seconds).text,
                           measured->lost ? number_rounded((double)measured->lost, 1).text : "none");
    report_agreement(&measured->agreement, "the scalar maps", trial);
    trial_score(trial, "track", (double)measured->particle_turns / measured->seconds, "particle-turns/s");
}

static bool run(const void *values, Trial *trial, Error **err)
{
    const Options *options = values;
    g_auto(Inputs) inputs = inputs_take(&checked);
    g_autoptr(Program) program = program_compile(inputs.lattice);
    g_autoptr(Device) device = device_open(trial, err);
    g_autoptr(Team) team = device ? team_new(trial->threads, err) : NULL;
    if (!team)
        return false;
    const DeviceInfo *info = device_info(device);
    g_autofree Tracker *tracker =
        info->kind == DEVICE_CPU
            ? tracker_on_cpu(program, inputs.simd, team)
            : tracker_on_device(program, device, shape_choose(info, options->particles), err);
    if (!tracker)
        return false;
    describe_tracker(tracker, info, trial);
    describe_lattice(inputs.lattice, program, trial);

    Measurement measured = { 0 };
    if (inputs.reference) {
        if (!reference_verify(inputs.reference, tracker, &measured.agreement, err))
            return false;
        report_agreement(&measured.agreement, options->verify, trial);
        return true;
    }
    if (!benchmark_run(inputs.lattice, tracker, team, options->particles, (int)options->turns, &measured,
                       err))
        return false;
    report_measurement(options, &measured, trial);
    return true;
}

const Builtin builtin_track = {
    .usage = {
        .name = "track",
        .summary = "Track protons around a collider ring, in double precision",
        .about = "The score is in particle-turns per second, and is comparable only on the same lattice. "
                 "Every run checks a sample of its particles against a plain scalar implementation.",
        .options = option_table,
        .examples = "seatrial-workload track -p 30000 -t 200\n"
                    "seatrial-workload track --lattice lhc.json.gz --threads 1\n"
                    "seatrial-workload track --device cuda -p 1000000\n"
"seatrial-workload track --verify reference.json\n",
    },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
