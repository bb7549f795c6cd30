/* Running the holder of a run's `tune:` (model/tune.h) on each of its machines. */
#pragma once

#include "engine/engine.h"

typedef struct {
    Session *session;
    json_t *answers;         /* has a key for each node. start puts its holder's first line there */
    const char *const *args; /* of seatrial */
    void *state;
} Holders;

struct HolderOps {
    /* Returns when every holder has answered, whatever it said, or one cannot. */
    bool (*start)(Holders *holders, Error **err);
    /* Whether NODE's has held without a break. Does not block. */
    bool (*holds)(Holders *holders, const char *node);
    /* Even if start failed, and after Ctrl-C: ends them and frees STATE. Fails unless all restored. */
    bool (*end)(Holders *holders, Error **err);
};

extern const HolderOps local_holders;

/* Whether a holder's ANSWER is good news. If not, ERR is its own error. */
bool holder_succeeded(const json_t *answer, Error **err);

/* Restores what a dead holder left on this machine, or with DRY only lists it. Returns the holder's answer.
 */
json_t *holder_restore_here(bool dry, Error **err);
