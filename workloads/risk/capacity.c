#include "workloads/risk/capacity.h"

bool capacity_search(long least, long start, long most, CapacityTest test, void *data, long *found,
                     Error **err)
{
    long good = 0, bad = 0;
    for (long size = start;;) {
        bool passes;
        if (!test(size, &passes, data, err))
            return false;
        *(passes ? &good : &bad) = size;
        if (good == most || bad == least || (good && bad && bad - good <= MAX(1, good / 50)))
            break;
        size = !bad ? MIN(2 * good, most) : !good ? MAX(bad / 2, least) : (good + bad) / 2;
    }
    *found = good;
    return true;
}
