#include "server/survey.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "check/check.h"
#include "engine/ssh/wire/node-json.h"
#include "node/inventory.h"
#include "node/machine.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

/* The fields of sshd's SSH_CONNECTION. */
enum { CLIENT_ADDRESS, CLIENT_PORT, SERVER_ADDRESS, SERVER_PORT, CONNECTION_FIELDS };

static bool is_outward(struct in_addr address)
{
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
}

static json_t *first_address(void)
{
    struct ifaddrs *all = NULL;
    json_t *found = NULL;
    getifaddrs(&all);
    for (const struct ifaddrs *each = all; each && !found; each = each->ifa_next) {
        const struct sockaddr_in *address = (struct sockaddr_in *)each->ifa_addr;
        if (address && address->sin_family == AF_INET && each->ifa_flags & IFF_RUNNING &&
            is_outward(address->sin_addr))
            found = json_string(inet_ntoa(address->sin_addr));
    }
    freeifaddrs(all);
    return found;
}

/* The machine's ID includes the network namespace, since containers share a boot ID, and sshd's port, since
 * several sshd on one machine may stand for several nodes. */
json_t *server_introduce(void)
{
    g_auto(GStrv) fields = g_strsplit(g_getenv("SSH_CONNECTION") ?: "", " ", -1);
    bool known = g_strv_length(fields) == CONNECTION_FIELDS;
    struct in_addr address;
    bool usable = known && inet_pton(AF_INET, fields[SERVER_ADDRESS], &address) == 1 && is_outward(address);
    g_autofree char *boot = file_value("/proc/sys/kernel/random/boot_id"),
                    *network = g_file_read_link("/proc/self/ns/net", NULL);
    return json_pack(
        "{so* so*}", "address", usable ? json_string(fields[SERVER_ADDRESS]) : first_address(), "machine",
        boot && network ? json_sprintf("%s %s %s", boot, network, known ? fields[SERVER_PORT] : "") : NULL);
}

static json_t *serials_of(const Node *node)
{
    g_autofree char *uuid = file_value("%s/sys/class/dmi/id/product_uuid", sysroot());
    json_auto_t *gpus = json_object();
    if (node->machine->driver)
        EACH(const Gpu, gpu, node->machine->driver->gpus)
            if (gpu->uuid)
                json_object_set_new(gpus, gpu->uuid, json_text(gpu->serial));
    return json_pack("{so* sO*}", "system_uuid", uuid && *uuid ? json_text(uuid) : NULL, "gpus",
                     json_object_size(gpus) ? gpus : NULL);
}

static const char *hardware_of(const Node *node, Pool *pool)
{
    json_auto_t *inventory = inventory_take(sysroot());
    const char *cpu = json_text_at(inventory, "cpu.model"), *gpu = node->gpus.model;
    return cpu && gpu ? pool_printf(pool, "%s, %s", gpu, cpu) : pool_text(pool, gpu ?: cpu);
}

json_t *server_survey(Server *server, const json_t *question)
{
    Pool *pool = server->pool;
    SurveyPurpose purpose = (SurveyPurpose)json_integer_value(json_at(question, "purpose"));
    bool for_suite = json_is_true(json_at(question, "for_suite"));
    SuiteNeeds *needs = suite_needs_new(pool, for_suite ? server->suite : NULL, NULL);
    /* Unlike the run's own directory, its parent has the same name on every node. */
    g_autofree char *place = g_path_get_dirname(server->work);
    const Survey *survey = server->native.survey = machine_survey(
        &(SurveyRequest){ purpose, json_figure_at(question, "seconds"), sysroot(), needs }, place, true);
    Node node = *(const Node *)survey->nodes->pdata[0];
    node.hardware = node.model = hardware_of(&node, pool);
    node.serials = json_keep(pool, serials_of(&node));
    if (json_is_true(json_at(question, "deep"))) /* a snapshot follows, which asks the driver too */
        node.machine->driver = NULL;
    node.findings = pool_array(pool);
    /* A passing disk finding is dropped. It gives the free space, which differs between nodes and would keep
     * them from being listed together. */
    EACH(Finding, finding, check_node_itself(survey, needs, purpose != SURVEY_CHECK))
        if (finding->layer != LAYER_DISK || finding->health != HEALTH_PASS)
            g_ptr_array_add(node.findings, finding);
    return node_to_survey_json(&node);
}
