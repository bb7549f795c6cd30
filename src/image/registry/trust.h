/* Which authorities a registry's certificate, and a proxy's, may come from. */
#pragma once

#include "base/os/curl.h"

/* Sets them on CURL for a request to ORIGIN, which is SCHEME://HOST[:PORT]. */
void trust_configure(CURL *curl, const char *origin);
