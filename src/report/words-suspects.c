/* The words about one suspect: its parts, its evidence, its figures and its node. */
#include "base/quantity.h"
#include "base/text.h"
#include "model/fault.h"
#include "report/fleet.h"
#include "report/words.h"

#include <math.h>

enum { MOST_PARTS_IN_BRIEF = 3, MOST_SIBLINGS = 8 };

const char *words_suspect(Page *page, const Suspect *suspect)
{
    return pool_printf(page->pool, "%s %s: %s", suspect_kind_name(suspect->kind), suspect->name,
                       suspect->conclusion);
}

const char *words_part_name(Page *page, const Part *part)
{
    static const char *const nouns[PART_OTHER + 1] = {
        [PART_NIC] = "NIC ",   [PART_RAIL] = "rail ",         [PART_DIMM] = "DIMM ",
        [PART_DISK] = "disk ", [PART_MOUNT] = "file system ", [PART_SENSOR] = "sensor ",
        [PART_PATH] = "path ",
    };
    const char *noun = nouns[part->kind] && !strstr(part->name, nouns[part->kind]) ? nouns[part->kind] : "";
    return pool_printf(page->pool, "%s%s%s", part->missing ? "missing " : "", noun, part->name);
}

const char *words_part(Page *page, const Part *part)
{
    g_autoptr(GString) text = g_string_new(words_part_name(page, part));
    if (part->serial)
        g_string_append_printf(text, ", serial %s", part->serial);
    if (part->address && !strstr(part->name, part->address))
        g_string_append_printf(text, ", at %s", part->address);
    if (part->uuid && !text_is(part->uuid, part->name))
        g_string_append_printf(text, ", %s", part->uuid);
    return pool_text(page->pool, text->str);
}

const char *words_blamed_parts(Page *page, const Suspect *suspect)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const SuspectPart, blamed, suspect->parts)
        if (blamed_index < MOST_PARTS_IN_BRIEF)
            g_string_append_printf(text, "%s%s", blamed_index ? ", " : "",
                                   words_part_name(page, blamed->part));
    if (array_length(suspect->parts) > MOST_PARTS_IN_BRIEF)
        g_string_append_printf(text, " and %u more", suspect->parts->len - MOST_PARTS_IN_BRIEF);
    return text->len ? pool_printf(page->pool, " (%s)", text->str) : "";
}

/* TEXT, with the numbers of the suspect's GPUs in place of their UUIDs, which its list of parts has. */
static const char *with_gpu_names(Page *page, const Suspect *suspect, const char *text)
{
    EACH(const SuspectPart, blamed, suspect->parts) {
        if (!blamed->part->uuid)
            continue;
        g_auto(GStrv) pieces = g_strsplit(text, blamed->part->uuid, -1);
        text = pool_keep(page->pool, g_strjoinv(blamed->part->name, pieces), g_free);
    }
    return text;
}

static const char *describe_evidence(Page *page, const Suspect *suspect, const CaseResult *evidence,
                                     guint more)
{
    const Standing *standing = &evidence->standing;
    const Peers *peers = standing->metric ? standing->metric->peers : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", evidence->bench_case->label,
                    standing->complaint
                        ?: standing->sound ? "healthy"
                                           : "not measured");
    /* Any complaint but a failed gate already mentions the peers. */
    if (standing->complaint && peers && peers->count > 1 && standing->metric->gate == VERDICT_FAIL)
        g_string_append_printf(text, "; the %u alike have %s", peers->count,
                               page_range(page, (Interval){ 0, peers->least, peers->most }, PAGE_DIGITS));
    EACH(const Claim, claim, evidence->claims)
        if (claim->state == CLAIM_BROKEN && claim->topic == ABOUT_HEALTH && !strstr(text->str, claim->text))
            g_string_append_printf(text, "; %s", claim->text);
    const char *said = evidence->evidence ? failure_last_words(evidence->evidence) : "";
    if (*said)
        g_string_append_printf(text, "; it said \"%.*s\"", (int)strcspn(said, "\n"), said);
    if (more)
        g_string_append_printf(text, " (and %u more test%s like it)", more, plural(more));
    return with_gpu_names(page, suspect, pool_text(page->pool, text->str));
}

