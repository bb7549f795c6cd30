/* The logins that podman, docker and apptainer have saved. */
#pragma once

#include "image/reference.h"

typedef struct {
    char *basic;         /* USER:PASSWORD in base 64, or NULL */
    char *refresh_token; /* what docker calls an identity token, or NULL */
    char *source;        /* the file or helper that gave them, or NULL if none has any */
    char *trouble;       /* why some file or helper could not be asked, or NULL; it holds no secret */
} Credentials;

/* Fills a zeroed OUT. A broken source is passed over, since a public image needs no login. */
void credentials_find(const Reference *reference, double timeout_s, Credentials *out);

void credentials_clear(Credentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credentials, credentials_clear)
