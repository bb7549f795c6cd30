#include "engine/local/gpus.h"

char *gpus_chosen(const Session *session, const Member *member)
{
    const GpuOffer *offer = needs_offer(&member->needs, session_node(session, &member->needs, &member->node));
    long count = member->resources.gpus;
    if (count == 0 || (count < 0 && !(offer && offer->narrowed)))
        return NULL;
    if (count < 0)
        return g_strjoinv(",", (char **)offer->ids);
    GString *list = g_string_new(NULL);
    for (long i = 0; i < count; i++) {
        g_string_append(list, i ? "," : "");
        if (offer)
            g_string_append(list, offer->ids[(member->copy * count + i) % offer->count]);
        else /* only the container engine can see them */
            g_string_append_printf(list, "%ld", member->copy * count + i);
    }
    return g_string_free(list, FALSE);
}

char *gpus_variable(const Session *session, const Member *member)
{
    g_autofree char *chosen = gpus_chosen(session, member);
    return chosen ? g_strdup_printf("%s=%s", member->gpu_vendor->visibility, chosen) : NULL;
}
