#include "check/saved/pastes.h"

static const PasteForm *const forms[] = {
    &paste_log,
    NULL,
};

bool paste_starts(const char *line)
{
    for (const PasteForm *const *form = forms; *form; form++)
        if ((*form)->starts(line))
            return true;
    return false;
}

Snapshot *paste_read(const char *text)
{
    Snapshot *snapshot = snapshot_new();
    for (const PasteForm *const *form = forms; *form; form++)
        (*form)->convert(text, snapshot);
    snapshot_sort(snapshot);
    return snapshot;
}
