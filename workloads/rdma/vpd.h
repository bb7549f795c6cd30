/* A PCI card's vital product data, which is binary, and which only root may read. */
#pragma once

#include <stddef.h>

/* The value of the two-letter KEYWORD in the read-only part of VPD, as printable text; or NULL. The caller
 * frees it. */
char *vpd_value(const unsigned char *vpd, size_t size, const char *keyword);
