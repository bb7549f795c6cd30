#include "engine/kubernetes/manifest.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "engine/kubernetes/claims.h"
#include "engine/kubernetes/draft.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/patch.h"
#include "engine/shim/shim.h"
#include "image/build/build.h"
#include "shim/protocol.h"
#include "shim/wire.h"

#include <math.h>

enum {
    POD_USER = 65532,
    GRACE_S = 10, /* from SIGTERM to SIGKILL: the shim stops the workload and prints its frame */
    MARGIN_S = 60,
    LONGEST_RUN_S = 7 * 24 * 3600,
};

static json_t *run_labels(const char *run_id)
{
    return json_pack("{ss ss}", LABEL_OURS, "seatrial", LABEL_RUN, run_id);
}

json_t *manifest_run_object(const char *kind, const char *name, const char *run_id)
{
    return json_pack("{ss ss s{ss so} sb}", "apiVersion", "v1", "kind", kind, "metadata", "name", name,
                     "labels", run_labels(run_id), "immutable", true);
}

const char *manifest_token(const json_t *job)
{
    const json_t *container =
        item_with(json_at(job, "spec.template.spec.containers"), "name", WORKLOAD_CONTAINER);
    return text_at(item_with(json_at(container, "env"), "name", WIRE_TOKEN_VARIABLE), "value");
}

double seconds_to_start(const Suite *suite, bool pulling)
{
    const EngineSettings *engine = &suite->engine;
    return fmin(LONGEST_RUN_S, fmax(0, engine->kubernetes.queue_timeout) + engine->start_timeout +
                                   (pulling ? engine->pull_timeout : 0));
}

double seconds_to_run(const Member *member)
{
    return fmin(LONGEST_RUN_S, member->timeout);
}

/* OpenShift's SCCs anyuid, nonroot and hostmount-anyuid refuse a pod that names a seccomp profile, and its
 * newer SCCs add the default profile themselves before Pod Security checks for it. So a pod that chooses its
 * user names no profile. Other pods do name one, because otherwise anyuid would admit them ahead of
 * restricted-v2 and run them as the image's root. */
static bool names_seccomp_profile(const Draft *draft)
{
    return !draft->input->openshift || !(draft->input->old_sccs || draft->pod.user || draft->locks_memory);
}

static json_t *security_context(const Draft *draft)
{
    const PodSettings *pod = &draft->pod;
    json_t *context = json_object();
    long user = -1;
    if (pod->user)
        count_parse(pod->user, 0, G_MAXLONG, &user, NULL);
    else if (!pod->privileged && !draft->input->openshift)
        user = POD_USER;
    put(context, "runAsUser", user >= 0 ? json_integer(user) : NULL);
    if (pod->privileged) {
        put(context, "privileged", json_true());
        return context;
    }
    put(context, "allowPrivilegeEscalation", json_false());
    if (names_seccomp_profile(draft))
        put(context, "seccompProfile", json_pack("{ss}", "type", "RuntimeDefault"));
    if (user > 0 || !pod->user) {
        put(context, "runAsNonRoot", json_true());
        put(context, "capabilities", json_pack("{s[s]}", "drop", "ALL"));
    }
    return context;
}

static bool gpus_are_countable(const Draft *draft, Error **err)
{
    const Member *member = draft->input->member;
    if (member->resources.gpus >= 0 || member_gpu_count(member) || draft->pod.claims->len)
        return true;
    error_set(err, "it asks for all GPUs, and %s %s", member->node.name ?: "no node",
              member->node.name ? "offers none" : "offers any");
    return error_hint(err, "'seatrial check -e kubernetes' shows why; for MIG slices, set pod.gpu_resource");
}

static const char *gpu_resource(const Draft *draft)
{
    const Member *member = draft->input->member;
    const GpuOffer *offer = node_offer(&member->node);
    bool suits = offer && offer->vendor == member->gpu_vendor;
    return draft->pod.gpu_resource ?: (suits ? offer->resource : NULL) ?: member->gpu_vendor->resources[0];
}

/* Many clusters taint GPU nodes with the name of the usual GPU resource, and add a toleration only to pods
 * that ask for that resource. A pod that gets the same GPUs through DRA or another resource needs the
 * toleration from us. */
