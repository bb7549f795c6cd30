/* The kinds of output that a paste may hold. A new one is a PasteForm and a row in sections.c. */
#pragma once

#include "check/saved/pastes.h"

/* A line ends at a newline, and the rest of the text follows it. */
typedef struct {
    const char *const *tools;         /* the commands that print it */
    bool (*starts)(const char *line); /* LINE comes without its indentation */
    /* Whether a line that is not blank is part of it. LINE has lost as much indentation as the first had. */
    bool (*continues)(const char *line);
    /* TEXT is one such output, or several in a row. False if it holds nothing that is understood. */
    bool (*read)(Paste *paste, const char *text);
    bool strict; /* it objects to any line that it does not understand */
} PasteForm;

extern const PasteForm paste_smi_report, paste_smi_table, paste_smi_nvlinks, paste_rdma_listing, paste_lspci,
    paste_kubectl_table, paste_described_node;

/* Each adds what the paste has kept of those tools to SNAPSHOT. */
void paste_convert_rdma(Paste *paste, Snapshot *snapshot);
void paste_convert_pci(Paste *paste, Snapshot *snapshot);

/* Warns of RDMA devices that the Node OBJECT, which CLUSTER has taken, has and cannot give to pods. */
void paste_judge_rdma_resources(Cluster *cluster, const json_t *object);

/* The paste's machines as nvidia-smi showed them, of SmiReport. */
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
