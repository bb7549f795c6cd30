#include "base/text.h"
#include "cli/common/command.h"
#include "provision/gke.h"
#include "suite/network.h"

enum { NAME_COLUMN = 13, WIDTH = 80 };

typedef struct {
    GkeOrder order;
    const char *network;
} Options;

static const Option options[] = {
    { "project", 0, OPTION_TEXT, offsetof(Options, order.project), "ID", "The Google Cloud project" },
    { "zone", 0, OPTION_TEXT, offsetof(Options, order.zone), "ZONE", "Where the nodes go" },
    { "name", 0, OPTION_TEXT, offsetof(Options, order.name), "NAME",
      "The cluster's name, which its networks' names start with", .fallback = "seatrial" },
    { "network", 0, OPTION_TEXT, offsetof(Options, network), "NAME",
      "A built-in network or a file, which decides the machines, NICs and installer", .fallback = "tcpxo" },
    { "nodes", 0, OPTION_COUNT, offsetof(Options, order.nodes), "N", "How many GPU nodes", .fallback = "2",
      .min = 1, .max = GKE_MOST_NODES },
    { "max-nodes", 0, OPTION_COUNT, offsetof(Options, order.max_nodes), "N",
      "Leave addresses for growing to this many", .min = 1, .max = GKE_MOST_NODES },
    { "range", 0, OPTION_TEXT, offsetof(Options, order.range), "CIDR", "What the NICs' subnets are cut from",
      .fallback = "192.168.0.0/16" },
    { "cluster-version", 0, OPTION_TEXT, offsetof(Options, order.version), "VERSION",
      "The version of GKE (default: Google's)" },
    { "reservation", 0, OPTION_TEXT, offsetof(Options, order.reservation), "NAME",
      "Take the nodes from this reservation, and upgrade without a spare one" },
    { "placement-policy", 0, OPTION_TEXT, offsetof(Options, order.placement_policy), "NAME",
      "Place the nodes by this resource policy" },
    { "compact", 0, OPTION_FLAG, offsetof(Options, order.compact), .help = "Place the nodes close together" },
    { "periodic-maintenance", 0, OPTION_FLAG, offsetof(Options, order.periodic),
      .help = "For reservations with periodic host maintenance; needs gcloud's beta component" },
    { "max-pods-per-node", 0, OPTION_COUNT, offsetof(Options, order.max_pods), "N",
      "Fewer than 110 saves pod addresses", .min = 8, .max = 256 },
    { "teardown", 0, OPTION_FLAG, offsetof(Options, order.teardown),
      .help = "Print the script that deletes what these options create" },
    { 0 },
};

static int gke(const void *values, const Arguments *arguments)
{
    const Options *given = values;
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
      options,
      "seatrial provision gke --project my-project --zone us-central1-a --nodes 64 >up.sh\n"
      "seatrial provision gke --project my-project --zone us-central1-a --nodes 64 --teardown >down.sh\n"
      "seatrial provision gke --project my-project --zone us-east4-b --network rdma -- --spot\n" },
    sizeof(Options),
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

extern const Command command_sdi_plan;

const Command command_provision = {
    { "provision", "gke | network | sdi-plan", "Prepare GKE or SAP Data Intelligence for GPUs",
      "gke prints a gcloud script that builds a GPUDirect cluster. network prints what 'network:' adds to a "
      "pod. sdi-plan gives a resource plan its GPUs. None of them changes anything, and each has its own "
      "--help.",
      NULL,
      "seatrial provision gke --project my-project --zone us-central1-a >up.sh\n"
      "seatrial provision network tcpxo\n"
      "seatrial provision sdi-plan catalog.b64 --plan advanced\n" },
    .actions = (const Command *const[]){ &command_gke, &command_network, &command_sdi_plan, NULL },
};
