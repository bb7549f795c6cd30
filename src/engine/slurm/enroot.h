/* The syntax of pyxis and of enroot, its container runtime: image names, mounts and error messages. */
#pragma once

#include "base/error.h"

/* Whether only enroot can read the image NAME: it is a squashfs file, or has '#' after its registry. */
bool enroot_owns_image(const char *name);

/* Whether NAME is in a form that only apptainer reads. */
bool enroot_lacks_image(const char *name);

/* NAME as --container-image takes it. That is an absolute path for a file, whose NAME may be relative to DIR.
 * The caller frees it. */
char *enroot_image(const char *name, const char *dir, Error **err);

/* Appends an item of --container-mounts to LIST. FLAGS may be NULL. */
bool enroot_add_mount(GString *list, const char *source, const char *target, const char *flags, Error **err);

/* If WORDS, which srun printed, show why pyxis started no container, sets ERR and returns true. */
bool enroot_diagnose(const char *words, Error **err);
