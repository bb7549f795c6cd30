/* What a site's power command prints. */
#pragma once

#include "base/error.h"

enum { POWER_MOST_WATTS = 50000 }; /* more than any one node draws, and less than a BMC's 0xffff */

/* OUTPUT is one number of watts, or the DCMI reading of ipmitool, FreeIPMI or ipmiutil. An error is a clause
 * such as "printed nothing". */
bool power_reading_parse(const char *output, double *watts, Error **err);
