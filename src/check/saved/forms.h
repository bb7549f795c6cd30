/* The kinds of output that a paste may hold. A new one is a PasteForm and a row in sections.c. */
#pragma once

#include "check/saved/pastes.h"

/* One kind of output. Each LINE that its functions get points into the whole text, and ends at a newline. */
typedef struct {
    const char *const *tools;         /* the commands that print it */
    bool (*starts)(const char *line); /* LINE comes without its indentation */
    /* Whether a non-blank LINE belongs to this output. The first line's indentation has been removed from
     * it. */
    bool (*continues)(const char *line);
    /* Reads TEXT, which is one such output or several in a row. Returns false if none of it is understood. */
    bool (*read)(Paste *paste, const char *text);
    bool strict; /* `read` reports any line that it does not understand */
} PasteForm;

extern const PasteForm paste_smi_report, paste_smi_table, paste_smi_nvlinks, paste_rdma_listing, paste_lspci,
    paste_kubectl_table, paste_described_node;

/* These add the paste's RDMA listings, and its lspci output, to SNAPSHOT as files of /sys. */
void paste_convert_rdma(Paste *paste, Snapshot *snapshot);
void paste_convert_pci(Paste *paste, Snapshot *snapshot);

/* Warns if the Node OBJECT, which is already in CLUSTER, has RDMA devices that it cannot give to pods. */
void paste_judge_rdma_resources(Cluster *cluster, const json_t *object);

/* Joins the paste's reports, tables and NVLink listings from nvidia-smi. Returns an array with one SmiReport
 * for each machine. */
GPtrArray *paste_join_gpus(Paste *paste);

static inline bool line_is_indented(const char *line)
{
    return *line == ' ' || *line == '\t';
}

/* The one of STARTS that LINE starts with, or NULL. */
static inline const char *line_start_among(const char *line, const char *const *starts)
{
    while (*starts && (*line != **starts || strncmp(line, *starts, strlen(*starts)) != 0))
        starts++;
    return *starts;
}
