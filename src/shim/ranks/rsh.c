#include "shim/ranks/rsh.h"

#include "base/os/exit-code.h"
#include "base/os/small-files.h"
#include "model/ranks.h"
#include "shim/protocol.h"
#include "shim/ranks/rank.h"
#include "shim/ranks/siphash.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    CHALLENGE = 16,
    COMMAND_MOST = 120 << 10, /* what sh -c can take */
    CALLERS_MOST = 64,
    CONNECT_S = 20,
    GREETING_S = 120, /* the server answers only once it has had its own "go" */
    PROOF_S = 10,
};

typedef struct __attribute__((packed)) {
    uint32_t length;
    uint64_t proof;
} RshRequest;

static char secret[SECRET_LENGTH + 1];
static char message[CHALLENGE + COMMAND_MOST + 1]; /* what is signed */

void rsh_take_secret(void)
{
    char *given = getenv(SECRET_VARIABLE);
    if (given) {
        snprintf(secret, sizeof secret, "%s", given);
        explicit_bzero(given, strlen(given)); /* hides it from /proc/PID/environ too */
        unsetenv(SECRET_VARIABLE);
    }
}

bool rsh_has_secret(void)
{
    errno = ENOKEY;
    return strspn(secret, "0123456789abcdef") == SECRET_LENGTH;
}

bool rsh_save_secret(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && file_write_all(fd, secret, strlen(secret)) && close(fd) == 0;
}

void rsh_load_secret(const char *path)
{
    read_small(secret, sizeof secret, "%s", path);
}

static uint64_t sign(size_t length)
{
    char half[SECRET_LENGTH / 2 + 1] = "";
    memcpy(half, secret, SECRET_LENGTH / 2);
    uint64_t key[] = { strtoull(half, NULL, 16), strtoull(secret + SECRET_LENGTH / 2, NULL, 16) };
    return htole64(siphash(key, message, CHALLENGE + length));
}

