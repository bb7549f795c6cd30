#include "check/health/inspection.h"

Finding *inspection_note(const Inspection *inspection, Layer layer, Health health, const char *hint,
                         const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    Finding *finding =
        findings_add(inspection->node->findings, inspection->pool, layer, health, "%s", message);
    finding->hint = pool_text(inspection->pool, hint);
    return finding;
}

bool inspection_found(const Inspection *inspection, guint earlier, Health health)
{
    EACH(const Finding, finding, inspection->node->findings)
        if (finding_index >= earlier && finding->health >= health)
            return true;
    return false;
}
