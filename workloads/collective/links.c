#include "workloads/collective/links.h"

#include "base/os/file.h"
#include "base/text.h"
#include "workloads/collective/watch.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>

#define GREETING "seatrial " SEATRIAL_VERSION
enum { CALL_SECONDS = 3, RETRY_MS = 20, SLOW_MS = 100, MOST_NAMED = 8 };

typedef struct {
    char greeting[32], host[64];
    int32_t rank, size;
} Hello;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static int listen_at(const Address *address, socklen_t size)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
    if (bind(fd, &address->any, size) != 0 || listen(fd, SOMAXCONN) != 0)
        fd_close(&fd);
    return fd;
}

int link_listen(const char *address, long port, Error **err)
{
    struct rlimit files; /* there will be a socket for each rank */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    bool local = text_is(address, "127.0.0.1") || text_is(address, "localhost");
    Address v6 = { .v6 = { AF_INET6, htons((uint16_t)port) } };
    Address v4 = { .v4 = {
                       AF_INET, htons((uint16_t)port), { htonl(local ? INADDR_LOOPBACK : INADDR_ANY) } } };
    int fd = local ? -1 : listen_at(&v6, sizeof v6.v6);
    if (fd < 0 && (fd = listen_at(&v4, sizeof v4.v4)) < 0) {
        error_errno(err, "cannot listen on port %ld", port);
        error_hint(err, "choose another MASTER_PORT, and see that only one process has RANK=0");
    }
    return fd;
}

Endpoint link_endpoint(int fd)
{
    Address address = { 0 };
    socklen_t size = sizeof address;
    getsockname(fd, &address.any, &size);
    Endpoint endpoint = { .port = ntohs(address.v4.sin_port) }; /* the port is at the same offset for IPv6 */
    getnameinfo(&address.any, size, endpoint.host, sizeof endpoint.host, NULL, 0, NI_NUMERICHOST);
    return endpoint;
}

/* The time limits are on connecting and greeting only: link_exchange never blocks in a call. */
static void set_options(int fd)
{
    struct timeval limit = { CALL_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

/* A connection to a local port on which nobody listens yet can be given that very port as its own, and so
 * connect to itself. */
static bool reached_itself(int fd)
{
    Address ours = { 0 }, theirs = { 0 };
    getsockname(fd, &ours.any, &(socklen_t){ sizeof ours });
    getpeername(fd, &theirs.any, &(socklen_t){ sizeof theirs });
    return ours.v4.sin_port == theirs.v4.sin_port &&
           (ours.any.sa_family == AF_INET ? ours.v4.sin_addr.s_addr == theirs.v4.sin_addr.s_addr
                                          : IN6_ARE_ADDR_EQUAL(&ours.v6.sin6_addr, &theirs.v6.sin6_addr));
}

static int call(const char *address, long port, const char **cause)
{
    struct addrinfo *found;
    g_autofree char *service = g_strdup_printf("%ld", port);
    int fd = -1,
        status = getaddrinfo(address, service, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (status != 0) {
        *cause = gai_strerror(status);
        return -1;
    }
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next) {
        fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0)
            set_options(fd);
        if (fd < 0 || connect(fd, each->ai_addr, each->ai_addrlen) != 0 || reached_itself(fd)) {
            *cause = g_strerror(errno == EINPROGRESS ? ETIMEDOUT : errno);
            fd_close(&fd);
        }
    }
    freeaddrinfo(found);
    return fd;
}

bool link_connect(Link *link, int peer, const char *address, long port, int rank, int size, Pool *pool,
                  Error **err)
{
    link->name = pool_printf(pool, "rank %d at %s", peer, address);
    const char *cause = "no answer";
    for (gulong pause = RETRY_MS;; pause = MIN(pause + RETRY_MS, 1000)) {
        watch_detail("calling %s, port %ld: %s", link->name, port, cause);
        if ((link->fd = call(address, port, &cause)) >= 0)
            break;
        g_usleep(pause * 1000);
    }
    watch_detail(NULL);
    Hello hello = { GREETING, .rank = rank, .size = size };
    g_strlcpy(hello.host, g_get_host_name(), sizeof hello.host);
    return link_exchange(link, &hello, sizeof hello, link, NULL, 0, err);
}

/* Tells the watchdog which ranks have yet to connect, and returns whether any have. */
static bool awaits_any(const Link *links, int rank, int size)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int missing = 0;
    for (int i = rank + 1; i < size; i++)
        if (!links[i].name && missing++ < MOST_NAMED)
            g_string_append_printf(names, "%s%d", missing > 1 ? ", " : "", i);
    if (missing > MOST_NAMED)
        g_string_append_printf(names, " and %d more", missing - MOST_NAMED);
    watch_detail(missing ? "no call yet from rank%s %s" : NULL, plural(missing), names->str);
    return missing;
}

bool link_accept_all(int listener, Link *links, int rank, int size, Pool *pool, Error **err)
{
    while (awaits_any(links, rank, size)) {
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && (errno == EINTR || errno == ECONNABORTED))
            continue;
        if (fd < 0)
            return error_errno(err, "cannot take another rank's call");
        set_options(fd);
        Hello hello;
        if (recv(fd, &hello, sizeof hello, MSG_WAITALL) != sizeof hello ||
            memcmp(hello.greeting, GREETING, sizeof GREETING) != 0) {
            close(fd);
            continue;
        }
        hello.host[sizeof hello.host - 1] = '\0';
        g_autofree char *host = text_excerpt(hello.host, sizeof hello.host);
        const char *name = pool_printf(pool, "rank %d on %s", hello.rank, host);
        if (hello.size != size || hello.rank <= rank || hello.rank >= size || links[hello.rank].name) {
            if (hello.size != size)
                error_set(err, "%s counts %d ranks, not %d", name, hello.size, size);
            else
                error_set(err, "%s is the second with that number", name);
            return error_hint(err, "give all the same WORLD_SIZE and -g, and each its own RANK");
        }
        links[hello.rank] = (Link){ fd, name };
        if (rank == 0)
            watch_rank(fd, name);
    }
    return true;
}

/* Takes the outcome of a send or a receive off LEFT. */
static bool advance(ssize_t moved, size_t *left, const Link *link, Error **err)
{
    if (moved > 0)
        *left -= (size_t)moved;
    if (moved > 0 || (moved < 0 && (errno == EAGAIN || errno == EINTR)))
        return true;
    watch_outlast_cause();
    error_set(err, RANK_ENDED, link->name);
    return error_hint(err, RANK_ENDED_HINT);
}

bool link_exchange(const Link *to, const void *out, size_t out_size, const Link *from, void *in,
                   size_t in_size, Error **err)
{
    bool slow = false;
    for (size_t unsent = out_size, unread = in_size;;) {
        if (unsent &&
            !advance(send(to->fd, (const char *)out + out_size - unsent, unsent, MSG_DONTWAIT | MSG_NOSIGNAL),
                     &unsent, to, err))
            return false;
        if (unread &&
            !advance(recv(from->fd, (char *)in + in_size - unread, unread, MSG_DONTWAIT), &unread, from, err))
            return false;
        if (!unsent && !unread)
            break;
        struct pollfd fds[] = { { unsent ? to->fd : -1, POLLOUT }, { unread ? from->fd : -1, POLLIN } };
        if (poll(fds, 2, SLOW_MS) == 0) {
            slow = true;
            watch_await((unread ? from : to)->name);
        }
    }
    if (slow)
        watch_detail(NULL);
    return true;
}
