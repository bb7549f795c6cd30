/* In a pod the runner is not on the same machine, so the shim forks. The child behaves as a shim does
 * anywhere. The parent acts as the child's runner, and relays to the real runner as wire.h describes. */
#pragma once

/* Forks, and returns only in the child. ARGV starts with POD_COMMAND and the parent's options, and the result
 * is the number of those words. */
int pod_split(char **argv);

/* Copies this program into POD_BIN, from an init container. Returns an exit status. */
int pod_install(void);
