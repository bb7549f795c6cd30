#include "workloads/rdma/vpd.h"

#include "base/text.h"

/* Sections and their fields both start with three bytes, which give the kind and the length. */
enum { HEADER = 3, LARGE_SECTION = 0x80, READ_ONLY_SECTION = 0x90 };

static char *field_value(const unsigned char *fields, size_t size, const char *keyword)
{
    for (size_t at = 0; at + HEADER <= size && at + HEADER + fields[at + 2] <= size;
         at += HEADER + fields[at + 2])
        if (memcmp(fields + at, keyword, 2) == 0) {
            g_autofree char *raw = g_strndup((const char *)fields + at + HEADER, fields[at + 2]);
            return *g_strstrip(raw) ? text_excerpt(raw, G_MAXUINT8) : NULL;
        }
    return NULL;
}

char *vpd_value(const unsigned char *vpd, size_t size, const char *keyword)
{
    for (size_t at = 0; at + HEADER <= size && vpd[at] & LARGE_SECTION;) {
        size_t length = vpd[at + 1] | (size_t)vpd[at + 2] << 8;
        if (vpd[at] == READ_ONLY_SECTION)
            return field_value(vpd + at + HEADER, MIN(length, size - at - HEADER), keyword);
        at += HEADER + length;
    }
    return NULL;
}
