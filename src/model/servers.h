/* A server is a supporting workload that another, its client, has `beside` it. The keys of its matrix become
 * parameters of its client's cases, under names such as "redis.cpus". */
#pragma once

#include "model/suite.h"

/* The caller frees it. */
char *server_parameter(const Workload *server, const char *key);

/* The key of the server's matrix that a client's PARAMETER stands for, or NULL if the parameter is the
 * client's own. */
const char *server_key(const char *parameter);

/* The parameters among a case's PARAMS that are SERVER's, under the keys of SERVER's own matrix. */
json_t *server_params(const Workload *server, const json_t *params, Pool *pool);

/* Whether KEY of a matrix says how much a workload is given. */
bool key_is_size(const char *key);

/* The first of CLIENT's servers whose size varies, leaving out EXCEPT; or NULL. */
const Workload *sized_server(const Suite *suite, const Workload *client, const Workload *except);
