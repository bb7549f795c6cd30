#include "check/health/inspection.h"

void health_judge_kernel_log(G_GNUC_UNUSED const Inspection *inspection)
{
}