static void ask_for_gpus(Draft *draft)
{
    const Member *member = draft->input->member;
    const char *template =
        pool_keep(draft->pool, claims_template_name(draft->input->session, member), g_free);
    if (!member_gpu_count(member) || draft->pod.gpu_resource ||
        (!template && text_is(gpu_resource(draft), member->gpu_vendor->resources[0])))
        return;
    Toleration *toleration = pool_alloc(draft->pool, sizeof *toleration);
    *toleration = (Toleration){ member->gpu_vendor->resources[0], .effect = "NoSchedule" };
    g_ptr_array_add(draft->pod.tolerations, toleration);
    if (!template)
        return;
    DeviceClaim *claim = pool_alloc(draft->pool, sizeof *claim);
    claim->from_template = template;
    g_ptr_array_add(draft->pod.claims, claim);
}

/* The server makes each missing request equal its limit. */
static json_t *resources(const Draft *draft)
{
    const Resources *wanted = &draft->input->member->resources;
    json_t *all = json_object(), *limits = json_object(), *claims = json_array();
    if (wanted->cpus > 0)
        put(limits, "cpu", json_string(number_exact(wanted->cpus).text));
    if (wanted->memory > 0)
        put(limits, "memory",
            fmod(wanted->memory, MIB) ? json_sprintf("%.0f", wanted->memory)
                                      : json_sprintf("%.0fMi", wanted->memory / MIB));
    long gpus = member_gpu_count(draft->input->member);
    if (gpus > 0 && !draft->pod.claims->len)
        put(limits, gpu_resource(draft), json_sprintf("%ld", gpus));
    json_object_update(limits, draft->pod.limits);
    for (guint i = 0; i < draft->pod.claims->len; i++)
        json_array_append_new(claims, json_pack("{ss}", "name", pool_printf(draft->pool, "claim-%u", i)));
    put(all, "limits", limits);
    put(all, "requests", json_copy(draft->pod.requests));
    put(all, "claims", claims);
    return all;
}

static void add_secret(json_t *env, const char *name, const char *secret)
{
    json_array_append_new(env, json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom", "secretKeyRef",
                                         "name", secret, "key", name));
}

static json_t *environment(const Draft *draft)
{
    const ManifestInput *input = draft->input;
    json_t *env = json_array();
    for (const char *const *pair = input->member->env; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        add_variable(env, parts[0], parts[1]);
    }
    for (const char **name = input->member->workload->secrets; name && *name; name++)
        add_secret(env, *name, input->objects);
    if (shim_needs_secret(input->member))
        add_secret(env, SECRET_VARIABLE, input->objects);
    add_variable(env, "SEATRIAL_RESULTS", CONTAINER_RESULTS);
    add_variable(env, WIRE_TOKEN_VARIABLE, input->token);
    return env;
}

static json_t *container(const Draft *draft, const char *name, const char *image)
{
    Pull pull = draft->input->session->suite->pull;
    return json_pack("{ss ss ss so}", "name", name, "image", image, "imagePullPolicy",
                     pull == PULL_ALWAYS  ? "Always"
                     : pull == PULL_NEVER ? "Never"
                                          : "IfNotPresent",
                     "securityContext", security_context(draft));
}

static json_t *sidecar_container(const Draft *draft, const Sidecar *sidecar)
{
    json_t *made = container(draft, sidecar->name, sidecar->image), *env = json_array(), *value;
    const char *name;
    json_object_foreach(sidecar->env, name, value)
        add_variable(env, name, json_string_value(value));
    put(made, "restartPolicy", json_string("Always"));
    put(made, "command", verbatim_words(sidecar->command));
    put(made, "args", verbatim_words(sidecar->args));
    put(made, "env", env);
    put(made, "volumeMounts", json_deep_copy(draft->mounts));
    json_t *probe = sidecar->ready ? json_pack("{s{so}}", "exec", "command", verbatim_words(sidecar->ready))
                    : sidecar->ready_port
                        ? json_pack("{s{si}}", "tcpSocket", "port", (int)sidecar->ready_port)
                        : NULL;
    if (probe) {
        put(probe, "periodSeconds", json_integer(1));
        put(probe, "timeoutSeconds", json_integer(10));
        put(probe, "failureThreshold",
            json_integer((json_int_t)seconds_to_start(draft->input->session->suite, true) + MARGIN_S));
    }
    put(made, "startupProbe", probe);
    return made;
}

