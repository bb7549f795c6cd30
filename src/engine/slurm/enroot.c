#include "engine/slurm/enroot.h"

#include "base/os/file.h"
#include "base/text.h"
#include "image/reference.h"

enum { QUOTED_WIDTH = 240 };

#define IMPORT_HINT "enroot import makes a squashfs file of an image"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool is_squashfs(const char *name)
{
    return matches("\\.(sqsh|sqfs|squashfs)$", name);
}

bool enroot_owns_image(const char *name)
{
    return is_squashfs(name) || matches("^(docker://)?[^./][^/]*#|^dockerd://", name);
}

bool enroot_lacks_image(const char *name)
{
    return matches("\\.sif$|^(docker|oci)-(archive|daemon):|^(?!dockerd?://)[a-z]+://", name);
}

/* Rewrites NAME with '#' after the registry and any digest in place of the tag, which every release of enroot
 * reads. Only the latest releases read the usual syntax. */
static char *registry_image(const char *name, Error **err)
{
    g_autoptr(Reference) reference = reference_parse(name, err);
    if (!reference)
        return NULL;
    bool usual = text_is(reference->registry, "docker.io");
    return g_strdup_printf("%s%s%s:%s", usual ? "" : reference->registry, usual ? "" : "#",
                           reference->repository, reference->digest ?: reference->tag);
}

char *enroot_image(const char *name, const char *dir, Error **err)
{
    g_autofree char *path = file_absolute(dir, name);
    bool local = strspn(name, "./") || is_squashfs(name);
    if (enroot_lacks_image(name) || (local && g_file_test(path, G_FILE_TEST_IS_DIR))) {
        error_set(err, "pyxis runs only a squashfs file or an image in a registry, and %s is neither", name);
        error_hint(err, IMPORT_HINT "; apptainer runs the other kinds");
        return NULL;
    }
    if (local)
        return g_steal_pointer(&path);
    if (!enroot_owns_image(name))
        return registry_image(name, err);
    return g_strdup(reference_without_scheme(name));
}

/* Pyxis has no way to quote its separators, and it puts each path between double quotes in a shell script. */
bool enroot_add_mount(GString *list, const char *source, const char *target, const char *flags, Error **err)
{
    for (const char *const *path = WORDS(source, target); *path; path++) {
        if (strpbrk(*path, ",:$`\"\\\n")) {
            error_set(err, "pyxis cannot mount %s, whose path has one of , : $ ` \" \\ or a line break",
                      *path);
            return error_hint(err, "use a plainer path, or set engine.container to apptainer");
        }
    }
    g_string_append_printf(list, "%s%s:%s%s%s", list->len ? "," : "", source, target, flags ? ":" : "",
                           flags ?: "");
    return true;
}

bool enroot_diagnose(const char *words, Error **err)
{
    /* The first row that matches wins, and its line is quoted. */
    static const struct {
        const char *pattern, *cause, *fix;
    } rows[] = {
        { "unrecognized option .--container-", "the node's srun has no pyxis",
          "have the site add it to plugstack.conf on the nodes too" },
        { "returned error code: 40[13]", "the registry refused access, or has no such image",
          "check the image's name, and put a login in ~/.config/enroot/.credentials" },
        { "returned error code: 404", "the image does not exist",
          "`seatrial image check NAME` lists the tags there are" },
        { "returned error code: 429", "the registry is limiting pulls",
          "every node pulls the image for every run, so name a file instead: " IMPORT_HINT },
        { "curl: \\([0-9]+\\)", "the node cannot reach the registry", "name a file instead: " IMPORT_HINT },
        { "No space left on device", "the node has no room to unpack the image",
          "ask the site about ENROOT_DATA_PATH and the runtime_path of pyxis" },
        { "nvidia-container-cli", "enroot could not give the container its GPUs",
          "the node needs NVIDIA's driver and libnvidia-container-tools" },
        { "enroot-switchroot: failed to execute", "the image has no shell that runs on the node",
          "pyxis needs /bin/sh in every image, built for the node's architecture" },
        { "task_prolog can not be executed",
          "Slurm runs its TaskProlog inside the container, where it is missing",
          "add that file to the workload's mounts, or have the site mount it through enroot's mounts.d" },
        { "failed to create user namespace", "the node allows no user namespaces",
          "ask the site to meet enroot's requirements" },
        { "source path does not exist|enroot-mount: ", "a mount failed",
          "its source must be on the node, at the same path as here" },
        { "\\[ERROR\\] No such file", "the node cannot see the image",
          "put it on a file system that the nodes mount at the same path" },
        { "\\[ERROR\\]", "enroot could not start the container", "`seatrial run --dry-run` shows the job" },
        { "error: pyxis: ", "pyxis could not start the container", "`seatrial run --dry-run` shows the job" },
    };
    g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        for (char **line = lines; *line; line++) {
            if (!matches(rows[i].pattern, *line))
                continue;
            g_autofree char *bare = text_replace(*line, "^.*?pyxis: +", ""),
                            *quoted = text_excerpt(bare, QUOTED_WIDTH);
            error_set(err, "%s (%s)", rows[i].cause, quoted);
            error_hint(err, "%s", rows[i].fix);
            return true;
        }
    }
    return false;
}
