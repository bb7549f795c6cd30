/* Stands in for perftest's ib_write_bw, ib_write_lat, ib_send_bw and ib_send_lat. The options, messages and
 * tables are those of perftest 4.5. A client really calls its server over TCP, but no traffic flows and no
 * time passes. The device must be in $SEATRIAL_SYSROOT/sys/class/infiniband. Its figures come from the node's
 * description (../node/node.h), in [nic NAME] or [nic]:
 *
 *     loopback     Gb/s to itself (97% of the port's rate)
 *     wire         Gb/s to or from any other NIC (likewise); the slower end and the fabric's factor decide
 *     send         a further limit on what it sends to another NIC
 *     latency      in microseconds (1.7); the mean of the two ends, and what the fabric adds
 *     fabric       any word; NICs with different ones cannot reach each other
 *     fault        hang, completion (a completion with an error), open (the device does not open), memlock
 *                  (memory cannot be registered), or clock (the table is all zeros, as when perftest cannot
 *                  tell the CPU's frequency)
 *     wire_fault   hang or completion, but not in loopback */
#include "tests/stand-ins/node/node.h"

#include <getopt.h>
#include <math.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RULE "---------------------------------------------------------------------------------------\n"

/* What each end tells the other. */
typedef struct {
    char node[64], device[64], fabric[32], fault[16], wire_fault[16];
    double loopback, wire, send, latency;
    long size, queue_pairs;
    int gid_index;
    bool ethernet, reversed, timing_latency;
} End;

static struct {
    const char *device, *port, *connection, *server;
    long ib_port, size, queue_pairs, depth, iterations, seconds, gid_index;
    int gigabits, reversed, ipv6;
    bool latency, sends;
} given = {
    .port = "18515", .connection = "RC", .ib_port = 1, .queue_pairs = 1, .depth = 128, .gid_index = -1
};

static G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    exit(1);
}

static void parse(int argc, char **argv)
{
    static const struct option options[] = {
        { "report_gbits", no_argument, &given.gigabits, 1 },
        { "reversed", no_argument, &given.reversed, 1 },
        { "ipv6-addr", no_argument, &given.ipv6, 1 },
        { "pkey_index", required_argument },
        { "tclass", required_argument },
        { 0 },
    };
    given.latency = g_str_has_suffix(argv[0], "_lat");
    given.sends = strstr(argv[0], "ib_send_");
    given.size = given.latency ? 2 : 65536;
    given.iterations = given.latency ? 1000 : 5000;
    long *numbers[] = {
        ['i'] = &given.ib_port, ['s'] = &given.size,      ['q'] = &given.queue_pairs, ['t'] = &given.depth,
        ['D'] = &given.seconds, ['x'] = &given.gid_index, ['n'] = &given.iterations
    };
    for (int letter; (letter = getopt_long(argc, argv, "d:i:s:q:t:n:D:x:c:p:FN", options, NULL)) != -1;) {
        if (letter == '?')
            die(" Invalid Command or flag.\n Parser function exited with Error\n");
        given.device = letter == 'd' ? optarg : given.device;
        given.port = letter == 'p' ? optarg : given.port;
        given.connection = letter == 'c' ? optarg : given.connection;
        if (numbers[letter])
            *numbers[letter] = strtol(optarg, NULL, 10);
    }
    given.server = argv[optind];
    if (given.iterations < 5)
        die(" Iteration num should be between 5 and 100000000\n Parser function exited with Error\n");
    if (strcmp(given.connection, "SRD") == 0 && !given.sends)
        die(" SRD connection only possible in SEND/READ verbs\n");
}

/* Empty if there is no such file. */
static const char *port_file(const char *name)
{
    static char text[128];
    g_autofree char *path =
        g_strdup_printf("%s/sys/class/infiniband/%s/ports/%ld/%s", g_getenv("SEATRIAL_SYSROOT") ?: "",
                        given.device, given.ib_port, name);
    g_autofree char *content = NULL;
    g_strlcpy(text, g_file_get_contents(path, &content, NULL, NULL) ? content : "", sizeof text);
    return text;
}

