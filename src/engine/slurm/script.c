#include "engine/slurm/script.h"

#include "base/quantity.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/shim/shim.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/nodes.h"
#include "engine/slurm/payload.h"
#include "engine/slurm/pyxis.h"
#include "shim/protocol.h"

#include <math.h>

enum { SPARE_S = 60 };

#define TASK_PART_START "attend() {\n"

/* The members on one node, and the resources that they take there. */
typedef struct {
    const char *name; /* NULL where the scheduler chooses */
    int cpus, gpus;
    double mebibytes;
    GPtrArray *members;
} NodeShare;

static int gpus_wanted(const Member *member)
{
    return (int)MAX(member->resources.gpus < 0, member_gpu_count(member));
}

/* Returns the number of MEMBER's first GPU. As on one machine, copies get different GPUs while there are
 * enough, and a supporting workload shares them. */
static int first_gpu(const NodeShare *share, const Member *member)
{
    int before = 0;
    for (const Member **other = (const Member **)share->members->pdata; *other != member; other++)
        before += (*other)->workload == member->workload && (*other)->support == member->support;
    return before * gpus_wanted(member);
}

static GPtrArray *shares_of(const Session *session, const GPtrArray *members, Pool *pool)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *shares = pool_array(pool);
    EACH(Member, member, members) {
        const char *name = member->node.name;
        NodeShare *share = g_hash_table_lookup(by_node, name ? name : "");
        if (!share) {
            share = pool_alloc(pool, sizeof *share);
            *share = (NodeShare){ name, .members = pool_array(pool) };
            g_hash_table_insert(by_node, (void *)(name ? name : ""), share);
            g_ptr_array_add(shares, share);
        }
        g_ptr_array_add(share->members, member);
        double cpus = member->resources.cpus ? member->resources.cpus : session->suite->engine.slurm.shared;
        share->cpus = (int)fmin(share->cpus + cpus, G_MAXINT);
        share->mebibytes += payload_mebibytes(session, member);
        int gpus = first_gpu(share, member) + gpus_wanted(member);
        share->gpus = MAX(share->gpus, MIN(gpus, node_gpu_count(&member->node) ?: gpus));
    }
    return shares;
}

static char *step_number(const Member *member)
{
    return g_strndup(member->id, strcspn(member->id, "-"));
}

char *script_job_name(const Session *session, const Member *member)
{
    g_autofree char *step = step_number(member);
    return g_strdup_printf(JOB_PREFIX "%s-%s", session->run_id, step);
}

long script_step_of(const Session *session, const char *name)
{
    g_autofree char *prefix = g_strconcat(JOB_PREFIX, session->run_id, "-", NULL);
    long step;
    return g_str_has_prefix(name, prefix) && count_parse(name + strlen(prefix), 0, G_MAXINT, &step, NULL)
               ? step
               : -1;
}

char *script_job_dir(const Session *session, const Member *member)
{
    g_autofree char *step = step_number(member);
    return g_build_filename(session->dir, SLURM_DIR, step, NULL);
}

bool script_fits(const Member *member, Error **err)
{
    const Node *node = &member->node;
    if (member->resources.cpus != floor(member->resources.cpus)) {
        error_set(err, "Slurm gives only whole CPUs, and it asks for %s",
                  number_exact(member->resources.cpus).text);
        return error_hint(err, "round resources.cpus up, or choose an engine that sets quotas");
    }
    double cpus = 0;
    EACH(const Member, other, member->step_members)
        cpus += text_is(other->node.name, node->name) ? other->resources.cpus : 0;
    if (!node->name || !(cpus > node->usable_cpus))
        return true;
    error_set(err, "it needs %s CPUs in all, and %s has %d", number_exact(cpus).text, node->name,
              node_cpu_count(node));
    return error_hint(err, "lower resources.cpus or copies");
}

static void add_setting(GPtrArray *words, const char *option, const char *value)
{
    if (value)
        words_addf(words, "--%s=%s", option, value);
}

void script_add_settings(GPtrArray *words, const Session *session)
{
    const SlurmSettings *settings = &session->suite->engine.slurm;
    add_setting(words, "partition", slurm_partition(session));
    add_setting(words, "account", settings->account);
    add_setting(words, "qos", settings->qos);
    add_setting(words, "reservation", settings->reservation);
    launch_add_user_args(words, session, session->suite->engine.args);
}

