/* The health of a machine's GPUs: whether all are there, and what the rules of gpu-rules.h say of each. */
#include "check/rules/parts.h"

#include "base/text.h"
#include "check/rules/gpu-rules.h"

#include <math.h>

enum { GPUS_PER_FINDING = 8 }; /* because a checkup truncates a long text */

/* A remark, and the GPUs that it is true of. */
typedef struct {
    Remark remark;
    GPtrArray *gpus;
} SharedRemark;

/* Returns the GPU's PCI address, or else its UUID, or NULL. A driver's eight-digit domain is shortened to
 * lspci's four. */
static const char *place_of(const Gpu *gpu)
{
    if (!gpu->bus_id)
        return gpu->uuid;
    return gpu->bus_id + (g_str_has_prefix(gpu->bus_id, "00000000:") ? 4 : 0);
}

void gpu_describe(GString *text, const Gpu *gpu, const char *evidence)
{
    g_string_append_printf(text, "GPU %d", gpu->index);
    if (place_of(gpu))
        g_string_append_printf(text, " (%s)", place_of(gpu));
    g_string_append_printf(text, "%s %s", text_is(evidence, gpu->fault) ? "" : ":", evidence);
    if (gpu->serial)
        g_string_append_printf(text, " (serial %s)", gpu->serial);
}

/* "GPUs 2, 3: EVIDENCE". */
static void describe_several(GString *text, const Gpu *const *gpus, guint count, const char *evidence)
{
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%s%d", i ? ", " : count > 1 ? "GPUs " : "GPU ", gpus[i]->index);
    g_string_append_printf(text, ": %s%s", text_is(evidence, gpus[0]->fault) ? "each " : "", evidence);
}

/* Appends " (0000:75:00.0, serial 1650000000002; ...)". It comes last, so that a truncated line keeps the
 * evidence. */
static void identify_several(GString *text, const Gpu *const *gpus, guint count)
{
    guint named = 0;
    for (guint i = 0; i < count; i++)
        if (place_of(gpus[i]))
            g_string_append_printf(text, "%s%s%s%s", named++ ? "; " : " (", place_of(gpus[i]),
                                   gpus[i]->serial ? ", serial " : "", gpus[i]->serial ?: "");
    if (named)
        g_string_append_c(text, ')');
}

/* Adds the findings for one remark. A problem identifies its GPUs in full, for a support ticket. Other
 * remarks do not, so that they are identical on like nodes and can be merged. */
static void say(Subject *subject, const SharedRemark *shared, const GpuDriver *driver)
{
    const Remark *remark = &shared->remark;
    bool wrong = remark->health >= HEALTH_WARN;
    for (guint first = 0, count; first < shared->gpus->len; first += count) {
        const Gpu *const *gpus = (const Gpu *const *)shared->gpus->pdata + first;
        g_autoptr(GString) text = g_string_new(NULL);
        count = wrong ? MIN(shared->gpus->len - first, GPUS_PER_FINDING) : shared->gpus->len;
        if (wrong && count == 1)
            gpu_describe(text, gpus[0], remark->evidence);
        else if (count == driver->gpus->len && remark->layer != LAYER_HARDWARE)
            g_string_append(text, remark->evidence);
        else
            describe_several(text, gpus, count, remark->evidence);
        if (wrong && count > 1)
            identify_several(text, gpus, count);
        subject_note(subject, remark->layer, remark->health, "%s", text->str);
        if (remark->fix)
            subject_hint(subject, "%s", remark->fix);
        subject_refuse(subject, remark->refusal);
    }
}

/* Adds GPU to the entry of ALL that has the same remark, or makes one. Takes ownership of REMARK's
 * evidence. */
static void share(GArray *all, Remark remark, const Gpu *gpu)
{
    for (guint i = 0; i < all->len; i++) {
        SharedRemark *shared = &g_array_index(all, SharedRemark, i);
        if (shared->remark.health == remark.health && shared->remark.refusal == remark.refusal &&
            text_is(shared->remark.evidence, remark.evidence)) {
            g_ptr_array_add(shared->gpus, (void *)gpu);
            g_free(remark.evidence);
            return;
        }
    }
    SharedRemark shared = { remark, g_ptr_array_new() };
    g_ptr_array_add(shared.gpus, (void *)gpu);
    g_array_append_val(all, shared);
}

