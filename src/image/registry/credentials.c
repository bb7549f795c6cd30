#include "image/registry/credentials.h"

#include "base/data/decode.h"
#include "base/data/json.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"

#define HUB_LOGIN "https://index.docker.io/v1/"

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* Adds FILE in the directory that the variable NAME gives, or else in HOME_DIR under the home directory. */
static void add_path(GPtrArray *paths, const char *name, const char *home_dir, const char *file)
{
    if (variable(name))
        words_addf(paths, "%s/%s", variable(name), file);
    else
        words_addf(paths, "%s/%s/%s", variable("HOME") ? variable("HOME") : g_get_home_dir(), home_dir, file);
}

static GPtrArray *list_files(void)
{
    GPtrArray *paths = words_new();
    words_add(paths, variable("REGISTRY_AUTH_FILE"), NULL);
    if (variable("XDG_RUNTIME_DIR"))
        words_addf(paths, "%s/containers/auth.json", variable("XDG_RUNTIME_DIR"));
    else
        words_addf(paths, "/run/containers/%u/auth.json", getuid());
    add_path(paths, "XDG_CONFIG_HOME", ".config", "containers/auth.json");
    add_path(paths, "DOCKER_CONFIG", ".docker", "config.json");
    add_path(paths, "APPTAINER_CONFIGDIR", ".apptainer", "docker-config.json");
    add_path(paths, "APPTAINER_CONFIGDIR", ".apptainer",
             "config.json"); /* a name that apptainer 1.4 may use */
    add_path(paths, "SINGULARITY_CONFIGDIR", ".singularity", "docker-config.json");
    return paths;
}

/* What KEY covers: a registry, or a path in one. Docker's keys can be URLs, whose path means nothing. */
static char *scope_of(const char *key)
{
    const char *scheme = strstr(key, "://"), *host = scheme ? scheme + 3 : key;
    size_t length = strcspn(host, "/");
    g_autofree char *name = g_ascii_strdown(host, (gssize)length);
    bool hub = text_is(name, "index.docker.io") || text_is(name, "registry-1.docker.io");
    const char *path = scheme ? "" : host + length;
    return g_strconcat(hub ? "docker.io" : name, path, g_str_has_suffix(path, "/") ? "" : "/", NULL);
}

/* The value of the most specific key of TABLE that covers REFERENCE. */
static const json_t *find_entry(json_t *table, const Reference *reference)
{
    g_autofree char *wanted = g_strdup_printf("%s/%s/", reference->registry, reference->repository);
    const char *key;
    json_t *value, *best = NULL;
    size_t longest = 0;
    json_object_foreach(table, key, value) {
        g_autofree char *scope = scope_of(key);
        if (g_str_has_prefix(wanted, scope) && strlen(scope) > longest) {
            best = value;
            longest = strlen(scope);
        }
    }
    return best;
}

static const char *filled(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text && *text ? text : NULL;
}

static char *encode_login(const char *user, const char *password)
{
    g_autofree char *pair = user && password ? g_strconcat(user, ":", password, NULL) : NULL;
    return pair ? g_base64_encode((const guchar *)pair, strlen(pair)) : NULL;
}

static void G_GNUC_PRINTF(2, 3) note_trouble(Credentials *out, const char *format, ...)
{
    if (!out->trouble)
        out->trouble = FORMAT_ARGUMENTS(format);
}

static void ask_helper(const char *name, const Reference *reference, double timeout_s, Credentials *out)
{
    g_autofree char *helper = g_strconcat("docker-credential-", name, NULL),
                    *shown = text_excerpt(helper, 80);
    g_autofree char *program = strchr(name, '/') ? NULL : g_find_program_in_path(helper);
    if (!program) {
        note_trouble(out, "%s is not on the PATH", shown);
        return;
    }
    const char *server = text_is(reference->registry, "docker.io") ? HUB_LOGIN : reference->registry;
    const char *argv[] = { "/bin/sh", "-c", "printf %s \"$1\" | \"$0\" get", program, server, NULL };
    g_auto(Output) output = { 0 };
    if (!process_capture(argv, NULL, timeout_s, CAPTURE_INTERRUPTIBLE, &output, NULL)) {
        note_trouble(out, "%s did not answer", shown);
        return;
    }
    json_auto_t *answer = output.status == 0 ? json_parse(helper, output.out, NULL) : NULL;
    const char *user = filled(answer, "Username"), *secret = filled(answer, "Secret");
    if (text_is(user, "<token>"))
        out->refresh_token = g_strdup(secret);
    else
        out->basic = encode_login(user, secret);
    if (out->basic || out->refresh_token)
        out->source = g_steal_pointer(&shown);
    else if (!answer && !strstr(output.out, "credentials not found"))
        note_trouble(out, "%s gave no login (exit code %d)", shown, output.status);
}

static void read_file(const char *path, const Reference *reference, double timeout_s, Credentials *out)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *file = json_read_file(path, 4 * MIB, &err);
    if (!file) {
        char *quoting = strstr(err->message, " near '"); /* what follows may be a password */
        if (quoting)
            *quoting = '\0';
        note_trouble(out, "%s", err->message);
        return;
    }
    const char *helper = json_string_value(find_entry(json_at(file, "credHelpers"), reference));
    if (helper && *helper) {
        ask_helper(helper, reference, timeout_s, out);
        return;
    }
    const json_t *entry = find_entry(json_at(file, "auths"), reference);
    out->refresh_token = g_strdup(filled(entry, "identitytoken"));
    out->basic = filled(entry, "auth") ? g_strdup(filled(entry, "auth"))
                                       : encode_login(filled(entry, "username"), filled(entry, "password"));
    if (out->basic || out->refresh_token)
        out->source = g_strdup(path);
    else if (filled(file, "credsStore"))
        ask_helper(filled(file, "credsStore"), reference, timeout_s, out);
}

void credentials_find(const Reference *reference, double timeout_s, Credentials *out)
{
    g_autoptr(GPtrArray) paths = list_files();
    EACH(const char, path, paths)
        if (!out->source && (access(path, F_OK) == 0 || text_is(path, variable("REGISTRY_AUTH_FILE"))))
            read_file(path, reference, timeout_s, out);
}

void credentials_clear(Credentials *credentials)
{
    g_free(credentials->basic);
    g_free(credentials->refresh_token);
    g_free(credentials->source);
    g_free(credentials->trouble);
    *credentials = (Credentials){ 0 };
}