static char *node_list(const GPtrArray *shares)
{
    GString *list = g_string_new(NULL);
    EACH(const NodeShare, share, shares)
        if (share->name)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", share->name);
    return g_string_free(list, list->len == 0);
}

/* Returns the job's time limit, capped at the partition's. It is only a last resort, for a job whose runner
 * has died. */
static double minutes_for(const Session *session, const Member *first)
{
    const Slurm *slurm = session->state;
    double seconds = first->timeout + slurm->start_timeout + SPARE_S;
    const SinfoRow *named = nodes_row(session, first->node.name);
    double most = named ? named->time_limit : 0;
    if (!first->node.name)
        EACH(const SinfoRow, node, slurm->nodes)
            most = MAX(most, node->time_limit);
    return ceil((most ? MIN(seconds, most) : seconds) / 60);
}

GPtrArray *script_command(const Session *session, const Member *member)
{
    const SlurmSettings *settings = &session->suite->engine.slurm;
    const Member *first = member->step_members->pdata[0];
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *shares = shares_of(session, member->step_members, pool);
    NodeShare most = { .cpus = 1 };
    EACH(const NodeShare, share, shares)
        most = (NodeShare){ NULL, MAX(most.cpus, share->cpus), MAX(most.gpus, share->gpus),
                            MAX(most.mebibytes, share->mebibytes) };
    g_autofree char *name = script_job_name(session, member), *nodes = node_list(shares);
    GPtrArray *words = words_new();
    words_add(words, "sbatch", "--parsable", "--no-requeue", "--export=ALL", "--output=/dev/null", NULL);
    add_setting(words, "job-name", name);
    add_setting(words, "comment", g_get_host_name()); /* this and the directory are for `seatrial clean` */
    add_setting(words, "chdir", session->dir);
    add_setting(words, "nodelist", nodes);
    words_addf(words, "--nodes=%u", shares->len);
    words_add(words, "--ntasks-per-node=1", NULL);
    words_addf(words, "--cpus-per-task=%d", most.cpus);
    if (!settings->shared)
        words_add(words, "--exclusive", "--mem=0", NULL);
    else if (most.mebibytes)
        words_addf(words, "--mem=%.0fM", most.mebibytes);
    if (most.gpus)
        words_addf(words, "--gres=gpu:%s%s%d", settings->gpu_type ?: "", settings->gpu_type ? ":" : "",
                   most.gpus);
    if (minutes_for(session, first) < G_MAXINT / 60)
        words_addf(words, "--time=%.0f", minutes_for(session, first));
    script_add_settings(words, session);
    launch_add_user_args(words, session, first->workload->engine_args);
    return words;
}

static void add_line(GString *out, const char *start, const char *const *words)
{
    g_autofree char *quoted = text_shell_words(words);
    g_string_append_printf(out, "%s%s\n", start, quoted);
}

/* Writes the lines that pick MEMBER's GPUs from those that Slurm has named. If Slurm has named too few, the
 * member gets too few, and its shim reports that. */
static void add_gpus(GString *out, const NodeShare *share, const Member *member, const char *prefix)
{
    const char *variable = member->gpu_vendor->visibility;
    g_string_append_printf(out, "        [ \"${%s+set}\" ] || export %s" GUESSED_GPUS_VARIABLE "=1\n",
                           variable, prefix);
    for (const char *const *name = member->gpu_vendor->more_visibility; *name; name++)
        g_string_append_printf(out, "        unset %s\n", *name);
    g_string_append_printf(out, "        export %s%s=\"$(echo \"${%s-$(seq -s, 0 %d)},\" | cut -d, -f",
                           prefix, variable, variable, share->gpus - 1);
    for (int i = 0, first = first_gpu(share, member); i < MIN(gpus_wanted(member), share->gpus); i++)
        g_string_append_printf(out, "%s%d", i ? "," : "", (first + i) % share->gpus + 1);
    g_string_append(out, " | sed 's/,$//')\"\n");
}

