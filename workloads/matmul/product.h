/* The body of matmul.kernel's product, included once for each REAL with a name for PRODUCT. */

KERNEL_OF(TILE_ITEMS)
void PRODUCT(GLOBAL const REAL *restrict a, GLOBAL const REAL *restrict b, GLOBAL REAL *restrict c, int n)
{
    /* Transposed, and padded so that the stores which transpose them fall into different banks. */
    SHARED REAL a_part[TILE_DEPTH][TILE + 4] __attribute__((aligned(16)));
    SHARED REAL b_part[TILE_DEPTH][TILE + 4] __attribute__((aligned(16)));
    int tiles = (n + TILE - 1) / TILE;
    int top = (int)group_index() / tiles * TILE, left = (int)group_index() % tiles * TILE;

    /* Each item fetches four entries of a row of A, and of B. A row past the edge feeds no stored entry. */
    int line = local_index() / 2, depth = local_index() % 2 * 4;
    a += (size_t)min(top + line, n - 1) * n;
    b += (size_t)min(left + line, n - 1) * n;
    /* It owns four blocks of 4 x 4, half a tile apart, so that neighbours read neighbouring memory. */
    int y = local_index() / 16 * 4, x = local_index() % 16 * 4;

    REAL sums[8][8] = { { 0 } }, a_next[4], b_next[4];
    UNROLLED(i, 4)
    {
        a_next[i] = depth + i < n ? a[depth + i] : 0;
        b_next[i] = depth + i < n ? b[depth + i] : 0;
    }
    for (int done = 0; done < n; done += TILE_DEPTH) {
        UNROLLED(i, 4)
        {
            a_part[depth + i][line] = a_next[i];
            b_part[depth + i][line] = b_next[i];
        }
        group_barrier();
        /* The next fetch is under way during the arithmetic. */
        UNROLLED(i, 4)
        {
            int k = done + TILE_DEPTH + depth + i;
            a_next[i] = k < n ? a[k] : 0;
            b_next[i] = k < n ? b[k] : 0;
        }
        UNROLLED(k, TILE_DEPTH)
        {
            UNROLLED(i, 8)
            {
                UNROLLED(j, 8)
                {
                    sums[i][j] = fma(a_part[k][y + SPREAD(i)], b_part[k][x + SPREAD(j)], sums[i][j]);
                }
            }
        }
        group_barrier();
    }
    UNROLLED(i, 8)
    {
        UNROLLED(j, 8)
        {
            int row = top + y + SPREAD(i), column = left + x + SPREAD(j);
            if (row < n && column < n)
                c[(size_t)row * n + column] = sums[i][j];
        }
    }
}

#undef PRODUCT
#undef REAL
