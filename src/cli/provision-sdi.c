#include "base/data/decode.h"
#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "kube/kube.h"
#include "provision/sdi.h"

#include <stdio.h>

#define CATALOG_LIMIT (4 * MIB)
#define NODES_LIMIT (256 * MIB)

enum { NODES_SHOWN = 10 };

typedef struct {
    const char *plan, *selector, *from, *context;
    long gpus;
    bool check, json;
} Options;

static const Option options[] = {
    { "plan", 0, OPTION_TEXT, offsetof(Options, plan), "ID", "The plan to change" },
    { "gpus", 0, OPTION_COUNT, offsetof(Options, gpus), "N", "Its GPU limit", .fallback = "1", .min = 1,
      .max = 1024 },
    { "selector", 'l', OPTION_TEXT, offsetof(Options, selector), "KEY=VALUE,...",
      "The labels of its nodes, in place of those it has", .fallback = "nvidia.com/gpu.present=true" },
    { "check", 0, OPTION_FLAG, offsetof(Options, check),
      .help = "Print nothing unless some node of the cluster satisfies the plan" },
    { "context", 0, OPTION_TEXT, offsetof(Options, context), "NAME", "Check in this kubeconfig context" },
    { "from", 0, OPTION_TEXT, offsetof(Options, from), "FILE",
      "Check against saved output of 'kubectl get nodes -o json'" },
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the catalog as JSON, not as base64" },
    { 0 },
};

/* How the nodes suit one plan. */
typedef struct {
    const json_t *plan;
    const char *fit; /* the first node that does */
    long fits, misfits;
    GString *obstacles;
    Pool *pool;
} Survey;

static void visit_node(json_t *node, void *data)
{
    Survey *survey = data;
    const char *name = json_text_at(node, "metadata.name");
    if (!name || !text_is(json_text_at(node, "kind") ?: "Node", "Node"))
        return;
    g_autofree char *obstacle = sdi_node_obstacle(survey->plan, node);
    if (!obstacle && survey->fits++ == 0)
        survey->fit = pool_text(survey->pool, name);
    if (obstacle && survey->misfits++ < NODES_SHOWN)
        g_string_append_printf(survey->obstacles, "\n  %s %s", name, obstacle);
}

static bool visit_saved(const char *path, Survey *survey, Error **err)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) tree = yaml_read_file(path, NODES_LIMIT, YAML_REPEATED_KEYS, problems);
    if (!tree)
        return problems_to_error(problems, err);
    json_auto_t *saved = yaml_node_to_json(tree);
    size_t i;
    json_t *item;
    json_array_foreach(json_at(saved, "items"), i, item)
        visit_node(item, survey);
    visit_node(saved, survey);
    if (survey->fits || survey->misfits)
        return true;
    error_set(err, "%s: there is no node in it", path);
    return error_hint(err, "save the output of 'kubectl get nodes -o json'");
}

static void say(const char *text)
{
    g_autofree char *shown = text_printable(text, strlen(text));
    fputs(shown, stderr);
}

static int check(const json_t *plan, const Options *given, Pool *pool)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(GString) obstacles = g_string_new(NULL);
    Survey survey = { plan, .obstacles = obstacles, .pool = pool };
    g_autoptr(Kube) kube = given->from ? NULL : kube_open(&(KubeOptions){ .context = given->context }, &err);
    if (given->from && !visit_saved(given->from, &survey, &err))
        return print_error(err, EXIT_USAGE);
    if (!given->from && (!kube || kube_list(kube, "/api/v1/nodes", visit_node, &survey, &err) != KUBE_OK))
        return print_error(err, EXIT_NOT_JUDGED);
    if (survey.fits > 0) {
        say(pool_printf(pool, "nodes that satisfy it: %ld of %ld, such as %s\n", survey.fits,
                        survey.fits + survey.misfits, survey.fit));
        return 0;
    }
    if (survey.misfits > NODES_SHOWN)
        g_string_append_printf(obstacles, "\n  and %ld more", survey.misfits - NODES_SHOWN);
    error_set(&err, "no node satisfies the plan '%s'%s", given->plan, obstacles->str);
    error_hint(&err, "'seatrial check -e kubernetes' shows which GPUs the nodes offer, and why not");
    return print_error(err, EXIT_FAIL);
}

static int sdi_plan(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    if (!given->plan)
        return print_usage_error("name the plan to change, as in --plan advanced", "--plan is missing");
    const char *path = arguments->operands->pdata[0];
    bool piped = text_is(path, "-");
    g_autoptr(Error) err = NULL;
    g_autoptr(GString) changes = g_string_new(NULL);
    json_auto_t *selector = sdi_selector_parse(given->selector, &err);
    g_autofree char *text =
        selector ? file_read_text(piped ? "/dev/stdin" : path, CATALOG_LIMIT, &err) : NULL;
    json_auto_t *catalog = text ? sdi_catalog_parse(piped ? "standard input" : path, text, &err) : NULL,
                *plans = catalog
                             ? sdi_catalog_edit(catalog, given->plan, given->gpus, selector, changes, &err)
                             : NULL;
    if (!plans)
        return print_error(err, EXIT_USAGE);
    say(pool_printf(arguments->pool, "the plan '%s'%s\n%s", given->plan,
                    changes->len ? " changes:" : " has these settings already", changes->str));
    for (size_t i = 0; (given->check || given->from || given->context) && i < json_array_size(plans); i++) {
        int exit_code = check(json_array_get(plans, i), given, arguments->pool);
        if (exit_code)
            return exit_code;
    }
    g_autofree char *value = sdi_catalog_encode(catalog);
    print_result(given->json ? json_format(catalog, STYLE_PRETTY) : g_strconcat(value, "\n", NULL));
    if (changes->len && !given->json)
        say("next: vctl parameters set resourceplan.service.catalog VALUE, and restart the Resource Plan "
            "Service\n");
    return 0;
}

const Command command_sdi_plan = {
    { "provision sdi-plan", "CATALOG", "Give a resource plan of SAP Data Intelligence its GPUs",
      "CATALOG is base64 or JSON, and - is standard input. The new value goes to standard output and the "
      "difference to standard error. Exits with 1 if a check finds no node, 2 for bad input, and 3 if the "
      "cluster cannot be read.",
      options,
      "vctl parameters get resourceplan.service.catalog >catalog.b64\n"
      "value=$(seatrial provision sdi-plan catalog.b64 --plan advanced --gpus 1 --check) &&\n"
      "    vctl parameters set resourceplan.service.catalog \"$value\"\n" },
    sizeof(Options),
    .least = 1,
    .most = 1,
    .run = sdi_plan,
};
