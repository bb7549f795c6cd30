#include "engine/slurm/pyxis.h"

#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/slurm/enroot.h"

struct Pyxis {
    bool installed;
    bool preferred;      /* engine.container is auto, and there is no apptainer */
    bool used;           /* by some member */
    GHashTable *digests; /* of squashfs files, by path */
};

// clang-format off
static const char script_part[] =
    "in_pyxis() {\n"
    "    srun --jobid=\"$SEATRIAL_SLURM_JOB\" --nodelist=\"$SLURMD_NODENAME\" --nodes=1 --ntasks=1 --overlap --whole \\\n"
    "        --cpu-bind=none --mpi=none --export=ALL --chdir=/ \\\n"
    "        --container-writable --no-container-mount-home --no-container-entrypoint \"$@\"\n"
    "}\n";

/* The first thing to run in the container. It drops Slurm's variables and takes PYXIS_PREFIX off the
 * workload's. It uses only the shell's builtins, since pyxis guarantees a shell but no other program. */
static const char inside_part[] =
    "set -f; for seatrial_word in $(export -p); do seatrial_name=${seatrial_word%%=*}; "
    "case $seatrial_name in *[!A-Za-z0-9_]*) ;; SLURM_*) unset $seatrial_name ;; "
    PYXIS_PREFIX "[A-Za-z_]*) eval \"[ -z \\\"\\${$seatrial_name+set}\\\" ] || "
    "export ${seatrial_name#" PYXIS_PREFIX "}=\\\"\\$$seatrial_name\\\"\"; unset $seatrial_name ;; esac; done; "
    "[ \"$(pwd -P)\" != / ] || cd " CONTAINER_RESULTS "; exec \"$@\"";

/* Runs the image's entry point. Enroot keeps that in two lines of /etc/rc, the first of which is for when
 * there are arguments. The file cannot be run whole, since pyxis has made it skip the entry point. */
static const char entry_point[] =
    "while read -r seatrial_line; do case $#:$seatrial_line in 0:exec*\\\"\\$@\\\") ;; "
    "*:exec\\ *) eval \"$seatrial_line\" </dev/null ;; esac; done </etc/rc; "
    "echo the image has no entry point, so give the workload a command >&2; exit 127";
// clang-format on

static bool is_in_path(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path;
}

static Pyxis *pyxis_of(const Session *session)
{
    Slurm *slurm = session->state;
    if (slurm->pyxis)
        return slurm->pyxis;
    g_autofree char *help = slurm_call(session, WORDS("srun", "--help"), CAPTURE_INTERRUPTIBLE, NULL);
    bool installed = help && strstr(help, "--container-image");
    bool apptainer = session->suite->engine.program || is_in_path("apptainer") || is_in_path("singularity");
    slurm->pyxis = pool_alloc(slurm->pool, sizeof(Pyxis));
    *slurm->pyxis = (Pyxis){ installed, installed && !apptainer, .digests = pool_text_table(slurm->pool) };
    return slurm->pyxis;
}

static bool serves_image(const Session *session, const char *name)
{
    SlurmContainer choice = session->suite->engine.slurm.container;
    return choice == CONTAINER_PYXIS ||
           (choice == CONTAINER_AUTO &&
            (enroot_owns_image(name) || (!enroot_lacks_image(name) && pyxis_of(session)->preferred)));
}

bool pyxis_serves(const Session *session, const Member *member)
{
    return member_is_contained(member, session->suite) &&
           serves_image(session, member_named_image(member, session->suite));
}

static bool check_installed(const Session *session, Error **err)
{
    if (pyxis_of(session)->installed)
        return true;
    error_set(err, "srun has no --container-image, so pyxis is not installed here");
    return error_hint(err, "ask the site for pyxis and enroot, or use apptainer with an image that it reads");
}

void pyxis_survey(const Session *session, Survey *survey)
{
    bool needed = session->suite->engine.slurm.container == CONTAINER_PYXIS;
    EACH(const Workload, workload, session->suite->workloads)
        needed |= workload->image && serves_image(session, workload->image);
    g_autoptr(Error) err = NULL;
    if (check_installed(session, &err))
        findings_add(survey->findings, survey->pool, LAYER_ENGINE, HEALTH_PASS,
                     "srun can run containers, through pyxis");
    else if (needed)
        findings_add_error(survey->findings, survey->pool, LAYER_ENGINE, HEALTH_FAIL, err);
}

