#include "check/health/inspection.h"

void health_judge_host(G_GNUC_UNUSED const Inspection *inspection)
{
}