/* Adds the shim's volume to MOUNTS, and returns the init containers. */
static json_t *add_shim(const Draft *draft, json_t *mounts)
{
    const char *image = draft->input->session->suite->engine.kubernetes.shim_image;
    json_t *source =
        image ? json_pack("{s{}}", "emptyDir")
              : json_pack("{s{ss si}}", "configMap", "name", draft->input->objects, "defaultMode", 0555);
    json_t *mount = draft_add_volume(draft, "shim", source, POD_BIN), *first = json_array();
    json_array_append_new(mounts, mount);
    json_array_append_new(mounts,
                          draft_add_volume(draft, "scratch", json_pack("{s{}}", "emptyDir"), POD_SCRATCH));
    if (image) {
        json_t *copier = container(draft, "shim", image);
        put(copier, "command", json_pack("[ss]", IMAGE_BIN "/seatrial-shim", POD_INSTALL));
        put(copier, "volumeMounts", json_pack("[o]", json_copy(mount)));
        put(copier, "resources", resources(draft)); /* or the pod would lose its Guaranteed class */
        json_array_append_new(first, copier);
    }
    return first;
}

static json_t *shim_command(const Draft *draft)
{
    const ManifestInput *input = draft->input;
    const Member *member = input->member;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, POD_SHIM, POD_COMMAND, NULL);
    words_addf(words, POD_LINGER "%s", number_exact(input->session->suite->engine.kubernetes.linger).text);
    words_addf(words, POD_FIRST "%s", member->workload->summary);
    if (!member->alone)
        words_add(words, POD_BARRIER, NULL);
    if (draft->pod.keep_results)
        words_add(words, POD_KEPT, NULL);
    shim_add_options(words, input->session, member);
    if (!member->alone) /* another node may still be pulling the image */
        words_addf(words, "--patience=%.0f", seconds_to_start(input->session->suite, true) + MARGIN_S);
    words_addf(words, "--dir=%s", input->program.dir);
    words_add(words, "--", NULL);
    return verbatim_words(words_end(words));
}

/* A pod is tied to its node by affinity, so that the scheduler makes it wait if the node is busy. With
 * spec.nodeName the kubelet would refuse it instead. */
static json_t *affinity(const Draft *draft, const json_t *labels)
{
    const Member *member = draft->input->member;
    if (member->node.name)
        return json_pack("{s{s{s[{s[{ss ss s[s]}]}]}}}", "nodeAffinity",
                         "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms", "matchFields",
                         "key", "metadata.name", "operator", "In", "values", member->node.name);
    if (member->alone)
        return NULL;
    return json_pack("{s{s[{ss s{s{sO sO}}}]}}", "podAffinity",
                     "requiredDuringSchedulingIgnoredDuringExecution", "topologyKey",
                     "kubernetes.io/hostname", "labelSelector", "matchLabels", LABEL_RUN,
                     json_object_get(labels, LABEL_RUN), LABEL_STEP, json_object_get(labels, LABEL_STEP));
}

static void add_placement(const Draft *draft, json_t *spec, const json_t *labels)
{
    json_t *selector = json_copy(draft->pod.node_selector), *tolerations = json_array(),
           *claims = json_array();
    if (!draft->input->session->suite->engine.kubernetes.shim_image) {
        g_auto(GStrv) platform = g_strsplit(image_host_platform(), "/", 0);
        put(selector, LABEL_ARCHITECTURE, json_string(platform[1]));
    }
    EACH(const Toleration, toleration, draft->pod.tolerations)
        json_array_append_new(tolerations,
                              json_pack("{ss* ss ss* ss*}", "key", toleration->key, "operator",
                                        toleration->match
                                            ?: toleration->value ? "Equal"
                                                                 : "Exists",
                                        "value", toleration->value, "effect", toleration->effect));
    /* A suspect stays cordoned until its retest has cleared it. */
    if (fleet_retests_node(&draft->input->session->suite->fleet, draft->input->member->node.name))
        json_array_append_new(tolerations, json_pack("{ss ss ss}", "key", CORDON_TAINT, "operator", "Exists",
                                                     "effect", "NoSchedule"));
    EACH(const DeviceClaim, claim, draft->pod.claims)
        json_array_append_new(claims, json_pack("{ss ss* ss*}", "name",
                                                pool_printf(draft->pool, "claim-%u", claim_index),
                                                "resourceClaimTemplateName", claim->from_template,
                                                "resourceClaimName", claim->name));
    put(spec, "nodeSelector", selector);
    put(spec, "affinity", affinity(draft, labels));
    put(spec, "tolerations", tolerations);
    put(spec, "resourceClaims", claims);
    put(spec, "runtimeClassName", json_text(draft->pod.runtime_class));
}

static json_int_t pod_deadline(const ManifestInput *input)
{
    const Suite *suite = input->session->suite;
    return (json_int_t)(seconds_to_start(suite, true) + seconds_to_run(input->member) +
                        suite->engine.kubernetes.linger) +
           MARGIN_S;
}