/* Whether the table of SUSPECT's figures says all that EVIDENCE does. */
static bool is_in_figures(const Suspect *suspect, const CaseResult *evidence)
{
    EACH(const Claim, claim, evidence->claims)
        if (claim->state == CLAIM_BROKEN && claim->topic != ABOUT_SPEED)
            return false;
    EACH(const SuspectFigure, figure, suspect->figures)
        if (figure->result == evidence)
            return true;
    return false;
}

static bool reads_like(const CaseResult *one, const CaseResult *other)
{
    if (!one->standing.complaint || !other->standing.complaint)
        return false;
    return text_is(one->standing.complaint, other->standing.complaint) ||
           (one->bench_case->workload == other->bench_case->workload && one->bench_case->team->len > 1 &&
            one->measured == other->measured);
}

GPtrArray *words_findings(Page *page, const Suspect *suspect, guint most, bool brief)
{
    GPtrArray *lines = pool_array(page->pool), *firsts = pool_array(page->pool);
    EACH(const Finding, fault, suspect->faults)
        if (fault_index < most)
            g_ptr_array_add(lines,
                            pool_printf(page->pool, "%s: %s%s%s", layer_name(fault->layer), fault->message,
                                        fault->hint ? "; fix: " : "", fault->hint ?: ""));
    guint left_out = suspect->faults->len - lines->len;
    bool figure_told = false;
    EACH(CaseResult, each, suspect->evidence) {
        bool told = brief && figure_told && is_in_figures(suspect, each);
        EACH(const CaseResult, first, firsts)
            told |= reads_like(first, each);
        if (!told && firsts->len < most)
            g_ptr_array_add(firsts, each);
        else
            left_out += !told;
        figure_told |= is_in_figures(suspect, each);
    }
    EACH(const CaseResult, first, firsts) {
        guint more = 0;
        EACH(const CaseResult, other, suspect->evidence)
            more += other != first && reads_like(first, other);
        g_ptr_array_add(lines, (void *)describe_evidence(page, suspect, first, more));
    }
    if (left_out)
        g_ptr_array_add(lines, pool_printf(page->pool, "and %u more, in result.json", left_out));
    return lines;
}

static bool is_same_figure(const SuspectFigure *one, const SuspectFigure *other)
{
    return one->result->bench_case->workload == other->result->bench_case->workload &&
           text_is(one->metric->name, other->metric->name);
}

/* Of SuspectFigure: the worst that each part gave for each metric of a workload. */
static GPtrArray *worst_figures(const Suspect *suspect, Pool *pool)
{
    GPtrArray *worst = pool_array(pool);
    EACH(SuspectFigure, figure, suspect->figures) {
        guint place = worst->len;
        EACH(const SuspectFigure, known, worst)
            place = known->part == figure->part && is_same_figure(known, figure) ? known_index : place;
        double sign = metric_sign(figure->metric);
        if (place == worst->len)
            g_ptr_array_add(worst, figure);
        else if (sign * figure->value < sign * ((SuspectFigure *)worst->pdata[place])->value)
            worst->pdata[place] = figure;
    }
    return worst;
}

static const char *name_figure(Page *page, const SuspectFigure *figure)
{
    return pool_printf(page->pool, "%s %s", figure->result->bench_case->workload->name, figure->metric->name);
}

/* The limit to show beside FIGURE: the gate if the case missed it, and otherwise the floor or the ceiling. A
 * gate never applies to a single part. */
static double limit_of(const SuspectFigure *figure)
{
    const Metric *declared = figure->metric->declared;
    if (!figure->series && figure->metric->gate == VERDICT_FAIL)
        return figure->value > declared->max || isnan(declared->min) ? declared->max : declared->min;
    return figure->expectation.basis ? figure->expectation.limit : NAN;
}

