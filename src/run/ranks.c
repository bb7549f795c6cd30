#include "run/ranks.h"

#include "base/text.h"

#include <stdio.h>

static bool is_listed(const Member *member)
{
    return member->role.launcher == LAUNCHER_CLIENT ? member->support : member->role.launcher;
}

void ranks_introduce(const GPtrArray *jobs, Pool *pool)
{
    GString *list = g_string_new(NULL);
    const char *first = NULL;
    EACH(const Job, job, jobs)
        if (is_listed(job->member) && job->address) {
            g_string_append_printf(list, "%s%s", first ? "," : "", job->address);
            first = first ?: job->address;
        }
    const char *all = pool_keep(pool, g_string_free(list, FALSE), g_free);
    EACH(Job, job, jobs) {
        const Member *member = job->member;
        if (member->role.launcher)
            job->roster = member->support ? job->address : member->role.node == 0 ? all : first;
    }
}

static const char *node_of(const Job *job)
{
    return job->attempt->node ?: job->member->node.name ?: "its node";
}

/* When a rank dies its peers soon fail too, with an exit code. So a member that was killed or lost is blamed
 * before one that exited, and otherwise the one that ended first. */
static bool came_first(const Attempt *one, const Attempt *other)
{
    bool exited = one->outcome == OUTCOME_FAILED && !one->signal,
         other_exited = other->outcome == OUTCOME_FAILED && !other->signal;
    return exited != other_exited ? other_exited : one->ended < other->ended;
}

static const Job *job_with(const GPtrArray *jobs, long rank, const char *host)
{
    EACH(const Job, job, jobs) {
        const Role *role = &job->member->role;
        if (host ? job->address && g_str_has_prefix(job->address, host) && job->address[strlen(host)] == ':'
                 : role->ranks && rank / role->ranks == role->node)
            return job;
    }
    return NULL;
}

static char *first_line_with(const char *path, const GRegex *regex)
{
    char line[4096], *found = NULL;
    FILE *file = fopen(path, "re");
    while (file && !found && fgets(line, sizeof line, file))
        if (g_regex_match(regex, line, 0, NULL))
            found = text_printable(line, strlen(line));
    if (file)
        fclose(file);
    return found;
}

/* mpirun's status says only that something went wrong. Its output says where. */
static bool explain_mpirun(const Job *first, const GPtrArray *jobs)
{
    g_autofree char *log = session_path(first->session, first->member->log);
    g_autoptr(GRegex) regex = g_regex_new("\\Q" RANK_OBITUARY "\\E(?<rank>\\d{1,9}) (?<what>.*)]$|"
                                          "\\Q" RSH_COMPLAINT "\\E(?<host>\\S+) (?<what>.*)]$|"
                                          "(?<what>MPI_ABORT was invoked) on rank (?<rank>\\d{1,9})",
                                          G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    g_autofree char *line = first_line_with(log, regex);
    g_autoptr(GMatchInfo) match = NULL;
    if (!line || !g_regex_match(regex, line, 0, &match))
        return false;
    g_autofree char *rank = g_match_info_fetch_named(match, "rank"),
                    *host = g_match_info_fetch_named(match, "host"),
                    *what = g_match_info_fetch_named(match, "what");
    bool of_rank = rank && *rank;
    /* A command that calls mpirun itself may place its ranks differently. */
    const Job *job = !of_rank                         ? job_with(jobs, 0, host)
                     : first->member->role.own_mpirun ? NULL
                                                      : job_with(jobs, g_ascii_strtoll(rank, NULL, 10), NULL);
    if (!job)
        return false;
    if (of_rank) {
        attempt_fail(first->attempt, OUTCOME_FAILED, "rank %s on %s: %s", rank, node_of(job), what);
        first->attempt->blamed_rank = (int)g_ascii_strtoll(rank, NULL, 10);
    } else {
        attempt_fail(first->attempt, OUTCOME_FAILED, "%s, from %s: %s", node_of(job), node_of(first), what);
        attempt_hint(first->attempt, "see whether that node is well, and whether a firewall or a "
                                     "NetworkPolicy stands between the two");
    }
    return true;
}

static void name_failed_rank(const Job *job, const GPtrArray *jobs)
{
    Attempt *attempt = job->attempt;
    const Role *role = &job->member->role;
    bool one_rank = attempt->blamed_rank >= 0;
    bool mpirun = role->launcher == LAUNCHER_MPI && role->node == 0 && attempt->exit_code > 0;
    if (mpirun && attempt->outcome == OUTCOME_FAILED && explain_mpirun(job, jobs))
        return;
    int low = one_rank ? attempt->blamed_rank : role->node * role->ranks;
    g_autofree char *who = mpirun                         ? g_strdup("mpirun ")
                           : one_rank || role->ranks == 1 ? g_strdup_printf("rank %d ", low)
                           : role->ranks ? g_strdup_printf("ranks %d to %d ", low, low + role->ranks - 1)
                                         : g_strdup("");
    char *reason = g_strdup_printf("%son %s: %s", who, node_of(job), attempt->reason);
    g_free(attempt->reason);
    attempt->reason = reason;
}

void ranks_blame(const GPtrArray *jobs)
{
    const Job *culprit = NULL;
    EACH(const Job, job, jobs)
        if (outcome_is_failure(job->attempt->outcome) &&
            (!culprit || came_first(job->attempt, culprit->attempt)))
            culprit = job;
    EACH(const Job, job, jobs) {
        Attempt *attempt = job->attempt;
        if (job == culprit || attempt->outcome == OUTCOME_UNSTARTED) {
            name_failed_rank(job, jobs);
            continue;
        }
        attempt->blamed_rank = -1;
        if (outcome_is_failure(attempt->outcome))
            attempt->outcome = OUTCOME_STOPPED; /* its reason and exit code stay in the result */
    }
}