/* Secrets are in the job's environment, and never in its script. */
static bool add_member(GString *out, Session *session, const NodeShare *share, const Member *member,
                       int first_cpu, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    Payload payload;
    if (!payload_make(session, member, first_cpu, &payload, pool, err))
        return false;
    g_string_append(out, "    (\n");
    if (payload.runtime_env)
        add_line(out, "        export ", payload.runtime_env);
    if (member->resources.gpus)
        add_gpus(out, share, member, payload.prefix);
    for (const char *const *variable = payload.env; *variable; variable++) {
        g_autofree char *prefixed = g_strconcat(payload.prefix, *variable, NULL);
        add_line(out, "        ", WORDS("export", prefixed));
    }
    for (const char **secret = member->workload->secrets; *payload.prefix && secret && *secret; secret++)
        g_string_append_printf(out, "        export %s%s=\"$%s\"\n", payload.prefix, *secret, *secret);
    if (shim_needs_secret(member))
        g_string_append_printf(out, "        export %s" SECRET_VARIABLE "=\"$seatrial_secret\"\n",
                               payload.prefix);
    g_autofree char *box = local_box(session, member), *log = session_path(session, member->log),
                    *events = g_build_filename(box, SHIM_EVENTS_FIFO, NULL);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "attend", events, log, NULL);
    words_extend(words, payload.argv);
    add_line(out, "        ", words_end(words));
    g_string_append(out, "    )");
    return true;
}

/* One srun, which has a task on each of its nodes. */
typedef struct {
    double mebibytes;
    GPtrArray *shares;
} Srun;

/* Slurm limits memory for each task, so a member with a memory limit gets a task of its own. A node's other
 * members share one task. */
static guint join_srun(GPtrArray *sruns, const NodeShare *share, double mebibytes, Pool *pool)
{
    EACH(Srun, srun, sruns)
        if (srun->mebibytes == mebibytes && srun->shares->pdata[srun->shares->len - 1] != share) {
            g_ptr_array_add(srun->shares, (void *)share);
            return srun_index;
        }
    Srun *srun = pool_alloc(pool, sizeof *srun);
    *srun = (Srun){ mebibytes, pool_array(pool) };
    g_ptr_array_add(srun->shares, (void *)share);
    g_ptr_array_add(sruns, srun);
    return sruns->len - 1;
}

static void add_task(GString *out, guint srun, const NodeShare *share, const GString *members)
{
    g_autofree char *node = share->name ? text_shell_words(WORDS(share->name)) : g_strdup("*");
    g_string_append_printf(out, "%u:%s)\n%s ;;\n", srun, node, members->str);
}

/* Members that share a task are joined in a pipeline, which runs them side by side and waits for them all. */
static bool add_tasks(GString *out, Session *session, const NodeShare *share, GPtrArray *sruns, Pool *pool,
                      Error **err)
{
    g_autoptr(GString) together = g_string_new(NULL);
    int first_cpu = 0;
    EACH(const Member, member, share->members) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (!add_member(text, session, share, member, first_cpu, err))
            return false;
        first_cpu += (int)member->resources.cpus;
        if (member->resources.memory)
            add_task(out, join_srun(sruns, share, payload_mebibytes(session, member), pool), share, text);
        else
            g_string_append_printf(together, "%s%s", together->len ? " |\n" : "", text->str);
    }
    if (together->len)
        add_task(out, join_srun(sruns, share, 0, pool), share, together);
    return true;
}

// clang-format off
/* From Slurm 23.11, srun inherits the job's --cpus-per-task through these variables, and then ignores --whole. */
static const char batch_part[] =
    "unset SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK SRUN_CPUS_PER_TASK\n"
    "tasks() {\n"
    "    number=$1 && shift\n"
    "    srun --overlap --whole --ntasks-per-node=1 --cpu-bind=none --mpi=none --export=ALL --chdir=/ \\\n"
    "        --kill-on-bad-exit=0 --wait=0 \"$@\" \\\n"
    "        sh -c 'test -r \"$0\" && exec sh \"$0\" \"$1\"; echo \"" SAID_UNSHARED "$SLURMD_NODENAME\"' \\\n"
    "        \"$job/" SCRIPT_FILE "\" \"$number\" || echo '" SAID_BROKEN "'\n"
    "}\n"
    "if [ $# = 0 ]; then\n"
    "    [ \"${SLURM_RESTART_COUNT:-0}\" = 0 ] || exit %d\n"
    "%s"
    "    test -r \"$job/" SCRIPT_FILE "\" || exit %d\n"
    "    exec >>\"$job/" SCRIPT_LOG "\" 2>&1\n"
    "    echo '" SAID_BEGAN "' >>\"$job/" SCRIPT_LOG "\"\n"
    "%s"
    "    wait\n"
    "    exit\n"
    "fi\n";

