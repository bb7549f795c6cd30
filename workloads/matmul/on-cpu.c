/* Multiplies on the CPU: C is cut into a tile for each worker, and each calls the CBLAS on its own.
 *
 * Workers are processes, not threads. A serial OpenBLAS may be built without locks, as Debian's is, and then
 * two threads now and again get the same work area and a wrong answer, for which we would blame the machine.
 */
#include "base/os/process.h"
#include "workloads/common/pages.h"
#include "workloads/common/placement.h"
#include "workloads/matmul/cblas.h"
#include "workloads/matmul/multiplier.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t pid;  /* 0 once reaped */
    int socket; /* a byte each way: start, and done */
} Worker;

typedef struct {
    Multiplier base;
    Team *team;
    Problem problem;
    const char *a, *b, *expected;
    char *c;
    GPtrArray *workers;
    atomic_size_t difference; /* an offset plus one, or 0 */
} OnCpu;

/* Tiles are as near to square as their number allows, since then the least of A and B is read twice. */
static Tile tile_of(size_t n, size_t index, size_t count)
{
    size_t across = 1;
    for (size_t factor = 2; factor * factor <= count; factor++)
        if (count % factor == 0)
            across = factor;
    size_t down = count / across, i = index / across, j = index % across;
    size_t row = n * i / down, column = n * j / across;
    return (Tile){ row, n * (i + 1) / down - row, column, n * (j + 1) / across - column };
}

static bool signal_peer(int socket)
{
    return TEMP_FAILURE_RETRY(send(socket, "", 1, MSG_NOSIGNAL)) == 1;
}

static bool await_peer(int socket)
{
    char byte;
    return TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;
}

static int reap(Worker *worker)
{
    int status = 0;
    kill(worker->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    worker->pid = 0;
    return status;
}

static void dismiss(void *data)
{
    Worker *worker = data;
    if (worker->pid > 0)
        reap(worker);
    close(worker->socket);
}

static bool hire(OnCpu *self, const Placement *placement, int index, Pool *pool)
{
    Tile tile = tile_of(self->problem.n, index, placement->threads);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    Worker *worker = pool_keep(pool, pool_alloc(pool, sizeof *worker), dismiss);
    *worker = (Worker){ fork(), ends[0] };
    if (worker->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        placement_bind(placement, index);
        while (await_peer(ends[1])) {
            cblas_multiply(&self->problem, tile, self->a, self->b, self->c);
            signal_peer(ends[1]);
        }
        _exit(0);
    }
    close(ends[1]);
    g_ptr_array_add(self->workers, worker);
    return worker->pid > 0;
}

static bool load(Multiplier *base, const Problem *problem, const void *a, const void *b, Pool *pool,
                 Error **err)
{
    OnCpu *self = (OnCpu *)base;
    self->problem = *problem;
    self->a = a;
    self->b = b;
    self->c = pages_new(pool, problem_output_size(problem), PAGES_SHARED, err);
    if (!self->c)
        return false;
    memset(self->c, 0xff, problem_output_size(problem));
    self->workers = pool_array(pool);
    int count = MIN(team_size(self->team), (int)problem->n);
    g_autoptr(Placement) placement = placement_new(count, err);
    if (!placement)
        return false;
    for (int i = 0; i < count; i++)
        if (!hire(self, placement, i, pool)) {
            error_errno(err, "cannot start worker %d of %d", i + 1, count);
            return error_hint(err, "lower --threads, or raise the limits on processes and files (ulimit)");
        }
    return true;
}

static bool multiply(Multiplier *base, G_GNUC_UNUSED size_t count, Error **err)
{
    OnCpu *self = (OnCpu *)base;
    EACH(Worker, worker, self->workers)
        signal_peer(worker->socket);
    EACH(Worker, worker, self->workers) {
        if (await_peer(worker->socket))
            continue;
        int status = reap(worker);
        g_autofree char *end =
            process_describe_end(WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0);
        error_set(err, "a worker ended with %s inside %s", end, base->library);
        return error_hint(err, "if memory did not run out, try another library with --blas, or another "
                               "kernel with OPENBLAS_CORETYPE");
    }
    return true;
}

static bool read_slot(Multiplier *base, G_GNUC_UNUSED size_t slot, size_t offset, void *to, size_t size,
                      G_GNUC_UNUSED Error **err)
{
    memcpy(to, ((OnCpu *)base)->c + offset, size);
    return true;
}

static bool expect(Multiplier *base, const void *product, G_GNUC_UNUSED Error **err)
{
    ((OnCpu *)base)->expected = product;
    return true;
}

static void compare_row(size_t row, G_GNUC_UNUSED int member, void *data)
{
    OnCpu *self = data;
    size_t size = problem_output_size(&self->problem) / self->problem.n, at = row * size;
    if (memcmp(self->c + at, self->expected + at, size) == 0) {
        memset(self->c + at, 0xff, size);
        return;
    }
    while (at + 1 < (row + 1) * size && self->c[at] == self->expected[at])
        at++;
    self->difference = at + 1;
}

static bool compare(Multiplier *base, G_GNUC_UNUSED size_t count, Difference *difference,
                    G_GNUC_UNUSED Error **err)
{
    OnCpu *self = (OnCpu *)base;
    self->difference = 0;
    team_share(self->team, self->problem.n, compare_row, self);
    *difference = (Difference){ .offset = self->difference - 1, .found = self->difference != 0 };
    return true;
}

Multiplier *multiplier_cblas(const char *file, Team *team, Pool *pool, Error **err)
{
    OnCpu *self = pool_alloc(pool, sizeof *self);
    self->base = (Multiplier){ .slots = 1,
                               .load = load,
                               .multiply = multiply,
                               .read = read_slot,
                               .expect = expect,
                               .compare = compare };
    self->team = team;
    return cblas_load(file, pool, &self->base.library, &self->base.kernel, err) ? &self->base : NULL;
}