Sheet sheet_of_figures(Page *page, const Suspect *suspect, guint most, bool brief)
{
    Sheet sheet = sheet_new(page, "llrlrrrrr");
    sheet_add(page, &sheet, "figure", "part", "value", "unit", "expected", brief ? "share" : "share of it",
              brief ? "limit" : "floor or ceiling", brief ? "peers" : "peers' median", "peers' limit");
    const GPtrArray *worst = worst_figures(suspect, page->pool);
    EACH(const SuspectFigure, figure, worst) {
        if (figure_index == most)
            break;
        const Peers *peers = metric_peers_of(figure->metric, figure->series);
        const Expectation *expectation = &figure->expectation;
        bool compared = peers && !isnan(peers->limit);
        double expected = expectation->basis ? expectation->expected : NAN;
        bool of_whole = !figure->series && figure->metric->gate == VERDICT_FAIL && figure->metric->copy_count;
        sheet_add(page, &sheet, name_figure(page, figure), figure->part ? figure->part->part->name : NULL,
                  page_number(page, figure->value, PAGE_DIGITS), figure->metric->unit,
                  brief || of_whole ? "" : page_number(page, expected, PAGE_DIGITS),
                  of_whole ? "" : words_percent(page, figure->value / expected),
                  page_number(page, limit_of(figure), PAGE_DIGITS),
                  compared && !of_whole ? page_number(page, peers->best.median, PAGE_DIGITS) : "",
                  compared && !of_whole && !brief ? page_number(page, peers->limit, PAGE_DIGITS) : "");
    }
    if (worst->len > most)
        sheet_add(page, &sheet, pool_printf(page->pool, "and %u more", worst->len - most), "", "", "", "", "",
                  "", "", "");
    sheet_trim(&sheet);
    return sheet;
}

/* Picks MOST of COUNT items at even spaces, from the first to the last, and returns the index of the Nth. */
static guint spaced(guint n, guint count, guint most)
{
    return count <= most ? n : n * (count - 1) / (most - 1);
}

static void append_peers(GString *text, Page *page, const SuspectFigure *figure, guint most)
{
    guint count = figure->peers ? figure->peers->len : 0;
    if (count > most)
        g_string_append_printf(text, "; its %u healthy peers range over", count);
    else if (count)
        g_string_append(text, count > 1 ? "; its healthy peers have" : "; its sound peer has");
    for (guint n = 0; n < MIN(count, most); n++) {
        const PeerFigure *peer = &g_array_index(figure->peers, PeerFigure, spaced(n, count, most));
        const GPtrArray *team = peer->bench_case->team;
        g_string_append_printf(text, "%s %s (%s", n ? "," : "", page_number(page, peer->value, PAGE_DIGITS),
                               node_title(&peer->bench_case->node));
        if (team->len == 2)
            g_string_append_printf(text, " and %s", node_title(team->pdata[1]));
        else if (team->len > 2)
            g_string_append_printf(text, " and %u more", team->len - 1);
        g_string_append_c(text, ')');
    }
}

static void append_siblings(GString *text, Page *page, const NodeInventory *inventory,
                            const SuspectFigure *figure)
{
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    EACH(PartSeries, part, figure->series ? figure->metric->parts : NULL)
        if (!part->shortfall && part != figure->series)
            g_ptr_array_add(sound, part);
    for (guint n = 0; n < MIN(sound->len, MOST_SIBLINGS); n++) {
        const PartSeries *part = sound->pdata[spaced(n, sound->len, MOST_SIBLINGS)];
        const Part *gpu = node_inventory_find(inventory, PART_GPU, part->name);
        g_string_append_printf(text, "%s %s (%s)", n ? "," : "; the healthy parts beside it have",
                               page_number(page, part->interval.value, PAGE_DIGITS),
                               gpu ? gpu->name : part->name);
    }
}

GPtrArray *words_comparisons(Page *page, const Result *result, const Suspect *suspect, guint most, bool brief)
{
    enum { FEW_PEERS = 3, MANY_PEERS = 16 };
    GPtrArray *lines = pool_array(page->pool), *told = pool_array(page->pool);
    EACH(SuspectFigure, figure, worst_figures(suspect, page->pool)) {
        bool known = lines->len == most;
        EACH(const SuspectFigure, other, told)
            known |= is_same_figure(other, figure);
        if (known)
            continue;
        g_ptr_array_add(told, figure);
        g_autoptr(GString) text = g_string_new(NULL);
        append_peers(text, page, figure, brief ? FEW_PEERS : MANY_PEERS);
        if (!brief || text->len == 0)
            append_siblings(text, page, acceptance_inventory(result->acceptance, suspect->name), figure);
        if (text->len)
            g_ptr_array_add(lines, pool_printf(page->pool, "%s is %s%s", name_figure(page, figure),
                                               page_number(page, figure->value, PAGE_DIGITS), text->str));
    }
    return lines;
}

