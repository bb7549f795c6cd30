/* Which hosts the user has named: in host lists, or in host files. */
#pragma once

#include "model/node.h"

/* Whether TEXT, a choice of nodes, is a label selector rather than a list or file of hosts. DIR is as for
 * hosts_read. */
bool hosts_is_selector(const char *text, const char *dir);

/* The hosts of a host list, as Nodes that have only a name and labels, in POOL. */
GPtrArray *hosts_of_list(const char *list, Pool *pool, Error **err);

/* As hosts_of_list, but TEXT may also be @FILE or the name of a file. A relative name is looked for in the
 * current directory, and then in DIR. */
GPtrArray *hosts_read(const char *text, const char *dir, Pool *pool, Error **err);
