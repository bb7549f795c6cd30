#include "engine/engine.h"

#include "base/hostlist.h"
#include "base/text.h"

#define DECLARE(name) extern const Engine engine_##name;
#define ADDRESS(name) &engine_##name,

ENGINES(DECLARE)

const Engine *const engines[] = { ENGINES(ADDRESS) NULL };

const Engine *engine_find(const char *name, Error **err)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Engine *const *engine = engines; *engine; engine++) {
        if (g_ascii_strcasecmp((*engine)->name, name) == 0)
            return *engine;
        words_add(names, (*engine)->name, NULL);
    }
    g_autofree char *hint = text_suggest(name, words_end(names), "the engines are");
    error_set(err, "unknown engine '%s'", name);
    error_hint(err, "%s", hint);
    return NULL;
}

/* Returns the end of a hint, which lists the engines that have CAPABILITY. The caller frees it. */
static char *engines_that_can(Capability capability)
{
    GString *able = g_string_new(NULL);
    for (const Engine *const *other = engines; *other; other++)
        if ((*other)->can & capability)
            g_string_append_printf(able, "%s%s",
                                   able->len ? ", " : ", or choose another engine: ", (*other)->name);
    return g_string_free(able, FALSE);
}

static bool lacks(const Engine *engine, Capability capability, const char *what, Error **err)
{
    if (engine->can & capability)
        return false;
    g_autofree char *others = engines_that_can(capability);
    error_set(err, "the %s engine cannot %s", engine->name, what);
    error_hint(err, "take that out of the suite%s", others);
    return true;
}

/* Either name may lack the domain that the other has. */
static bool is_this_machine(const char *name)
{
    const char *own = g_get_host_name();
    size_t common = MIN(strlen(name), strlen(own));
    return text_is(name, "localhost") || (g_ascii_strncasecmp(name, own, common) == 0 &&
                                          strchr(".", name[common]) && strchr(".", own[common]));
}

bool engine_accepts_nodes(const Engine *engine, const NodeChoice *choice, Error **err)
{
    if (engine_is_cluster(engine) || !nodes_chosen(choice) || text_is(choice->selector, "all"))
        return true;
    g_autoptr(Pool) pool = pool_new();
    g_autofree char *list =
        choice->names ? g_strjoinv(",", (char **)choice->names) : g_strdup(choice->selector);
    const GPtrArray *names = hostlist_expand(list, pool, err);
    EACH(const char, name, names)
        if (!is_this_machine(name)) {
            error_set(
                err, "the %s engine cannot choose nodes: it runs only on this machine, %s, which is not '%s'",
                engine->name, g_get_host_name(), name);
            g_autofree char *others = engines_that_can(CAN_NODES);
            return error_hint(err, "take out the choice of nodes%s", others);
        }
    return names;
}

bool engine_accepts(const Engine *engine, const Member *member, Error **err)
{
    const Resources *resources = &member->resources;
    EACH(const Mount, mount, member->workload->mounts)
        if (mount->claim || mount->nfs
                ? lacks(engine, CAN_VOLUMES, "mount a claim or an NFS export", err)
                : mount_matters_on_host(mount) && lacks(engine, CAN_MOUNT, "make mounts", err))
            return false;
    for (const char **name = member->workload->secrets; name && *name; name++)
        if (!g_getenv(*name)) {
            error_set(err, "the secret %s is not set", *name);
            return error_hint(err, "export it before running seatrial");
        }
    return !(member->role.launcher == LAUNCHER_CLIENT &&
             lacks(engine, CAN_SERVE, "connect a client to its server", err)) &&
           !((resources->cpus || resources->memory) &&
             lacks(engine, CAN_LIMIT, "limit CPUs or memory", err)) &&
           !(resources->cpuset && lacks(engine, CAN_PIN, "choose CPUs with cpuset", err)) &&
           !(!member->alone && lacks(engine, CAN_GROUP, "start several members together", err)) &&
           engine_accepts_nodes(engine, &member->bench_case->workload->nodes, err);
}

char **engine_environment(const Suite *suite)
{
    char **env = g_get_environ();
    const char *name;
    json_t *value;
    json_object_foreach(suite->engine.env, name, value)
        env = *json_string_value(value) ? g_environ_setenv(env, name, json_string_value(value), TRUE)
                                        : g_environ_unsetenv(env, name);
    return env;
}

bool session_open(Session *session, Error **err)
{
    const char *unset = session->suite->engine.unset_secret;
    if (unset && session->engine != &engine_native) { /* the native engine has no client to pass it to */
        error_set(err, "engine.env.%s is a secret, so its value was not saved with the run", unset);
        return error_hint(err, "export %s, and try again", unset);
    }
    session->opened = true;
    return !session->engine->open || session->engine->open(session, err);
}

void session_close(Session *session)
{
    if (session->opened && session->engine->close)
        session->engine->close(session);
    session->opened = false;
    engine_facts_clear(&session->facts);
}

const Survey *session_survey(Session *session, const SurveyRequest *request)
{
    return session->survey = session->engine->nodes(session, request);
}

const Node *session_node(const Session *session, const Needs *needs, const Node *planned)
{
    const Survey *survey = session->survey;
    if (planned->name || survey->local)
        return survey_node(survey, planned->name);
    return survey->listed ? survey_any_node(survey, &(Placement){ *needs }) : NULL;
}

bool session_fits(const Session *session, const Needs *needs, const Node *planned, Error **err)
{
    /* An autoscaler may yet add a larger node, so any workload fits, unless it takes every GPU and so must
     * know their number. */
    if (!planned->name && session->engine->can & CAN_GROW && !needs->each_gpu && needs->resources.gpus >= 0)
        return true;
    const Node *node = session_node(session, needs, planned);
    NodeFit fit = node ? needs_fit(needs, node) : (NodeFit){ 0 };
    return !fit_is_short(&fit) ||
           fit_refuse(&fit, needs, node, session->survey->local ? "this machine" : node->name ?: "the best node",
                      err);
}

void session_say(const Session *session, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    if (session->say)
        session->say(session->listener, text);
}

char *session_path(const Session *session, const char *relative)
{
    return g_build_filename(session->dir, relative, NULL);
}
