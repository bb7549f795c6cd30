#include "check/health/inspection.h"

void inspection_note(const Inspection *inspection, Layer layer, Health health, const char *hint,
                     const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    findings_add(inspection->node->findings, inspection->pool, layer, health, "%s", message)->hint =
        pool_text(inspection->pool, hint);
}

bool inspection_found(const Inspection *inspection, guint earlier, Health health)
{
    EACH(const Finding, finding, inspection->node->findings)
        if (finding_index >= earlier && finding->health >= health)
            return true;
    return false;
}
