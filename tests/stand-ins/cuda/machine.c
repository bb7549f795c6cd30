#include "tests/stand-ins/cuda/machine.h"

#include "src/base/os/clock.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LONGEST_REST 0.25

typedef struct {
    uint8_t *bytes;
    size_t address, size;
} Block;

static Gpu gpus[MOST_GPUS];
Gpu *current = gpus;

bool simulated(void)
{
    return stand_in_node() != NULL;
}

double gpu_number(const Gpu *gpu, const char *key, double otherwise)
{
    return stand_in_number(NULL, gpu->group, key, otherwise);
}

double path_number(const Gpu *from, const Gpu *to, const char *key, double otherwise)
{
    g_autofree char *there = g_strdup_printf("path %d %d", from->index, to->index);
    g_autofree char *back = g_strdup_printf("path %d %d", to->index, from->index);
    double usual = stand_in_number(NULL, "path", key, otherwise),
           own = stand_in_number(NULL, there, key, usual);
    return own != usual ? own : stand_in_number(NULL, back, key, usual);
}

bool gpu_has_fault(const Gpu *gpu, const char *name)
{
    return strcmp(stand_in_text(NULL, gpu->group, "fault", getenv("STAND_IN_FAULT") ?: ""), name) == 0;
}

/* Reads the digits of "GPU-0123abcd-..." into UUID, and returns how many there were. */
static int read_uuid(const char *text, uint8_t uuid[16])
{
    int digits = 0;
    memset(uuid, 0, 16);
    for (text += g_str_has_prefix(text, "GPU-") ? 4 : 0; *text && digits < 32; text++)
        if (g_ascii_isxdigit(*text)) {
            uuid[digits / 2] |= g_ascii_xdigit_value(*text) << (digits % 2 ? 0 : 4);
            digits++;
        }
    return digits;
}

static void describe(Gpu *gpu, int index)
{
    gpu->index = index;
    g_snprintf(gpu->group, sizeof gpu->group, "gpu %d", index);
    g_snprintf(gpu->pci, sizeof gpu->pci, "0000:%02X:00.0", index);
    if (!simulated()) {
        g_snprintf(gpu->name, sizeof gpu->name, "Stand-in %d", index);
        memset(gpu->uuid, 0xa0 + index, sizeof gpu->uuid);
        gpu->memory = 64 << 20;
        gpu->capability = 90 - 20 * index;
        return;
    }
    g_autofree char *identity = g_strdup_printf("%s %d", stand_in_node(), index);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, identity, -1);
    read_uuid(stand_in_text(NULL, gpu->group, "uuid", hash), gpu->uuid);
    g_strlcpy(gpu->name, stand_in_text(NULL, gpu->group, "name", "NVIDIA H100 80GB HBM3"), sizeof gpu->name);
    const char *pci = stand_in_text(NULL, gpu->group, "pci", NULL);
    if (pci)
        g_strlcpy(gpu->pci, pci, sizeof gpu->pci);
    gpu->memory = (size_t)(gpu_number(gpu, "memory", 8) * (1 << 20));
    gpu->capability = (int)gpu_number(gpu, "capability", 90);
}

/* The one of PRESENT that a word of CUDA_VISIBLE_DEVICES names, by its place or the start of its UUID. */
static Gpu *named(const char *word, Gpu **present, int count)
{
    if (g_ascii_isdigit(*word)) {
        long place = strtol(word, NULL, 10);
        return place < count ? present[place] : NULL;
    }
    uint8_t uuid[16];
    int bytes = g_str_has_prefix(word, "GPU-") ? read_uuid(word, uuid) / 2 : 0;
    for (int i = 0; bytes && i < count; i++)
        if (memcmp(present[i]->uuid, uuid, bytes) == 0)
            return present[i];
    return NULL;
}

int machine_find(Gpu **visible)
{
    Gpu *present[MOST_GPUS];
    int fitted = simulated() ? (int)fmin(stand_in_number(NULL, "gpu", "count", 8), MOST_GPUS) : 2;
    int count = 0, seen = 0;
    for (int i = 0; i < fitted; i++) {
        describe(&gpus[i], i);
        if (!gpu_has_fault(&gpus[i], "lost")) {
            visible[count] = present[count] = &gpus[i];
            count++;
        }
    }
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list || !simulated())
        return count;
    /* CUDA stops at the first word that names none. */
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (Gpu *gpu; seen < count && words[seen] && (gpu = named(words[seen], present, count));)
        visible[seen++] = gpu;
    return seen;
}

