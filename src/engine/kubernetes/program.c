#include "engine/kubernetes/program.h"

#include "engine/kubernetes/object.h"
#include "image/choice.h"
#include "image/registry/registry.h"

const char *program_builtin_image(const Session *session, json_t *known, Error **err)
{
    if (session->suite->engine.builtin_image)
        return session->suite->engine.builtin_image;
    g_autoptr(Pool) pool = pool_new();
    const ImageContents *own =
        json_at(known, "") ? NULL : image_gather_for(session->suite, session->survey, pool, err);
    if (own)
        json_object_set_new(known, "", json_string(image_name(own)));
    return json_text_at(known, "");
}

static json_t *ask_registry(const Session *session, const char *image, Error **err)
{
    g_autoptr(Reference) reference = reference_parse(image, err);
    if (!reference)
        return NULL;
    g_autoptr(Registry) registry =
        registry_new(reference, &(RegistryOptions){ session->suite->engine.kubernetes.plain_http });
    g_auto(ImageConfig) config = { 0 };
    if (registry_config(registry, image_host_platform(), &config, err) != REGISTRY_OK)
        return NULL;
    return json_pack("{so so so}", "entrypoint", json_words((const char *const *)config.entrypoint), "cmd",
                     json_words((const char *const *)config.cmd), "dir", json_text(config.working_dir));
}

/* A failure is remembered too, or each of a thousand nodes would wait for the same timeout. */
static const json_t *image_config(const Session *session, const char *image, json_t *known, Error **err)
{
    if (!json_object_get(known, image)) {
        g_autoptr(Error) failure = NULL;
        json_t *config = ask_registry(session, image, &failure);
        json_object_set_new(known, image, config ?: json_text(failure->message));
    }
    const json_t *config = json_object_get(known, image);
    if (json_is_object(config))
        return config;
    error_set(err, "it has no command, and the registry does not give the entry point of %s: %s", image,
              json_string_value(config));
    error_hint(err, "give the workload a command");
    return NULL;
}

static void add_words(GPtrArray *argv, const json_t *words)
{
    EACH_JSON(word, words)
        words_add(argv, json_string_value(word), NULL);
}

bool program_find(const Session *session, const Member *member, json_t *known, Pool *pool, Program *program,
                  Error **err)
{
    GPtrArray *argv = pool_keep(pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    const char *image = member->image;
    *program = (Program){ .dir = member->workload->workdir ?: CONTAINER_RESULTS };
    if (member->builtin || member->bench_case->snapshot) {
        if (!image && !(image = program_builtin_image(session, known, err)))
            return false;
        words_add(argv, member->builtin ? IMAGE_ENTRYPOINT : NULL, NULL);
    } else if (!image) {
        error_set(err, "it has no image to run in");
        return error_hint(err, "give the workload an image, or use `seatrial run --image`");
    }
    program->image = reference_without_scheme(image);
    words_extend(argv, member->command);
    if (!member->builtin && !member->command) {
        const json_t *config = image_config(session, program->image, known, err);
        if (!config)
            return false;
        add_words(argv, json_at(config, "entrypoint"));
        add_words(argv, *member->args ? NULL : json_at(config, "cmd"));
        /* An entry point may count on the directory that the image starts it in. */
        if (!member->workload->workdir && !json_object_size(member->files) && *text_at(config, "dir"))
            program->dir = text_at(config, "dir");
    }
    words_extend(argv, member->args);
    program->argv = words_end(argv);
    if (*program->argv)
        return true;
    error_set(err, "it has no command, and %s has no entry point", program->image);
    return error_hint(err, "give the workload a command");
}