/* Slurm's variables are unset, because MPI and PyTorch look for them and would behave differently from how
 * they do under other engines. */
static const char task_part[] =
    TASK_PART_START
    "    seatrial_events=$1 seatrial_log=$2 && shift 2\n"
    "    trap 'echo " SAID_SIGNALLED " >>\"$seatrial_events\"' HUP TERM\n"
    "    echo \"" SAID_NODE "$SLURMD_NODENAME\" >>\"$seatrial_events\"\n"
    "    \"$@\" </dev/null >>\"$seatrial_log\" 2>&1\n"
    "    echo \"" SAID_EXIT "$?\" >>\"$seatrial_events\"\n"
    "}\n"
    "seatrial_secret=$" SECRET_VARIABLE " && unset " SECRET_VARIABLE "\n"
    "export SEATRIAL_SLURM_JOB=\"$SLURM_JOB_ID\"\n"
    "for seatrial_name in $(env | grep -o '^SLURM_[A-Z0-9_]*' | grep -v ^SLURM_CONF); do\n"
    "    unset \"$seatrial_name\"\n"
    "done\n"
    "%s"
    "members() {\n"
    "trap : HUP TERM\n"
    "case $1:$SLURMD_NODENAME in\n";

/* Slurm signals only the task's own shell, which runs a trap at once only while it is in `wait`. So the
 * members run in the background. */
static const char task_end[] =
    "esac\n"
    "}\n"
    "trap 'trap \"\" CONT HUP INT TERM; kill -TERM -$$' CONT HUP INT TERM\n"
    "members \"$1\" &\n"
    "wait || wait\n";
// clang-format on

/* The check is in the script, because sbatch's other options and the site's plug-ins may change the job's
 * partition. */
static void add_partition_check(GString *out, const Session *session)
{
    EACH(const char, partition, nodes_unfit_partitions(session)) {
        g_autofree char *name = text_shell_words(WORDS(partition));
        g_string_append_printf(out,
                               "    [ \"$SLURM_JOB_PARTITION\" != %s ] || exec echo \"" SAID_OVERSUBSCRIBED
                               "$SLURM_JOB_PARTITION\"\n",
                               name);
    }
}

char *script_write(Session *session, const Member *member, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GString) tasks = g_string_new(NULL), srun_lines = g_string_new(NULL),
                       place = g_string_new(NULL);
    GPtrArray *sruns = pool_array(pool), *shares = shares_of(session, member->step_members, pool);
    EACH(const NodeShare, share, shares)
        if (!add_tasks(tasks, session, share, sruns, pool, err))
            return NULL;
    if (!member->bench_case->snapshot) /* a snapshot measures nothing, so it may share a node */
        add_partition_check(srun_lines, session);
    EACH(const Srun, srun, sruns) {
        g_autofree char *nodes = srun->shares->len < shares->len ? node_list(srun->shares) : NULL;
        g_autoptr(GPtrArray) words = words_new();
        words_addf(words, "--nodes=%u", srun->shares->len);
        words_addf(words, "--ntasks=%u", srun->shares->len);
        add_setting(words, "nodelist", nodes);
        if (srun->mebibytes)
            words_addf(words, "--mem=%.0fM", srun->mebibytes);
        g_autofree char *options = text_shell_words(words_end(words));
        g_string_append_printf(srun_lines, "    tasks %u %s &\n", srun_index, options);
    }
    g_autofree char *dir = script_job_dir(session, member);
    add_line(place, "    job=", WORDS(dir));
    GString *out = g_string_new("#!/bin/sh\n");
    g_string_append_printf(out, batch_part, EXIT_REQUEUED, place->str, EXIT_UNSHARED, srun_lines->str);
    g_string_append_printf(out, task_part, pyxis_script_part(session));
    g_string_append_printf(out, "%s%s", tasks->str, task_end);
    return g_string_free(out, FALSE);
}

char *script_head(const char *script)
{
    return g_strndup(script, (gsize)(strstr(script, "\n" TASK_PART_START) + 1 - script));
}
