/* A line is "HOST:PID:THREAD [GPU] NCCL INFO TEXT", or has "FILE:LINE NCCL WARN TEXT" after the GPU. */
#include "transport/nccl-log.h"

#include "base/os/file.h"
#include "base/text.h"

#include <math.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-."
#define READ_LIMIT (256 * MIB)
enum { LONGEST_LINE = 16384, MOST_HOSTS = 16384 };

/* What follows PREFIX, if TEXT starts with it; otherwise NULL. */
static const char *after(const char *text, const char *prefix)
{
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void copy_name(char *to, size_t size, const char *from, const char *characters)
{
    g_strlcpy(to, from, MIN(size, strspn(from, characters) + 1));
    g_strchomp(to);
}

static const char *back_over(const char *start, const char *at, const char *characters)
{
    while (at > start && strchr(characters, at[-1]))
        at--;
    return at;
}

/* Returns the entry for the host that wrote LINE, in which the message starts at TEXT. Returns NULL if
 * interleaved output has mangled the host's name. */
static NodeTransport *node_of(GArray *nodes, const char *line, const char *text)
{
    const char *end = g_strrstr_len(line, text - line, " [");
    for (int number = 0; end && number < 2; number++) {
        const char *digits = back_over(line, end, G_CSET_DIGITS);
        end = digits < end && digits > line && digits[-1] == ':' ? digits - 1 : NULL;
    }
    if (!end)
        return NULL;
    NodeTransport node = NODE_TRANSPORT_UNKNOWN;
    copy_name(node.host, sizeof node.host, back_over(line, end, NAME_CHARACTERS), NAME_CHARACTERS);
    for (guint i = nodes->len; i-- > 0;)
        if (text_is(g_array_index(nodes, NodeTransport, i).host, node.host))
            return &g_array_index(nodes, NodeTransport, i);
    if (nodes->len == MOST_HOSTS)
        return NULL;
    g_array_append_val(nodes, node);
    return &g_array_index(nodes, NodeTransport, nodes->len - 1);
}

/* "[0]mlx5_0:1/IB [1]={[1] mlx5_1:1/RoCE, [2] mlx5_2:1/RoCE} [RO]; OOB eth0:10.0.0.1<0>" */
static void read_nics(NodeTransport *seen, const char *list)
{
    for (const char *at = list; *(at += strcspn(at, "];")) == ']';) {
        char name[64];
        at += 1 + (at[1] == ' ');
        copy_name(name, sizeof name, at, NAME_CHARACTERS);
        if (at[strlen(name)] == ':')
            transport_add_nic(seen, name);
    }
}

/* "0, nChannels 16, bw 24.000000/24.000000, type NVL/PIX". Older releases say "speed" for "bw". */
static void read_ring_plan(NodeTransport *seen, const char *text)
{
    const char *channels = strstr(text, "nChannels ");
    if (!channels || !(strstr(text, "type NV") || strstr(text, "type LOC")))
        return;
    char *at;
    double count = g_ascii_strtod(channels + strlen("nChannels "), &at);
    double within = g_ascii_strtod(at + strcspn(at, G_CSET_DIGITS), &at);
    double planned = count * fmin(within, *at == '/' ? g_ascii_strtod(at + 1, NULL) : 0);
    seen->planned = isfinite(planned) ? planned : 0;
}

static Obstacle obstacle_in(const char *text)
{
    const char *value;
    if ((after(text, "Call to ibv_reg_mr") || after(text, "Call to ibv_create_")) &&
        strstr(text, "Cannot allocate memory"))
        return OBSTACLE_LOCKED_MEMORY;
    if ((value = after(text, "NCCL_IB_DISABLE set by environment to ")) && *value != '0')
        return OBSTACLE_DISABLED;
    return after(text, "Failed to open libibverbs")  ? OBSTACLE_NO_LIBRARY
           : after(text, "NET/IB : No device found") ? OBSTACLE_NO_DEVICE
                                                     : OBSTACLE_NONE;
}

/* Returns whether TEXT says anything of the transport. */
static bool read_text(NodeTransport *seen, const char *text)
{
    const char *rest;
    if ((rest = after(text, "Using network ")))
        copy_name(seen->network, sizeof seen->network, rest, NAME_CHARACTERS " ");
    else if ((rest = after(text, "NET/OFI Selected provider is ")))
        copy_name(seen->provider, sizeof seen->provider, rest, NAME_CHARACTERS);
    else if ((rest = after(text, "NET/IB : Using")))
        read_nics(seen, rest);
    else if ((rest = after(text, "Pattern 4, crossNic ")))
        read_ring_plan(seen, rest);
    /* Healthy GPUs older than Ampere may send through the host's memory, so only the receiving side shows
     * whether GPUDirect works. */
    else if ((rest = strstr(text, "[receive] via NET/")))
        seen->gpudirect = strstr(rest, "/GDRDMA") ? DIRECT_ON : DIRECT_OFF;
    else if (strstr(text, " via P2P/MNNVL"))
        seen->nvlink = true;
    else
        return (seen->obstacle = obstacle_in(text)) != OBSTACLE_NONE;
    return true;
}

void nccl_log_read_line(GArray *nodes, const char *line)
{
    const char *mark = strstr(line, " NCCL INFO ") ?: strstr(line, " NCCL WARN ");
    NodeTransport seen = NODE_TRANSPORT_UNKNOWN;
    NodeTransport *node =
        mark && read_text(&seen, mark + strlen(" NCCL INFO ")) ? node_of(nodes, line, mark) : NULL;
    if (!node)
        return;
    /* The provider is named before the network is. */
    if (*seen.provider)
        g_strlcpy(node->provider, seen.provider, sizeof node->provider);
    else
        g_strlcpy(seen.provider, node->provider, sizeof seen.provider);
    transport_merge(node, &seen);
}

void nccl_log_read(GArray *nodes, int fd)
{
    char block[LONGEST_LINE + 1];
    for (size_t offset = 0; offset < READ_LIMIT;) {
        ssize_t size = pread(fd, block, LONGEST_LINE, (off_t)offset);
        if (size <= 0)
            return;
        const char *last = memrchr(block, '\n', (size_t)size);
        char *end = block + (last ? last - block : size - 1) + 1;
        offset += (size_t)(end - block);
        for (char *line = block, *stop; line < end; line = stop + 1) {
            stop = memchr(line, '\n', (size_t)(end - line)) ?: end;
            *stop = '\0';
            nccl_log_read_line(nodes, line);
        }
    }
}
