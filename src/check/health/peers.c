#include "check/health/health.h"
#include "check/health/inspection.h"

void health_keep_traits(G_GNUC_UNUSED const Inspection *inspection)
{
}

void health_compare(G_GNUC_UNUSED const GPtrArray *nodes, G_GNUC_UNUSED Pool *pool)
{
}
