/* Files and directories as frames, in either direction. Links and special files are never sent or made, so
 * nothing can be written outside the directory that receives them. */
#pragma once

#include "engine/ssh/wire/frame.h"

typedef struct {
    /* Takes FRAME. Failing ends the sending. */
    bool (*emit)(GBytes *frame, void *data, Error **err);
    void *data;
    const char *id;              /* of the member that the files belong to, or NULL */
    const char *const *left_out; /* absolute paths; may be NULL */
} FileSender;

/* Sends ROOT/PATH and all beneath it, under the name PATH, which may be empty. FOLLOW is whether a link to a
 * file is sent as that file. */
bool files_send(const FileSender *sender, const char *root, const char *path, bool follow, Error **err);

/* Sends the content of the file at PATH as "log" frames. There is always a first one. */
bool files_send_log(const FileSender *sender, const char *path, Error **err);

/* Writes a "file" FRAME beneath ROOT. */
bool files_receive(const Frame *frame, const char *root, Error **err);

/* Writes FRAME's data at its place in PATH. The frame for the start of a file empties it first. */
bool files_receive_piece(const Frame *frame, const char *path, int mode, Error **err);

/* Whether PATH is relative, and stays beneath the directory that it starts from. */
bool files_path_is_safe(const char *path);
