/* The files through which the runner talks to a member's shim on a node (shim/channel/mailbox.h), and from
 * which it learns how the member ended. */
#pragma once

#include "engine/engine.h"

typedef struct {
    char node[256]; /* empty until the script has started it there */
    bool ready;
    long port;
    bool signalled, exited;
    int status;
} ShimEvents;

/* Makes the files, empty, before any node looks for them. */
bool events_open(const Job *job, Error **err);
void events_remove(const Job *job);

ShimEvents events_read(const Job *job);
void events_send(const Job *job, const char *line);
bool events_were_sent(const Job *job, const char *word);

/* The shim's report, or NULL. */
json_t *events_report(const Job *job);

/* Fills in the attempt of a member that has exited. */
void events_conclude(Job *job, const ShimEvents *events);
