/* What the container engines share: calling the engine's client, and the images of a run. */
#pragma once

#include "base/os/process.h"
#include "engine/engine.h"
#include "image/build/build.h"

#define CLIENT_TIMEOUT_S 120.0 /* the limit for any call but a pull */

/* An image that is ready to run. */
typedef struct {
    const char *name;   /* as the suite has it */
    const char *handle; /* what to run: an ID or a path, so that a moving tag cannot change it */
    const char *digest; /* NULL if it has none */
    const char *const *entrypoint, *const *cmd; /* either may be NULL */
    const char *workdir;                        /* NULL if the image names none */
    bool fetched;                               /* this run brought it here */
    int users;                                  /* cases that still need it */
} Image;

/* A session's state. */
typedef struct {
    const char *program;
    char **env;
    bool lookalike;            /* "docker" is really podman, or "apptainer" is singularity */
    GHashTable *images;        /* by name */
    const ImageContents *own;  /* the contents of seatrial's own image, once it is needed */
    bool working;              /* podman or docker was opened without an error */
    bool stored;               /* client_image_store has been used */
    GHashTable *limit_probes;  /* what each command line of limits_probe printed */
    const json_t *podman_host; /* what `podman info` says of a user's podman, once it was asked */
    Pool *pool;
} Client;

/* Makes SESSION's state, and notes the version of PROGRAM, or of engine.program if that is set. VERSION
 * gets the line that it printed. */
Client *client_open(Session *session, const char *program, const char **version, Error **err);
void client_close(Session *session);

/* Runs the client with ARGUMENTS and returns its standard output. Fails unless the client exits with 0, and
 * gives the cause and the fix if its messages are recognised. */
char *client_call(const Session *session, const char *const *arguments, double seconds, CaptureMode mode,
                  Error **err);

static inline bool member_has_limits(const Member *member)
{
    return member->resources.cpus || member->resources.memory || member->resources.cpuset;
}

/* The name of MEMBER's image: its own, or the one for built-in workloads. */
const char *client_image_name(const Session *session, const Member *member, Error **err);

/* Whether NAME is the image that seatrial makes of itself. */
bool client_image_is_ours(const Session *session, const char *name);

/* Writes that image into the run's store. The caller frees and removes the path. */
char *client_write_own_image(const Session *session, Error **err);

/* Where a run keeps the images that it makes or converts. The caller frees it. */
char *client_image_store(const Session *session, const char *name);

/* These are for an image that is a file. client_hash_file returns its digest, or NULL if PATH cannot be read
 * to its end. */
bool client_image_exists(const char *path, Error **err);
const char *client_hash_file(const char *path, Pool *pool);

/* Whether the sources of MEMBER's mounts are on this machine. */
bool client_mounts_exist(const Session *session, const Member *member, Error **err);

/* Gets MEMBER's image once for each run, through FETCH, and adds it to FACTS. */
typedef bool ImageFetch(Session *session, Image *image, Error **err);
bool client_prepare(Session *session, const Member *member, ImageFetch *fetch, CaseFacts *facts, Error **err);

/* MEMBER's image, or NULL if it has not been prepared. */
Image *client_image(const Session *session, const Member *member);

/* A case that used IMAGE has ended. Returns whether the run has no more use for it. */
bool client_retire_image(const Session *session, Image *image);
