/* seatrial hep-score: hep-score's command line (docs/hep-score.md). */
#include "base/os/batch-slot.h"
#include "base/os/clock.h"
#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "hepscore/config/load.h"
#include "hepscore/config/python.h"
#include "hepscore/job/conclude.h"
#include "hepscore/job/log.h"
#include "hepscore/job/origin.h"
#include "hepscore/job/probe.h"
#include "hepscore/job/run.h"
#include "hepscore/score/document.h"
#include "model/tags.h"

typedef struct {
    const char *compat, *engine, *scheme, *registry, *ncores, *file, *built_in, *n, *outfile;
    bool userns, clean, clean_files, list, replay, yaml, print, version, verbose, unchecked;
    double timeout;
    long threads;
    const char *power_command;
    GPtrArray *engine_args, *tags;
} Options;

#define AT(member) offsetof(Options, member)

static const Option option_table[] = {
    { "compat", 0, OPTION_TEXT, AT(compat), "1.5|2.0",
      "The release of hep-score to imitate (default: 1.5, unless the config or a flag needs 2.0)" },
    { "conffile", 'f', OPTION_TEXT, AT(file), "FILE", "The config to use (default: HEPScore23)" },
    { "builtinconf", 'b', OPTION_TEXT, AT(built_in), "NAME",
      "Use a built-in config; in 1.5 also -n NAME or --namedconf" },
    { "namedconf", 0, OPTION_TEXT, AT(built_in), "NAME" },
    { "list", 'l', OPTION_FLAG, AT(list), .help = "List the built-in configs" },
    { "print", 'p', OPTION_FLAG, AT(print), .help = "Print the config" },
    { "p", 0, OPTION_FLAG, AT(print) }, /* Hidden: hep-score accepts --p as short for --print. */
    { "container_exec", 'm', OPTION_TEXT, AT(engine), "ENGINE",
      "The container engine: singularity (the default) or docker" },
    { "container_uri", 'i', OPTION_TEXT, AT(scheme), "KIND",
      "Which kind of the config's registries to use: oras, docker, shub, dir or https (2.0 only)" },
    { "registry", 'R', OPTION_TEXT, AT(registry), "URI", "Replace the config's main registry (2.0 only)" },
    { "ncores", 0, OPTION_TEXT, AT(ncores), "N", "Load only N cores; also -n N (2.0 only)" },
    { "n", 'n', OPTION_TEXT, AT(n), "NAME|N" },
    { "threads", 0, OPTION_COUNT, AT(threads), "N",
      "Load only N CPUs, in either release (default: in a batch job, the CPUs of its slot)", .min = 1,
      .max = CPUS_MOST },
    { "engine-args", 0, OPTION_LIST, AT(engine_args), "STRING",
      "More arguments for the engine, as in '-B /etc/OpenCL'; may be repeated" },
    POWER_COMMAND_OPTION(AT(power_command)),
    TAG_OPTION(Options),
    { "userns", 'S', OPTION_FLAG, AT(userns), .help = "Have singularity use a user namespace" },
    { "clean", 'c', OPTION_FLAG, AT(clean), .help = "Remove each image after its workload" },
    { "clean_files", 'C', OPTION_FLAG, AT(clean_files), .help = "Have the workloads delete their files" },
    { "timeout", 0, OPTION_DURATION, AT(timeout), "TIME",
      "The time limit for each run of a workload, such as 2h" },
    { "skip-checks", 0, OPTION_FLAG, AT(unchecked),
      .help = "Start even if the disk space or the ulimits look too small" },
    { "replay", 'r', OPTION_FLAG, AT(replay), .help = "Run nothing: score the runs that are in OUTDIR" },
    { "outfile", 'o', OPTION_TEXT, AT(outfile), "FILE", "Write the result to this file" },
    { "yaml", 'y', OPTION_FLAG, AT(yaml), .help = "Write the result as YAML, not JSON" },
    { "verbose", 'v', OPTION_FLAG, AT(verbose), .help = "Log the command lines too" },
    { "version", 'V', OPTION_FLAG, AT(version), .help = "Print the version" },
    { 0 },
};

