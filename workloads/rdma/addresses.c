#include "workloads/rdma/addresses.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>

enum { MOST_ENTRIES = 256, FULL_MEMBER = 0x8000, PREFIX_LENGTH = sizeof "fe80:0000:0000:0000" - 1 };

/* From the worst to the best. Only version 2 of RoCE crosses a router. */
typedef enum { GID_EMPTY, GID_VERSION_1, GID_LINK_LOCAL, GID_IPV6, GID_IPV4 } GidMerit;

static GidMerit read_gid(const char *files, int index, struct in6_addr *gid)
{
    g_autofree char *text = file_value("%s/gids/%d", files, index);
    /* An unused entry is all zeros, or on old kernels fe80::. */
    if (!text || inet_pton(AF_INET6, text, gid) != 1 || !(gid->s6_addr32[2] || gid->s6_addr32[3]))
        return GID_EMPTY;
    g_autofree char *type = file_value("%s/gid_attrs/types/%d", files, index);
    bool ipv4 = IN6_IS_ADDR_V4MAPPED(gid);
    if (!text_is(type, "RoCE v2"))
        return GID_VERSION_1;
    if (IN6_IS_ADDR_LINKLOCAL(gid) || (ipv4 && gid->s6_addr[12] == 169 && gid->s6_addr[13] == 254))
        return GID_LINK_LOCAL;
    return ipv4 ? GID_IPV4 : GID_IPV6;
}

/* The IPv4 network of the interface that has GID's address, or NULL. */
static const char *network_of(const struct in6_addr *gid, Pool *pool)
{
    struct ifaddrs *all;
    const char *network = NULL;
    if (getifaddrs(&all) != 0)
        return NULL;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        const struct sockaddr_in *own = (void *)each->ifa_addr, *mask = (void *)each->ifa_netmask;
        if (!own || !mask || own->sin_family != AF_INET || own->sin_addr.s_addr != gid->s6_addr32[3])
            continue;
        char text[INET_ADDRSTRLEN];
        inet_ntop(AF_INET, &(in_addr_t){ own->sin_addr.s_addr & mask->sin_addr.s_addr }, text, sizeof text);
        network = pool_printf(pool, "%s/%d", text, __builtin_popcount(mask->sin_addr.s_addr));
    }
    freeifaddrs(all);
    return network;
}

static const char *read_roce(Nic *nic, const char *files, Pool *pool)
{
    GidMerit best = GID_EMPTY;
    for (int i = 0; i < MOST_ENTRIES && best < GID_IPV4; i++) {
        struct in6_addr gid;
        GidMerit merit = read_gid(files, i, &gid);
        if (merit <= best)
            continue;
        best = merit;
        nic->gid_index = i;
        nic->subnet = merit == GID_IPV4 ? network_of(&gid, pool) : NULL;
    }
    nic->unaddressed = best == GID_LINK_LOCAL;
    if (!best && access(pool_printf(pool, "%s/gids", files), F_OK) == 0) {
        nic->left_out = "its network interface has no address here";
        nic->remedy = "RoCE needs the port's own interface: give it an address, and give pods the host's "
                      "network with --network roce";
    }
    const char *interface =
        pool_keep(pool, file_value("%s/gid_attrs/ndevs/%d", files, MAX(nic->gid_index, 0)), g_free);
    /* This is so for the NIC that accelerates a cloud machine's ordinary network, which is not allowed to do
     * RoCE. */
    if (nic->unaddressed && interface &&
        access(pool_printf(pool, "%s/sys/class/net/%s/master", sysroot(), interface), F_OK) == 0)
        nic->left_out = "its network interface only serves another";
    return interface;
}

/* Returns the index of a partition key with full membership, or -1. Two limited members of a partition cannot
 * reach each other, and a tenant is often only a limited member of the first partition. */
static int find_full_membership(const char *files)
{
    for (int i = 0; i < MOST_ENTRIES; i++) {
        g_autofree char *key = file_value("%s/pkeys/%d", files, i);
        if (!key)
            break;
        if (g_ascii_strtoull(key, NULL, 16) > FULL_MEMBER)
            return i;
    }
    return -1;
}

const char *addresses_read(Nic *nic, const char *files, Pool *pool)
{
    nic->gid_index = text_is(nic->layer, LAYER_EFA) ? 0 : -1;
    nic->pkey_index = -1;
    if (text_is(nic->layer, LAYER_ETHERNET))
        return read_roce(nic, files, pool);
    if (text_is(nic->layer, LAYER_INFINIBAND)) {
        g_autofree char *gid = file_value("%s/gids/0", files);
        nic->subnet = gid ? pool_printf(pool, "%.*s", (int)PREFIX_LENGTH, gid) : NULL;
        nic->pkey_index = find_full_membership(files);
    }
    return NULL;
}
