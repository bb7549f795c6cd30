/* What Slurm's commands and pyxis print, and the names of images for pyxis. */
#include "base/text.h"
#include "engine/slurm/allowance.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/enroot.h"

#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_free(enroot_image(text, "/", NULL));
    g_autoptr(Pool) pool = pool_new();
    const char *model;
    EACH(const SinfoRow, node, listing_nodes(text, pool))
        g_assert_cmpint(listing_gpus(node, NULL, &model, pool), >=, 0);
    EACH(const SlurmJob, job, listing_jobs(text, pool))
        diagnose_end(job->id, job, "/", NULL);
    listing_overheads(text, pool);
    listing_oversubscribed(text, pool);
    MemoryRules rules = listing_memory_rules(text);
    g_assert_true(rules.scale > 0 && isfinite(rules.scale) && rules.most > 0 && rules.most <= 1);
    LimitPlace place = allowance_place(diagnose_submit_limit(text) ?: "QOSGrpGRES");
    if (place.records)
        allowance_excess(&place, text, listing_value(text, "ReqTRES", pool) ?: "", pool);
    enroot_diagnose(text, NULL);
    return 0;
}
