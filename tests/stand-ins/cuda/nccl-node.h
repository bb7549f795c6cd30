/* One rank's view of its node, and NCCL's log of it. nccl.c lists the keys. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { LOG_INIT = 1, LOG_NET = 2, LOG_GRAPH = 4, LOG_ENV = 8, LOG_P2P = 16, LOG_BOOTSTRAP = 32 };

/* What a rank tells the others. */
typedef struct {
    char host[64]; /* which NCCL_HOSTID replaces */
    char node[64]; /* whose description it has */
    char network[32];
    int gpu, nics;
    bool direct;
    double planned;            /* GB/s of each NIC, by its port's rate */
    double bandwidth, latency; /* GB/s of all its NICs together, and microseconds */
} Place;

int nccl_version(void);
bool node_has_fault(const char *name);

void log_info(unsigned subsystems, const char *format, ...) G_GNUC_PRINTF(2, 3);
void log_warning(const char *where, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *log_last_warning(void);

/* Chooses the network, and logs that. Returns false if NCCL_NET names one that is not there. */
bool place_find(Place *place);

/* The share of its healthy rate that the path between two of this node's GPUs has. */
double path_health(int from, int to);
