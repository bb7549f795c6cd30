/* Joins the moves of all figures into changes, so that an event which moved several figures is reported
 * once. */
#include "base/text.h"
#include "history/figures.h"
#include "history/history.h"
#include "history/moves.h"

/* The groups that make one LevelChange. */
typedef struct {
    GPtrArray *groups;
    GHashTable *nodes; /* the set of the nodes' names in the first group */
} MergedChange;

/* How many of a figure's nodes were measured both before GROUP and since. */
static guint count_measured_across(const MoveGroup *group)
{
    guint count = 0;
    EACH(const PastSeries, series, group->figure->series)
        count += past_value(series, 0)->run->index < group->last &&
                 past_latest(series)->run->index >= group->first;
    return MAX(count, group->moves->len);
}

static bool is_of_most(const MoveGroup *group)
{
    return 2 * group->moves->len > count_measured_across(group) &&
           (group->moves->len > 1 || text_is(((Move *)group->moves->pdata[0])->fit->series->node, OWNER_ALL));
}

static bool belongs_to(const MoveGroup *group, const MergedChange *merged)
{
    const MoveGroup *leader = merged->groups->pdata[0];
    EACH(const MoveGroup, member, merged->groups)
        if (member->figure == group->figure)
            return false;
    if (!groups_coincide(leader, group))
        return false;
    guint common = 0;
    EACH(const Move, move, group->moves)
        common += g_hash_table_contains(merged->nodes, move->fit->series->node);
    return 2 * common > MAX(group->moves->len, leader->moves->len) ||
           (is_of_most(group) && is_of_most(leader));
}

/* Sorts first the group whose date is known most exactly, so that it gives the date of the merged change. */
static int by_exactness(const void *a, const void *b)
{
    const MoveGroup *one = *(MoveGroup *const *)a, *other = *(MoveGroup *const *)b;
    return (int)(one->latest - one->earliest) - (int)(other->latest - other->earliest)
               ?: (int)other->moves->len - (int)one->moves->len;
}

static GPtrArray *merge_groups(GPtrArray *groups, Pool *pool)
{
    GPtrArray *all_merged = pool_array(pool);
    g_ptr_array_sort(groups, by_exactness);
    EACH(MoveGroup, group, groups) {
        MergedChange *found = NULL;
        EACH(MergedChange, merged, all_merged)
            if (!found && belongs_to(group, merged))
                found = merged;
        if (!found) {
            found = pool_alloc(pool, sizeof *found);
            *found = (MergedChange){ pool_array(pool), pool_text_table(pool) };
            EACH(const Move, move, group->moves)
                g_hash_table_add(found->nodes, (void *)move->fit->series->node);
            g_ptr_array_add(all_merged, found);
        }
        g_ptr_array_add(found->groups, group);
    }
    return all_merged;
}

/* Sorts NAMES and removes duplicates. */
static void sort_unique(GPtrArray *names)
{
    guint kept = 0;
    g_ptr_array_sort(names, compare_node_names);
    EACH(char, name, names)
        if (!kept || !text_is(name, names->pdata[kept - 1]))
            names->pdata[kept++] = name;
    g_ptr_array_set_size(names, (int)kept);
}

/* Removes the names of teams, unless NAMES has no single node. */
static void drop_teams(GPtrArray *names)
{
    guint kept = 0;
    EACH(char, name, names)
        if (!owner_is_team(name))
            names->pdata[kept++] = name;
    if (kept)
        g_ptr_array_set_size(names, (int)kept);
}

static gboolean is_same_condition(const void *one, const void *other)
{
    return condition_changes_equal(one, other);
}

static void gather_conditions(LevelChange *change, const Move *move, bool of_node, Pool *pool)
{
    EACH(const ConditionChange, each, move->conditions) {
        guint at = change->conditions->len;
        if (!of_node && !each->of_test)
            continue;
        if (!g_ptr_array_find_with_equal_func(change->conditions, each, is_same_condition, &at)) {
            ConditionChange *copy = pool_alloc(pool, sizeof *copy);
            *copy = (ConditionChange){ each->difference, each->of_test, pool_array(pool) };
            at = change->conditions->len;
            g_ptr_array_add(change->conditions, copy);
        }
        if (of_node)
            g_ptr_array_add(((ConditionChange *)change->conditions->pdata[at])->nodes,
                            (void *)move->fit->series->node);
    }
}

