#include "base/data/json.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "image/build/publish.h"
#include "image/registry/inspect.h"

#include <stdio.h>

typedef struct {
    const char *output, *name, *platform;
    bool gzip, gpu, rdma, opencl, mpi, json;
    GPtrArray *cuda_from;
    RegistryOptions registry;
} Options;

// clang-format off
#define PART_OPTIONS \
    { "gpu", 0, OPTION_FLAG, offsetof(Options, gpu), .help = "Add cuBLAS and NCCL, and all that --rdma adds" }, \
    { "cuda-from", 0, OPTION_LIST, offsetof(Options, cuda_from), "PATH", \
      "Take cuBLAS and NCCL from this toolkit, directory or wheel, not from this host's own; may be repeated" \
      "repeated" }, \
    { "rdma", 0, OPTION_FLAG, offsetof(Options, rdma), .help = "Add this host's verbs libraries and perftest" }, \
    { "opencl", 0, OPTION_FLAG, offsetof(Options, opencl), .help = "Add this host's OpenCL runtimes, such as PoCL" }, \
    { "mpi", 0, OPTION_FLAG, offsetof(Options, mpi), .help = "Add this host's Open MPI" }
#define REGISTRY_OPTIONS \
    { "plain-http", 0, OPTION_FLAG, offsetof(Options, registry.plain_http), \
      .help = "The registry has no TLS (not needed on loopback)" }, \
    { "timeout", 0, OPTION_DURATION, offsetof(Options, registry.timeout_s), "TIME", \
      "How long to wait for the registry (default: 30s)" }
// clang-format on

static const Option build_options[] = {
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "FILE", "The archive to write",
      .fallback = "seatrial-image.tar" },
    { "name", 't', OPTION_TEXT, offsetof(Options, name), "NAME",
      "The image's name (default: localhost/seatrial:VERSION-HASH)" },
    { "gzip", 0, OPTION_FLAG, offsetof(Options, gzip), .help = "Compress the layers" },
    PART_OPTIONS,
    { 0 },
};

static const Option push_options[] = { PART_OPTIONS, REGISTRY_OPTIONS, { 0 } };

static const Option check_options[] = {
    { "platform", 0, OPTION_TEXT, offsetof(Options, platform), "OS/ARCH",
      "Require this platform, and show how the image starts on it" },
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the answer as JSON" },
    REGISTRY_OPTIONS,
    { 0 },
};

static const struct {
    const char *name;
    int exit_code;
} outcomes[] = {
    [REGISTRY_OK] = { "present", 0 },
    [REGISTRY_NO_IMAGE] = { "absent", EXIT_FAIL },
    [REGISTRY_NO_REPOSITORY] = { "no-repository", EXIT_FAIL },
    [REGISTRY_DENIED] = { "denied", EXIT_NOT_JUDGED },
    [REGISTRY_UNREACHABLE] = { "unreachable", EXIT_NOT_JUDGED },
    [REGISTRY_BAD_ARCHIVE] = { "bad-archive", EXIT_USAGE },
    [REGISTRY_NOT_BUILT] = { "not-built", EXIT_NOT_JUDGED },
};

static int fail(const Error *error, int exit_code)
{
    return print_error(error, interrupt_signal() ? 128 + interrupt_signal() : exit_code);
}

static ImageRecipe recipe_of(const Options *options)
{
    bool gpu = options->gpu || array_length(options->cuda_from);
    return (ImageRecipe){ (gpu ? IMAGE_GPU : 0) | (options->rdma ? IMAGE_RDMA : 0) |
                              (options->opencl ? IMAGE_OPENCL : 0) | (options->mpi ? IMAGE_MPI : 0),
                          options->cuda_from };
}

static char *read_name(const char *wanted, Error **err)
{
    g_autoptr(Reference) reference = reference_parse(wanted, err);
    if (reference && reference->digest)
        error_set(err, "--name takes a tag, not a digest");
    return reference && !reference->digest ? reference_format(reference) : NULL;
}

static int build(const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    const Options *options = values;
    const char *path = options->output;
    g_autoptr(Error) err = NULL;
    interrupt_catch();
    g_autofree char *given = options->name ? read_name(options->name, &err) : NULL;
    if (err)
        return fail(err, EXIT_USAGE);
    g_autoptr(Pool) pool = pool_new();
    ImageRecipe recipe = recipe_of(options);
    const ImageContents *contents = image_gather(&recipe, pool, &err);
    if (!contents)
        return fail(err, EXIT_NOT_JUDGED);
    const char *name = given ?: image_name(contents);
    if (!image_write(contents, path, name, options->gzip ? IMAGE_GZIP : IMAGE_PLAIN, &err))
        return fail(err, EXIT_NOT_JUDGED);
    print_remark("wrote %s, for %s\n", path, image_host_platform());
    print_result(g_strconcat(name, "\n", NULL));
    return 0;
}