static End open_device(void)
{
    if (!given.device || !*port_file("state"))
        die("IB device %s not found\n Unable to find the Infiniband/RoCE device\n", given.device ?: "");
    if (*port_file("state") != '4')
        die(" Port number %ld state is Down\n Couldn't set the link layer\n Couldn't get context for the "
            "device\n",
            given.ib_port);
    g_autofree char *group = g_strconcat("nic ", given.device, NULL);
    double healthy = 0.97 * strtod(port_file("rate"), NULL);
    End end = { .loopback = stand_in_number(NULL, group, "loopback", healthy),
                .wire = stand_in_number(NULL, group, "wire", healthy),
                .send = stand_in_number(NULL, group, "send", INFINITY),
                .latency = stand_in_number(NULL, group, "latency", 1.7),
                .size = given.size,
                .queue_pairs = given.queue_pairs,
                .gid_index = (int)given.gid_index,
                .ethernet = g_str_has_prefix(port_file("link_layer"), "Ethernet"),
                .reversed = given.reversed,
                .timing_latency = given.latency };
    g_strlcpy(end.node, stand_in_node() ?: "", sizeof end.node);
    g_strlcpy(end.device, given.device, sizeof end.device);
    g_strlcpy(end.fabric, stand_in_text(NULL, group, "fabric", ""), sizeof end.fabric);
    g_strlcpy(end.fault, stand_in_text(NULL, group, "fault", ""), sizeof end.fault);
    g_strlcpy(end.wire_fault, stand_in_text(NULL, group, "wire_fault", ""), sizeof end.wire_fault);
    if (strcmp(end.fault, "open") == 0)
        die(" Couldn't get context for the device\n");
    return end;
}

/* The client calls once, and the server takes one call. */
static int meet(void)
{
    struct addrinfo *found,
        hints = { given.server ? 0 : AI_PASSIVE, given.ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM };
    if (getaddrinfo(given.server, given.port, &hints, &found) != 0)
        die("Problem in resolving basic address and port\n Unable to init the socket connection\n");
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    if (given.server) {
        if (connect(fd, found->ai_addr, found->ai_addrlen) != 0)
            die("Couldn't connect to %s:%s\n Unable to init the socket connection\n", given.server,
                given.port);
    } else {
        fputs("\n************************************\n* Waiting for client to connect... *\n"
              "************************************\n",
              stdout);
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
        if (bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, 1) != 0)
            die("Couldn't listen to port %s\n Unable to init the socket connection\n", given.port);
        int listener = fd;
        fd = accept(listener, NULL, NULL);
        close(listener);
    }
    freeaddrinfo(found);
    return fd;
}

static void exchange(int fd, const void *ours, void *theirs, size_t size)
{
    if (send(fd, ours, size, MSG_NOSIGNAL) != (ssize_t)size ||
        recv(fd, theirs, size, MSG_WAITALL) != (ssize_t)size)
        die("ethernet_read_keys: Couldn't read remote address\n Unable to read to socket/rdma_cm\n"
            " Failed to exchange data between server and clients\n");
}

