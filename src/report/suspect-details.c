/* The full evidence against one suspect, in any format for people. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/typesetter.h"
#include "report/words.h"

enum { MOST_EVIDENCE = 12, MOST_FIGURES = 24, MOST_COMPARISONS = 6 };

static void add_parts(Page *page, const Typesetter *typesetter, const Suspect *suspect)
{
    Sheet sheet = sheet_new(page, "lllll");
    sheet_add(page, &sheet, "faulty part", "serial number", "PCI address", "UUID", "model");
    EACH(const SuspectPart, blamed, suspect->parts) {
        const Part *part = blamed->part;
        sheet_add(page, &sheet, words_part_name(page, part), part->serial, part->address, part->uuid,
                  part->model);
    }
    sheet_trim(&sheet);
    if (suspect->parts->len)
        typesetter->sheet(page, sheet);
}

static void add_figures(Page *page, const Typesetter *typesetter, const Result *result,
                        const Suspect *suspect)
{
    if (suspect->figures->len == 0)
        return;
    typesetter->heading(page, 4, "Its figures");
    typesetter->sheet(page, sheet_of_figures(page, suspect, MOST_FIGURES, false));
    typesetter->list(page, words_comparisons(page, result, suspect, MOST_COMPARISONS, false));
}

static void add_inventory(Page *page, const Typesetter *typesetter, const char *node,
                          const NodeInventory *inventory)
{
    const GPtrArray *facts = words_inventory(page, inventory, false);
    if (facts->len == 0)
        return;
    typesetter->heading(page, 4, pool_printf(page->pool, "Inventory of %s", node));
    typesetter->paragraph(page, pool_printf(page->pool, "The node: %s.", words_joined(page, facts)));
    Sheet sheet = sheet_new(page, "lllll");
    sheet_add(page, &sheet, "part", "model", "serial number", "firmware", "PCI address");
    EACH(const Part, part, inventory->parts)
        if (part_is_listed(part))
            sheet_add(page, &sheet, part->name, part->model, part->serial, part->firmware, part->address);
    sheet_trim(&sheet);
    if (sheet.rows->len > 1)
        typesetter->sheet(page, sheet);
}

static void add_logs(Page *page, const Typesetter *typesetter, const Result *result, const Suspect *suspect)
{
    const GPtrArray *snapshots = words_snapshots(page, result, suspect);
    if (suspect->logs->len || snapshots->len)
        typesetter->heading(page, 4, "Raw evidence");
    EACH(const char, path, snapshots)
        typesetter->paragraph(page, pool_printf(page->pool, "Snapshot: %s", path));
    EACH(const SuspectLog, log, suspect->logs) {
        typesetter->paragraph(page, pool_printf(page->pool, "Log: %s/%s%s", page->dir, log->path,
                                                !log->text   ? ", which is not copied here"
                                                : *log->text ? ""
                                                             : ", which is empty"));
        if (log->text && *log->text)
            typesetter->code(page, log->text);
    }
}

void typeset_suspect_details(Page *page, const Typesetter *typesetter, const Result *result,
                             const Suspect *suspect)
{
    add_parts(page, typesetter, suspect);
    typesetter->list(page, words_findings(page, suspect, MOST_EVIDENCE, false));
    typesetter->paragraph(page, "To reproduce it:");
    typesetter->code(page, words_repeat(page, suspect));
    add_figures(page, typesetter, result, suspect);
    EACH(const Node, node, suspect->nodes)
        if (suspect_inventory(result, suspect, node))
            add_inventory(page, typesetter, node_title(node), suspect_inventory(result, suspect, node));
    add_logs(page, typesetter, result, suspect);
}
