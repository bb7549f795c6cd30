#include "engine/slurm/payload.h"

#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/container/rdma.h"
#include "engine/native/native.h"
#include "engine/shim/sensing.h"
#include "engine/shim/shim.h"
#include "engine/slurm/pyxis.h"
#include "shim/protocol.h"

#include <math.h>

bool payload_is_bare(const Session *session, const Member *member)
{
    return member_is_contained(member, session->suite) && !session->suite->shim;
}

double payload_mebibytes(const Session *session, const Member *member)
{
    return ceil(member->resources.memory / MIB / ((const Slurm *)session->state)->memory.scale);
}

/* Returns a session of the apptainer engine that shares this session's nodes, opening it on first use. */
static Session *container_for(Session *session, Error **err)
{
    Session *container = &((Slurm *)session->state)->container;
    if (!container->engine) {
        *container = *session;
        container->engine = engine_find("apptainer", NULL);
        container->facts = (EngineFacts){ 0 };
        if (!container->engine->open(container, err)) {
            error_hint(
                err, "load its module first, or set engine.container to none, or to pyxis if srun has that");
            payload_close(session);
            return NULL;
        }
    }
    return container;
}

void payload_close(Session *session)
{
    Session *container = &((Slurm *)session->state)->container;
    if (container->engine)
        container->engine->close(container);
    engine_facts_clear(&container->facts);
    *container = (Session){ 0 };
}

static bool suits_the_host(const Member *member, Error **err)
{
    if (member->builtin || member->command) {
        bool mounts = false;
        EACH(const Mount, mount, member->workload->mounts)
            mounts |= mount_matters_on_host(mount);
        if (!mounts)
            return true;
        error_set(err, "Slurm can make mounts only in a container");
    } else {
        error_set(err, "it has no command, so there is nothing to run outside a container");
    }
    return error_hint(err, "give it an image, and leave engine.container at auto");
}

bool payload_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    if (!member_is_contained(member, session->suite))
        return suits_the_host(member, err);
    if (pyxis_serves(session, member))
        return pyxis_prepare(session, member, facts, err);
    Session *container = container_for(session, err);
    return container && container->engine->prepare(container, member, facts, err);
}

void payload_retire(Session *session, const Member *member, CaseFacts *facts)
{
    Session *container = &((Slurm *)session->state)->container;
    if (container->engine && member_is_contained(member, session->suite) && !pyxis_serves(session, member))
        container->engine->retire(container, member, facts);
}

static void add_limits(GPtrArray *words, const Session *session, const Member *member, int first_cpu)
{
    Resources resources = member->resources;
    resources.memory =
        floor(payload_mebibytes(session, member) * MIB * ((const Slurm *)session->state)->memory.scale);
    shim_add_limits(words, &resources);
    if (resources.cpuset)
        words_add(words, "--pin", NULL);
    else if (resources.cpus)
        words_addf(words, "--first-cpu=%d", first_cpu);
}

/* A shim has to wait at the barrier for as long as the others may take to start. */
static void add_shim_options(GPtrArray *words, const Session *session, const Member *unlimited)
{
    Suite suite = *session->suite;
    Session patient = *session;
    suite.engine.start_timeout = ((const Slurm *)session->state)->start_timeout;
    patient.suite = &suite;
    shim_add_options(words, &patient, unlimited);
}

static bool add_shim(GPtrArray *words, const Session *session, const Member *unlimited, Error **err)
{
    g_autofree char *shim = file_own_program(SHIM_PROGRAM, err), *box = local_box(session, unlimited);
    if (!shim)
        return false;
    words_add(words, shim, NULL);
    words_addf(words, "--link=%s", box);
    words_addf(words, "--report=%s/" BOX_REPORT, box);
    add_shim_options(words, session, unlimited);
    sensing_add_sampler(words);
    return true;
}

static bool make_native(const Session *session, const Member *member, GPtrArray *words, GPtrArray *env,
                        Error **err)
{
    g_autoptr(GPtrArray) command = suits_the_host(member, err) ? native_command(session, member, err) : NULL;
    if (!command)
        return false;
    const char *workdir = member->workload->workdir;
    g_autofree char *results = session_path(session, member->results),
                    *dir = workdir ? file_absolute(session->suite->dir, workdir) : g_strdup(results);
    words_addf(words, "--dir=%s", dir);
    words_add(words, "--", NULL);
    words_extend(words, words_end(command));
    words_addf(env, "SEATRIAL_RESULTS=%s", results);
    words_addf(env, "PWD=%s", dir);
    words_extend(env, member->env);
    return true;
}

static bool make_in_pyxis(Session *session, const Member *member, const Member *unlimited, int first_cpu,
                          GPtrArray *words, Error **err)
{
    if (!pyxis_add_srun(words, session, member, payload_mebibytes(session, member), err))
        return false;
    words_add(words, BOXED_SHIM, "--link=" BOX_MOUNT, "--report=" BOX_MOUNT "/" BOX_REPORT, NULL);
    if (member->workload->workdir || json_object_size(member->files))
        words_addf(words, "--dir=%s", launch_workdir(member, NULL));
    add_limits(words, session, member, first_cpu);
    add_shim_options(words, session, unlimited);
    words_add(words, "--", NULL);
    pyxis_add_workload(words, member);
    return true;
}

bool payload_make(Session *session, const Member *member, int first_cpu, Payload *out, Pool *pool,
                  Error **err)
{
    GPtrArray *words = pool_keep(pool, words_new(), (GDestroyNotify)g_ptr_array_unref),
              *env = pool_keep(pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    Member unlimited = *member;
    unlimited.resources = (Resources){ .gpus = member->resources.gpus, member->resources.gpu_vendor };
    if (pyxis_serves(session, member)) {
        g_autoptr(GPtrArray) inside = launch_environment(session, member);
        words_extend(env, words_end(inside));
        bool made = make_in_pyxis(session, member, &unlimited, first_cpu, words, err);
        *out = (Payload){ words_end(words), words_end(env), PYXIS_PREFIX, pyxis_hook_variables(member) };
        return made;
    }
    bool contained = member_is_contained(member, session->suite), boxed = contained && session->suite->shim;
    if (contained && member->resources.rdma)
        rdma_add_late_bind(words);
    if (!boxed) {
        if (!add_shim(words, session, &unlimited, err))
            return false;
        add_limits(words, session, member, first_cpu);
    }
    *out = (Payload){ .prefix = "" };
    if (contained) {
        Session *container = container_for(session, err);
        json_auto_t *command = container ? container->engine->describe(container, &unlimited, err) : NULL;
        if (!command)
            return false;
        if (!boxed)
            words_add(words, "--client", "--", NULL);
        for (size_t i = 0; i < json_array_size(command); i++) {
            const char *word = json_string_value(json_array_get(command, i));
            words_add(words, word, NULL);
            if (boxed && text_is(word, BOXED_SHIM)) {
                add_limits(words, session, member, first_cpu);
                boxed = false;
            }
        }
        g_autoptr(GPtrArray) inside = launch_environment(session, member);
        words_extend(env, words_end(inside));
        out->prefix = ((const Client *)container->state)->lookalike ? "SINGULARITYENV_" : "APPTAINERENV_";
    } else if (!make_native(session, member, words, env, err)) {
        return false;
    }
    out->argv = words_end(words);
    out->env = words_end(env);
    return true;
}
