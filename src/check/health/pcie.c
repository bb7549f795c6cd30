#include "check/health/inspection.h"

void health_judge_pcie(G_GNUC_UNUSED const Inspection *inspection)
{
}
