/* Small files, for code that has only libc. */
#pragma once

#include "base/os/write-all.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads the start of a file in /proc or /sys into TEXT. False if there is nothing to read. */
__attribute__((format(printf, 3, 4))) static inline bool read_small(char *text, size_t size,
                                                                    const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t n = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[n > 0 ? n : 0] = '\0';
    return n > 0;
}

/* Whether this process may read and write a file. A control group's rules for devices count too. */
__attribute__((format(printf, 1, 2))) static inline bool can_open(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return access(path, R_OK | W_OK) == 0;
}

typedef struct {
    struct dirent **entries;
    int count;
} DirListing;

static inline int dir_listing_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* The entries of DIR whose names start with PREFIX and not with a dot, by name. Empty if it cannot be read.
 */
static inline DirListing dir_listing_read(const char *dir, const char *prefix)
{
    DirListing listing = { NULL, 0 };
    int all = scandir(dir, &listing.entries, NULL, dir_listing_order);
    for (int i = 0; i < all; i++) {
        struct dirent *entry = listing.entries[i];
        if (*entry->d_name != '.' && strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            listing.entries[listing.count++] = entry;
        else
            free(entry);
    }
    return listing;
}

static inline void dir_listing_free(DirListing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

/* Writes TEXT as a JSON string. Bytes outside ASCII become '?', since they may not be UTF-8. */
static inline void put_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(out, "\\u%04x", *c);
        else
            fputc(*c < 0x7f ? *c : '?', out);
    fputc('"', out);
}
