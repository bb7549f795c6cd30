#include "engine/slurm/listing.h"

#include "base/hostlist.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>
#include <sys/wait.h>

static char **split(const char *text, const char *separator, int most, Pool *pool)
{
    return pool_keep(pool, g_strsplit(text, separator, most), (GDestroyNotify)g_strfreev);
}

/* The lines that have COUNT fields, each as an array. The last field may hold anything. */
static GPtrArray *rows_of(const char *text, guint count, Pool *pool)
{
    GPtrArray *rows = pool_array(pool);
    for (char **line = split(text, "\n", -1, pool); *line; line++) {
        char **fields = split(*line, "|", (int)count, pool);
        for (char **field = fields; *field; field++)
            if (text_is(g_strstrip(*field), "(null)"))
                **field = '\0';
        if (g_strv_length(fields) == count && *fields[0])
            g_ptr_array_add(rows, fields);
    }
    return rows;
}

static int count_in(const char *text)
{
    return (int)MIN(g_ascii_strtoull(text, NULL, 10), G_MAXINT);
}

/* [[DAYS-]HOURS:]MINUTES:SECONDS, or a word for no limit. */
static double seconds_in(const char *text)
{
    if (!g_ascii_isdigit(*text))
        return INFINITY;
    double total = 0;
    for (char *end; g_ascii_isdigit(*text); text = end + (*end != '\0')) {
        total += (double)g_ascii_strtoull(text, &end, 10);
        total *= *end == '-' ? 24 : *end == ':' ? 60 : 1;
    }
    return total;
}

/* sinfo gives a node's partitions in an order that differs from call to call. */
static int compare_nodes(const void *first, const void *second)
{
    const SinfoRow *a = *(SinfoRow *const *)first, *b = *(SinfoRow *const *)second;
    return strverscmp(a->name, b->name)
               ?: text_is(b->partition_state, "up") - text_is(a->partition_state, "up")
               ?: compare_doubles(&b->time_limit, &a->time_limit)
               ?: b->by_default - a->by_default
               ?: strcmp(a->partition, b->partition);
}

GPtrArray *listing_nodes(const char *text, Pool *pool)
{
    GPtrArray *nodes = pool_array(pool), *rows = rows_of(text, 11, pool);
    EACH(char *, row, rows) {
        SinfoRow *node = pool_alloc(pool, sizeof *node);
        *node = (SinfoRow){ .name = row[0],
                            .partition = row[1],
                            .partition_state = row[2],
                            .by_default = g_str_has_suffix(row[1], "*"),
                            .time_limit = seconds_in(row[3]),
                            .state = row[4],
                            .cpus = count_in(row[5]),
                            .memory = (double)count_in(row[6]) * MIB,
                            .features = row[7],
                            .gres = row[8],
                            .address = *row[9] ? row[9] : row[0],
                            .reason = text_is(row[10], "none") ? "" : row[10] };
        row[1][strlen(row[1]) - node->by_default] = '\0';
        g_ptr_array_add(nodes, node);
    }
    g_ptr_array_sort(nodes, compare_nodes);
    return nodes;
}

/* Before 23.02 squeue prints a status as wait gives it, and since then CODE:SIGNAL. */
static int status_in(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon ? W_EXITCODE(count_in(text) & 0xff, count_in(colon + 1) & 0x7f) : count_in(text);
}

