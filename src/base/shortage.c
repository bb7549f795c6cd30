#include "base/shortage.h"

#include <errno.h>
#include <stddef.h>

static const char *remedy;

bool shortage_note(int cause)
{
    if (cause != EMFILE && cause != ENFILE)
        return false;
    remedy = cause == EMFILE ? "raise `ulimit -n`" : "raise the sysctl fs.file-max";
    return true;
}

const char *shortage_remedy(void)
{
    return remedy;
}