static void add_group(LevelChange *change, const MoveGroup *group, Pool *pool)
{
    guint count = group->moves->len;
    g_autofree double *befores = g_new(double, count), *sizes = g_new(double, count);
    FigureChange *part = pool_alloc(pool, sizeof *part);
    *part = (FigureChange){ group->figure, .nodes = pool_array(pool) };
    EACH(const Move, move, group->moves) {
        PastSeries *series = move->fit->series;
        befores[move_index] = move->shift.before;
        sizes[move_index] = move->shift.after - move->shift.before;
        past_value(series, move->shift.first)->change = change;
        series->apart |= !group->fleet;
        g_ptr_array_add(part->nodes, (void *)series->node);
        g_ptr_array_add(change->nodes, (void *)series->node);
        gather_conditions(change, move, true, pool);
    }
    if (group->fleet) {
        past_value(group->fleet->fit->series, group->fleet->shift.first)->change = change;
        if (group->test_changed)
            gather_conditions(change, group->fleet, false, pool);
    }
    double before = values_median(befores, count);
    part->before = figure_unscaled(group->figure, before);
    part->after = figure_unscaled(group->figure, before + values_median(sizes, count));
    g_ptr_array_add(change->figures, part);
    change->of_nodes = MAX(change->of_nodes, count_measured_across(group));
    change->of_fleet |= is_of_most(group);
}

static double magnitude(const FigureChange *change)
{
    return fabs(change->after - change->before) / fmax(fabs(change->before), fabs(change->after));
}

static int by_magnitude(const void *a, const void *b)
{
    double one = magnitude(*(FigureChange *const *)a), other = magnitude(*(FigureChange *const *)b);
    return (one < other) - (one > other);
}

static int by_test_then_nodes(const void *a, const void *b)
{
    const ConditionChange *one = *(ConditionChange *const *)a, *other = *(ConditionChange *const *)b;
    return other->of_test - one->of_test ?: (int)other->nodes->len - (int)one->nodes->len;
}

/* The first run that has the group's figure and whose index is at least INDEX. */
static const PastRun *run_from(const MoveGroup *group, guint index)
{
    const GPtrArray *runs = group->figure->runs;
    guint i = 0;
    while (i + 1 < runs->len && ((PastRun *)runs->pdata[i])->index < index)
        i++;
    return runs->pdata[i];
}

static LevelChange *change_of(const MergedChange *merged, const History *history)
{
    Pool *pool = history->pool;
    const MoveGroup *leader = merged->groups->pdata[0];
    LevelChange *change = pool_alloc(pool, sizeof *change);
    *change = (LevelChange){ .gradual = leader->gradual,
                             .test_changed = leader->test_changed,
                             .first = run_from(leader, leader->first),
                             .last = run_from(leader, leader->last),
                             .earliest = run_from(leader, leader->earliest),
                             .latest = run_from(leader, leader->latest),
                             .nodes = pool_array(pool),
                             .figures = pool_array(pool),
                             .conditions = pool_array(pool) };
    EACH(const MoveGroup, group, merged->groups)
        add_group(change, group, pool);
    sort_unique(change->nodes);
    drop_teams(change->nodes);
    change->of_nodes = MAX(change->of_nodes, change->nodes->len);
    EACH(ConditionChange, each, change->conditions) {
        sort_unique(each->nodes);
        drop_teams(each->nodes);
    }
    g_ptr_array_sort(change->figures, by_magnitude);
    g_ptr_array_sort(change->conditions, by_test_then_nodes);
    return change;
}

static int by_date(const void *a, const void *b)
{
    return (int)(*(LevelChange *const *)a)->first->index - (int)(*(LevelChange *const *)b)->first->index;
}

void history_find_changes(History *history)
{
    guint fleets = 0;
    EACH(PastFigure, figure, history->figures) {
        fit_add_fleet(figure, history->pool);
        fleets += figure->fleet != NULL;
        EACH(const PastSeries, series, figure->series)
            ++*(series->values->len >= 2 * SHORTEST_LEVEL ? &history->searched : &history->too_short);
    }
    GPtrArray *groups = pool_array(history->pool);
    EACH(PastFigure, figure, history->figures) {
        FigureFit whole =
            fit_figure(figure, FALSE_CHANGES / MAX(1, history->searched + fleets), history->pool);
        moves_group(&whole, groups, history->pool);
    }
    EACH(const MergedChange, merged, merge_groups(groups, history->pool))
        g_ptr_array_add(history->changes, change_of(merged, history));
    g_ptr_array_sort(history->changes, by_date);
}