static bool check_choice(const char *flag, const char *value, const char *const *choices, Error **err)
{
    if (!value || g_strv_contains(choices, value))
        return true;
    g_autofree char *hint = text_suggest(value, choices, "the choices are");
    error_set(err, "%s cannot be '%s'", flag, value);
    return error_hint(err, "%s", hint);
}

/* Fills in CHOICES. This includes the release, if the flags imply one, and the meaning of -n, which is a
 * config's name in 1.5 and a number of cores in 2.0. */
static bool read_choices(Options *options, HepChoices *choices, Error **err)
{
    if (!check_choice("--compat", options->compat, hep_release_names + HEP_1_5, err) ||
        !check_choice("--container_exec", options->engine, hep_engines, err) ||
        !check_choice("--container_uri", options->scheme, hep_schemes, err))
        return false;
    HepRelease release = !options->compat                                       ? HEP_ANY
                         : text_is(options->compat, hep_release_names[HEP_2_0]) ? HEP_2_0
                                                                                : HEP_1_5;
    if (options->n)
        *(release == HEP_2_0 || g_ascii_isdigit(*options->n) ? &options->ncores : &options->built_in) =
            options->n;
    const char *newer = options->scheme     ? "-i"
                        : options->registry ? "-R"
                        : options->ncores   ? "a number of cores"
                                            : NULL;
    if (newer && release == HEP_1_5) {
        error_set(err, "hep-score 1.5 does not take %s", newer);
        return error_hint(err, "leave out --compat 1.5; the config hash will be that of 2.0");
    }
    if (newer || (!release && options->built_in && !hep_is_built_in(HEP_1_5, options->built_in) &&
                  hep_is_built_in(HEP_2_0, options->built_in)))
        release = HEP_2_0;
    *choices = (HepChoices){ release, options->engine, options->scheme,      options->registry,
                             -1,      options->clean,  options->clean_files, options->userns };
    if (!options->ncores || count_parse(options->ncores, 0, CPUS_MOST, &choices->ncores, err))
        return true;
    error_prefix(err, "--ncores");
    return error_hint(err, "in 2.0, -n is a number of cores and -b names a built-in config");
}

