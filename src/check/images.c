#include "check/images.h"

#include "base/os/interrupt.h"
#include "base/text.h"
#include "image/registry/registry.h"

static void check_image(const char *image, const Suite *suite, double seconds, Subject *whole)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Reference) reference = reference_parse(image, &err);
    if (!reference) {
        subject_note_error(whole, LAYER_IMAGES, HEALTH_FAIL, err);
        return;
    }
    if (suite->pull == PULL_NEVER) {
        subject_note(whole, LAYER_IMAGES, HEALTH_UNKNOWN, "%s is never pulled, so it must be on the nodes",
                     image);
        return;
    }
    g_autoptr(Registry) registry =
        registry_new(reference, &(RegistryOptions){ suite->engine.kubernetes.plain_http, seconds });
    g_autofree char *digest = NULL;
    RegistryStatus status = registry_digest(registry, &digest, &err);
    /* The nodes may have a route or a pull secret that we lack. */
    if (status == REGISTRY_OK)
        subject_note(whole, LAYER_IMAGES, HEALTH_PASS, "%s is in its registry", image);
    else
        subject_note_error(whole, LAYER_IMAGES,
                           status == REGISTRY_NO_IMAGE || status == REGISTRY_NO_REPOSITORY ? HEALTH_FAIL
                                                                                           : HEALTH_UNKNOWN,
                           err);
}

void check_images(const Suite *suite, double seconds, Subject *whole)
{
    json_auto_t *images = json_object();
    EACH(const Workload, workload, suite->workloads) {
        const char *image =
            workload->builtin && !workload->image ? suite->engine.builtin_image : workload->image;
        if (image)
            json_object_set_new(images, image, json_null());
        EACH(const Sidecar, sidecar, workload->merged_pod.sidecars)
            json_object_set_new(images, sidecar->image, json_null());
    }
    const char *image;
    json_t *unused;
    json_object_foreach(images, image, unused) {
        if (strstr(image, "{{"))
            subject_note(whole, LAYER_IMAGES, HEALTH_UNKNOWN,
                         "%s depends on parameters, and was not looked up", image);
        else if (!interrupt_signal())
            check_image(image, suite, seconds, whole);
    }
}