/* Applies the rules to one GPU, and keeps the worst remarks of each layer. For a GPU that cannot be used,
 * only the failures are kept, since its other readings mean nothing. */
static void remark_on(GArray *all, const GpuInContext *subject)
{
    g_autoptr(GArray) remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
    gpu_remark_on_state(remarks, subject);
    gpu_remark_on_counters(remarks, subject);
    Health worst[LAYER_COUNT] = { HEALTH_PASS };
    for (guint i = 0; i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        worst[remark->layer] = MAX(worst[remark->layer], remark->health);
    }
    for (guint i = 0; i < remarks->len; i++) {
        Remark remark = g_array_index(remarks, Remark, i);
        Health least = subject->gpu->fault ? HEALTH_FAIL : worst[remark.layer];
        if (remark.health >= least || least == HEALTH_UNKNOWN)
            share(all, remark, subject->gpu);
        else
            g_free(remark.evidence);
    }
}

/* A GPU that is lost may give no UUID or address, and then only its number is left to know it by. */
static const Gpu *find_same(const GpuDriver *driver, const Gpu *gpu)
{
    if (!driver)
        return NULL;
    EACH(const Gpu, other, driver->gpus)
        if (gpu->bus_id && other->bus_id ? g_ascii_strcasecmp(gpu->bus_id, other->bus_id) == 0
            : gpu->uuid && other->uuid   ? text_is(gpu->uuid, other->uuid)
                                         : gpu->index == other->index)
            return other;
    return NULL;
}

static void judge_presence(Subject *subject, const GpuDriver *driver)
{
    int count = (int)driver->gpus->len, sliced = 0;
    EACH(const Gpu, gpu, driver->gpus)
        sliced += gpu->values[GPU_MIG] == 1;
    /* A report of one GPU was asked for with -i. Any other that is incomplete was probably cut short. */
    bool chosen = count == 1 && ((const Gpu *)driver->gpus->pdata[0])->processes;
    if (count < driver->attached)
        subject_note(subject, LAYER_HARDWARE, chosen ? HEALTH_UNKNOWN : HEALTH_UNVERIFIED,
                     "the report describes only %d of the %d GPUs", count, driver->attached);
    if (count > 0 && !subject_has(subject, LAYER_HARDWARE, HEALTH_FAIL)) {
        g_autofree char *mig = g_strdup_printf(", %d of them in MIG mode", sliced);
        subject_note(subject, LAYER_HARDWARE, HEALTH_PASS, "%d %s GPU%s%s", count, driver->vendor->title,
                     count == 1 ? " answers" : "s answer",
                     sliced == 0       ? ""
                     : sliced == count ? ", in MIG mode"
                                       : mig);
    }
}

void rules_judge_gpus(Subject *subject, const GpuDriver *driver, const GpuDriver *before)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(SharedRemark));
    for (guint i = 0; before && i < before->gpus->len; i++)
        if (!find_same(driver, before->gpus->pdata[i]))
            share(all,
                  (Remark){ LAYER_HARDWARE, HEALTH_FAIL, g_strdup("vanished during the run"),
                            before->vendor->fixes[FIX_LOST_GPU] },
                  before->gpus->pdata[i]);
    EACH(const Gpu, gpu, driver->gpus)
        remark_on(all, &(GpuInContext){ gpu, gpu->values, driver, find_same(before, gpu),
                                        before ? driver->seconds - before->seconds : NAN });
    bool wrong[LAYER_COUNT] = { false };
    for (guint i = 0; i < all->len; i++) {
        const Remark *remark = &g_array_index(all, SharedRemark, i).remark;
        wrong[remark->layer] |= remark->health >= HEALTH_WARN;
    }
    for (guint i = 0; i < all->len; i++) {
        SharedRemark *shared = &g_array_index(all, SharedRemark, i);
        if (shared->remark.health != HEALTH_PASS || !wrong[shared->remark.layer])
            say(subject, shared, driver);
        g_free(shared->remark.evidence);
        g_ptr_array_unref(shared->gpus);
    }
    judge_presence(subject, driver);
}
