/* What podman 5.4, crun 1.21 and runc 1.1 printed for a user who is not root, with long IDs cut short. */
#include "engine/container/diagnose.h"

#include <string.h>

static void test_rootless_faults_are_told_apart(void)
{
    static const struct {
        const char *words, *cause, *fix;
    } cases[] = {
        { "cannot clone: No space left on device\n"
          "user namespaces are not enabled in /proc/sys/user/max_user_namespaces\n"
          "Error: cannot re-exec process\n",
          "this user may not create user namespaces", "user.max_user_namespaces" },
        { "Error: command required for rootless mode with multiple IDs: exec: \"newuidmap\": executable file "
          "not found in $PATH\n",
          "the engine cannot map", "install newuidmap" },
        { "Error: writing blob: adding layer with blob \"sha256:b07e\": unpacking failed (error: exit status "
          "1; output: potentially insufficient UIDs or GIDs available in user namespace (requested 7:42 for "
          "/bin): Check /etc/subuid and /etc/subgid if configured locally\n",
          "the image has a user or group", "--add-subuids" },
        { "Error: OCI runtime error: crun: cannot setresgid to `4321`: Invalid argument\n",
          "the image has a user or group", "--add-subuids" },
        { "Error: OCI runtime error: runc: runc create failed: unable to start container process: unable to "
          "setup user: invalid argument\n",
          "the image has a user or group", "--add-subuids" },
        { "Error: OCI runtime error: crun: controller `cpuset` is not available under "
          "/sys/fs/cgroup/user.slice/libpod-d76c.scope/container/cgroup.controllers\n",
          "the cpuset controller", "Delegate=" },
        { "Error: runc: runc create failed: unable to start container process: error during container init: "
          "error setting cgroup config for procHooks process: openat2 "
          "/sys/fs/cgroup/user.slice/libpod-f3cf.scope/cpuset.cpus: no such file or directory: OCI runtime "
          "attempted to invoke a command that was not found\n",
          "the cpuset controller", "Delegate=" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) err = NULL;
        g_assert_true(diagnose_known("podman", cases[i].words, &err));
        g_assert_true(g_str_has_prefix(err->message, cases[i].cause));
        g_assert_nonnull(strstr(err->hint, cases[i].fix));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/container-diagnosis/rootless-faults-are-told-apart",
                    test_rootless_faults_are_told_apart);
    return g_test_run();
}
