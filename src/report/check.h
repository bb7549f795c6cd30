/* A finished checkup, for people and for programs. The caller frees the text. */
#pragma once

#include "model/checkup.h"

char *report_check_text(const Checkup *checkup, bool colour);
char *report_check_json(const Checkup *checkup);
char *report_check_brief(const Checkup *checkup);
char *report_check_prometheus(const Checkup *checkup, double date); /* DATE is when it was made */
