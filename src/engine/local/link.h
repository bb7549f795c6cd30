/* The runner's end of the shim's protocol (shim/protocol.h), over two pipes or FIFOs. */
#pragma once

#include "base/data/json.h"

typedef struct Link Link;

typedef struct {
    void (*ready)(long port, void *data); /* 0 without a launcher */
    /* The last call, from which the link may be freed. REPORT is NULL if the shim went without one. */
    void (*ended)(const json_t *report, void *data);
    void *data;
} LinkListener;

/* Takes both descriptors. */
Link *link_new(int control, int events, LinkListener listener);
void link_send(Link *link, const char *word);
void link_free(Link *link);
