/* In a pod there is no runner beside the shim, so the shim splits in two: a child that goes on as it would
 * anywhere, and a parent that plays the runner to it and speaks wire.h to the real one. */
#pragma once

/* ARGV starts with POD_COMMAND and the parent's options. Returns, in the child, how many words those were. */
int pod_split(char **argv);

/* Copies this program into POD_BIN, from an init container. Returns an exit status. */
int pod_install(void);