static void print_heading(const End *own)
{
    printf(RULE "                    %s %s Test\n", given.sends ? "Send" : "RDMA_Write",
           given.latency ? "Latency" : "BW");
    printf(
        " Dual-port       : OFF\t\tDevice         : %s\n Number of qps   : %ld\t\tTransport type : IB\n"
        " Connection type : %s\t\tUsing SRQ      : OFF\n TX depth        : %ld\n Mtu             : 4096[B]\n"
        " Link type       : %s\n",
        given.device, given.queue_pairs, given.connection, given.latency ? 1 : given.depth,
        own->ethernet ? "Ethernet" : "IB");
    if (given.gid_index >= 0)
        printf(" GID index       : %ld\n", given.gid_index);
    fputs(" rdma_cm QPs\t : OFF\n Data ex. method : Ethernet\n" RULE, stdout);
    const char *unit = given.gigabits ? "Gb" : "MB";
    if (given.latency)
        puts(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
             "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
    else
        printf(" #bytes     #iterations    BW peak[%s/sec]    BW average[%s/sec]   MsgRate[Mpps]\n", unit,
               unit);
}

static bool has_fault(const End *end, const char *fault, bool loopback)
{
    return strcmp(end->fault, fault) == 0 || (!loopback && strcmp(end->wire_fault, fault) == 0);
}

static G_GNUC_NORETURN void fail_completion(int status, int syndrome)
{
    die(" Completion with error at client\n Failed status %d: wr_id 0 syndrom 0x%x\nscnt=128, ccnt=0\n"
        " Failed to complete run_iter_bw function successfully\n",
        status, syndrome);
}

/* The sender's figure, in Gb/s or microseconds. */
static double measure(const End *own, const End *other)
{
    bool loopback = strcmp(own->node, other->node) == 0 && strcmp(own->device, other->device) == 0;
    StandInWire wire = loopback || !*own->node ? (StandInWire){ 1 } : stand_in_wire(own->node, other->node);
    while (has_fault(own, "hang", loopback) || has_fault(other, "hang", loopback))
        pause();
    if (has_fault(own, "completion", loopback) || has_fault(other, "completion", loopback))
        fail_completion(11, 0x89);
    if (strcmp(own->fabric, other->fabric) != 0 || own->ethernet != other->ethernet || wire.factor <= 0)
        fail_completion(12, 0x81);
    if (has_fault(own, "clock", true)) {
        fputs("Correlation coefficient r^2: 0.85761 < 0.9\n", stderr);
        return 0;
    }
    if (given.latency)
        return ((own->latency + other->latency) / 2 + wire.latency) * g_random_double_range(0.99, 1.01);
    return (loopback ? own->loopback : fmin(fmin(own->wire, other->wire), own->send) * wire.factor) *
           g_random_double_range(0.997, 1.003);
}

static void print_row(double figure)
{
    double messages = figure * 1e9 / 8 / (double)given.size;
    if (given.latency)
        printf(" %-7ld %ld          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f "
               "\t\t%-7.2f\n",
               given.size, given.iterations, 0.96 * figure, 4 * figure, figure, 1.01 * figure, 0.03 * figure,
               1.2 * figure, 3 * figure);
    else
        printf(" %-7ld    %-10.0f       %-7.2f            %-7.2f\t\t   %-7.6f\n", given.size,
               given.seconds ? messages * (double)given.seconds
                             : (double)(given.iterations * given.queue_pairs),
               0.0, given.gigabits ? figure : figure * 1e9 / (8 << 20), messages / 1e6);
    fputs(RULE, stdout);
}

int main(int argc, char **argv)
{
    parse(argc, argv);
    End own = open_device(), other;
    int fd = meet();
    exchange(fd, &own, &other, sizeof own);
    if (own.size != other.size || own.queue_pairs != other.queue_pairs || own.reversed != other.reversed ||
        own.timing_latency != other.timing_latency)
        die(" Failed to negotiate parameters\n");
    if (has_fault(&own, "memlock", true))
        die("Couldn't allocate MR\nfailed to create mr\nFailed to create MR\n Couldn't create IB "
            "resources\n");
    if (g_str_has_prefix(given.device, "efa") && strcmp(given.connection, "SRD") != 0)
        die("Unable to create QP.\nFailed to create QP.\n Couldn't create IB resources\n");
    print_heading(&own);
    bool sender = (given.server != NULL) != given.reversed;
    double figure = sender ? measure(&own, &other) : 0, theirs;
    exchange(fd, &figure, &theirs, sizeof figure);
    print_row(sender ? figure : theirs);
    return 0;
}
