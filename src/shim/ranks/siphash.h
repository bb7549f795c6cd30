/* SipHash-2-4 (Aumasson and Bernstein, 2012): a keyed hash made for authenticating short messages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t sip_rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void sip_rounds(uint64_t v[4], int count)
{
    while (count--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = sip_rotate(v[1], 13) ^ v[0];
        v[3] = sip_rotate(v[3], 16) ^ v[2];
        v[0] = sip_rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = sip_rotate(v[1], 17) ^ v[2];
        v[3] = sip_rotate(v[3], 21) ^ v[0];
        v[2] = sip_rotate(v[2], 32);
    }
}

static inline uint64_t siphash(const uint64_t key[2], const void *bytes, size_t size)
{
    uint64_t v[] = { key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d, key[0] ^ 0x6c7967656e657261,
                     key[1] ^ 0x7465646279746573 };
    for (size_t at = 0; at <= size; at += 8) {
        uint64_t word = size - at < 8 ? (uint64_t)size << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < size; i++)
            word |= (uint64_t)((const unsigned char *)bytes)[at + i] << 8 * i;
        v[3] ^= word;
        sip_rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
