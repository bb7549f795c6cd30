#include "engine/container/diagnose.h"

#include "base/os/cgroup.h"
#include "base/text.h"

enum { QUOTED_WIDTH = 240 };

/* The first row that matches wins. */
static const struct {
    const char *pattern, *cause, *fix;
} causes[] = {
    { "permission denied while trying to connect", "this user may not use the engine's daemon",
      "join the group that owns its socket (usually docker), or use podman or apptainer" },
    { "Cannot connect to (the Docker daemon|Podman)|failed to connect to the docker API|error waiting for "
      "container: .*EOF",
      "the engine's daemon is not running", "start it (systemctl start docker), and check DOCKER_HOST" },
    { "user namespaces are not enabled|cannot clone: (Operation not permitted|Permission denied)",
      "this user may not create user namespaces, which a rootless engine needs",
      "as root, see that the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone are not "
      "0" },
    { "command required for rootless mode with multiple IDs|cannot set up namespace using",
      "the engine cannot map this user's subordinate IDs",
      "as root, install newuidmap and newgidmap (in uidmap or shadow-utils), and see that they are setuid" },
    { "insufficient UIDs or GIDs available|setres[ug]id to .*: Invalid argument|"
      "unable to setup user: .*(invalid argument|unmapped)",
      "the image has a user or group for which this user has no subordinate ID", SUBORDINATE_IDS_HINT },
    { "controller `?cpuset`? is not available|[/`]cpuset\\.cpus`?( for writing)?: no such file",
      "the cpuset controller is not delegated to the engine, so it cannot choose CPUs",
      CGROUP_DELEGATION_HINT },
    { "controller `?cpu`? is not available|[/`]cpu\\.max`?( for writing)?: no such file",
      "the cpu controller is not delegated to the engine, so it cannot limit CPUs", CGROUP_DELEGATION_HINT },
    { "controller `?memory`? is not available|[/`]memory\\.(swap\\.)?max`?( for writing)?: no such file",
      "the memory controller is not delegated to the engine, so it cannot limit memory",
      CGROUP_DELEGATION_HINT },
    { "rootless needs no limits|rootless cgroups require",
      "the engine has no cgroup in which this user may set limits", USER_SESSION_HINT },
    { "could not select device driver|unresolvable CDI devices|nvidia-container-cli|unknown or invalid "
      "runtime name: nvidia|no known GPU vendor",
      "the engine has no working NVIDIA GPU runtime",
      "install the driver and the NVIDIA Container Toolkit; then for docker run `nvidia-ctk runtime "
      "configure` and restart it, and for podman run `nvidia-ctk cdi generate "
      "--output=/etc/cdi/nvidia.yaml`" },
    { "/dev/(kfd|dri)[^ ]*: no such file|no devices found in /dev/dri", "the GPU's device files are missing",
      "load its kernel driver (amdgpu, i915 or xe); `seatrial check` shows what is there" },
    { "no space left on device|disk quota exceeded", "the engine's disk is full",
      "free space where it keeps images; remove_images: true removes each after use" },
    { "manifest unknown|name unknown|manifest for .* not found|repository does not exist|no such image|image "
      "not known|failed to resolve reference .*not found",
      "the image does not exist",
      "check its name, and log in if it is private; `seatrial image check NAME` lists the tags there are" },
    { "unauthorized|authentication required|access to the resource is denied|no basic auth credentials",
      "the registry refused access", "log in to it with the engine, and check the image's name" },
    { "toomanyrequests", "the registry is limiting pulls",
      "log in to it, use a mirror, or resume the run later" },
    { "short-name .* did not resolve", "the image's name lacks a registry",
      "write it in full, as in REGISTRY/NAME:TAG" },
    { "dial tcp|no such host|i/o timeout|x509:|HTTP response to HTTPS client",
      "the registry cannot be reached", "check its address, the network, any proxy, and its certificate" },
    { "exec format error|no matching manifest for", "the image is not built for this machine's architecture",
      "use one that is" },
};

static char *quote_line(const char *words, const char *within)
{
    while (within > words && within[-1] != '\n')
        within--;
    g_autofree char *line = g_strndup(within, strcspn(within, "\n"));
    return text_excerpt(g_strstrip(line), QUOTED_WIDTH);
}

bool diagnose_known(const char *program, const char *words, Error **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_autoptr(GRegex) regex = g_regex_new(causes[i].pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int start = -1;
        /* The last mention is the client's conclusion; earlier ones are its retries. */
        for (bool more = g_regex_match(regex, words, 0, &match); more; more = g_match_info_next(match, NULL))
            g_match_info_fetch_pos(match, 0, &start, NULL);
        if (start < 0)
            continue;
        g_autofree char *line = quote_line(words, words + start);
        error_set(err, "%s (%s said: %s)", causes[i].cause, program, line);
        error_hint(err, "%s", causes[i].fix);
        return true;
    }
    return false;
}

void diagnose_unknown(const char *program, int status, const char *words, Error **err)
{
    g_autofree char *text = g_strchomp(g_strdup(words)), *advice = strstr(text, "--help");
    advice = advice ? quote_line(text, advice) : NULL; /* docker ends with a pointer to its help */
    if (advice && strstr(text, advice) > text)
        *strstr(text, advice) = '\0';
    g_strchomp(text);
    g_autofree char *line = quote_line(text, strchr(text, '\0'));
    error_set(err, "%s failed with exit code %d%s%s", program, status, *line ? ": " : "", line);
    error_hint(err, "check the engine's arguments in the suite; `seatrial run --dry-run` shows the command");
}
