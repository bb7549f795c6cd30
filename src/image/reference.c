#include "image/reference.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define LABEL "[a-z0-9]([a-z0-9-]*[a-z0-9])?"
#define COMPONENT "[a-z0-9]++((\\.|__?|-++)[a-z0-9]++)*+"
enum { LONGEST_REPOSITORY = 255, LONGEST_REFERENCE = 1024 };

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

const char *reference_without_scheme(const char *name)
{
    return g_str_has_prefix(name, "docker://") ? name + strlen("docker://") : name;
}

bool reference_is_tag(const char *text)
{
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z DIGITS "_.-");
    return length > 0 && length <= 128 && !text[length] && !strchr(".-", *text);
}

bool reference_is_digest(const char *text)
{
    return matches("^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$", text);
}

/* Ends TEXT at MARK, which may be NULL, and returns a copy of what followed. */
static char *cut(char *mark)
{
    if (!mark)
        return NULL;
    *mark = '\0';
    return g_strdup(mark + 1);
}

static void split(const char *text, Reference *out)
{
    g_autofree char *name = g_strdup(text);
    out->digest = cut(strchr(name, '@'));
    char *last = strrchr(name, '/');
    out->tag = cut(strchr(last ? last : name, ':'));
    if (!out->tag && !out->digest)
        out->tag = g_strdup("latest");

    g_autofree char *first = g_ascii_strdown(name, (gssize)strcspn(name, "/"));
    bool has_host = last && (strpbrk(first, ".:") || text_is(first, "localhost"));
    bool hub = !has_host || text_is(first, "docker.io") || text_is(first, "index.docker.io");
    const char *path = has_host ? name + strlen(first) + 1 : name;
    out->registry = g_strdup(hub ? "docker.io" : first);
    out->repository = g_strconcat(hub && !strchr(path, '/') ? "library/" : "", path, NULL);
}

static const char *find_fault(const Reference *reference)
{
    if (!matches("^(" LABEL "(\\." LABEL ")*|\\[[0-9a-f:]+\\])(:[0-9]{1,5})?$", reference->registry))
        return "the registry is not a HOST or HOST:PORT";
    if (strpbrk(reference->repository, G_CSET_A_2_Z))
        return "a repository's name is in lower case";
    if (strlen(reference->repository) > LONGEST_REPOSITORY)
        return "a repository's name has at most 255 characters";
    if (!matches("^" COMPONENT "(/" COMPONENT ")*+$", reference->repository))
        return "a repository's name is letters and digits, joined by '.', '_', '-' or '/'";
    if (reference->tag && !reference_is_tag(reference->tag))
        return "a tag is 1 to 128 letters, digits, '_', '.' and '-', and starts with neither '.' nor '-'";
    if (reference->digest && !reference_is_digest(reference->digest))
        return "a digest is 'sha256:' and 64 hexadecimal digits in lower case";
    return NULL;
}

Reference *reference_parse(const char *text, Error **err)
{
    const char *name = text, *fault;
    if (g_str_has_prefix(text, "docker://") || g_str_has_prefix(text, "oras://"))
        name = strstr(text, "://") + 3;
    g_autoptr(Reference) reference = g_new0(Reference, 1);
    const char *at = strchr(name, '@');
    if (at && strchr(at, '/')) { /* not quoted, since it may hold a password */
        error_set(err, "an image name cannot hold a user name or password");
        error_hint(err, "log in with 'podman login', 'docker login' or 'apptainer registry login'");
        return NULL;
    }
    if (strlen(name) > LONGEST_REFERENCE) {
        fault = "it is longer than 1024 characters";
    } else if (strstr(name, "://")) {
        fault = "only docker:// and oras:// can stand before one";
    } else {
        split(name, reference);
        fault = find_fault(reference);
    }
    if (!fault)
        return g_steal_pointer(&reference);
    g_autofree char *shown = text_excerpt(text, 120);
    error_set(err, "'%s' is not an image name: %s", shown, fault);
    error_hint(err, "write it like registry.example.org/team/name:1.2");
    return NULL;
}

void image_reference_free(Reference *reference)
{
    if (!reference)
        return;
    g_free(reference->registry);
    g_free(reference->repository);
    g_free(reference->tag);
    g_free(reference->digest);
    g_free(reference);
}

char *reference_format(const Reference *reference)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s/%s", reference->registry, reference->repository);
    if (reference->tag)
        g_string_append_printf(out, ":%s", reference->tag);
    if (reference->digest)
        g_string_append_printf(out, "@%s", reference->digest);
    return g_string_free(out, FALSE);
}

/* Where the numbers of a version start, or NULL for another kind of tag, such as a commit's hash. */
static const char *version_start(const char *tag)
{
    tag += *tag == 'v' || *tag == 'V';
    size_t digits = strspn(tag, DIGITS);
    return digits > 0 && !g_ascii_isalpha(tag[digits]) ? tag : NULL;
}

/* Takes one number and its dot from *TEXT. Once the numbers have run out, it returns 0. */
static guint64 take_number(const char **text)
{
    char *end = (char *)*text;
    guint64 number = g_ascii_isdigit(**text) ? g_ascii_strtoull(*text, &end, 10) : 0;
    *text = end + (*end == '.' && g_ascii_isdigit(end[1]));
    return number;
}

static int compare_tags(const void *left, const void *right)
{
    const char *tag_a = *(const char *const *)left, *tag_b = *(const char *const *)right;
    const char *a = version_start(tag_a), *b = version_start(tag_b);
    if (!a || !b)
        return a || b ? !a - !b : strcmp(tag_a, tag_b);
    while (g_ascii_isdigit(*a) || g_ascii_isdigit(*b)) {
        guint64 x = take_number(&a), y = take_number(&b);
        if (x != y)
            return x > y ? -1 : 1;
    }
    int order = *a && *b ? strverscmp(b, a) : !*b - !*a; /* a release is newer than its candidates */
    return order ? order : strcmp(tag_a, tag_b);
}

void reference_sort_tags(GPtrArray *tags)
{
    g_ptr_array_sort(tags, compare_tags);
}