static json_t *pod_spec(const Draft *draft, const json_t *labels, Error **err)
{
    const ManifestInput *input = draft->input;
    json_auto_t *mounts = json_array();
    if (!gpus_are_countable(draft, err) || !draft_add_mounts(draft, err) ||
        !draft_add_files(draft, mounts, err))
        return NULL;
    json_array_extend(mounts, draft->mounts);
    json_t *first = add_shim(draft, mounts),
           *workload = container(draft, WORKLOAD_CONTAINER, input->program.image);
    EACH(const Sidecar, sidecar, draft->pod.sidecars)
        json_array_append_new(first, sidecar_container(draft, sidecar));
    draft_allow_locking(draft, json_at(workload, "securityContext"));
    put(workload, "command", shim_command(draft));
    put(workload, "args", verbatim_words(input->program.argv));

    put(workload, "env", environment(draft));
    put(workload, "resources", resources(draft));
    put(workload, "volumeMounts", json_incref(mounts));

    json_t *spec =
        json_pack("{ss sI si sb sb}", "restartPolicy", "Never", "activeDeadlineSeconds", pod_deadline(input),
                  "terminationGracePeriodSeconds", GRACE_S, "automountServiceAccountToken",
                  draft->pod.service_account != NULL, "enableServiceLinks", false);
    json_t *secrets = json_array();
    for (const char **name = draft->pod.pull_secrets; *name; name++)
        json_array_append_new(secrets, json_pack("{ss}", "name", *name));
    put(spec, "imagePullSecrets", secrets);
    put(spec, "serviceAccountName", json_text(draft->pod.service_account));
    put(spec, "hostNetwork", draft->pod.host_network ? json_true() : NULL);
    put(spec, "dnsPolicy", draft->pod.host_network ? json_string("ClusterFirstWithHostNet") : NULL);
    add_placement(draft, spec, labels);
    put(spec, "initContainers", first);
    put(spec, "containers", json_pack("[o]", workload));
    put(spec, "volumes", json_incref(draft->volumes));
    return spec;
}

json_t *manifest_job(const ManifestInput *input, Error **err)
{
    const Member *member = input->member;
    const KubernetesSettings *cluster = &input->session->suite->engine.kubernetes;
    g_autoptr(Pool) pool = pool_new();
    Draft draft = { input,
                    member->bench_case->snapshot
                        ? member->workload->merged_pod
                        : pod_settings_merge(&cluster->pod, &member->workload->pod, pool),
                    pool,
                    NULL,
                    json_keep(pool, json_array()),
                    json_keep(pool, json_array()) };
    ask_for_gpus(&draft);
    draft_ask_for_rdma(&draft);
    /* An autoscaler would otherwise move a pod that is hours into its measurement. */
    draft.annotations = json_keep(pool, json_pack("{ss ss ss}", "seatrial/case", member->bench_case->label,
                                                  "cluster-autoscaler.kubernetes.io/safe-to-evict", "false",
                                                  "karpenter.sh/do-not-disrupt", "true"));
    json_object_update(draft.annotations, draft.pod.annotations);
    json_auto_t *ours = run_labels(input->session->run_id), *labels = json_copy(draft.pod.labels);
    put(ours, LABEL_MEMBER, json_string(member->id));
    put(ours, LABEL_STEP, json_stringn(member->id, strcspn(member->id, "-")));
    json_t *spec = pod_spec(&draft, ours, err);
    if (!spec)
        return NULL;
    json_t *pod = json_pack("{s{sO} so}", "metadata", "annotations", draft.annotations, "spec", spec);
    json_object_update(labels, ours);
    json_auto_t *labelling = json_pack("{s{sO}}", "metadata", "labels", labels);
    draft_add_network(&draft, pod);
    patch_apply(pod, cluster->pod.patch);
    patch_apply(pod, draft.pod.patch);
    patch_apply(pod, labelling); /* last, since the watches go by these */

    /* The Job's deadline is later than the pod's, because reaching it would delete the pod and its log. */
    json_int_t deadline = pod_deadline(input) + (json_int_t)seconds_to_start(input->session->suite, false);
    g_autofree char *name = g_strconcat(NAME_PREFIX, input->session->run_id, "-", member->id, NULL);
    return json_pack("{ss ss s{ss ss* sO} s{si sI sI so}}", "apiVersion", "batch/v1", "kind", "Job",
                     "metadata", "name", name, "namespace", input->namespace, "labels", labels, "spec",
                     "backoffLimit", 0, "activeDeadlineSeconds", deadline, "ttlSecondsAfterFinished",
                     (json_int_t)cluster->keep_for, "template", pod);
}
