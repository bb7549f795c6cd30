#include "cli/common/snapshots.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "cli/common/progress.h"
#include "run/health.h"

enum { NODES_AT_ONCE = 256, QUEUE_SECONDS = 120 };

/* Makes a temporary run directory. The current directory is tried first, because Slurm's nodes must be able
 * to see it. */
static char *make_directory(Error **err)
{
    const char *const parents[] = { ".", g_get_tmp_dir() };
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *dir = g_build_filename(parents[i], "seatrial-snapshots-XXXXXX", NULL);
        if (g_mkdtemp_full(dir, 0777))
            return g_steal_pointer(&dir);
    }
    error_errno(err, "cannot make a directory for the snapshots, here or in %s", g_get_tmp_dir());
    error_hint(err, "run this in a directory that you can write in");
    return NULL;
}

static bool take_in(const char *dir, const Suite *suite, const SnapshotRequest *request, Error **err)
{
    g_autoptr(Run) run = run_create(dir, suite, NULL, err);
    if (!run)
        return false;
    g_autoptr(Progress) progress = progress_new(run->record);
    RunObserver observer = progress_observer(progress);
    if (!run_take_snapshots(run, request->needs, &observer, err))
        return false;
    EACH(const Case, snapshot, run->record->snapshots)
        if (!interrupt_signal())
            request->take(run_read_snapshot(run, snapshot), request->data);
    return true;
}

bool command_take_snapshots(const SnapshotRequest *request, Error **err)
{
    Suite suite = *request->suite;
    suite.engine.parallel = MAX(suite.engine.parallel, NODES_AT_ONCE);
    suite.engine.kubernetes.setup = NULL; /* a snapshot must install nothing on the nodes */
    if (!(suite.engine.kubernetes.queue_timeout > 0))
        suite.engine.kubernetes.queue_timeout = QUEUE_SECONDS;
    g_autofree char *dir = make_directory(err);
    bool taken = dir && take_in(dir, &suite, request, err);
    if (dir)
        file_remove_tree(dir, NULL);
    return taken;
}
