/* What the shim's own process must do for `resources.rdma`. */
#pragma once

#include <stdbool.h>

/* Raises the limit on locked memory as far as it may go. A login's soft limit is often low, and Slurm hands
 * it on to the job, whatever the node's own hard limit is. */
void rdma_unlock_memory(void);

/* Whether this process may use some RDMA device. */
bool rdma_is_usable(void);
