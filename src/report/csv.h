/* Cells of CSV, as RFC 4180 has them. */
#pragma once

#include <glib.h>

/* Appends TEXT, which may be NULL, and a comma. A spreadsheet will not take it for a formula. */
void csv_add_text(GString *out, const char *text);
