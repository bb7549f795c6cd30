#include "shim/net/listener.h"

#include "shim/protocol.h"
#include "shim/wire.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { REQUEST_MOST = ROSTER_MOST + 16384, REQUEST_S = 2, STALL_S = 30 };

int listener_reserve(int *port)
{
    struct sockaddr_in6 six = { .sin6_family = AF_INET6 };
    struct sockaddr_in four = { .sin_family = AF_INET };
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool both = fd >= 0;
    if (both)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
    else
        fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr *address = both ? (struct sockaddr *)&six : (struct sockaddr *)&four;
    socklen_t size = both ? sizeof six : sizeof four;
    if (fd < 0)
        return -1;
    if (bind(fd, address, size) != 0 || getsockname(fd, address, &size) != 0) {
        close(fd);
        return -1;
    }
    *port = ntohs(both ? six.sin6_port : four.sin_port);
    return fd;
}

int listener_open(int *port)
{
    int fd = listener_reserve(port);
    if (fd < 0 || listen(fd, SOMAXCONN) == 0)
        return fd;
    close(fd);
    return -1;
}

static char head[REQUEST_MOST]; /* of the last request */

static void read_head(int fd)
{
    *head = '\0';
    time_t deadline = time(NULL) + REQUEST_S;
    for (size_t size = 0; size < REQUEST_MOST - 1 && !strstr(head, "\r\n\r\n") && time(NULL) <= deadline;) {
        ssize_t n = read(fd, head + size, REQUEST_MOST - 1 - size);
        if (n <= 0)
            return;
        size += (size_t)n;
        head[size] = '\0';
    }
}

/* Compares in constant time, so that the timing of a reply does not give the token away. */
static bool has_token(const char *token)
{
    const char *given = strcasestr(head, "\r\n" WIRE_HEADER);
    if (!given)
        return false;
    given += strlen("\r\n" WIRE_HEADER);
    size_t length = strlen(token);
    if (strcspn(given, "\r") != length)
        return false;
    int differences = 0;
    for (size_t i = 0; i < length; i++)
        differences |= given[i] ^ token[i];
    return !differences;
}

int listener_answer(int listener, const char *token, const char *path)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ REQUEST_S }, sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ STALL_S }, sizeof(struct timeval));
    char wanted[64];
    read_head(fd);
    int length = snprintf(wanted, sizeof wanted, "GET %s", path);
    bool welcome =
        has_token(token) && strncmp(head, wanted, (size_t)length) == 0 && strchr(" ?", head[length]);
    dprintf(fd, "HTTP/1.1 %s\r\nContent-Type: application/octet-stream\r\nConnection: close\r\n\r\n",
            welcome ? "200 OK" : "403 Forbidden");
    if (welcome)
        return fd;
    close(fd);
    return -1;
}

const char *listener_query(void)
{
    char *query = head + strcspn(head, "?\r");
    if (*query++ != '?')
        return "";
    query[strcspn(query, " \r\n")] = '\0';
    return query;
}
