#include "judge/revisions.h"

#include "base/text.h"
#include "model/builtins.h"

/* A text that is equal for the cases that are meant to run the same program: one builtin, in one image. */
static char *program_of(const Case *bench_case, Pool *pool)
{
    const Workload *workload = bench_case->workload;
    const char *image = json_text_at(bench_case->params, "image") ?: workload->image ?: "";
    g_autofree char *params = strstr(image, "{{") ? json_format(bench_case->params, STYLE_SORTED) : NULL;
    return pool_printf(pool, "%s %s %s", workload->builtin, image, params ?: "");
}

static bool is_measured_builtin(const CaseResult *result)
{
    return result->measured && result->bench_case->workload->builtin;
}

/* Such cases come from a node that has a stale image, from a resumed run, or from runs that were imported. */
static void set_aside_outdated(Result *result)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *newest = pool_text_table(pool); /* of Case, by program */
    EACH(const CaseResult, each, result->cases) {
        char *program = is_measured_builtin(each) ? program_of(each->bench_case, pool) : NULL;
        const Case *known = program ? g_hash_table_lookup(newest, program) : NULL;
        if (program && (!known || known->revision < each->bench_case->revision))
            g_hash_table_insert(newest, program, (void *)each->bench_case);
    }
    EACH(CaseResult, each, result->cases) {
        const Case *own = each->bench_case, *newer = is_measured_builtin(each)
                                                         ? g_hash_table_lookup(newest, program_of(own, pool))
                                                         : own;
        if (newer->revision == own->revision)
            continue;
        each->measured = false;
        case_claim(
            each,
            (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                     pool_printf(result->pool,
                                 "it ran revision %d of %s, which cannot be compared with revision %d in %s",
                                 own->revision, own->workload->builtin, newer->revision, newer->label),
                     "give every node the same seatrial-workload or image, and start a new run" });
    }
}

/* A suite that names several images may mean to compare revisions, but the reader must still be told. */
static void warn_of_mixed_revisions(Result *result)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal), /* of Case, by builtin */
        told = g_hash_table_new(NULL, NULL);
    EACH(const CaseResult, each, result->cases) {
        if (!is_measured_builtin(each))
            continue;
        const Case *own = each->bench_case,
                   *first = g_hash_table_lookup(firsts, own->workload->builtin) ?: own;
        g_hash_table_insert(firsts, (void *)own->workload->builtin, (void *)first);
        if (own->revision != first->revision && g_hash_table_add(told, (void *)first))
            result_warn(result, WARN_REVISION,
                        "%s ran revision %d and %s ran revision %d, so a difference between them may be the "
                        "workload's own",
                        first->label, first->revision, own->label, own->revision);
    }
}

static void warn_of_mixed_libraries(Result *result, const GPtrArray *cases)
{
    g_autoptr(GHashTable) by_device = g_hash_table_new(NULL, NULL); /* of Case; the names are interned */
    EACH(const Case, own, cases) {
        const Case *first = g_hash_table_lookup(by_device, own->facts.device) ?: own;
        g_hash_table_insert(by_device, (void *)own->facts.device, (void *)first);
        if (own->facts.blas && first->facts.blas && own->facts.blas != first->facts.blas) {
            result_warn(result, WARN_REVISION,
                        "%s used %s and %s used %s, so a difference between them may be the library's; "
                        "install the same BLAS for both",
                        first->label, first->facts.blas, own->label, own->facts.blas);
            return;
        }
    }
}

/* A suite that states no revision is taken to have references from the first. Its gates are taken as they
 * stand, since they may be limits from a contract and not from a measurement. */
static void warn_of_stale_limits(Result *result, const GPtrArray *cases)
{
    const Workload *workload = ((const Case *)cases->pdata[0])->workload;
    long stated = workload->revision ?: FIRST_REVISION;
    bool references = workload_references(workload),
         gates = workload->revision && workload_has_gate(workload);
    EACH(const Case, own, cases)
        if (own->revision != stated && (references || gates)) {
            const char *what = !gates ? "references" : references ? "references and gates" : "gates";
            result->stale_references |= references;
            result_warn(result, WARN_REVISION, "%s ran revision %d, but its %s are for revision %ld%s; %s",
                        workload->name, own->revision, what, stated,
                        workload->revision ? "" : ", since the suite states none",
                        own->revision < stated
                            ? "use a newer image or seatrial-workload"
                            : pool_printf(result->pool,
                                          "measure them again, and give the workload 'revision: %d'",
                                          own->revision));
            return;
        }
}

void judge_revisions(Result *result)
{
    set_aside_outdated(result);
    warn_of_mixed_revisions(result);
    EACH(const Workload, workload, result->record->suite->workloads) {
        if (!workload->builtin)
            continue;
        g_autoptr(GPtrArray) cases = g_ptr_array_new();
        EACH(const CaseResult, each, result->cases)
            if (each->measured && each->bench_case->workload == workload)
                g_ptr_array_add(cases, (void *)each->bench_case);
        if (cases->len == 0)
            continue;
        warn_of_mixed_libraries(result, cases);
        warn_of_stale_limits(result, cases);
    }
}
