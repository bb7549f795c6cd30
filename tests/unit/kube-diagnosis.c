/* States that the lab's cluster cannot be brought into: they need cgroup v2, a GPU stack, or OpenShift. */
#include "base/data/yaml.h"
#include "base/text.h"
#include "engine/kubernetes/diagnosis.h"

#include <math.h>

static json_t *parse(const char *yaml)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) node = yaml ? yaml_parse("fixture", yaml, YAML_STRICT, problems) : NULL;
    g_assert_cmpuint(problems->errors, ==, 0);
    return node ? yaml_node_to_json(node) : NULL;
}

#define WORKLOAD(state) "containerStatuses: [{name: workload, image: i, state: " state "}]"
#define WAITING(reason, message)                                                                             \
    "{status: {" WORKLOAD("{waiting: {reason: " reason ", message: '" message "'}}") "}}"
#define BACK_OFF "Back-off pulling image \"i\""
#define SIDECAR(ended)                                                                                       \
    "{spec: {initContainers: [{name: s, restartPolicy: Always}]}, status: {" WORKLOAD(                       \
        "{terminated: {containerID: c, finishedAt: T5, exitCode: 0}}") ", initContainerStatuses: [{name: "   \
                                                                       "s, state: {terminated: {exitCode: "  \
                                                                       "1, finishedAt: " ended "}}}]}}"

typedef struct {
    const char *name, *pod, *event;
    Outcome outcome;
    enum { AT_ONCE, LATER, NEVER } counts;
    const char *message, *hint;
} Row;

static const Row rows[] = {
    { "whole-container-is-killed-for-memory",
      "{spec: {containers: [{name: workload, resources: {limits: {memory: 1Gi}}}]}, status: {" WORKLOAD(
          "{terminated: {containerID: c, reason: OOMKilled}}") "}}",
      NULL, OUTCOME_OOM, AT_ONCE, "ran out of memory at its limit of 1Gi", "resources.memory" },
    { "exit-137-alone-is-not-out-of-memory",
      "{status: {" WORKLOAD("{terminated: {containerID: c, reason: Error, exitCode: 137}}") "}}", NULL,
      OUTCOME_LOST, AT_ONCE, "no report (Error, exit code 137)", "restarted" },
    { "device-plugin-fails-at-admission",
      "{spec: {nodeName: n1}, status: {phase: Failed, reason: UnexpectedAdmissionError, message: no healthy "
      "devices present}}",
      NULL, OUTCOME_UNSTARTED, AT_ONCE, "n1 refused the pod: UnexpectedAdmissionError: no healthy devices",
      "device plugin" },
    { "cdi-spec-is-stale",
      "{status: {" WORKLOAD(
          "{waiting: {reason: CreateContainerError, message: unresolvable CDI devices}}") "}}",
      NULL, OUTCOME_UNSTARTED, AT_ONCE, "unresolvable CDI devices", "CDI spec" },
    { "nvidia-runtime-is-missing", "{}",
      "{type: Warning, reason: FailedCreatePodSandBox, message: no runtime for nvidia is configured}",
      OUTCOME_UNSTARTED, AT_ONCE, "no runtime for nvidia", "pod.runtime_class" },
    { "preemption",
      "{status: {conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]}}",
      NULL, OUTCOME_LOST, AT_ONCE, "was preempted", "priorityClassName" },
    { "openshift-refuses-the-user", NULL,
      "{reason: FailedCreate, message: 'pods x is forbidden: unable to validate against any security context "
      "constraint'}",
      OUTCOME_UNSTARTED, AT_ONCE, "create the pod: unable to validate", "leave pod.user unset" },
    { "throttled-pull-gets-more-tries",
      "{status: {" WORKLOAD("{waiting: {reason: ErrImagePull, message: toomanyrequests}}") "}}", NULL,
      OUTCOME_UNSTARTED, LATER, "cannot pull the image i", "" },
    { "throttled-pull-in-the-words-of-1.32",
      WAITING("ImagePullBackOff", BACK_OFF ": ErrImagePull: pull QPS exceeded"), NULL, OUTCOME_UNSTARTED,
      LATER, "QPS", "is busy" },
    { "back-off-with-no-known-cause-waits-for-the-next-try", WAITING("ImagePullBackOff", BACK_OFF), NULL,
      OUTCOME_UNSTARTED, LATER, "Back-off", "image check" },
    { "pull-that-is-under-way-again-is-not-given-up", WAITING("ErrImagePull", "pull QPS exceeded"),
      "{reason: Pulling}", OUTCOME_UNSTARTED, NEVER, "QPS", "" },
    { "name-of-a-missing-image-is-no-cause",
      WAITING("ErrImagePull", "failed to resolve \"timeout\": r.org:503/qps/timeout:1: not found"),
      "{reason: Pulling}", OUTCOME_UNSTARTED, AT_ONCE, "not found", "image check" },
    { "job-controller-meets-a-quota-conflict", NULL,
      "{reason: FailedCreate, message: 'Error creating: Operation cannot be fulfilled on resourcequotas'}",
      OUTCOME_UNSTARTED, LATER, "resourcequotas", "" },
    { "busy-node-is-waited-for",
      "{status: {conditions: [{type: PodScheduled, reason: Unschedulable, message: '1 Insufficient cpu. "
      "preemption: none'}]}}",
      NULL, OUTCOME_UNSTARTED, LATER, "says: 1 Insufficient cpu", "wait until the nodes are free" },
    { "slow-kubelet-is-no-failed-mount", "{}",
      "{type: Warning, reason: FailedMount, message: 'failed to sync configmap cache: timed out'}",
      OUTCOME_UNSTARTED, NEVER, "cannot mount", "" },
    { "sidecar-that-died-first-counts", SIDECAR("T4"), NULL, OUTCOME_FAILED, AT_ONCE,
      "sidecar 's' ended with exit code 1", "" },
    { "sidecar-that-was-stopped-does-not", SIDECAR("T5"), NULL, OUTCOME_LOST, AT_ONCE, "ended with no report",
      "" },
};

