#include "engine/ssh/nodes.h"

#include "base/os/descriptors.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "engine/ssh/hosts.h"
#include "engine/ssh/ssh.h"
#include "engine/ssh/wire/node-json.h"
#include "engine/ssh/wire/protocol.h"
#include "model/selector.h"

enum { SURVEY_SPARE_S = 30, PIPES_EACH = 3 };

static void add_host(Survey *survey, Node *named)
{
    Node *known = (Node *)survey_node(survey, named->name);
    if (known)
        g_array_append_vals(known->labels, named->labels->data, named->labels->len);
    else
        survey_add(survey, named);
}

/* Adds the hosts that PLACEMENT names to SURVEY. In a run that is already planned, a placement has host names
 * and no choice to resolve. */
static bool name_hosts(Placement *placement, const char *dir, Survey *survey, Error **err)
{
    GPtrArray *lists = placement->names ?: pool_array(survey->pool);
    const char *selector = placement->choice.selector;
    bool planned = !nodes_chosen(&placement->choice);
    if (!placement->names && selector && !hosts_is_selector(selector, dir))
        g_ptr_array_add(lists, (void *)selector);
    placement->names = NULL;
    EACH(const char, list, lists) {
        const GPtrArray *hosts =
            planned ? hosts_of_list(list, survey->pool, err) : hosts_read(list, dir, survey->pool, err);
        if (!hosts)
            return false;
        EACH(Node, host, hosts) {
            add_host(survey, host);
            placement_name(placement, host->name, survey->pool);
        }
    }
    return true;
}

/* There is no scheduler to choose, so a workload that names no node runs on the first. */
static bool select_hosts(Placement *placement, Survey *survey, Error **err)
{
    const char *selector = placement->choice.selector;
    if (placement->names)
        return true;
    if (survey->nodes->len == 0) {
        error_set(err, "the ssh engine has not been told which nodes to use");
        return error_hint(
            err,
            "name them, as in `seatrial run --nodes 'gpu[01-64]'`, or with --nodes @FILE for a host file");
    }
    if (!selector) {
        placement_name(placement, ((Node *)survey->nodes->pdata[0])->name, survey->pool);
        return true;
    }
    const GPtrArray *terms = selector_parse(survey->pool, selector, err);
    if (!terms)
        return false;
    EACH(const Node, node, survey->nodes)
        if (selector_matches(terms, node))
            placement_name(placement, node->name, survey->pool);
    if (placement->names)
        return true;
    error_set(err, "no host matches '%s'", selector);
    return error_hint(err, "a host's labels follow its name in the host file, as in `gpu[01-08] rack=a`");
}

