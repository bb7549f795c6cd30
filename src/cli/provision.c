#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "provision/gke.h"
#include "provision/sdi-nodes.h"
#include "provision/sdi.h"
#include "suite/network.h"

#include <stdio.h>

#define CATALOG_LIMIT (4 * MIB)
enum { NAME_COLUMN = 13, WIDTH = 80 };

typedef struct {
    GkeOrder order;
    const char *network;
} GkeOptions;

static const Option gke_options[] = {
    { "project", 0, OPTION_TEXT, offsetof(GkeOptions, order.project), "ID", "The Google Cloud project" },
    { "zone", 0, OPTION_TEXT, offsetof(GkeOptions, order.zone), "ZONE", "The zone for the nodes" },
    { "name", 0, OPTION_TEXT, offsetof(GkeOptions, order.name), "NAME",
      "The cluster's name, which also starts the names of its networks", .fallback = "seatrial" },
    { "network", 0, OPTION_TEXT, offsetof(GkeOptions, network), "NAME",
      "A built-in network or a network file; it decides the machine type, the NICs and the installer",
      .fallback = "tcpxo" },
    { "nodes", 0, OPTION_COUNT, offsetof(GkeOptions, order.nodes), "N", "The number of GPU nodes",
      .fallback = "2", .min = 1, .max = GKE_MOST_NODES },
    { "max-nodes", 0, OPTION_COUNT, offsetof(GkeOptions, order.max_nodes), "N",
      "Make the subnets large enough for this many nodes", .min = 1, .max = GKE_MOST_NODES },
    { "range", 0, OPTION_TEXT, offsetof(GkeOptions, order.range), "CIDR",
      "The address range to divide into the NICs' subnets", .fallback = "192.168.0.0/16" },
    { "cluster-version", 0, OPTION_TEXT, offsetof(GkeOptions, order.version), "VERSION",
      "The version of GKE (default: Google's)" },
    { "reservation", 0, OPTION_TEXT, offsetof(GkeOptions, order.reservation), "NAME",
      "Take the nodes from this reservation, and upgrade them without a spare node" },
    { "placement-policy", 0, OPTION_TEXT, offsetof(GkeOptions, order.placement_policy), "NAME",
      "Place the nodes by this resource policy" },
    { "compact", 0, OPTION_FLAG, offsetof(GkeOptions, order.compact),
      .help = "Place the nodes close together" },
    { "periodic-maintenance", 0, OPTION_FLAG, offsetof(GkeOptions, order.periodic),
      .help = "For reservations with periodic host maintenance; needs gcloud's beta component" },
    { "max-pods-per-node", 0, OPTION_COUNT, offsetof(GkeOptions, order.max_pods), "N",
      "The most pods on a node; fewer than GKE's 110 saves addresses", .min = 8, .max = 256 },
    { "teardown", 0, OPTION_FLAG, offsetof(GkeOptions, order.teardown),
      .help = "Print the script that deletes what these options create" },
    { 0 },
};

static int gke(const void *values, const Arguments *arguments)
{
    const GkeOptions *given = values;
    g_autoptr(Problems) problems = problems_new();
    const Network *network = network_load(given->network, arguments->pool, problems);
    if (!print_problems(problems))
        return EXIT_USAGE;
    GkeOrder order = given->order;
    order.pool_flags = (const char *const *)arguments->rest;
    g_autoptr(Error) err = NULL;
    char *script = gke_script(&order, network, &err);
    if (!script)
        return print_error(err, EXIT_USAGE);
    print_result(script);
    return 0;
}

static const Command command_gke = {
    { "provision gke", "[-- NODE-POOL-FLAG...]",
      "Print a gcloud script that builds a GPUDirect cluster on GKE",
      "The script creates the networks, subnets, firewall rules, cluster, node pool and installer, and can "
      "be run again if it stops. seatrial itself runs nothing.",
      gke_options,
      "seatrial provision gke --project my-project --zone us-central1-a --nodes 64 >up.sh\n"
      "seatrial provision gke --project my-project --zone us-central1-a --nodes 64 --teardown >down.sh\n"
      "seatrial provision gke --project my-project --zone us-east4-b --network rdma -- --spot\n" },
    sizeof(GkeOptions),
    .takes_rest = true,
    .run = gke,
};

