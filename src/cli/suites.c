#include "base/text.h"
#include "cli/command.h"
#include "suite/builtin.h"
#include "suite/load.h"

enum { NAME_COLUMN = 13, WIDTH = 80 };

static int list(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const Embedded *builtin = builtin_suites; builtin->name; builtin++) {
        g_autoptr(Problems) problems = problems_new();
        g_autoptr(Node) root = yaml_parse(builtin->name, builtin->data, YAML_STRICT, problems);
        g_string_append_printf(out, "%-*s", NAME_COLUMN, builtin->name);
        text_fold(out, node_get(root, "description")->text, NAME_COLUMN, NAME_COLUMN, WIDTH);
    }
    print_result(g_strdup(out->str));
    return 0;
}

static int suites(G_GNUC_UNUSED const void *values, const Arguments *arguments)
{
    if (arguments->operands->len == 0)
        return list();
    g_autoptr(Error) err = NULL;
    const Embedded *builtin = builtin_suite_find(arguments->operands->pdata[0], &err);
    if (!builtin)
        return print_error(err, EXIT_USAGE);
    print_result(g_strdup(builtin->data));
    return 0;
}

const Command command_suites = {
    { "suites", "[NAME]", "List the built-in suites, or print one",
      "A printed suite is a good start for your own.", NULL,
      "seatrial suites\n"
      "seatrial suites quick >mine.yaml\n" },
    .most = 1,
    .run = suites,
};
