#include "shim/ranks/siphash.h"

#include <glib.h>

/* The paper's key, and its messages 00, 00 01, and so on. */
static void test_published_vectors(void)
{
    const uint64_t key[] = { 0x0706050403020100, 0x0f0e0d0c0b0a0908 };
    const unsigned char bytes[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };
    g_assert_cmphex(siphash(key, bytes, 0), ==, 0x726fdb47dd0e0e31);
    g_assert_cmphex(siphash(key, bytes, 8), ==, 0x93f5f5799a932462);
    g_assert_cmphex(siphash(key, bytes, 15), ==, 0xa129ca6149be45e5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/siphash/published-vectors", test_published_vectors);
    return g_test_run();
}
