#include "model/grant.h"

#include <math.h>

static bool read_uuids(void *member, const json_t *value)
{
    size_t count = json_array_size(value);
    const char **uuids = count ? g_new0(const char *, count + 1) : NULL;
    for (size_t i = 0; uuids && i < count; i++)
        if (!(uuids[i] = g_intern_string(json_string_value(json_array_get(value, i)))))
            g_clear_pointer(&uuids, g_free);
    *(const char ***)member = uuids;
    return true;
}

static json_t *write_uuids(const void *member)
{
    const char *const *uuids = *(const char **const *)member;
    return uuids ? json_words(uuids) : NULL;
}

static const JsonType as_uuids = { read_uuids, write_uuids };

static const JsonKey keys[] = {
    { "cpus", &json_as_double, offsetof(Grant, cpus) },
    { "memory", &json_as_double, offsetof(Grant, memory) },
    { "gpus", &json_as_count, offsetof(Grant, gpus), .optional = true },
    { "gpus_present", &json_as_count, offsetof(Grant, gpus_present), .optional = true },
    { "gpu_uuids", &as_uuids, offsetof(Grant, gpu_uuids), .optional = true },
    { 0 },
};

void grant_free(Grant *grant)
{
    if (grant)
        g_free(grant->gpu_uuids);
    g_free(grant);
}

static bool read_grant(void *member, const json_t *value)
{
    Grant *grant = *(Grant **)member = json_is_object(value) ? g_new(Grant, 1) : NULL;
    if (!grant)
        return json_is_absent(value);
    json_decref(json_struct_read(keys, grant, value));
    if (grant->gpu_uuids && (int)g_strv_length((char **)grant->gpu_uuids) != grant->gpus)
        g_clear_pointer(&grant->gpu_uuids, g_free);
    return true;
}

static json_t *write_grant(const void *member)
{
    const Grant *grant = *(Grant *const *)member;
    return grant ? json_struct_write(keys, grant, NULL) : NULL;
}

const JsonType json_as_grant = { read_grant, write_grant };

const GrantRange grant_range_empty = { { NAN, NAN }, { NAN, NAN }, { NAN, NAN } };

static void widen(Extent *extent, double value)
{
    *extent = (Extent){ fmin(extent->least, value), fmax(extent->most, value) };
}

void grant_range_add(GrantRange *range, const Grant *grant)
{
    if (!grant)
        return;
    widen(&range->cpus, grant->cpus);
    widen(&range->memory, grant->memory);
    widen(&range->gpus, grant->gpus < 0 ? NAN : (double)grant->gpus);
}
