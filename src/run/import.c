#include "run/import.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "readers/readers.h"

#include <fcntl.h>

#define LOGS_DIR "logs"

/* The tool runs that become one case. */
typedef struct {
    const Workload *workload;
    GPtrArray *tool_runs;
} Group;

/* Copies FILE into the run directory, and returns its path there. */
static const char *copy_in(const Run *run, const Imported *file, guint number, Pool *pool, Error **err)
{
    g_autofree char *base = g_path_get_basename(file->path);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-", '_');
    const char *name = pool_printf(pool, LOGS_DIR "/%u-%.200s", number, base);
    g_autofree char *path = g_build_filename(run->dir, name, NULL), *dir = g_path_get_dirname(path);
    auto_fd int fd =
        file_make_dirs(dir, err) ? file_open_regular(path, O_WRONLY | O_CREAT | O_EXCL, err) : -1;
    if (fd >= 0 && !file_write_all(fd, file->bytes, file->size))
        error_errno(err, "cannot write %s", path);
    return !*err && file_sync(path, err) ? name : NULL;
}

static Group *add_group(GPtrArray *groups, const Workload *workload, Pool *pool)
{
    Group *group = pool_alloc(pool, sizeof *group);
    *group = (Group){ workload, pool_array(pool) };
    g_ptr_array_add(groups, group);
    return group;
}

static void add_tool_run(GPtrArray *groups, GHashTable *by_kind, const Workload *workload, ToolRun *tool_run,
                         Pool *pool)
{
    json_auto_t *kind =
        json_pack("[sOOO]", workload->name, tool_run->params, tool_run->setting, tool_run->variant);
    char *key = pool_keep(pool, json_format(kind, STYLE_SORTED), g_free);
    Group *group = g_hash_table_lookup(by_kind, key);
    if (!group)
        g_hash_table_insert(by_kind, key, group = add_group(groups, workload, pool));
    g_ptr_array_add(group->tool_runs, tool_run);
}

/* If groups with the same params differ in a setting, adds that setting to their params, so that their cases
 * get different names. */
static void tell_apart(const GPtrArray *groups, Pool *pool)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) differing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *kinds = pool_array(pool);
    const char *name;
    json_t *value;
    EACH(const Group, group, groups) {
        ToolRun *tool_run = group->tool_runs->pdata[0];
        g_autofree char *params = json_format(tool_run->params, STYLE_SORTED);
        char *kind = pool_printf(pool, "%s%s", group->workload->name, params);
        g_ptr_array_add(kinds, kind);
        if (!g_hash_table_contains(firsts, kind))
            g_hash_table_insert(firsts, kind, tool_run->setting);
        json_t *pair[] = { g_hash_table_lookup(firsts, kind), tool_run->setting };
        for (int i = 0; i < 2; i++)
            json_object_foreach(pair[i], name, value)
                if (!json_equal(value, json_object_get(pair[!i], name)))
                    g_hash_table_add(differing, g_strconcat(kind, name, NULL));
    }
    EACH(const Group, group, groups) {
        ToolRun *tool_run = group->tool_runs->pdata[0];
        json_object_foreach(tool_run->setting, name, value) {
            g_autofree char *key = g_strconcat(kinds->pdata[group_index], name, NULL);
            if (g_hash_table_contains(differing, key))
                json_object_set(tool_run->params, name, value);
        }
    }
}

static bool record_step(Run *run, guint case_index, const Attempt *attempt, json_t *setting, Error **err)
{
    json_int_t id = run->record->steps->len;
    return run_log(
               run,
               json_pack("{ss sI si sb}", "event", "start", "step", id, "case", case_index, "warmup", false),
               false, err) &&
           run_log(run,
                   json_pack("{ss sI si s[o] s{sO*}}", "event", "step", "step", id, "seconds", 0, "attempts",
                             attempt_to_json(attempt), "facts", "run_info", setting),
                   false, err);
}

/* Failures are recorded last, because in a real run a failure ends its case. */
static bool record_group(Run *run, guint case_index, const Group *group, Error **err)
{
    for (int failed = 0; failed < 2; failed++)
        EACH(const ToolRun, tool_run, group->tool_runs)
            if ((tool_run->attempt->outcome != OUTCOME_OK) == failed &&
                !record_step(run, case_index, tool_run->attempt, tool_run->setting, err))
                return false;
    if (group->tool_runs->len)
        return true;
    g_autoptr(Attempt) absent = attempt_new();
    attempt_fail(absent, OUTCOME_UNSTARTED, "no log of it was given");
    attempt_hint(absent, "add its log, or choose the other workloads with --only");
    return record_step(run, case_index, absent, NULL, err);
}

static bool record_plan(Run *run, const GPtrArray *files, const GPtrArray *groups, Error **err)
{
    json_t *cases = json_array();
    EACH(const Group, group, groups)
        json_array_append_new(cases,
                              json_pack("{ss so so}", "workload", group->workload->name, "params",
                                        group->tool_runs->len
                                            ? json_copy(((ToolRun *)group->tool_runs->pdata[0])->params)
                                            : json_object(),
                                        "target", node_to_json(&(Node){ 0 }, NULL)));
    g_autoptr(GPtrArray) paths = words_new();
    EACH(const Imported, file, files)
        words_add(paths, file->path, NULL);
    g_autofree char *place =
        files->len == 1 ? g_strdup(paths->pdata[0]) : g_strdup_printf("%u files", files->len);
    json_auto_t *plan = json_pack("{ss so}", "event", "plan", "cases", cases);
    return run_log_engine(run, &(EngineFacts){ .place = place, .imported = (char **)words_end(paths) }, false,
                          err) &&
           run_log(run, json_incref(plan), false, err);
}

bool import_record(Run *run, const GPtrArray *files, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_kind = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *groups = pool_array(pool);
    EACH(const Imported, file, files) {
        const char *log = copy_in(run, file, file_index + 1, pool, err);
        if (!log)
            return false;
        g_autofree char *path = g_build_filename(run->dir, log, NULL);
        EACH(ToolRun, tool_run, file->tool_runs) {
            const Workload *workload =
                suite_workload(run->record->suite, file->workloads->pdata[tool_run_index]);
            tool_run->attempt->log = g_strdup(log);
            readers_check(&(AttemptOutput){ workload, path }, tool_run->attempt);
            add_tool_run(groups, by_kind, workload, tool_run, pool);
            g_hash_table_add(seen, (void *)workload);
        }
    }
    tell_apart(groups, pool);
    /* Groups that still share a name can differ only in their variant. */
    EACH(const Group, group, groups)
        EACH(ToolRun, tool_run, group->tool_runs)
            json_object_update_missing(tool_run->setting, tool_run->variant);
    tell_apart(groups, pool);
    EACH(const Workload, workload, run->record->suite->workloads)
        if (!g_hash_table_contains(seen, workload))
            add_group(groups, workload, pool);
    if (!record_plan(run, files, groups, err))
        return false;
    EACH(const Group, group, groups)
        if (!record_group(run, group_index, group, err))
            return false;
    return run_log(run, json_pack("{ss sf}", "event", "end", "ended", clock_date()), true, err);
}
