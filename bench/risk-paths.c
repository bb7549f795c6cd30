/* For bench/risk.py: generates paths of asset 0 on one thread, random numbers and prices included.
 * Usage: bench-risk-paths PATHS STEPS. Prints the seconds taken and the price of a European put at 100. */
#include "base/os/clock.h"
#include "base/quantity.h"
#include "workloads/risk/job.h"

#include <stdio.h>

enum { REPEATS = 10 };

int main(int argc, char **argv)
{
    RiskSize size = { .assets = 1, .seed = 1 };
    Simd simd;
    if (argc != 3 || !count_parse(argv[1], RISK_FEWEST_PATHS, RISK_MOST_PATHS, &size.paths, NULL) ||
        !count_parse(argv[2], 1, RISK_MOST_STEPS, &size.steps, NULL) || !simd_choose("auto", &simd, NULL))
        return 2;
    g_autoptr(Pricer) pricer = pricer_new_cpu(1, simd, INFINITY, NULL);
    double start = clock_now(), put = 0;
    for (int i = 0; i < REPEATS; i++) {
        /* A call that is never in the money leaves nothing to exercise. */
        RiskProblem *problem = risk_problem_new(size);
        problem->n_scenarios = 1;
        problem->sign = 1;
        problem->ratchet = 0;
        problem->strike = 1e6;
        g_autoptr(RiskJob) job = risk_job_run(pricer, problem, INFINITY, NULL);
        if (!job)
            return 1;
        for (long path = 0; path < size.paths; path++)
            put +=
                fmax(0, 100 * exp(-problem->rate) - problem->assets->spot * exp(job->prices.returns[path]));
    }
    printf("%.6f %.6f\n", (clock_now() - start) / REPEATS, put / REPEATS / (double)size.paths);
    return 0;
}
