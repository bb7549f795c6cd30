/* The runner's end of the shim's protocol (shim/protocol.h), over two pipes or FIFOs. */
#pragma once

#include "base/data/json.h"

typedef struct ShimLink ShimLink;

typedef struct {
    void (*ready)(long port, void *data); /* 0 without a launcher */
    /* The last call, from which the link may be freed. REPORT is NULL if the shim went without one. */
    void (*ended)(const json_t *report, void *data);
    void *data;
} ShimLinkListener;

/* Takes both descriptors. */
ShimLink *shim_link_new(int control, int events, ShimLinkListener listener);
void shim_link_send(ShimLink *link, const char *word);
void shim_link_free(ShimLink *link);
