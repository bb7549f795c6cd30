/* How a shim in a pod and the Kubernetes engine talk.
 *
 * The shim mixes lines of its own into the container's log. Each starts with WIRE_MARK, the first
 * WIRE_NONCE_LENGTH characters of the pod's token, and a space:
 *
 *     holding PORT    the port that it has for its launcher, if any (protocol.h)
 *     ready PORT      it waits at the barrier for GET /go, or /go?ROSTER
 *     begin           a frame: an archive of bounded size, in the lines that follow
 *     data BASE64
 *     waiting PORT    more is to be had from GET /parcel; repeated, since logs rotate
 *
 * Requests carry the token in WIRE_HEADER. SIGTERM stops the workload, or ends the wait.
 *
 * An archive is a series of entries: "KIND MODE SIZE NAME-LENGTH\n", the name, SIZE bytes, and in eight
 * hexadecimal digits the CRC-32 of the archive so far, earlier checksums aside. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WIRE_MARK "@seatrial:"
#define WIRE_HEADER "X-Seatrial-Token: "
#define WIRE_TOKEN_VARIABLE "SEATRIAL_POD_TOKEN"

#define POD_BIN "/seatrial/bin"
#define POD_SHIM_NAME "shim"
#define POD_SHIM POD_BIN "/" POD_SHIM_NAME
#define POD_RESULTS "/results"
#define POD_FILES "/seatrial/files"     /* to be copied into the results directory */
#define POD_SCRATCH "/seatrial/scratch" /* the shim's own, and the workload's HOME if it has none */

/* The shim's arguments in a pod are POD_COMMAND, any of the next four, and then its usual ones. */
#define POD_COMMAND "pod"
#define POD_LINGER "--linger=" /* seconds */
#define POD_FIRST "--first="   /* a pattern for the files that a frame takes before the others */
#define POD_BARRIER "--barrier"
#define POD_KEPT "--kept"
#define POD_INSTALL "install" /* the only argument in the init container: see pod_install */

enum {
    WIRE_NONCE_LENGTH = 8,
    WIRE_LINE_MOST = 8192,
    WIRE_NAME_MOST = 4095,
    /* With base64 and the output itself, this stays below the 10 MiB at which a log is rotated. */
    FRAME_OUTPUT_MOST = 1 << 20,
    FRAME_FILES_MOST = 4 << 20,
    FRAME_TAIL = 64 << 10,
};

typedef enum {
    ENTRY_REPORT = 'r',
    ENTRY_OUTPUT = 'o', /* the whole output */
    ENTRY_TAIL = 't',   /* the end of the output, if the whole does not fit */
    ENTRY_DIRECTORY = 'd',
    ENTRY_FILE = 'f',
    /* "LENGTH CRC FILES BYTES WAITING": the output's Digest, what was left out, and whether the shim waits */
    ENTRY_END = 'e',
} EntryKind;

static inline uint32_t wire_crc(uint32_t crc, const void *bytes, size_t size)
{
    static uint32_t table[256];
    for (uint32_t i = table[255] ? 256 : 0; i < 256; i++) {
        uint32_t value = i;
        for (int bit = 0; bit < 8; bit++)
            value = value & 1 ? value >> 1 ^ 0xedb88320 : value >> 1;
        table[i] = value;
    }
    crc = ~crc;
    for (const unsigned char *byte = bytes; size--; byte++)
        crc = table[(crc ^ *byte) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* A checksum of the output, by which the runner tells whether the log that it followed is complete. Line ends
 * are left out, because container runtimes rewrite them. */
typedef struct {
    uint64_t length;
    uint32_t crc;
} Digest;

static inline void digest_add(Digest *digest, const char *bytes, size_t size)
{
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        digest->crc = wire_crc(digest->crc, bytes + start, end - start);
        digest->length += end - start;
    }
}