/* Activity */

static char *busy_path(const Gpu *gpu)
{
    return g_strdup_printf("%s/%s.gpu%d.busy", stand_in_directory(), stand_in_node(), gpu->index);
}

void gpu_publish(Gpu *gpu, const char *activity)
{
    if (!simulated() || g_strcmp0(gpu->activity, activity) == 0)
        return;
    gpu->activity = activity;
    if (pwrite(gpu->busy_file, activity, strlen(activity), 0) < 0 ||
        ftruncate(gpu->busy_file, (off_t)strlen(activity)) != 0)
        g_warning("cannot publish the activity of GPU %d", gpu->index);
}

void gpu_open(Gpu *gpu)
{
    if (gpu->users++ > 0 || !simulated())
        return;
    g_autofree char *path = busy_path(gpu);
    gpu->opened = clock_now();
    gpu->busy_file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    flock(gpu->busy_file, LOCK_SH);
    gpu_publish(gpu, "busy");
}

void gpu_close(Gpu *gpu)
{
    if (--gpu->users > 0 || !simulated())
        return;
    g_autofree char *path = busy_path(gpu);
    if (flock(gpu->busy_file, LOCK_EX | LOCK_NB) == 0)
        unlink(path);
    close(gpu->busy_file);
    gpu->activity = NULL;
}

__attribute__((destructor)) static void close_all(void)
{
    for (int i = 0; i < MOST_GPUS; i++)
        while (gpus[i].users > 0)
            gpu_close(&gpus[i]);
}

/* Memory */

size_t gpu_used(const Gpu *gpu)
{
    const Block *last = gpu->blocks.tail ? gpu->blocks.tail->data : NULL;
    return last ? last->address + last->size : 0;
}

void *gpu_allocate(Gpu *gpu, size_t size)
{
    if (simulated() && size > gpu->memory - gpu_used(gpu))
        return NULL;
    Block *block = g_new(Block, 1);
    *block = (Block){ g_malloc(size), gpu_used(gpu), size };
    g_queue_push_tail(&gpu->blocks, block);
    return block->bytes;
}

void gpu_free(Gpu *gpu, void *memory)
{
    for (GList *link = gpu->blocks.head; link; link = link->next)
        if (((Block *)link->data)->bytes == memory) {
            g_free(memory);
            g_free(link->data);
            g_queue_delete_link(&gpu->blocks, link);
            return;
        }
    g_error("GPU %d was asked to free memory that is not its own", gpu->index);
}

/* The first byte of the word that lies SHARE of the way through the memory, or NULL if it is not in use. */
static uint8_t *cell_at(const Gpu *gpu, double share)
{
    size_t address = (size_t)(share * (double)gpu->memory) / 8 * 8;
    for (GList *link = gpu->blocks.head; share > 0 && link; link = link->next) {
        const Block *block = link->data;
        if (address >= block->address && address + 8 <= block->address + block->size)
            return block->bytes + (address - block->address);
    }
    return NULL;
}

void gpu_spoil(const Gpu *gpu)
{
    double share = gpu_number(gpu, "alias", 0);
    uint8_t *stuck = cell_at(gpu, gpu_number(gpu, "stuck_bit", 0));
    uint8_t *high = cell_at(gpu, share), *low = cell_at(gpu, share - 0.5);
    if (stuck)
        *stuck |= 1 << 5;
    if (high && low)
        memcpy(low, high, 8);
}

/* Time */

void stand_in_gpu_spend(double seconds)
{
    current->clock += seconds;
}

int stand_in_gpu_index(void)
{
    return current->index;
}

void gpu_worked(double amount, double rate)
{
    stand_in_gpu_spend(1e-9 * amount / rate);
    current->jobs++;
    gpu_spoil(current);
}

static double rested;

void machine_rest(void)
{
    static double used;
    double since = clock_read(CLOCK_PROCESS_CPUTIME_ID) - used;
    used += since;
    int open = 0;
    for (int i = 0; i < MOST_GPUS; i++)
        open += gpus[i].users > 0;
    since /= MAX(open, 1);
    g_usleep((gulong)(1e6 * fmin(since * stand_in_number(NULL, "gpu", "rest", 300), LONGEST_REST)));
    rested = clock_now();
}

double machine_rested(void)
{
    return rested;
}
