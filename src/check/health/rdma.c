#include "check/health/inspection.h"

void health_judge_rdma(G_GNUC_UNUSED const Inspection *inspection)
{
}