Survey *ssh_name_nodes(Session *session, SuiteNeeds *needs)
{
    Ssh *ssh = session->state;
    Survey *survey = survey_new(needs->pool);
    g_autoptr(Error) err = NULL;
    EACH(Placement, placement, needs->placements)
        if (!err)
            name_hosts(placement, session->suite->dir, survey, &err);
    EACH(Placement, placement, needs->placements)
        if (!err)
            select_hosts(placement, survey, &err);
    if (err) {
        findings_add_error(survey->findings, survey->pool, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
        survey_fail(survey, err);
        g_ptr_array_set_size(survey->nodes, 0);
        return survey;
    }
    survey->listed = true;
    g_ptr_array_set_size(ssh->surveyed, 0);
    EACH(const Node, node, survey->nodes)
        if (suite_needs_node(needs, node->name))
            g_ptr_array_add(ssh->surveyed, ssh_host(session, node->name));
    return survey;
}

/* Fails if HOST is the same machine as an earlier one. A wildcard in DNS or in ssh's config can send many
 * names to one machine, which would then pass on behalf of all. */
static bool is_distinct(const Host *host, GHashTable *machines, Error **err)
{
    const char *machine = json_text_at(host->welcome, "machine");
    const Host *twin = machine ? g_hash_table_lookup(machines, machine) : NULL;
    if (!twin) {
        if (machine)
            g_hash_table_insert(machines, (void *)machine, (void *)host);
        return true;
    }
    error_set(err, "it is the same machine as %s", twin->name);
    error_hint(err, "name each machine once; `ssh -G NODE` shows where a name leads");
    return false;
}

/* A node that cannot be reached is unproven and not broken, since the fault may lie anywhere on the way. */
static void describe(Node *node, Host *host, GHashTable *machines, Pool *pool)
{
    g_autoptr(Error) err = NULL;
    json_t *answer = host_answer(host, &err);
    if (answer && is_distinct(host, machines, &err)) {
        node_read_survey_json(node, answer, pool);
        findings_add(node->findings, pool, LAYER_ACCESS, HEALTH_PASS,
                     "ssh reaches it, and seatrial runs there");
        return;
    }
    host_dismiss(host, err);
    node->down = true;
    node->findings = pool_array(pool);
    findings_add_error(node->findings, pool, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
}

/* Fails the survey if every node failed for the same reason, such as a key that is not loaded. Stopping now
 * is better than making a plan that knows none of its nodes, which a resumed run could not use. */
static void refuse_if_all_alike(const GPtrArray *hosts, Survey *survey)
{
    const Host *first = hosts->pdata[0];
    EACH(const Host, host, hosts)
        if (!host->dismissed || !text_is(host->failure->message, first->failure->message))
            return;
    g_autoptr(Error) err = NULL;
    error_copy(&err, first->failure);
    if (hosts->len > 1)
        error_prefix(&err, "%s, like all %u nodes", first->name, hosts->len);
    else
        error_prefix(&err, "%s", first->name);
    survey_fail(survey, err);
}

/* Every node stays connected for the whole run, so the descriptors that this takes are reserved up front. */
static bool have_descriptors(const GPtrArray *hosts, Survey *survey)
{
    long unconnected = 0;
    EACH(const Host, host, hosts)
        unconnected += !host->connection;
    g_autoptr(Error) err = NULL;
    g_autofree char *what = g_strdup_printf("reaching %u node%s by ssh", hosts->len, plural(hosts->len));
    if (descriptors_reserve(PIPES_EACH * unconnected, what, &err))
        return true;
    error_hint(&err, "%s; or take fewer nodes at a time", err->hint);
    findings_add_error(survey->findings, survey->pool, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
    survey_fail(survey, err);
    g_ptr_array_set_size(survey->nodes, 0);
    EACH(Host, host, hosts)
        host_dismiss(host, err);
    return false;
}

Survey *ssh_nodes(Session *session, const SurveyRequest *request)
{
    const Ssh *ssh = session->state;
    Survey *survey = ssh_name_nodes(session, request->needs);
    /* Without its GPUs, a node's cases cannot be listed. */
    if (survey->failure || (request->purpose == SURVEY_DRY_RUN && !suite_needs_gpus(request->needs)) ||
        !have_descriptors(ssh->surveyed, survey))
        return survey;
    EACH(Host, host, ssh->surveyed)
        host_ask(host, SAY_SURVEY,
                 json_pack("{si sf sb sb}", "purpose", request->purpose, "seconds", request->seconds,
                           "for_suite", request->needs->suite != NULL, "deep", request->deep));
    hosts_await(ssh->surveyed, 2 * request->seconds + SURVEY_SPARE_S, CAPTURE_INTERRUPTIBLE);
    g_autoptr(GHashTable) machines = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(Host, host, ssh->surveyed)
        describe((Node *)survey_node(survey, host->name), host, machines, survey->pool);
    if (interrupt_signal())
        survey_fail(survey, &(Error){ "it was interrupted before every node had answered" });
    else if (ssh->surveyed->len)
        refuse_if_all_alike(ssh->surveyed, survey);
    return survey;
}

/* Whether the case was planned from the node's CPUs or GPUs, or is judged by its kind of hardware. */
static bool depends_on_hardware(const Suite *suite, const Case *bench_case)
{
    g_autofree char *text = json_format(json_at(suite->resolved, "workloads"), STYLE_COMPACT);
    return suite->fleet.enabled || bench_case->workload->each_gpu || bench_case->needs.resources.gpus < 0 ||
           g_regex_match_simple("\\{\\{\\s*threads\\s*}}", text, G_REGEX_RAW, 0);
}

bool ssh_reaches(const Session *session, const Case *bench_case, const Node *planned, Error **err)
{
    const Host *host = g_hash_table_lookup(((const Ssh *)session->state)->by_name, planned->name);
    if (host && host_is_barred(host)) {
        error_copy(err, host->failure);
        return error_prefix(err, "%s", host->name);
    }
    if (session->dry || bench_case->snapshot || node_cpu_count(planned) > 0 ||
        !depends_on_hardware(session->suite, bench_case))
        return true;
    error_set(err,
              "%s could not be reached when the run began, so its cases were planned without its hardware",
              planned->name);
    return error_hint(err, "start a new run for it, with `seatrial run --nodes`");
}
