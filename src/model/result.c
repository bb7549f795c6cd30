#include "model/result.h"

static const struct {
    const char *name;
    int exit_code;
} verdicts[] = { { "pass", 0 }, { "inconclusive", 4 }, { "not-judged", 3 }, { "fail", 1 } };

const char *verdict_name(Verdict verdict)
{
    return verdicts[verdict].name;
}

int verdict_exit_code(Verdict verdict)
{
    return verdicts[verdict].exit_code;
}

void result_free(Result *result)
{
    if (result)
        pool_free(result->pool);
}

Interval metric_ratio(const MetricResult *metric)
{
    double reference = metric->declared->reference;
    Interval i = metric->interval;
    if (metric->better == BETTER_LOWER)
        return (Interval){ reference / i.value, reference / i.high, reference / i.low };
    return (Interval){ i.value / reference, i.low / reference, i.high / reference };
}
