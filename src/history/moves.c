#include "history/moves.h"

#include "base/text.h"
#include "judge/conditions.h"

/* Sizes are alike if the smaller is more than this share of the larger. */
#define ALIKE 0.5
enum { MISPLACED = 1 }; /* by how many runs an outlier beside a step can misplace the step */

static guint run_at(const SeriesFit *fit, guint i)
{
    return past_value(fit->series, i)->run->index;
}

/* The index of the series' first value from the run RUN or a later one. It is the series' length if there is
 * none. */
static guint index_from(const SeriesFit *fit, guint run)
{
    guint low = 0, high = fit->series->values->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (run_at(fit, middle) < run)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether the conditions of the test, or else those of the machine, change with the value I. */
static bool changes_at(const PastSeries *series, guint i, bool of_test)
{
    for (int kind = 0; i > 0 && kind < CONDITIONS_COUNT; kind++)
        if ((kind >= CONDITIONS_SOFTWARE) == of_test &&
            past_value(series, i)->conditions[kind] != past_value(series, i - 1)->conditions[kind])
            return true;
    return false;
}

/* Among the values from LOW to HIGH for which changes_at is true, the index that is nearest to NEAR; or 0 if
 * there is none. */
static guint nearest_change(const PastSeries *series, guint low, guint high, guint near, bool of_test)
{
    guint found = 0;
    for (guint i = low; i <= high && i < series->values->len; i++)
        if (changes_at(series, i, of_test) &&
            (!found || ABS((int)i - (int)near) < ABS((int)found - (int)near)))
            found = i;
    return found;
}

static void add_condition(Move *move, Difference difference, bool of_test, Pool *pool)
{
    ConditionChange *change = pool_alloc(pool, sizeof *change);
    *change = (ConditionChange){ difference, of_test };
    g_ptr_array_add(move->conditions, change);
}

/* Lists what differs between the values BEFORE and AFTER. */
static void add_conditions(Move *move, guint before, guint after, bool of_test, Pool *pool)
{
    for (int kind = 0; kind < CONDITIONS_COUNT; kind++) {
        const json_t *was = past_value(move->fit->series, before)->conditions[kind],
                     *is = past_value(move->fit->series, after)->conditions[kind];
        if ((kind >= CONDITIONS_SOFTWARE) == of_test && was != is)
            EACH(const Difference, each, (of_test ? settings_differ : conditions_differ)(was, is, pool))
                add_condition(move, *each, of_test, pool);
    }
}

static bool is_mostly_disturbed(const PastSeries *series, guint from, guint to)
{
    guint count = 0;
    for (guint i = from; i < to; i++)
        count += past_value(series, i)->disturbed;
    return 2 * count > to - from;
}

/* Whether SHIFT also shows within a stretch of runs in which the test did not change. For a step, that
 * stretch must have runs on both sides of it. */
static bool shows_within_one_test(const SeriesFit *fit, const Shift *shift)
{
    for (guint from = shift->from, to = from + 1; to <= shift->to; to++) {
        if (to < shift->to && !changes_at(fit->series, to, true))
            continue;
        if (levels_confirm(&fit->levels, fit->scaled, shift, from, to))
            return true;
        from = to;
    }
    return false;
}

/* Makes a Move of SHIFT, with the conditions that changed at the same time. FOUND says that SHIFT was found
 * in this series, and not taken from the fleet's; only then must it also show between changes of the test. An
 * outlier beside a step can misplace it by a run, so the machine's conditions are also compared one run
 * further out. */
static Move *explain(const SeriesFit *fit, Shift shift, bool found, Pool *pool)
{
    const PastSeries *series = fit->series;
    Move *move = pool_alloc(pool, sizeof *move);
    guint of_test =
              shift.gradual ? 0 : nearest_change(series, shift.earliest, shift.latest, shift.first, true),
          anywhere = nearest_change(series, shift.from + 1, shift.to - 1, shift.first, true);
    bool mixed_up = !of_test && anywhere && found && !shows_within_one_test(fit, &shift);
    *move = (Move){ fit, shift, of_test || mixed_up, pool_array(pool) };
    if (mixed_up && shift.gradual)
        add_conditions(move, shift.from, shift.to - 1, true, pool);
    if (move->test_changed && move->conditions->len == 0)
        add_conditions(move, (of_test ?: anywhere) - 1, of_test ?: anywhere, true, pool);

    guint of_machine = nearest_change(series, shift.earliest, shift.latest, shift.first, false),
          slack = !of_machine && !shift.gradual;
    add_conditions(move, shift.gradual ? shift.first : MAX(shift.earliest, 1 + slack) - 1 - slack,
                   MIN(shift.latest + slack, series->values->len - 1), false, pool);
    bool was_disturbed = is_mostly_disturbed(series, shift.from, shift.first);
    if (was_disturbed != is_mostly_disturbed(series, shift.last, shift.to))
        add_condition(
            move, (Difference){ "other load", was_disturbed ? "yes" : "no", was_disturbed ? "no" : "yes" },
            false, pool);
    if (!shift.gradual && (of_test || of_machine))
        move->shift.first = move->shift.last = of_test ?: of_machine;
    return move;
}

static double size_of(const Shift *shift)
{
    return shift->after - shift->before;
}

/* Converts the positions of SHIFT from the series SOURCE to the same runs in the series TARGET. TARGET may
 * have no values on one side of it. */
static Shift transposed(const SeriesFit *source, const Shift *shift, const SeriesFit *target)
{
    Shift moved = { shift->gradual, .from = index_from(target, run_at(source, shift->from)),
                    .to = index_from(target, run_at(source, shift->to - 1) + 1) };
    moved.first = MAX(index_from(target, run_at(source, shift->first)), moved.from + shift->gradual);
    moved.last = MIN(index_from(target, run_at(source, shift->last)), moved.to - 1);
    moved.earliest = MAX(index_from(target, run_at(source, shift->earliest)), moved.from + 1);
    moved.latest = MIN(index_from(target, run_at(source, shift->latest)), moved.to - 1);
    return moved;
}

static bool has_both_sides(const Shift *shift)
{
    return shift->from < shift->first && shift->first < shift->to;
}

/* The index that divides the values before SHIFT from those after it. */
static guint middle_of(const Shift *shift)
{
    return (shift->first + shift->last) / 2;
}

/* How far the fleet's level moved between the two sides of a node's SHIFT, or NaN if it was not measured. */
static double fleet_step(const SeriesFit *fleet, const SeriesFit *fit, const Shift *shift)
{
    guint from = index_from(fleet, run_at(fit, shift->from)),
          middle = index_from(fleet, run_at(fit, middle_of(shift))),
          to = index_from(fleet, run_at(fit, shift->to - 1) + 1);
    return from < middle && middle < to ? values_step(fleet->levels.fitted, from, middle, to) : NAN;
}

static double own_step(const SeriesFit *fit, const Shift *shift)
{
    return values_step(fit->scaled, shift->from, middle_of(shift), shift->to);
}

/* Narrows the range of SHIFT so that it does not include the node's other steps. */
static void narrow(Shift *shift, const SeriesFit *fit)
{
    for (guint i = 0; i < fit->levels.shifts->len; i++) {
        const Shift *own = &g_array_index(fit->levels.shifts, Shift, i);
        if (!own->gradual && own->latest + MISPLACED < shift->earliest)
            shift->from = MAX(shift->from, own->first);
        if (!own->gradual && own->earliest > shift->latest + MISPLACED)
            shift->to = MIN(shift->to, own->first);
    }
}

/* A node takes part in a change of the fleet unless its own values clearly say otherwise. Returns its move,
 * or NULL. */
static Move *part_in(const Move *common, const SeriesFit *fit, Pool *pool)
{
    Shift shift = transposed(common->fit, &common->shift, fit);
    if (!has_both_sides(&shift))
        return NULL;
    narrow(&shift, fit);
    double expected = fleet_step(common->fit, fit, &shift), seen = own_step(fit, &shift),
           error =
               noise_of_step(fit->levels.noise, middle_of(&shift) - shift.from, shift.to - middle_of(&shift));
    if (!(seen / expected > ALIKE) && !(fabs(expected - seen) < 3 * error))
        return NULL;
    shift.before = common->shift.before;
    shift.after = common->shift.after;
    return explain(fit, shift, false, pool);
}

static MoveGroup *group_new(PastFigure *figure, const Move *move, Pool *pool)
{
    MoveGroup *group = pool_alloc(pool, sizeof *group);
    const Shift *shift = &move->shift;
    /* If the node missed some runs, it may have changed in any of them. */
    *group = (MoveGroup){ figure,
                          pool_array(pool),
                          .gradual = shift->gradual,
                          .test_changed = move->test_changed,
                          .first = run_at(move->fit, shift->first),
                          .last = run_at(move->fit, shift->last),
                          .earliest = run_at(move->fit, shift->earliest - 1) + 1,
                          .latest = run_at(move->fit, shift->latest) };
    return group;
}

bool groups_coincide(const MoveGroup *one, const MoveGroup *other)
{
    return one->gradual == other->gradual && one->test_changed == other->test_changed &&
           one->earliest <= other->latest && other->earliest <= one->latest;
}

bool condition_changes_equal(const void *one, const void *other)
{
    const Difference *a = &((const ConditionChange *)one)->difference,
                     *b = &((const ConditionChange *)other)->difference;
    return text_is(a->what, b->what) && text_is(a->base, b->base) && text_is(a->new, b->new);
}

/* Whether both are steps that came with the same change of their machines, as in an upgrade node by node. */
static bool share_a_cause(const Move *one, const Move *other)
{
    if (one->shift.gradual || other->shift.gradual || one->test_changed != other->test_changed)
        return false;
    EACH(const ConditionChange, own, one->conditions)
        EACH(const ConditionChange, theirs, other->conditions)
            if (!text_is(own->difference.what, "other load") && condition_changes_equal(own, theirs))
                return true;
    return false;
}

static bool has_node(const MoveGroup *group, const SeriesFit *fit)
{
    EACH(const Move, move, group->moves)
        if (move->fit == fit)
            return true;
    return false;
}

/* Adds MOVE to the first of GROUPS that has a similar size and the same date or cause, or else to a new
 * group. */
static void add_to_like(GPtrArray *groups, PastFigure *figure, Move *move, Pool *pool)
{
    MoveGroup *own = group_new(figure, move, pool);
    EACH(MoveGroup, group, groups) {
        const Move *model = group->moves->pdata[0];
        double ratio = size_of(&move->shift) / size_of(&model->shift);
        bool together = groups_coincide(group, own);
        if (!(ratio > ALIKE && ratio < 1 / ALIKE) || !(together || share_a_cause(model, move)) ||
            has_node(group, move->fit))
            continue;
        g_ptr_array_add(group->moves, move);
        bool in_turn = share_a_cause(model, move) && own->first != group->first;
        if (together && !in_turn && group->first == group->last && !group->gradual) {
            /* Each further node narrows down the date. */
            group->earliest = MAX(group->earliest, own->earliest);
            group->latest = MIN(group->latest, own->latest);
            group->first = group->last = CLAMP(group->first, group->earliest, group->latest);
        } else {
            group->earliest = MIN(group->earliest, own->earliest);
            group->latest = MAX(group->latest, own->latest);
            group->first = MIN(group->first, own->first);
            group->last = MAX(group->last, own->last);
        }
        return;
    }
    g_ptr_array_add(own->moves, move);
    g_ptr_array_add(groups, own);
}

/* Whether a node's MOVE is its part in the fleet's SHIFT. In noise, a step and a slope are easily taken for
 * each other, so then the two series must have moved about as far between the same runs. */
static bool is_part_of(const Move *move, const SeriesFit *fleet, const Shift *shift)
{
    const Shift *own = &move->shift;
    if (size_of(shift) * size_of(own) <= 0 ||
        run_at(move->fit, own->earliest - 1) > run_at(fleet, shift->latest) ||
        run_at(fleet, shift->earliest - 1) > run_at(move->fit, own->latest))
        return false;
    if (!own->gradual && !shift->gradual)
        return size_of(shift) / size_of(own) > ALIKE;
    return fabs(own_step(move->fit, own) - fleet_step(fleet, move->fit, own)) <
           ALIKE * fabs(size_of(own)) * (own->gradual ? 0.75 : 1);
}

static bool is_shared(const MoveGroup *group, const SeriesFit *fleet)
{
    guint count = 0;
    EACH(const Move, move, group->moves) {
        bool shared = false;
        for (guint i = 0; fleet && i < fleet->levels.shifts->len; i++)
            shared |= is_part_of(move, fleet, &g_array_index(fleet->levels.shifts, Shift, i));
        count += shared;
    }
    return 2 * count > group->moves->len;
}

/* When nodes are upgraded one after another, the fleet's median steps or slopes at some time in between, and
 * the nodes' own steps describe the change better. Returns such a group from OF_NODES, or NULL. */
static MoveGroup *upgrade_in_turn(const MoveGroup *fleet, const GPtrArray *of_nodes)
{
    EACH(MoveGroup, group, of_nodes)
        if (!group->gradual && group->first < group->last && 2 * group->moves->len > fleet->moves->len &&
            size_of(&((Move *)group->moves->pdata[0])->shift) * size_of(&fleet->fleet->shift) > 0 &&
            group->earliest <= fleet->latest && fleet->earliest <= group->latest)
            return group;
    return NULL;
}

static void add_fleet_group(GPtrArray *groups, const FigureFit *whole, Shift shift, const GPtrArray *of_nodes,
                            Pool *pool)
{
    const Move *common = explain(whole->fleet, shift, true, pool);
    MoveGroup *group = group_new(whole->figure, common, pool);
    group->fleet = common;
    guint with_new_test = 0;
    EACH(const SeriesFit, fit, whole->nodes) {
        Move *move = part_in(common, fit, pool);
        if (move)
            g_ptr_array_add(group->moves, move);
        with_new_test += move && move->test_changed;
    }
    group->test_changed |= 2 * with_new_test > group->moves->len;
    MoveGroup *better = upgrade_in_turn(group, of_nodes);
    if (better && !better->fleet) {
        better->fleet = common;
        g_ptr_array_add(groups, better);
    } else if (!better && group->moves->len) {
        g_ptr_array_add(groups, group);
    }
}

void moves_group(const FigureFit *whole, GPtrArray *groups, Pool *pool)
{
    GPtrArray *of_nodes = pool_array(pool);
    EACH(const SeriesFit, fit, whole->nodes)
        for (guint i = 0; i < fit->levels.shifts->len; i++)
            add_to_like(of_nodes, whole->figure,
                        explain(fit, g_array_index(fit->levels.shifts, Shift, i), true, pool), pool);
    for (guint i = 0; whole->fleet && i < whole->fleet->levels.shifts->len; i++)
        add_fleet_group(groups, whole, g_array_index(whole->fleet->levels.shifts, Shift, i), of_nodes, pool);
    EACH(MoveGroup, group, of_nodes)
        if (!group->fleet && !is_shared(group, whole->fleet))
            g_ptr_array_add(groups, group);
}
