#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "suite/builtin.h"
#include "suite/helm.h"
#include "suite/load.h"

enum { NAME_COLUMN = 17, WIDTH = 80 };

typedef struct {
    const char *values;
    bool containerfile;
} Options;

static const Option options[] = {
    { "containerfile", 0, OPTION_FLAG, offsetof(Options, containerfile),
      .help = "Print the Containerfile for the image that the suite runs in" },
    { "from-helm", 0, OPTION_TEXT, offsetof(Options, values), "VALUES",
      "Convert a values file of the pts or openalpr Helm chart into a suite, and print it" },
    { 0 },
};

static int list(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const Embedded *builtin = builtin_suites; builtin->name; builtin++) {
        g_autoptr(Problems) problems = problems_new();
        g_autoptr(YamlNode) root = yaml_parse(builtin->name, builtin->data, YAML_STRICT, problems);
        g_string_append_printf(out, "%-*s", NAME_COLUMN, builtin->name);
        text_fold(out, yaml_node_get(root, "description")->text, NAME_COLUMN, NAME_COLUMN, WIDTH);
    }
    print_result(g_strdup(out->str));
    return 0;
}

static int from_helm(const char *path)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) values = yaml_read_file(path, MIB, YAML_REPEATED_KEYS, problems);
    char *suite = values ? helm_translate(values, problems) : NULL;
    print_problems(problems);
    if (!suite)
        return EXIT_USAGE;
    print_result(suite);
    return 0;
}

static int suites(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *name = arguments->operands->len ? arguments->operands->pdata[0] : NULL;
    if (given->values && (name || given->containerfile))
        return print_usage_error("see `seatrial suites --help`",
                                 "--from-helm takes one file, and nothing else");
    if (given->values)
        return from_helm(given->values);
    if (!name && given->containerfile)
        return print_usage_error("`seatrial suites` lists them", "--containerfile needs a suite's name");
    if (!name)
        return list();
    g_autoptr(Error) err = NULL;
    const Embedded *builtin = builtin_suite_find(name, &err);
    if (!builtin)
        return print_error(err, EXIT_USAGE);
    if (given->containerfile && !(builtin = embedded_find(builtin_containerfiles, builtin->name)))
        return print_usage_error("it runs in seatrial's own image: see `seatrial image --help`",
                                 "the suite '%s' has no Containerfile", name);
    print_result(g_strdup(builtin->data));
    return 0;
}

const Command command_suites = {
    { "suites", "[NAME]", "List the built-in suites, or print one",
      "A printed suite is a good start for your own.", options,
      "seatrial suites\n"
      "seatrial suites quick >mine.yaml\n"
      "seatrial suites storage --containerfile >Containerfile\n"
      "seatrial suites --from-helm values.yaml >mine.yaml\n" },
    sizeof(Options),
    .most = 1,
    .run = suites,
};
