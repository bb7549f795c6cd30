/* Reads what NCCL 2.13 or later, or RCCL, logs with NCCL_DEBUG=INFO. */
#pragma once

#include "transport/transport.h"

/* The names of the logs in a rank's results directory. */
#define NCCL_LOG_NAME "nccl-%d.log"
#define NCCL_LOG_PATTERN "nccl*.log"

/* Adds what LINE shows to NODES, a GArray of NodeTransport that has one for each host in the log. Any line
 * may be given, whatever a launcher has put before it. */
void nccl_log_read_line(GArray *nodes, const char *line);

/* Does so for each line in the first 256 MiB of the file that is open at FD, and leaves its offset alone. */
void nccl_log_read(GArray *nodes, int fd);
