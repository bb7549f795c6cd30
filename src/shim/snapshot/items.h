/* Writes the items of a snapshot (shim/snapshot-format.h) to standard output. */
#pragma once

#include "shim/snapshot-format.h"

#include <stddef.h>

/* TEXT may be NULL. */
void item_put(ItemState state, const char *key, const char *text);
void item_put_error(const char *key, int error);

/* Reads at most MOST bytes from FD, as a text that the caller frees. NULL with errno set on failure. */
char *item_read(int fd, size_t most);
