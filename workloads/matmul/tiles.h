/* How matmul.kernel shares out its work. */
#pragma once

enum {
    TILE = 128,       /* a group computes a square of C with this side */
    TILE_ITEMS = 256, /* 16 x 16 items, each with 8 x 8 entries in registers */
    TILE_DEPTH = 8,   /* the columns of A and B that are in shared memory at once */
    QUAD_BYTES = 16,  /* what one item compares */
};
