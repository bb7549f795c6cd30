/* The output of dmesg or journalctl, a syslog file, or the fabric manager's log. */
#include "check/health/kernel-log.h"
#include "check/saved/pastes.h"

#include <string.h>

static void convert(const char *text, Snapshot *snapshot)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (kernel_log_has_line(line)) {
            snapshot_add(snapshot, text, KEY_SAVED_LOG);
            return;
        }
    }
}

const PasteForm paste_log = { kernel_log_has_line, convert };
