#include "check/health/inspection.h"

void health_judge_ethernet(G_GNUC_UNUSED const Inspection *inspection)
{
}