static void test_row(const void *data)
{
    const Row *row = data;
    json_auto_t *pod = parse(row->pod), *event = parse(row->event);
    g_auto(Trouble) trouble = diagnose(&(PodEvidence){ .pod = pod, .event = event });
    g_assert_nonnull(trouble.kind);
    g_assert_cmpint(trouble.outcome, ==, row->outcome);
    g_assert_cmpint(isinf(trouble.patience) ? NEVER
                    : trouble.patience > 5  ? LATER
                                            : AT_ONCE,
                    ==, row->counts);
    g_assert_nonnull(strstr(trouble.error->message, row->message));
    g_assert_nonnull(strstr(trouble.error->hint, row->hint));
}

#define NODE(name, spec, memory)                                                                             \
    "{metadata: {name: " name "}, spec: " spec                                                               \
    ", status: {conditions: [{type: Ready, status: 'True'}], allocatable: {memory: " memory "}}}"
#define SMALL(name) NODE(name, "{}", "1536Mi") ","

static void test_alike_nodes_are_grouped(void)
{
    json_auto_t *spec = parse("{tolerations: [{key: gpu, operator: Exists}], containers: [{resources: "
                              "{requests: {memory: 2Gi}}}]}");
    json_auto_t *nodes = parse("[" SMALL("a") SMALL("b") SMALL("c") SMALL("d") NODE(
        "e", "{taints: [{key: team, value: x, effect: NoSchedule}]}",
        "4Gi") "," NODE("f", "{taints: [{key: gpu, value: present, effect: NoSchedule}]}", "4Gi") "]");
    Misfit fit = misfit_explain(spec, nodes);
    g_autofree char *text = fit.text;
    g_assert_false(fit.hopeless);
    g_assert_cmpstr(text, ==,
                    "a, b, c and 1 more: each has 1.50 GiB memory of the 2 GiB asked for; e has the taint "
                    "team=x:NoSchedule; "
                    "f would fit, but is busy or ruled out otherwise");
}

static void test_evicted_pod_that_had_started_is_lost(void)
{
    json_auto_t *pod = parse("{status: {phase: Failed, reason: Evicted, " WORKLOAD(
        "{terminated: {reason: ContainerStatusUnknown, exitCode: 137}}") "}}");
    g_auto(Trouble) before = diagnose(&(PodEvidence){ .pod = pod });
    g_auto(Trouble) after = diagnose(&(PodEvidence){ .pod = pod, .started = true });
    g_assert_cmpint(before.outcome, ==, OUTCOME_UNSTARTED);
    g_assert_cmpint(after.outcome, ==, OUTCOME_LOST);
}

/* As a kubelet before 1.32 words it. */
static void test_back_off_keeps_the_earlier_cause(void)
{
    static const struct {
        const char *pod, *event, *message;
        bool waits;
    } earlier[] = {
        { WAITING("ErrImagePull", "pull QPS exceeded"), NULL, "i: pull QPS exceeded", true },
        { WAITING("ErrImagePull", "manifest unknown"), NULL, "i: manifest unknown", false },
        { WAITING("ImagePullBackOff", BACK_OFF),
          "{involvedObject: {fieldPath: 'spec.containers{workload}'}, message: 'Failed to pull image \"i\": "
          "not found'}",
          "i: not found", false },
        { WAITING("ImagePullBackOff", BACK_OFF),
          "{involvedObject: {fieldPath: 'spec.initContainers{s}'}, message: 'Failed to pull image \"j\": not "
          "found'}",
          BACK_OFF, true },
    };
    json_auto_t *now = parse(WAITING("ImagePullBackOff", BACK_OFF));
    for (size_t i = 0; i < G_N_ELEMENTS(earlier); i++) {
        json_auto_t *failures = json_object(), *pod = parse(earlier[i].pod), *event = parse(earlier[i].event);
        note_pull_failures(failures, pod, event);
        note_pull_failures(failures, now, NULL);
        g_auto(Trouble) trouble = diagnose(&(PodEvidence){ .pod = now, .pull_failures = failures });
        g_assert_true(g_str_has_suffix(trouble.error->message, earlier[i].message));
        g_assert_cmpint(trouble.patience > 0, ==, earlier[i].waits);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_strconcat("/diagnosis/", rows[i].name, NULL);
        g_test_add_data_func(path, &rows[i], test_row);
    }
    g_test_add_func("/diagnosis/alike-nodes-are-grouped", test_alike_nodes_are_grouped);
    g_test_add_func("/diagnosis/evicted-after-start", test_evicted_pod_that_had_started_is_lost);
    g_test_add_func("/diagnosis/back-off-keeps-the-earlier-cause", test_back_off_keeps_the_earlier_cause);
    return g_test_run();
}