static int network(G_GNUC_UNUSED const void *values, const Arguments *arguments)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Error) err = NULL;
    if (arguments->operands->len > 0) {
        const Embedded *builtin = builtin_network_find(arguments->operands->pdata[0], &err);
        if (!builtin)
            return print_error(err, EXIT_USAGE);
        g_string_append(out, builtin->data);
    }
    for (const Embedded *builtin = builtin_networks; !arguments->operands->len && builtin->name; builtin++) {
        g_string_append_printf(out, "%-*s", NAME_COLUMN, builtin->name);
        text_fold(out, network_load(builtin->name, arguments->pool, problems)->description, NAME_COLUMN,
                  NAME_COLUMN, WIDTH);
    }
    print_result(g_strdup(out->str));
    return 0;
}

static const Command command_network = {
    { "provision network", "[NAME]", "List the built-in networks, or print one to copy and change", NULL,
      NULL, "seatrial provision network tcpxo >mine.yaml\n" },
    .most = 1,
    .run = network,
};

typedef struct {
    const char *plan, *selector, *from, *context;
    long gpus;
    bool check, json;
} SdiOptions;

static const Option sdi_options[] = {
    { "plan", 0, OPTION_TEXT, offsetof(SdiOptions, plan), "ID", "The plan to change" },
    { "gpus", 0, OPTION_COUNT, offsetof(SdiOptions, gpus), "N", "The plan's GPU limit", .fallback = "1",
      .min = 1, .max = 1024 },
    { "selector", 'l', OPTION_TEXT, offsetof(SdiOptions, selector), "KEY=VALUE,...",
      "The node labels that the plan selects, which replace its present ones",
      .fallback = "nvidia.com/gpu.present=true" },
    { "check", 0, OPTION_FLAG, offsetof(SdiOptions, check),
      .help = "Fail, and print no catalog, unless a node of the cluster satisfies the plan" },
    { "context", 0, OPTION_TEXT, offsetof(SdiOptions, context), "NAME", "Check in this kubeconfig context" },
    { "from", 0, OPTION_TEXT, offsetof(SdiOptions, from), "FILE",
      "Check against saved output of 'kubectl get nodes -o json'" },
    { "json", 0, OPTION_FLAG, offsetof(SdiOptions, json),
      .help = "Print the catalog as JSON, not as base64" },
    { 0 },
};

static void say(const char *text)
{
    g_autofree char *shown = text_printable(text, strlen(text));
    fputs(shown, stderr);
}

static int check_nodes(const json_t *plan, const SdiOptions *given, Pool *pool)
{
    g_autoptr(Error) err = NULL;
    g_auto(SdiSurvey) survey = { 0 };
    if (given->from && !sdi_survey_file(plan, given->from, &survey, &err))
        return print_error(err, EXIT_USAGE);
    if (!given->from && !sdi_survey_cluster(plan, given->context, &survey, &err))
        return print_error(err, EXIT_NOT_JUDGED);
    if (!sdi_survey_check(&survey, given->plan, &err))
        return print_error(err, EXIT_FAIL);
    say(pool_printf(pool, "nodes that satisfy it: %ld of %ld, such as %s\n", survey.fits,
                    survey.fits + survey.misfits, survey.first_fit));
    return 0;
}

static int sdi_plan(const void *values, const Arguments *arguments)
{
    const SdiOptions *given = values;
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
        int exit_code = check_nodes(json_array_get(plans, i), given, arguments->pool);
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

static const Command command_sdi_plan = {
    { "provision sdi-plan", "CATALOG", "Add GPUs to a resource plan of SAP Data Intelligence",
      "CATALOG is a file of base64 or JSON, or - for standard input. The new catalog goes to standard "
      "output, and a list of the changes to standard error. Exits with 1 if --check finds no node, 2 for bad "
      "input, and 3 if the cluster cannot be read.",
      sdi_options,
      "vctl parameters get resourceplan.service.catalog >catalog.b64\n"
      "value=$(seatrial provision sdi-plan catalog.b64 --plan advanced --gpus 1 --check) &&\n"
      "    vctl parameters set resourceplan.service.catalog \"$value\"\n" },
    sizeof(SdiOptions),
    .least = 1,
    .most = 1,
    .run = sdi_plan,
};

const Command command_provision = {
    { "provision", "gke | network | sdi-plan", "Prepare GKE or SAP Data Intelligence for GPUs",
      "`gke` prints a gcloud script that builds a GPUDirect cluster. `network` prints what a workload's "
      "network: key adds to its pod. `sdi-plan` prints a catalog in which a resource plan has GPUs. None of "
      "them changes anything, and each has its own --help.",
      NULL,
      "seatrial provision gke --project my-project --zone us-central1-a >up.sh\n"
      "seatrial provision network tcpxo\n"
      "seatrial provision sdi-plan catalog.b64 --plan advanced\n" },
    .actions = (const Command *const[]){ &command_gke, &command_network, &command_sdi_plan, NULL },
};
