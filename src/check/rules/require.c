/* Checks a node against a suite's `require:`. */
#include "check/rules/parts.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

int version_compare(const char *version, const char *bound)
{
    for (char *end; g_ascii_isdigit(*bound);) {
        guint64 have = g_ascii_strtoull(version, &end, 10);
        version = end + (*end == '.');
        guint64 want = g_ascii_strtoull(bound, &end, 10);
        bound = end + (*end == '.');
        if (have != want)
            return have < want ? -1 : 1;
    }
    return 0;
}

/* BOUNDS is such as "535" or ">=535.104, <560". */
static bool driver_fits(const char *version, const char *bounds)
{
    g_auto(GStrv) terms = g_strsplit(bounds, ",", -1);
    for (char **term = terms; *term; term++) {
        const char *bound = *term + strcspn(*term, "0123456789");
        int order = version_compare(version, bound);
        bool bare = !strpbrk(*term, "<=>");
        bool named = bare ? order >= 0 : strchr(*term, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
        if (named == (strchr(*term, '!') != NULL))
            return false;
    }
    return true;
}

/* Returns MODEL's words in lower case, with one space around each. A label has dashes where the driver has
 * spaces. */
static char *as_words(const char *model)
{
    GString *words = g_string_new(" ");
    for (const char *c = model;; c++) {
        if (g_ascii_isalnum(*c))
            g_string_append_c(words, g_ascii_tolower(*c));
        else if (words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (!*c)
            return g_string_free(words, false);
    }
}

/* Whole words must match, so that an A100 does not pass for an A10. */
static bool model_fits(const char *models, const char *wanted)
{
    g_autofree char *part = as_words(wanted);
    g_auto(GStrv) each = g_strsplit(models, " + ", -1);
    for (char **model = each; *model; model++) {
        g_autofree char *words = as_words(*model);
        if (!strstr(words, part))
            return false;
    }
    return *each;
}

static const char *how_to_learn(const char *key)
{
    if (text_is(key, "rdma_ports"))
        return "add --deep to 'seatrial check', which then looks inside the nodes";
    return g_str_has_prefix(key, "gpu_") || text_is(key, "driver")
               ? "check the node's 'nvidia-smi -q' with `seatrial check --from`, or label it with GPU "
                 "feature discovery"
               : "check the machine itself, or its 'kubectl get node -o json'";
}

/* HAS is NULL if it is unknown. */
static void note_requirement(Subject *subject, const char *key, const char *wanted, const char *has,
                             bool fits)
{
    if (!has) {
        subject_note(subject, LAYER_REQUIRE, HEALTH_UNVERIFIED,
                     "%s: needs %s, and nothing here says what it has", key, wanted);
        subject_hint(subject, "%s", how_to_learn(key));
    } else if (fits) {
        subject_note(subject, LAYER_REQUIRE, HEALTH_PASS, "%s: needs %s", key, wanted);
    } else {
        subject_note(subject, LAYER_REQUIRE, HEALTH_FAIL, "%s: needs %s, has %s", key, wanted, has);
        subject_hint(subject, "use another machine, or change require.%s in the suite", key);
    }
}

static void require_amount(Subject *subject, const char *key, double wanted, double has,
                           Figure (*show)(double))
{
    if (wanted <= 0)
        return;
    /* Rounding must not make a shortfall read as no difference. */
    if (has < wanted && text_is(show(has).text, show(wanted).text))
        show = number_exact;
    note_requirement(subject, key, show(wanted).text, isnan(has) ? NULL : show(has).text, has >= wanted);
}

void rules_judge_require(Subject *subject, const Require *require)
{
    const Node *node = &subject->node;
    const NodeGpus *gpus = &node->gpus;
    bool none = gpus->granted == 0;
    require_amount(subject, "gpus", require->gpus, gpus->granted, number_exact);
    if (require->gpu_model)
        note_requirement(subject, "gpu_model", require->gpu_model, none ? "no GPU" : gpus->model,
                         !none && gpus->model && model_fits(gpus->model, require->gpu_model));
    require_amount(subject, "gpu_memory", require->gpu_memory, none ? 0 : gpus->memory, bytes_rounded);
    if (require->driver) {
        g_autofree char *wanted =
            g_strconcat(require->driver, strpbrk(require->driver, "<=>") ? "" : " or later", NULL);
        note_requirement(subject, "driver", wanted, none && !gpus->driver ? "no GPU" : gpus->driver,
                         gpus->driver && driver_fits(gpus->driver, require->driver));
    }
    require_amount(subject, "cpus", require->cpus, node->cpus, number_exact);
    require_amount(subject, "memory", require->memory, node->memory, bytes_rounded);
    require_amount(subject, "disk", require->disk, node->disk, bytes_rounded);
    require_amount(subject, "rdma_ports", require->rdma_ports, node->rdma_ports, number_exact);
}
