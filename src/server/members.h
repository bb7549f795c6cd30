/* The members that a server runs. */
#pragma once

#include "server/state.h"

/* Each handles the frame of that name. */
void members_start(Server *server, const Frame *frame);
void members_adopt(Server *server, const Frame *frame);
void members_go(Server *server, const Frame *frame);
void members_stop(Server *server, const Frame *frame);
void members_release(Server *server, const Frame *frame);

/* Fetches the image of QUESTION's member, and returns the answer. */
json_t *members_prepare(Server *server, const json_t *question, Error **err);

/* Kills those that are running. The files of those that had finished stay. */
void members_abandon(Server *server);