static int push(const void *values, const Arguments *arguments)
{
    const Options *options = values;
    guint count = arguments->operands->len;
    const char *name = arguments->operands->pdata[count - 1];
    g_autoptr(Error) err = NULL;
    interrupt_catch();
    /* A file's name would otherwise be taken for a repository on docker.io. */
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return print_usage_error("write 'seatrial image push [ARCHIVE] REGISTRY/NAME:TAG'",
                                 "%s is a file, not a place to push to", name);
    g_autoptr(Reference) reference = reference_parse(name, &err);
    if (!reference)
        return fail(err, EXIT_USAGE);
    ImageRecipe recipe = recipe_of(options);
    if (count == 2 && recipe.parts) {
        g_autofree char *parts = image_options(recipe.parts),
                        *hint = g_strdup_printf("give%s to 'image build'", parts);
        return print_usage_error(hint, "an archive is pushed as it is");
    }
    g_autoptr(Registry) registry = registry_new(reference, &options->registry);
    g_autofree char *digest = NULL;
    RegistryStatus status = count == 2 ? registry_push(registry, arguments->operands->pdata[0], &digest, &err)
                                       : image_publish(registry, &recipe, &digest, &err);
    if (status != REGISTRY_OK)
        return fail(err, outcomes[status].exit_code);
    print_result(g_strdup_printf("%s/%s@%s\n", reference->registry, reference->repository, digest));
    return 0;
}

static char *inspection_json(const char *name, const Inspection *found, const Error *error)
{
    const ImageConfig *config = &found->config;
    json_auto_t *answer = json_pack("{ss ss so}", "image", name, "status", outcomes[found->status].name,
                                    "digest", json_text(found->digest));
    if (found->newest_tags) {
        json_object_set_new(answer, "newest_tags", json_words((const char *const *)found->newest_tags));
        json_object_set_new(answer, "tag_count", json_integer(found->tag_count));
    }
    if (found->has_config)
        json_object_set_new(answer, "config",
                            json_pack("{so so ss ss}", "entrypoint",
                                      json_words((const char *const *)config->entrypoint), "cmd",
                                      json_words((const char *const *)config->cmd), "user", config->user,
                                      "working_dir", config->working_dir));
    json_object_set_new(answer, "reason", json_text(error ? error->message : NULL));
    return json_format(answer, STYLE_PRETTY);
}

static char *inspection_text(const char *name, const Inspection *found)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s is present\n  %-12s %s\n", name, "digest", found->digest);
    if (!found->has_config)
        return g_string_free(text, FALSE);
    const ImageConfig *config = &found->config;
    g_autofree char *entrypoint = text_shell_words((const char *const *)config->entrypoint),
                    *cmd = text_shell_words((const char *const *)config->cmd);
    const char *rows[][2] = { { "entry point", entrypoint },
                              { "command", cmd },
                              { "user", config->user },
                              { "directory", config->working_dir } };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *value = text_excerpt(rows[i][1], 400);
        g_string_append_printf(text, "  %-12s %s\n", rows[i][0], *value ? value : "(not set)");
    }
    return g_string_free(text, FALSE);
}

static int check(const void *values, const Arguments *arguments)
{
    const Options *options = values;
    g_autoptr(Error) err = NULL;
    interrupt_catch();
    if (options->platform && !strchr(options->platform, '/'))
        return print_usage_error("write it like linux/arm64", "--platform takes OS/ARCH");
    g_autoptr(Reference) reference = reference_parse(arguments->operands->pdata[0], &err);
    if (!reference)
        return fail(err, EXIT_USAGE);
    g_autoptr(Registry) registry = registry_new(reference, &options->registry);
    g_autofree char *name = reference_format(reference);
    g_auto(Inspection) found = { 0 };
    bool present = registry_inspect(registry, options->platform, &found, &err);
    if (options->json)
        print_result(inspection_json(name, &found, err));
    else if (present)
        print_result(inspection_text(name, &found));
    return present ? 0 : fail(err, outcomes[found.status].exit_code);
}

static const Command command_build = {
    { "image build", "", "Write an OCI archive of the built-in workloads",
      "It needs no engine and no network.", build_options,
      "seatrial image build -o seatrial.tar && podman load -i seatrial.tar\n"
      "seatrial image build --gpu --cuda-from wheels/\n" },
    sizeof(Options),
    .run = build,
};

static const Command command_push = {
    { "image push", "[ARCHIVE] REGISTRY/NAME:TAG",
      "Send seatrial's own image, or the one in ARCHIVE, to a registry",
      "It uses the registry logins that podman, docker and apptainer have saved.", push_options,
      "seatrial image push registry.example.org/team/seatrial:1\n"
      "seatrial image push --gpu registry.example.org/team/seatrial-gpu:1\n" },
    sizeof(Options),
    .least = 1,
    .most = 2,
    .run = push,
};

static const Command command_check = {
    { "image check", "REGISTRY/NAME:TAG", "Say whether a registry has an image, and with which digest",
      "Exits with 0 if the registry has the image, 1 if it does not, and 3 if the registry denies access or "
      "cannot be reached.",
      check_options,
      "seatrial image check registry.example.org/team/encode:1.2 --platform linux/arm64 --json\n" },
    sizeof(Options),
    .least = 1,
    .most = 1,
    .run = check,
};

const Command command_image = {
    { "image", "build | push | check", "Build or push seatrial's own image, or look one up in a registry",
      "build, push and check each have their own --help.", NULL,
      "seatrial image build -o seatrial.tar\n"
      "seatrial image push registry.example.org/team/seatrial:1\n"
      "seatrial image check registry.example.org/team/encode:1.2\n" },
    .actions = (const Command *const[]){ &command_build, &command_push, &command_check, NULL },
};
