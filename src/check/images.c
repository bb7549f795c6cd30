#include "check/images.h"

#include "base/os/interrupt.h"
#include "base/text.h"
#include "check/check.h"
#include "image/choice.h"
#include "image/registry/registry.h"
#include "kube/cluster/cluster.h"

typedef struct {
    Subject *whole;
    const Suite *suite;
    double seconds;         /* for each registry to answer */
    const GPtrArray *nodes; /* those that the suite may run on */
    ImageParts parts;       /* that its builtins need */
    const char *remedy;     /* for the builtins' image */
} ImageCheck;

/* Returns whether the registry has the image. The nodes may have a route or a pull secret that we lack, so
 * the check fails only if the registry says that the image does not exist. */
static bool ask_registry(const ImageCheck *check, Registry *registry, const char *image, const char *remedy)
{
    g_autoptr(Error) err = NULL;
    g_autofree char *digest = NULL;
    if (check->suite->pull == PULL_NEVER) {
        subject_note(check->whole, LAYER_IMAGES, HEALTH_UNKNOWN,
                     "%s is never pulled, so it must be on the nodes", image);
        return false;
    }
    RegistryStatus status = registry_digest(registry, &digest, &err);
    bool absent = status == REGISTRY_NO_IMAGE || status == REGISTRY_NO_REPOSITORY;
    if (absent && remedy) {
        error_prefix(&err, "the nodes cannot pull the image for builtins");
        error_hint(&err, "%s", remedy);
    }
    if (status == REGISTRY_OK)
        subject_note(check->whole, LAYER_IMAGES, HEALTH_PASS, "%s is in its registry", image);
    else
        subject_note_error(check->whole, LAYER_IMAGES, absent ? HEALTH_FAIL : HEALTH_UNKNOWN, err);
    return status == REGISTRY_OK;
}

/* Checks that the image has the libraries that the builtins need. Only an image from `seatrial image` has a
 * label that lists them. */
static void check_parts(const ImageCheck *check, Registry *registry, const char *image)
{
    g_auto(ImageConfig) config = { 0 };
    g_autoptr(Error) ignored = NULL;
    if (!check->parts || registry_config(registry, image_host_platform(), &config, &ignored) != REGISTRY_OK)
        return;
    g_autofree char *lacking =
        image_lacks(json_string_value(json_object_get(config.labels, IMAGE_PARTS_LABEL)), check->parts);
    if (!lacking)
        return;
    subject_note(check->whole, LAYER_IMAGES, HEALTH_UNVERIFIED, "the suite needs %s, which %s lacks", lacking,
                 image);
    subject_hint(check->whole, "%s", check->remedy);
}

static void check_pulled(const ImageCheck *check, const char *image, bool for_builtins)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Reference) reference = reference_parse(image, &err);
    if (!reference) {
        subject_note_error(check->whole, LAYER_IMAGES, HEALTH_FAIL, err);
        return;
    }
    g_autoptr(Registry) registry = registry_new(
        reference, &(RegistryOptions){ check->suite->engine.kubernetes.plain_http, check->seconds });
    if (ask_registry(check, registry, image, for_builtins ? check->remedy : NULL) && for_builtins)
        check_parts(check, registry, image);
}

/* A kubelet gives each name in full. */
static bool node_holds(const Node *node, const char *full_name)
{
    if (node->kube)
        EACH(const char, name, node->kube->images)
            if (text_is(name, full_name))
                return true;
    return false;
}

static void check_builtin_image(const ImageCheck *check, const char *image)
{
    g_autoptr(Reference) reference = reference_parse(image, NULL);
    g_autofree char *full_name = reference ? reference_format(reference) : NULL;
    guint without = 0, unsure = 0;
    EACH(const Node, node, check->nodes)
        if (!node_holds(node, full_name ?: image)) {
            without++;
            unsure += !node->kube || !node->kube->lists_all_images;
        }
    if (check->nodes->len && !without && check->suite->pull != PULL_ALWAYS) {
        subject_note(check->whole, LAYER_IMAGES, HEALTH_PASS, "%s is on every node", image);
    } else if (!full_name || !g_str_has_prefix(full_name, IMAGE_LOCAL)) {
        check_pulled(check, image, true);
    } else {
        g_autofree char *held =
            without
                ? g_strdup_printf(", and %u of %u do%s not list it among %s images", without,
                                  check->nodes->len, without == 1 ? "es" : "", without == 1 ? "its" : "their")
                : NULL;
        subject_note(
            check->whole, LAYER_IMAGES, without && without == unsure ? HEALTH_UNKNOWN : HEALTH_UNVERIFIED,
            "the nodes cannot pull the image for builtins: %s is in no registry%s", image, held ?: "");
        subject_hint(check->whole, "%s", check->remedy);
    }
}

static void check_builtins(const ImageCheck *check, const Survey *survey, Pool *pool)
{
    g_autoptr(Error) err = NULL;
    const char *named = check->suite->engine.builtin_image;
    const ImageContents *own = named ? NULL : image_gather_for(check->suite, survey, pool, &err);
    if (named || own)
        check_builtin_image(check, named ?: image_name(own));
    else
        subject_note_error(check->whole, LAYER_IMAGES, HEALTH_UNVERIFIED, err);
}

void check_images(Checkup *checkup, const Survey *survey, const SurveyRequest *request, const char *run)
{
    const Suite *suite = request->needs->suite;
    g_autoptr(Pool) pool = pool_new();
    ImageParts parts = image_parts_for(suite, survey);
    const ImageCheck check = { checkup->whole,
                               suite,
                               request->seconds,
                               check_select(survey, request->needs),
                               parts,
                               pool_keep(pool, image_remedy(parts, run), g_free) };
    json_auto_t *images = json_object();
    bool builtins = false;
    EACH(const Workload, workload, suite->workloads) {
        builtins |= workload->builtin && !workload->image;
        if (workload->image)
            json_object_set_new(images, workload->image, json_null());
        EACH(const Sidecar, sidecar, workload->merged_pod.sidecars)
            json_object_set_new(images, sidecar->image, json_null());
    }
    if (builtins)
        check_builtins(&check, survey, pool);
    const char *image;
    json_t *unused;
    json_object_foreach(images, image, unused) {
        if (strstr(image, "{{"))
            subject_note(check.whole, LAYER_IMAGES, HEALTH_UNKNOWN,
                         "%s depends on parameters, and was not looked up", image);
        else if (!interrupt_signal())
            check_pulled(&check, image, false);
    }
}