static void add_fact(Page *page, GPtrArray *facts, const char *label, const char *text)
{
    if (text)
        g_ptr_array_add(facts, pool_printf(page->pool, "%s%s", label, text));
}

/* "8 x NVIDIA H100 (VBIOS 96.00.99)", for each model and version of that KIND. */
static void add_cards(Page *page, GPtrArray *facts, const NodeInventory *inventory, PartKind kind)
{
    GHashTable *counts = pool_text_table(page->pool);
    GPtrArray *sorts = pool_array(page->pool);
    EACH(const Part, part, inventory->parts) {
        if (part->kind != kind || part->missing || (kind == PART_NIC && !part->firmware))
            continue;
        const char *model = part->model ?: kind == PART_GPU ? "GPU" : "NIC";
        void *sort = part->firmware ? pool_printf(page->pool, "%s with %s %s", model,
                                                  kind == PART_GPU ? "VBIOS" : "firmware", part->firmware)
                                    : (void *)model;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, sort));
        if (count == 0)
            g_ptr_array_add(sorts, sort);
        g_hash_table_insert(counts, sort, GUINT_TO_POINTER(count + 1));
    }
    EACH(const char, sort, sorts)
        g_ptr_array_add(facts, pool_printf(page->pool, "%u x %s",
                                           GPOINTER_TO_UINT(g_hash_table_lookup(counts, sort)), sort));
}

GPtrArray *words_inventory(Page *page, const NodeInventory *inventory, bool brief)
{
    GPtrArray *facts = pool_array(page->pool);
    add_fact(page, facts, "", inventory->product);
    add_fact(page, facts, "chassis serial ", inventory->serial ?: inventory->product ? "unknown" : NULL);
    add_fact(page, facts, "system UUID ", brief && inventory->serial ? NULL : inventory->system_uuid);
    add_fact(page, facts, "BIOS ", inventory->bios);
    add_fact(page, facts, "", brief ? NULL : inventory->os);
    add_fact(page, facts, "kernel ", inventory->kernel);
    const char *cpu_model = brief ? NULL : inventory->cpu_model;
    if (inventory->cpus > 0)
        g_ptr_array_add(facts,
                        pool_printf(page->pool, "%g CPU%s%s%s", inventory->cpus, plural(inventory->cpus),
                                    cpu_model ? " of " : "", cpu_model ?: ""));
    if (inventory->memory > 0)
        g_ptr_array_add(facts,
                        pool_printf(page->pool, "%s of memory", bytes_rounded(inventory->memory).text));
    add_cards(page, facts, inventory, PART_GPU);
    add_fact(page, facts, "GPU driver ", inventory->gpu_driver);
    if (!brief)
        add_cards(page, facts, inventory, PART_NIC);
    return facts;
}

const char *words_joined(Page *page, const GPtrArray *clauses)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, clause, clauses)
        g_string_append_printf(text, "%s%s", clause_index ? "; " : "", clause);
    return pool_text(page->pool, text->str);
}

GPtrArray *words_snapshots(Page *page, const Result *result, const Suspect *suspect)
{
    GPtrArray *paths = pool_array(page->pool);
    const NodeInventory *inventory =
        suspect->faults->len ? acceptance_inventory(result->acceptance, suspect->name) : NULL;
    for (Moment moment = MOMENT_BEFORE; inventory && moment <= MOMENT_AFTER; moment++)
        if (inventory->snapshots[moment])
            g_ptr_array_add(paths, pool_printf(page->pool, "%s/%s", page->dir, inventory->snapshots[moment]));
    return paths;
}

const char *words_repeat(Page *page, const Suspect *suspect)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "seatrial", "run", "--retest", page->dir, NULL);
    EACH(const char, word, suspect->repeat)
        words_add(words, word, NULL);
    return pool_keep(page->pool, text_shell_words(words_end(words)), g_free);
}
