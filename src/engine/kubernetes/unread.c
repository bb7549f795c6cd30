#include "engine/kubernetes/unread.h"

#include <stddef.h>

/* A key is removed at any depth. So a node selector loses any label that has one of these names, which can
 * only make the advice for an unschedulable pod less exact. */
// clang-format off
#define OF_ANY_OBJECT \
    "managedFields", "ownerReferences", "annotations", "finalizers", "generateName", "creationTimestamp", \
    "apiVersion", "lastProbeTime", "lastTransitionTime", "observedGeneration"
#define OF_POD_SPECS \
    "command", "args", "volumes", "affinity", "securityContext", "imagePullPolicy", "readOnly", \
    "terminationMessagePath", "terminationMessagePolicy", "terminationGracePeriodSeconds", \
    "activeDeadlineSeconds", "automountServiceAccountToken", "enableServiceLinks", "tolerationSeconds", \
    "dnsPolicy", "preemptionPolicy", "schedulerName", "serviceAccount", "serviceAccountName"

const char *const unread_of_jobs[] = { OF_ANY_OBJECT, "spec", "uncountedTerminatedPods", NULL };
const char *const unread_of_left_jobs[] = { OF_ANY_OBJECT, OF_POD_SPECS, "volumeMounts", "tolerations", NULL };
const char *const unread_of_pods[] = {
    OF_ANY_OBJECT, OF_POD_SPECS, "env", "podIPs", "hostIP", "hostIPs", "allocatedResources", "user", "qosClass",
    "recursiveReadOnly", "restartCount", "startTime", NULL,
};
const char *const unread_of_events[] = {
    OF_ANY_OBJECT, "source", "namespace", "firstTimestamp", "lastTimestamp", "eventTime", "count",
    "reportingComponent", "reportingInstance", NULL,
};
// clang-format on