static bool split_engine_args(const GPtrArray *strings, HepJob *job, Error **err)
{
    GPtrArray *words = pool_keep(job->pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    EACH(const char, string, strings) {
        g_auto(GStrv) split = NULL;
        if (*string && (!g_utf8_validate(string, -1, NULL) ||
                        !g_shell_parse_argv(string, NULL, &split, NULL) || (!words->len && **split != '-'))) {
            g_autofree char *shown = text_excerpt(string, 60);
            error_set(err, "--engine-args: expected the engine's options, found '%s'", shown);
            return error_hint(err, "write them as for a shell: --engine-args '--nv -B /etc/OpenCL'");
        }
        words_extend(words, (const char *const *)split);
    }
    job->choices.engine_args = words_end(words);
    return true;
}

/* Reads the options that seatrial adds to those of hep-score. */
static bool read_additions(const Options *options, HepJob *job, Error **err)
{
    if (options->threads && options->ncores) {
        error_set(err, "both --threads and --ncores say how many CPUs to load");
        return error_hint(err, "leave one out");
    }
    BatchSlot slot = options->threads || options->replay ? (BatchSlot){ 0 } : batch_slot_declared(environ);
    job->choices.threads = options->threads ?: slot.cpus;
    job->choices.slot = slot.source;
    job->choices.power_command = options->power_command;
    job->tags = json_keep(job->pool, json_object());
    return tags_add(job->tags, options->tags, err) && split_engine_args(options->engine_args, job, err);
}

/* Loads the config's tree into JOB and decides the release. Returns 0, or hep-score's exit code for the
 * failure. */
static int open_config(HepJob *job, const Options *options, HepRelease assumed, Problems *problems)
{
    if (options->file && options->built_in) {
        problems_add(problems, (Position){ 0 },
                     "give either a file with -f or the name of a built-in config, not both");
        return HEP_EXIT_INVALID;
    }
    job->root = pool_keep(job->pool, hep_load_config(options->file, options->built_in, assumed, problems),
                          (GDestroyNotify)yaml_node_unref);
    if (!job->root || problems->errors)
        return hep_exit_code(assumed, HEP_EXIT_UNREADABLE);
    if (!job->choices.release)
        job->choices.release = hep_config_release(job->root);
    if (options->print || hep_config_body(job->root, job->choices.release, problems))
        return 0;
    return hep_exit_code(job->choices.release, HEP_EXIT_NO_KEY);
}

static int run(const void *given, const Arguments *arguments)
{
    Options options = *(const Options *)given;
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    g_autoptr(Problems) problems = problems_new();
    HepJob job = {
        .log = print_hep_score_log,
        .outfile = options.outfile ? pool_keep(pool, file_absolute(NULL, options.outfile), g_free) : NULL,
        .yaml = options.yaml,
        .verbose = options.verbose,
        .replay = options.replay,
        .unchecked = options.unchecked,
        .timeout = options.timeout,
        .started = clock_date(),
        .warnings = json_keep(pool, json_array()),
        .pool = pool,
    };
    if (!read_choices(&options, &job.choices, &err) || !read_additions(&options, &job, &err))
        return print_error(err, EXIT_USAGE);
    HepRelease assumed = job.choices.release ? job.choices.release : HEP_1_5;
    if (options.version || options.list) {
        g_autofree char *text = options.version ? hep_version(assumed) : hep_list_built_in(assumed, "\n");
        print_result(g_strconcat(options.version ? "hep-score " : "", text, "\n", NULL));
        return 0;
    }
    const char *outdir = arguments->operands->len ? arguments->operands->pdata[0] : "";
    if (!*outdir && !options.print)
        return print_usage_error("name a directory for the results, as in: hep-score /scratch/results",
                                 "OUTDIR is missing");

    g_autoptr(Error) no_journal = NULL;
    const json_t *origin = options.replay ? hep_origin_read(outdir, pool, &no_journal) : NULL;
    if (origin)
        hep_origin_restore_threads(&job, origin);
    int status = open_config(&job, &options, assumed, problems);
    if (status == 0 && !options.print) {
        hep_probe_system(&job);
        job.config = pool_keep(pool, hep_config_read(job.root, &job.choices, problems),
                               (GDestroyNotify)hep_config_free);
    }
    if (!hep_log_problems(&job, problems))
        return status ? status : HEP_EXIT_INVALID;
    if (options.print) {
        print_result(python_yaml(job.root));
        return 0;
    }
    if (options.registry)
        hep_log(&job, "INFO", "-R replaces the config's registry, and so changes its hash");
    if (!hep_check_outfile(&job, &err))
        return hep_log_error(&job, err, HEP_EXIT_FAILED);
    g_autofree char *dir = file_absolute(NULL, outdir);
    return options.replay ? hep_replay(&job, dir) : hep_run(&job, dir);
}

const Command command_hep_score = {
    .usage = {
        .name = "hep-score",
        .operands = "OUTDIR",
        .summary = "Run HEPScore with the command line of CERN's hep-score",
        .about = "Accepts hep-score's flags and configs, and produces the same kind of score, config hash and result file, in a dated directory under OUTDIR. The score is not an official one.",
        .options = option_table,
        .examples = "seatrial hep-score /scratch/results\n"
                    "seatrial hep-score -m docker -f config.yaml /scratch/results\n"
                    "seatrial hep-score -r /scratch/results/HEPscore_05Nov2020_164917\n",
        .abbreviations = true,
    },
    .options_size = sizeof(Options),
    .most = 1,
    .run = run,
};
