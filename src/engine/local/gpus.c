#include "engine/local/gpus.h"

#include "base/text.h"

bool gpus_available(const Session *session, const Member *member, Error **err)
{
    long wanted = member->resources.gpus < 0 ? 1 : member->resources.gpus;
    if (wanted <= session->local.gpus)
        return true;
    error_set(err, "it asks for %ld GPU%s, and this machine has %d", wanted, plural(wanted),
              session->local.gpus);
    return error_hint(err, "`seatrial check` shows why none is found, if there should be one");
}

Vendor gpus_vendor(const Session *session, const Member *member)
{
    if (member->resources.gpu_vendor)
        return member->resources.gpu_vendor;
    return session->local.gpu_vendor ? session->local.gpu_vendor : VENDOR_NVIDIA;
}

const char *gpus_variable_name(Vendor vendor)
{
    static const char *const names[] = { [VENDOR_NVIDIA] = "CUDA_VISIBLE_DEVICES",
                                         [VENDOR_AMD] = "ROCR_VISIBLE_DEVICES",
                                         [VENDOR_INTEL] = "ZE_AFFINITY_MASK" };
    return names[vendor ? vendor : VENDOR_NVIDIA];
}

/* A batch system may already have given us only some of them. */
char *gpus_chosen(const Session *session, const Member *member)
{
    long count = member->resources.gpus;
    if (count <= 0)
        return NULL;
    const char *given = g_getenv(gpus_variable_name(gpus_vendor(session, member)));
    g_auto(GStrv) ours = g_strsplit(given ? given : "", ",", -1);
    long have = *ours ? g_strv_length(ours) : MAX(count, session->local.gpus);
    GString *list = g_string_new(NULL);
    for (long i = 0; i < MIN(count, have); i++) {
        long index = (member->copy * count + i) % have;
        g_autofree char *number = g_strdup_printf("%ld", index);
        g_string_append_printf(list, "%s%s", i ? "," : "", *ours ? ours[index] : number);
    }
    return g_string_free(list, FALSE);
}

char *gpus_variable(const Session *session, const Member *member)
{
    g_autofree char *chosen = gpus_chosen(session, member);
    return chosen ? g_strdup_printf("%s=%s", gpus_variable_name(gpus_vendor(session, member)), chosen) : NULL;
}