GPtrArray *listing_jobs(const char *text, Pool *pool)
{
    GPtrArray *jobs = pool_array(pool), *rows = rows_of(text, 8, pool);
    EACH(char *, row, rows) {
        SlurmJob *job = pool_alloc(pool, sizeof *job);
        *job = (SlurmJob){ row[0], row[1], row[2], row[4], row[5], row[6], row[7], status_in(row[3]) };
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

GPtrArray *listing_oversubscribed(const char *text, Pool *pool)
{
    GPtrArray *names = pool_array(pool), *rows = rows_of(text, 2, pool);
    EACH(char *, row, rows)
        if (g_str_has_prefix(row[1], "FORCE:") && count_in(row[1] + strlen("FORCE:")) > 1)
            g_ptr_array_add(names, row[0]);
    return names;
}

const char *listing_value(const char *text, const char *key, Pool *pool)
{
    g_autofree char *pattern = g_strdup_printf("(?<!\\S)%s(?:=| += +)(\\S+)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? pool_keep(pool, g_match_info_fetch(match, 1), g_free)
                                                 : NULL;
}

/* Slurm stores these percentages as floats, and we get the same limits only by rounding as it does. */
static double share_in(const char *config, const char *key, double usual, Pool *pool)
{
    float percent = (float)g_ascii_strtod(listing_value(config, key, pool) ?: "", NULL);
    return percent > 0 && isfinite(percent) ? percent / 100.0 : usual;
}

/* Where only swap is constrained, Slurm limits the memory to what it allows of both together. */
MemoryRules listing_memory_rules(const char *config)
{
    g_autoptr(Pool) pool = pool_new();
    if (text_is(listing_value(config, "ConstrainRAMSpace", pool), "yes")) {
        double scale = share_in(config, "AllowedRAMSpace", 1, pool);
        return (MemoryRules){ scale, fmin(fmin(scale, 1), share_in(config, "MaxRAMPercent", 1, pool)) };
    }
    bool swap = text_is(listing_value(config, "ConstrainSwapSpace", pool), "yes");
    return (MemoryRules){ 1 + (swap ? share_in(config, "AllowedSwapSpace", 0, pool) : 0), 1 };
}

/* One that is marked '@', '^' or '#' is being restarted or powered up, and comes back by itself. */
bool node_is_out_of_service(const SinfoRow *node)
{
    return g_regex_match_simple("^(down|drain|fail|future|inval)[^@^#]*$", node->state,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool job_is_live(const SlurmJob *job)
{
    static const char *const ends[] = { "BOOT_FAIL", "CANCELLED", "COMPLETED",     "COMPLETING",
                                        "DEADLINE",  "FAILED",    "OUT_OF_MEMORY", "NODE_FAIL",
                                        "PREEMPTED", "REVOKED",   "TIMEOUT",       NULL };
    return !g_strv_contains(ends, job->state);
}

bool job_is_requeued(const SlurmJob *job)
{
    return g_str_has_prefix(job->state, "REQUEUE") || text_is(job->state, "SPECIAL_EXIT") ||
           text_is(job->state, "EXPEDITING");
}

json_t *listing_switches(const char *topology, Pool *pool)
{
    json_t *switches = json_keep(pool, json_object());
    g_autoptr(GRegex) leaf =
        g_regex_new("^(?:SwitchName=(\\S+) Level=0|BlockName=(\\S+)) (?:\\S+ )*?Nodes=(\\S+)",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool more = g_regex_match(leaf, topology, 0, &match); more; more = g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autoptr(Pool) scratch = pool_new();
        EACH(const char, name, hostlist_expand(parts[3], scratch, NULL))
            json_object_set_new(switches, name, json_text(*parts[1] ? parts[1] : parts[2]));
    }
    return switches;
}

static int count_after(const char *line, const char *key)
{
    return strstr(line, key) ? count_in(strstr(line, key) + strlen(key)) : 0;
}

GHashTable *listing_overheads(const char *text, Pool *pool)
{
    GHashTable *overheads = pool_text_table(pool);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        int effective = count_after(*line, " CPUEfctv=");
        Overhead found = { effective ? MAX(0, count_after(*line, " CPUTot=") - effective) : 0,
                           (double)count_after(*line, " MemSpecLimit=") * MIB };
        if (!g_str_has_prefix(*line, "NodeName=") || (!found.cpus && !found.memory))
            continue;
        const char *name = *line + strlen("NodeName=");
        Overhead *kept = pool_alloc(pool, sizeof *kept);
        *kept = found;
        g_hash_table_insert(overheads, pool_printf(pool, "%.*s", (int)strcspn(name, " "), name), kept);
    }
    return overheads;
}

/* Each is like gpu:4, or gpu:a100:4(S:0,1). */
int listing_gpus(const SinfoRow *node, const char *type, const char **model, Pool *pool)
{
    g_autoptr(GRegex) form = g_regex_new("(?:^|,)gpu:(?:([^:,()]+):)?(?:no_consume:)?([0-9]{1,4})(?=[,(]|$)",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int count = 0;
    *model = NULL;
    for (bool more = g_regex_match(form, node->gres, 0, &match); more;
         more = g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (type && !text_is(type, parts[1]))
            continue;
        count = MIN(count + count_in(parts[2]), G_MAXINT / 2);
        if (*parts[1])
            *model = pool_printf(pool, "%s%s%s", *model ? *model : "", *model ? " + " : "", parts[1]);
    }
    return count;
}
