/* Brings a pod's output, report and files to the run's directory. They come in its log, except for what does
 * not fit there, which is downloaded through pods/proxy. That is also the way by which "go" reaches the pod.
 * Where there are more pods than connections, they take turns, and each read of a log goes on from the last.
 */
#pragma once

#include "engine/kubernetes/archive-reader.h"
#include "kube/kube.h"

typedef struct Transfer Transfer;

typedef struct {
    bool ready;                      /* the shim waits at its barrier */
    long held_port;                  /* the port that the shim has reserved for its launcher, or 0 */
    const ArchiveContents *contents; /* the fullest whole archive so far, or NULL */
    bool complete;                   /* there are contents, and nothing more will come */
    bool stranded;  /* the log's archive was missed, and the shim cannot be asked for another */
    bool drained;   /* the log has been read to its end, or cannot be read */
    bool queued;    /* it waits for a turn, so its silence says nothing about the pod */
    double heard;   /* when anything last came */
    Error *blocked; /* why pods/proxy does not work, or NULL */
    Error *broken;  /* why the log cannot be read or kept, or NULL */
} TransferState;

/* BARRIER: the shim will say that it is ready. CHANGED is called from the main loop, and may free the
 * transfer. */
Transfer *transfer_new(Kube *kube, const char *pod, const char *token, bool barrier,
                       const ArchivePlaces *places, void (*changed)(void *data), void *data);
void transfer_free(Transfer *transfer);

const TransferState *transfer_state(const Transfer *transfer);

/* Starts or repeats whatever request is due. To be called often. POD_ENDED: its log will grow no more.
 * OVERDUE: it is about to be given up on, so once it has a turn it keeps it. */
void transfer_advance(Transfer *transfer, bool pod_ended, bool overdue);

/* The pod is known to have logged a report. A kubelet may serve the log before all of it is there, so one
 * that lacks the report is then read again for some seconds. */
void transfer_expect_report(Transfer *transfer);

void transfer_go(Transfer *transfer, const char *roster); /* which may be NULL, and is not copied */

/* Completes the log file. Returns whether it has all the output; if not, it says so and ends with the tail.
 */
bool transfer_finish_log(Transfer *transfer);
