/* Which hosts the user has named: in host lists, or in host files. */
#pragma once

#include "model/node.h"

/* Whether TEXT, a choice of nodes, selects by label among hosts that are named elsewhere. DIR is as below. */
bool hosts_is_selector(const char *text, const char *dir);

/* The hosts of a host list, as Nodes that have only a name and labels, in POOL. */
GPtrArray *hosts_of_list(const char *list, Pool *pool, Error **err);

/* Likewise for TEXT, which is a host list, @FILE, or the name of a file. A relative file is looked for in the
 * current directory, and then in DIR. */
GPtrArray *hosts_read(const char *text, const char *dir, Pool *pool, Error **err);
