#include "workloads/common/workload.h"

#include "base/os/file.h"
#include "base/quantity.h"

static json_t *section(Trial *trial, const char *name)
{
    if (!json_object_get(trial->report, name))
        json_object_set_new(trial->report, name, json_object());
    return json_object_get(trial->report, name);
}

void trial_part(Trial *trial, const char *score, TrialPart part)
{
    json_t *parts = section(trial, "parts");
    if (!json_object_get(parts, score))
        json_object_set_new(parts, score, json_array());
    json_array_append_new(
        json_object_get(parts, score),
        json_pack("{so so so* ss* so* ss*}", "name", json_text(part.name), "value", json_figure(part.value),
                  "link", part.link > 0 ? json_figure(part.link) : NULL, "serial", part.serial, "gpus",
                  part.gpus[0] ? json_pack("[s s*]", part.gpus[0], part.gpus[1]) : NULL, "kind", part.kind));
}

void trial_expect(Trial *trial, const char *score, const char *figure, double link)
{
    json_object_set_new(section(trial, "expect"), score,
                        json_pack("{ss so*}", "figure", figure, "link", link > 0 ? json_figure(link) : NULL));
}

bool size_is_valid(const char *asked, Error **err)
{
    double size;
    if (asked && !quantity_parse(asked, &size, err))
        return error_prefix(err, "--size");
    return !asked || size >= (double)MIB || error_set(err, "--size %s is less than the least, 1Mi", asked);
}