/* Each node fetches and unpacks the image as the job starts. */
static void note_use(const Session *session)
{
    const EngineSettings *engine = &session->suite->engine;
    pyxis_of(session)->used = true;
    ((Slurm *)session->state)->start_timeout = engine->start_timeout + engine->pull_timeout;
}

static char *mounts_of(const Session *session, const Member *member, Error **err)
{
    if (!session->suite->shim) {
        error_set(err, "pyxis needs the shim in the container");
        error_hint(err, "take 'shim: false' out of the suite, or set engine.container to apptainer");
        return NULL;
    }
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GString) list = g_string_new(NULL);
    const GPtrArray *binds = launch_binds(session, member, pool, err);
    EACH(const Bind, bind, binds)
        if (!enroot_add_mount(list, bind->source, bind->target, bind->readonly ? "ro" : NULL, err))
            return NULL;
    if (binds)
        EACH(const Mount, mount, member->workload->mounts)
            if (mount->memory && !enroot_add_mount(list, "tmpfs", mount->target,
                                                   pool_printf(pool, "size=%.0f", mount->memory), err))
                return NULL;
    return binds ? g_strdup(list->str) : NULL;
}

static bool note_file(const Session *session, const char *path, CaseFacts *facts, Error **err)
{
    Pool *pool = ((Slurm *)session->state)->pool;
    GHashTable *digests = pyxis_of(session)->digests;
    if (!client_image_exists(path, err))
        return false;
    if (!g_hash_table_contains(digests, path))
        g_hash_table_insert(digests, pool_text(pool, path), (void *)client_hash_file(path, pool));
    facts->digest = g_intern_string(g_hash_table_lookup(digests, path));
    return true;
}

bool pyxis_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    const char *name = member_named_image(member, session->suite);
    if (!check_installed(session, err) || !client_mounts_exist(session, member, err))
        return false;
    g_autofree char *mounts = mounts_of(session, member, err),
                    *image = mounts ? enroot_image(name, session->suite->dir, err) : NULL;
    if (!image)
        return false;
    note_use(session);
    facts->image = g_intern_string(name);
    if (*image == '/')
        return note_file(session, image, facts, err);
    facts->digest = g_intern_string(strstr(image, "sha256:"));
    if (session->suite->pull != PULL_NEVER)
        return true;
    error_set(err, "image %s: it would have to be pulled, and the suite says pull: never", name);
    return error_hint(err, "name a squashfs file");
}

bool pyxis_add_srun(GPtrArray *words, Session *session, const Member *member, double mebibytes, Error **err)
{
    g_autofree char *mounts = mounts_of(session, member, err),
                    *image = mounts ? enroot_image(member_named_image(member, session->suite),
                                                   session->suite->dir, err)
                                    : NULL;
    if (!image)
        return false;
    note_use(session);
    words_add(words, "in_pyxis", NULL);
    if (mebibytes)
        words_addf(words, "--mem=%.0fM", mebibytes);
    words_addf(words, "--container-image=%s", image);
    words_addf(words, "--container-mounts=%s", mounts);
    /* The nested step lists all of the job's GPUs again in each of the vendor's variables, so those are
     * unset. */
    g_autofree char *others =
        member->resources.gpus ? g_strjoinv(" ", (char **)member->gpu_vendor->more_visibility) : g_strdup("");
    words_add(words, "sh", "-c", NULL);
    words_addf(words, "%s%s%s%s", *others ? "unset " : "", others, *others ? "; " : "", inside_part);
    words_add(words, "sh", NULL);
    return true;
}

void pyxis_add_workload(GPtrArray *words, const Member *member)
{
    const Image image = { .entrypoint = WORDS("sh", "-c", entry_point, "sh") };
    g_autoptr(GPtrArray) workload = launch_workload_words(member, &image, NULL);
    words_extend(words, words_end(workload));
}

/* Enroot gives a container all of /dev, so only NVIDIA's GPUs need a hook, for their driver's libraries. An
 * image that asks for them by itself would not start on a node that has none. */
const char *const *pyxis_hook_variables(const Member *member)
{
    static const char *const with[] = { "NVIDIA_VISIBLE_DEVICES=all", "NVIDIA_DRIVER_CAPABILITIES=all",
                                        NULL },
                             *const without[] = { "NVIDIA_VISIBLE_DEVICES=void", NULL };
    return member->resources.gpus && text_is(member->gpu_vendor->name, "nvidia") ? with : without;
}

const char *pyxis_script_part(const Session *session)
{
    const Pyxis *pyxis = ((const Slurm *)session->state)->pyxis;
    return pyxis && pyxis->used ? script_part : "";
}