static bool receive(int fd, void *bytes, size_t size)
{
    errno = ECONNRESET;
    return !size || recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void set_patience(int fd, int option, int seconds)
{
    setsockopt(fd, SOL_SOCKET, option, &(struct timeval){ seconds }, sizeof(struct timeval));
}

/* A static program cannot look names up, so hosts are addresses. */
static int dial(const Peer *peer)
{
    struct sockaddr_in four = { AF_INET, htons((uint16_t)peer->port) };
    struct sockaddr_in6 six = { AF_INET6, four.sin_port };
    bool is_four = inet_pton(AF_INET, peer->host, &four.sin_addr) == 1;
    errno = EDESTADDRREQ;
    if (!is_four && inet_pton(AF_INET6, peer->host, &six.sin6_addr) != 1)
        return -1;
    int fd = socket(is_four ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    set_patience(fd, SO_SNDTIMEO, CONNECT_S);
    set_patience(fd, SO_RCVTIMEO, GREETING_S);
    if (connect(fd, is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six,
                is_four ? sizeof four : sizeof six) == 0 &&
        receive(fd, message, CHALLENGE))
        return fd;
    int error = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
    close(fd);
    errno = error;
    return -1;
}

int rsh_call(const Peer *peer, const char *command)
{
    size_t length = strlen(command);
    errno = E2BIG;
    int fd = length > COMMAND_MOST ? -1 : dial(peer), last = -1;
    if (fd < 0) {
        fprintf(stderr, RSH_COMPLAINT "%s cannot be reached on port %d: %s]\n", peer->host, peer->port,
                strerror(errno));
        return RSH_FAILED;
    }
    memcpy(message + CHALLENGE, command, length + 1);
    RshRequest request = { htole32((uint32_t)length), sign(length) };
    send(fd, &request, sizeof request, MSG_NOSIGNAL | MSG_MORE * !!length);
    send(fd, command, length, MSG_NOSIGNAL);
    set_patience(fd, SO_RCVTIMEO, length ? 0 : GREETING_S); /* a command has the workload's deadline */
    unsigned char chunk[4096];
    for (ssize_t n; (n = read(fd, chunk, sizeof chunk)) > 0; last = chunk[n - 1]) {
        if (last >= 0)
            file_write_all(STDOUT_FILENO, &(char){ (char)last }, 1);
        file_write_all(STDOUT_FILENO, chunk, (size_t)n - 1);
    }
    close(fd);
    if (last >= 0)
        return last;
    fprintf(stderr, RSH_COMPLAINT "%s refused the command, or went away]\n", peer->host);
    return RSH_FAILED;
}

/* Splits the last statement of LINE into words, for an image that has no shell. mpirun sends quoted words,
 * perhaps after statements that set paths. Those can be skipped, because the paths are already the same on
 * every node. */
static char **split_last_statement(char *line)
{
    char **words = calloc(strlen(line) / 2 + 2, sizeof *words), *out = line, quote = 0;
    size_t count = 0;
    for (bool in_word = false; *line; line++) {
        char c = *line;
        if (!quote && strchr(" ;()", c)) {
            if (in_word)
                *out++ = '\0';
            in_word = false;
            count = c == ';' ? 0 : count;
            continue;
        }
        if (!in_word)
            words[count++] = out;
        in_word = true;
        if (quote ? c == quote : c == '"' || c == '\'')
            quote = quote ? 0 : c;
        else
            *out++ = c;
    }
    *out = '\0';
    words[count] = NULL;
    return words;
}

static int run(int caller, char *command)
{
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(caller, STDOUT_FILENO);
        dup2(caller, STDERR_FILENO);
        rank_execute((char *[]){ "/bin/sh", "-c", command, NULL });
        char **words = split_last_statement(command);
        fprintf(stderr, "cannot run '%s': %s\n", *words ?: "",
                strerror(*words ? rank_execute(words) : ENOENT));
        _exit(127);
    }
    return pid > 0 && waitpid(pid, &status, 0) > 0 ? exit_code_of(status) : RSH_FAILED;
}

/* Each caller is served in a process of its own, so that a silent one does not hold up the others. Returns
 * whether the work is done. */
static bool serve_caller(int caller, int *commands)
{
    RshRequest request;
    char *command = message + CHALLENGE;
    alarm(PROOF_S);
    if (getrandom(message, CHALLENGE, 0) != CHALLENGE || !file_write_all(caller, message, CHALLENGE) ||
        !receive(caller, &request, sizeof request))
        return false;
    size_t length = le32toh(request.length);
    if (length > COMMAND_MOST || !receive(caller, command, length) || sign(length) != request.proof) {
        fputs("[seatrial: turned away a caller that does not have the run's secret]\n", stderr);
        return false;
    }
    alarm(0);
    *commands += length > 0;
    command[length] = '\0';
    file_write_all(caller, &(char){ (char)(length ? run(caller, command) : 0) }, 1);
    shutdown(caller, SHUT_WR); /* a daemon may have kept it open */
    return !length;
}

static void wake_up(__attribute__((unused)) int signal)
{
}

int rsh_serve(int listener)
{
    int *commands = mmap(NULL, sizeof *commands, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t none;
    sigemptyset(&none);
    signal(SIGCHLD, wake_up);
    for (int callers = 0, status; commands != MAP_FAILED;) {
        for (; waitpid(-1, &status, WNOHANG) > 0; callers--)
            if (status == 0)
                return *commands;
        if (ppoll(&(struct pollfd){ listener, POLLIN }, callers < CALLERS_MOST, NULL, &none) <= 0)
            continue;
        int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (caller < 0)
            continue;
        pid_t pid = fork();
        if (pid == 0)
            _exit(!serve_caller(caller, commands));
        callers += pid > 0;
        close(caller);
    }
    return 0;
}
