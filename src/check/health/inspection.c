#include "check/health/inspection.h"

void inspection_note(const Inspection *inspection, Layer layer, Health health, const char *hint,
                     const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    findings_add(inspection->node->findings, inspection->pool, layer, health, "%s", message)->hint =
        pool_text(inspection->pool, hint);
}
