#include "workloads/track/agreement.h"

#include "base/quantity.h"

const char *coordinate_name(int coordinate)
{
    static const char *const names[COORDINATES] = { "x", "px", "y", "py", "zeta", "delta" };
    return names[coordinate];
}

static char *describe_fate(const Particle *particle)
{
    if (!particle->lost)
        return g_strdup_printf("alive after turn %d", particle->turns);
    if (particle->lost == LOST_ANYWHERE)
        return g_strdup_printf("lost with %d turns completed", particle->turns);
    return g_strdup_printf("lost at element %d with %d turns completed", particle->lost - 1, particle->turns);
}

bool agreement_add(Agreement *agreement, const Particle *found, const Particle *expected,
                   const double tolerance[COORDINATES], Error **err)
{
    bool same_place = expected->lost == LOST_ANYWHERE ? found->lost != 0 : found->lost == expected->lost;
    if (!same_place || found->turns != expected->turns) {
        g_autofree char *is = describe_fate(found), *should = describe_fate(expected);
        return error_set(err, "it is %s, but should be %s", is, should);
    }
    for (int i = 0; i < COORDINATES && !expected->lost; i++) {
        double difference = fabs(found->at[i] - expected->at[i]);
        if (!(difference <= tolerance[i]))
            return error_set(err, "%s is %s, but should be %s within %.2g", coordinate_name(i),
                             number_exact(found->at[i]).text, number_exact(expected->at[i]).text,
                             tolerance[i]);
        if (difference > 0)
            agreement->worst = MAX(agreement->worst, difference / tolerance[i]);
    }
    agreement->compared++;
    return true;
}
