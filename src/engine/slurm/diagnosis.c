#include "engine/slurm/diagnosis.h"

#include "base/text.h"

#include <sys/wait.h>

enum { QUOTED_WIDTH = 240 };

#define RETRY_HINT "; 'retries' lets a case try again"
#define LIMIT_HINT                                                                                           \
    "wait for other jobs to end, or choose another engine.qos or engine.account; "                           \
    "scontrol show assoc_mgr has their limits"

/* In each table the first row that matches wins, and the last matches anything. */
typedef struct {
    const char *pattern, *fix, *cause;
} Symptom;

static const Symptom *look_up(const Symptom *row, const char *text)
{
    while (!g_regex_match_simple(row->pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        row++;
    return row;
}

void diagnose_refusal(const char *program, int status, const char *words, Error **err)
{
    static const Symptom rows[] = {
        { "Unable to contact|timed out|connect failure",
          "see whether the controller answers: scontrol ping" },
        { "configuration (file|source)|slurm\\.conf",
          "run seatrial on a login node of the cluster, or set SLURM_CONF" },
        { "munge|authentication", "check that munged runs here, with the cluster's key" },
        { "Submit\\w*Job", LIMIT_HINT },
        { "invalid account", "set engine.account to one of yours: sacctmgr show associations user=$USER" },
        { "partition", "set engine.partition to one that you may use: sinfo lists them" },
        /* Every refusal by accounting ends in a sentence about "size and/or time limits". */
        { "time limit(?!s)|WallDuration", "lower 'timeout', from which the job's time limit follows" },
        { "Assoc(Grp|Max)",
          "compare engine.account and the job with the limits: sacctmgr show associations" },
        { "qos", "compare engine.qos and the job with the limits: sacctmgr show qos" },
        { "reservation", "compare engine.reservation with: scontrol show reservations" },
        { "node configuration|gres|memory|processors|CPU count",
          "compare 'resources' and engine.gpu_type with the nodes: sinfo -N -o '%N %P %c %m %G'" },
        { "", "`seatrial run --dry-run` shows what is submitted; check engine.args.slurm against the site's "
              "rules" },
    };
    g_autoptr(GRegex) prefix = g_regex_new("\\s*(^|\\n)\\w+: (error|fatal): |\\n", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_strstrip(g_strdup(words)),
                    *joined = g_regex_replace_literal(prefix, bare, -1, 0, "; ", 0, NULL),
                    *said = text_excerpt(joined + strspn(joined, "; "), QUOTED_WIDTH);
    if (*said)
        error_set(err, "%s failed: %s", program, said);
    else
        error_set(err, "%s failed with exit code %d", program, status);
    error_hint(err, "%s", look_up(rows, words)->fix);
}

const char *diagnose_submit_limit(const char *words)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\b(\\w*(?:Grp|Max)SubmitJob\\w*)", words, G_REGEX_RAW, 0);
    if (g_strv_length(parts) > 1)
        return g_intern_string(parts[1]);
    bool full = g_regex_match_simple(
        "sleeping and retrying|MaxJobCount|(failed|failure): Resource temporarily unavailable", words,
        G_REGEX_RAW, 0);
    return full ? g_intern_string(CONTROLLER_FULL) : NULL;
}

/* Slurm gives some reasons as a sentence in place of their name. */
bool diagnose_hopeless(const char *reason)
{
    return g_regex_match_simple(
        "^(Partition(TimeLimit|NodeLimit|Config|Inactive)|BadConstraints|Invalid(Account|QOS)|"
        "\\w+NotAllowed|DependencyNeverSatisfied|Reservation(Deleted|Invalid)|QOSMin|"
        "MaxMemPerLimit|JobHoldMaxRequeue|\\w*Max\\w+Per(Job|Node))|launch.fail|requeued.held|"
        "permitted to use this partition|^Reservation \\S+ (is invalid|was deleted)",
        reason, G_REGEX_RAW, 0);
}

bool diagnose_about_nodes(const char *reason)
{
    return g_regex_match_simple("NodeNotAvail|NodeDown|DRAINED", reason, G_REGEX_RAW, 0);
}

bool diagnose_usage_limit(const char *reason)
{
    return g_regex_match_simple(
        "^((QOS|Assoc)Grp|AssocMax(Submit)?Job|\\w*Max\\w+Per(User|Account)|" CONTROLLER_FULL ")", reason,
        G_REGEX_RAW, 0);
}

const char *diagnose_wait_hint(const char *reason)
{
    static const Symptom rows[] = {
        { CONTROLLER_FULL, "the controller holds all the jobs that it can; raise engine.queue_timeout, or "
                           "resume the run later" },
        { "Submit\\w*Job", LIMIT_HINT },
        { "TimeLimit|WallDuration", "lower 'timeout', from which the job's time limit follows" },
        { "^Partition|this partition",
          "choose another with engine.partition; sinfo shows their states and limits" },
        { "maintenance", "lower 'timeout' so that the job ends before the maintenance, or resume after it" },
        { "NodeNotAvail|NodeDown|DRAINED|launch.fail",
          "sinfo -R says why nodes are out of service; resume the run once they are back" },
        { "Held", "find out who held it and why, and then resume the run" },
        { "Account|Assoc|QOS|PerUser",
          "compare the job with the limits of engine.account and engine.qos: scontrol show assoc_mgr" },
        { "Constraints|Dependency|Reservation", "check engine.reservation and engine.args.slurm" },
        { "", "raise engine.queue_timeout, or resume the run when the cluster is less busy" },
    };
    return look_up(rows, reason)->fix;
}

void diagnose_oversubscribed(const char *partition, Error **err)
{
    error_set(
        err,
        "the partition %s has OverSubscribe=FORCE, so other jobs may run on a node that is being measured",
        partition);
    error_hint(err, "choose another partition, or run in a reservation; to accept that, set engine.shared");
}

void diagnose_unshared(const char *node, const char *dir, Error **err)
{
    error_set(err, "the node %s cannot see the run's directory, %s", node, dir);
    error_hint(err, "put the run's directory on a file system that the nodes mount at the same path");
}

void diagnose_end(const char *id, const SlurmJob *job, const char *dir, Error **err)
{
    static const Symptom rows[] = {
        { "^CANCELLED", "sacct -j shows who cancelled it" RETRY_HINT, "was cancelled, and not by seatrial" },
        { "^(TIMEOUT|DEADLINE)", "choose a partition with a longer limit, or make the workload shorter",
          "reached its time limit" },
        { "^(NODE|BOOT)_FAIL", "sinfo -R says what happened to the node" RETRY_HINT, "lost a node" },
        { "^PREEMPTED", "choose a partition or QOS that is not preempted" RETRY_HINT, "was preempted" },
        { "^OUT_OF_MEMORY", "ask for more with resources.memory", "ran out of memory" },
        { "^(PENDING|REQUEUE|SPECIAL_EXIT|EXPEDITING)", "a failed node or preemption can do that" RETRY_HINT,
          "was requeued, and so seatrial cancelled it" },
        { "", "sacct -j and the node's slurmd log may say why" RETRY_HINT, "ended before its work did" },
    };
    int code = job && WIFEXITED(job->status) ? WEXITSTATUS(job->status) : 0;
    if (!job) {
        error_set(err, "Slurm job %s vanished from the queue", id);
        error_hint(err, "the controller may have lost its state; sacct -j %s may say more" RETRY_HINT, id);
    } else if (code == EXIT_UNSHARED) {
        diagnose_unshared(job->nodes, dir, err);
    } else {
        const Symptom *row = look_up(rows, code == EXIT_REQUEUED ? "REQUEUED" : job->state);
        error_set(err, "Slurm job %s %s (%s%s%s)", id, row->cause, job->state, *job->nodes ? " on " : "",
                  job->nodes);
        error_hint(err, "%s", row->fix);
    }
}
