/* One table of nccl-tests, and the samples and labels that it gives. nccl-tests.c fills it in from the
 * printed form, and nccl-json.c from the file of -J. */
#pragma once

#include "readers/formats.h"

enum { NCCL_HALF = 4 }; /* the usual number of cells in half a row */

typedef struct {
    double time, algbw, busbw;
    double wrong; /* NaN if it is not known */
    bool checked;
} NcclHalf;

typedef struct {
    long line; /* 0 when no row is open */
    double size, count;
    int element, halves;
    const char *type;
    char redop[8];
    bool rooted;
    long root;
    bool strayed; /* Its first half did not directly follow its start, and so may really be its second. */
    NcclHalf half[2];
} NcclRow;

typedef struct {
    ToolRun *run;
    /* Whether it has had "# nThread", the headings, and each of the footer's two lines. */
    bool begun, headed, bounded, averaged;
    bool closed; /* it has been given its transports */
    bool has_redop, has_root, counts_wrong;
    int width, check; /* the cells in half a row, and which of them is the check */
    int sides;        /* the halves in a row: rccl-tests can leave one out */
    bool in_place;    /* the only half is the in-place one */
    bool stamped;     /* a date and a time end each row */
    bool reported;    /* the tool itself has told of a failure */
    long ranks;
    double ranks_each;                /* in one process: its threads times their GPUs */
    json_t *hosts, *devices, *groups; /* sets */
    double peak, peak_algbw, wrong;
    NcclRow row, first, last;
} NcclTable;

typedef struct {
    const char *name;
    int size;
} NcclType;

/* Returns the longest type name that WORD starts with, or NULL. Other output may follow it without a
 * space. */
const NcclType *nccl_type_of(Word word);

void nccl_end_row(NcclTable *table);
void nccl_add_member(json_t *set, Word word);
void nccl_label_members(json_t *labels, const char *key, json_t *set);
void nccl_label_sizes(ToolRun *run, double least, double most);

/* Adds an environment variable to LABELS, unless it only says where to log, or differs for each job or
 * host. */
void nccl_label_variable(json_t *labels, Word name, Word value);

void nccl_judge_nothing(ToolRun *run);
void nccl_end_table(NcclTable *table, long line);
void nccl_begin_table(NcclTable *table, ToolLog *log, long line);
void nccl_label_options(NcclTable *table, double threads, double gpus, double aggregated, double graphs);
void nccl_name_program(NcclTable *table, Word program);

/* Adds a run to LOG for each such file that it holds. */
void nccl_read_json(ToolLog *log);
