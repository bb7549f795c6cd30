/* bench-read FILE: the least CPU seconds, of three tries, in which the content of FILE is detected and read.
 */
#include "base/os/file.h"
#include "readers/formats.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    size_t size;
    g_autofree char *bytes = argc == 2 ? file_read(argv[1], LOG_LIMIT, &size, NULL) : NULL;
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        clock_t start = clock();
        g_autoptr(GPtrArray) runs = bytes ? formats_read(NULL, argv[1], bytes, size, NULL) : NULL;
        least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
        if (!runs || !((ToolRun *)runs->pdata[0])->attempt->samples->len)
            return 1;
    }
    printf("%f\n", least);
    return 0;
}
