/* What each cell of eight bytes should hold, shared by the host and the kernel. */
#pragma once

#include "workloads/device/portable.h"

enum { CELLS_ALIKE, CELLS_ADDRESSED, CELLS_RANDOM };
enum { CELL_BYTES = 8, MOST_WRONG_CELLS = 16 };

typedef struct {
    uint64_t kind, seed;
    uint64_t inverted; /* the bits to invert in every cell */
} Contents;

/* One trip through a buffer, which checks each cell and then writes it. */
typedef struct {
    /* The first cell's offset in bytes within all the tested memory, and the number of cells. */
    uint64_t address, count;
    uint64_t downwards;
    Contents before, after;
} CellSweep;

typedef struct {
    uint64_t address, found, expected;
} WrongCell;

typedef struct {
    uint32_t count, padding; /* the count stops soon after the list is full */
    WrongCell cells[MOST_WRONG_CELLS];
} WrongCells;

FUNCTION uint64_t cell_value(Contents contents, uint64_t address)
{
    if (contents.kind != CELLS_RANDOM)
        return (contents.kind == CELLS_ADDRESSED ? address : 0) ^ contents.inverted;
    uint64_t z = (address + contents.seed) * 0x9e3779b97f4a7c15UL;
    z = (z ^ z >> 32) * 0xbf58476d1ce4e5b9UL;
    return z ^ z >> 29 ^ contents.inverted;
}
