/* A server is a supporting workload that another, its client, has `beside` it. The keys of its matrix become
 * parameters of its client's cases, under names such as "redis.cpus". */
#pragma once

#include "model/suite.h"

/* The caller frees it. */
char *server_parameter(const Workload *server, const char *key);

/* The key of the server's own matrix that a client's PARAMETER stands for, or NULL if it is the client's own.
 */
const char *server_key(const char *parameter);

/* SERVER's share of a case's PARAMS, under its own keys. */
json_t *server_params(const Workload *server, const json_t *params, Pool *pool);

/* Whether KEY of a matrix says how much a workload is given. */
bool key_is_size(const char *key);

/* The first of CLIENT's servers whose size varies, leaving out EXCEPT; or NULL. */
const Workload *sized_server(const Suite *suite, const Workload *client, const Workload *except);
