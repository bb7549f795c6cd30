/* Tar files. Those written here have no times or owners, so that the same files give the same bytes. */
#pragma once

#include "base/error.h"

typedef struct TarWriter TarWriter;

/* Writes to FD, which stays the caller's. NAME is for errors. A HASHED one can give digests at its end. */
typedef enum { TAR_PLAIN = 0, TAR_HASHED = 1, TAR_GZIP = 2 } TarFlags;
TarWriter *tar_writer_new(int fd, const char *name, TarFlags flags);
void tar_writer_free(TarWriter *tar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarWriter, tar_writer_free)

/* A PATH that ends in a slash is a directory. Gives up on Ctrl-C. */
bool tar_add(TarWriter *tar, const char *path, int mode, const void *bytes, size_t size, Error **err);
bool tar_add_link(TarWriter *tar, const char *path, const char *target, Error **err);
/* For a FILE from mapped.h, which then takes little memory however large it is. */
bool tar_add_mapped(TarWriter *tar, const char *path, int mode, GBytes *file, Error **err);
bool tar_finish(TarWriter *tar, Error **err);

/* The digests of the finished tar before compression, and as it was written. The caller frees them. */
char *tar_digest(TarWriter *tar);
char *tar_written_digest(TarWriter *tar);

/* The regular files of the uncompressed tar in BYTES: each path, without "./", to a GBytes within BYTES. */
GHashTable *tar_list(GBytes *bytes, Error **err);
