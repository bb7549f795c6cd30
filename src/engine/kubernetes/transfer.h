/* Brings a pod's output, report and files to the run directory. They come through the pod's log, and whatever
 * does not fit there is downloaded through pods/proxy. "go" also reaches the pod through pods/proxy. With
 * more pods than connections, the pods take turns (kube/), and each read of a log resumes where the last one
 * stopped. */
#pragma once

#include "engine/kubernetes/archive-reader.h"
#include "kube/kube.h"

typedef struct Transfer Transfer;

typedef struct {
    bool ready;                      /* the shim waits at its barrier */
    long held_port;                  /* the port that the shim has reserved for its launcher, or 0 */
    const ArchiveContents *contents; /* the most complete archive received so far, or NULL */
    bool complete;                   /* there are contents, and nothing more will come */
    bool stranded; /* the log's archive was missed, and the shim cannot be asked for another */
    bool drained;  /* the log has been read to its end, or cannot be read */
    /* It is waiting for a connection, so its silence says nothing about the pod. */
    bool queued;
    double heard;   /* when anything last came */
    Error *blocked; /* why pods/proxy does not work, or NULL */
    Error *broken;  /* why the log cannot be read or kept, or NULL */
} TransferState;

/* BARRIER says that the shim will announce when it is ready. CHANGED is called from the main loop, and may
 * free the transfer. */
Transfer *transfer_new(Kube *kube, const char *pod, const char *token, bool barrier,
                       const ArchivePlaces *places, void (*changed)(void *data), void *data);
void transfer_free(Transfer *transfer);

const TransferState *transfer_state(const Transfer *transfer);

/* Starts or repeats whatever request is due, and should be called often. POD_ENDED says that the log will
 * grow no more. OVERDUE says that the pod is about to be given up on, so the transfer keeps its connection
 * once it gets one. */
void transfer_advance(Transfer *transfer, bool pod_ended, bool overdue);

/* Says that the pod is known to have logged a report. A kubelet may serve the log before all of it is
 * written, so a log that lacks the report is then reread for some seconds. */
void transfer_expect_report(Transfer *transfer);

void transfer_go(Transfer *transfer, const char *roster); /* ROSTER may be NULL, and is not copied */

/* Completes the log file, and returns whether it has all the output. If it does not, a note and the output's
 * tail are appended. */
bool transfer_finish_log(Transfer *transfer);
