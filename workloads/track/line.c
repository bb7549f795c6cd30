#include "workloads/track/line.h"

#include "base/text.h"
#include "workloads/track/document.h"

#define DEGREE (G_PI / 180)
enum { NAME_WIDTH = 60, MOST_TERMS = HIGHEST_ORDER + 1 };

static const char *const classes[] = {
    [MARKER] = "Marker",
    [DRIFT] = "Drift",
    [MULTIPOLE] = "Multipole",
    [CAVITY] = "Cavity",
    [XY_SHIFT] = "XYShift",
    [S_ROTATION] = "SRotation",
    NULL,
};

/* An element while it is being read. */
typedef struct {
    Element element;
    Coefficient terms[MOST_TERMS];
    double cosine, sine; /* of element.angle, for files that give only these */
} Draft;

typedef struct {
    ElementKind kind;
    const char *key;
    size_t offset;
    double unit; /* two keys with the same offset add up */
} Number;

static const Number numbers[] = {
    { DRIFT, "length", offsetof(Draft, element.length), 1 },
    { MULTIPOLE, "length", offsetof(Draft, element.length), 1 },
    { MULTIPOLE, "hxl", offsetof(Draft, element.hxl), 1 },
    { MULTIPOLE, "hyl", offsetof(Draft, element.hyl), 1 },
    { MULTIPOLE, "rot_s_rad", offsetof(Draft, element.angle), 1 },
    { MULTIPOLE, "_cos_rot_s", offsetof(Draft, cosine), 1 },
    { MULTIPOLE, "_sin_rot_s", offsetof(Draft, sine), 1 },
    { CAVITY, "voltage", offsetof(Draft, element.voltage), 1 },
    { CAVITY, "frequency", offsetof(Draft, element.frequency), 1 },
    { CAVITY, "lag", offsetof(Draft, element.lag), DEGREE },
    { CAVITY, "phase", offsetof(Draft, element.lag), 1 },
    { XY_SHIFT, "dx", offsetof(Draft, element.dx), 1 },
    { XY_SHIFT, "dy", offsetof(Draft, element.dy), 1 },
    { S_ROTATION, "angle", offsetof(Draft, element.angle), DEGREE },
    { S_ROTATION, "cos_z", offsetof(Draft, cosine), 1 },
    { S_ROTATION, "sin_z", offsetof(Draft, sine), 1 },
};

/* These describe an element, or repeat what its other fields say. */
static const char *const descriptions[] = {
    "__class__", "order", "_order", "inv_factorial_order", "name", "prototype", "extra", NULL,
};

/* Settings of a line that change the physics once they are on. */
static const char *const switches[] = {
    "config.XTRACK_USE_EXACT_DRIFTS",
    "_extra_config._radiation_model",
    "_extra_config.enable_time_dependent_vars",
    "energy_program",
};

/* Xtrack writes out many features that are switched off. */
static bool is_off(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_off(json_array_get(value, i)))
            return false;
    return !value || json_is_array(value) || json_is_null(value) || json_is_false(value) ||
           json_figure_value(value) == 0;
}

static bool refuse_field(const char *key, const json_t *value, Error **err)
{
    g_autofree char *name = text_excerpt(key, NAME_WIDTH), *found = json_describe(value);
    error_set(err, "'%s' is not modelled, and is set to %s", name, found);
    return error_hint(err, "ignoring it could change the physics; remove it if that is what you want");
}

static bool read_strengths(const char *key, const json_t *array, Draft *draft, Error **err)
{
    if (!json_is_array(array))
        return document_mismatch(key, "an array of numbers", array, err);
    double factorial = 1;
    for (size_t n = 0; n < json_array_size(array); factorial *= (double)++n) {
        double strength;
        if (!document_number(key, json_array_get(array, n), &strength, err))
            return false;
        if (strength == 0)
            continue;
        if (n >= MOST_TERMS)
            return error_set(err, "%s: order %zu is above the limit of %d", key, n, HIGHEST_ORDER);
        *(text_is(key, "knl") ? &draft->terms[n].re : &draft->terms[n].im) = strength / factorial;
        draft->element.terms = MAX(draft->element.terms, (int)n + 1);
    }
    return true;
}

static bool read_field(const char *key, const json_t *value, Draft *draft, Error **err)
{
    for (const Number *number = numbers; number < numbers + G_N_ELEMENTS(numbers); number++)
        if (number->kind == draft->element.kind && text_is(number->key, key)) {
            double amount;
            if (!document_number(key, value, &amount, err))
                return false;
            *(double *)((char *)draft + number->offset) += amount * number->unit;
            return true;
        }
    if (draft->element.kind == MULTIPOLE && (text_is(key, "knl") || text_is(key, "ksl")))
        return read_strengths(key, value, draft, err);
    return g_strv_contains(descriptions, key) || is_off(value) || refuse_field(key, value, err);
}

/* Xtrack marks "no roll" with a sine of -999, and leaves out a cosine or sine of 0. */
static bool settle_angle(Draft *draft, Error **err)
{
    double cosine = draft->cosine, sine = draft->sine;
    if (draft->element.angle != 0 || sine < -2 || (cosine == 0 && sine == 0))
        return true;
    if (fabs(hypot(cosine, sine) - 1) > 1e-9)
        return error_set(err, "%g and %g are not the cosine and sine of one angle", cosine, sine);
    draft->element.angle = atan2(sine, cosine);
    return true;
}

static bool read_class(const json_t *object, ElementKind *kind, Error **err)
{
    const char *class = json_text_at(object, "__class__");
    if (!class)
        return document_mismatch("__class__", "a class's name", json_object_get(object, "__class__"), err);
    for (*kind = 0; classes[*kind]; ++*kind)
        if (text_is(class, classes[*kind]))
            return true;
    g_autofree char *shown = text_excerpt(class, NAME_WIDTH);
    g_autofree char *hint = text_suggest(shown, classes, "slice thick magnets, and keep only these classes");
    error_set(err, "unknown class '%s'", shown);
    return error_hint(err, "%s", hint);
}

static bool read_element(const json_t *object, Lattice *lattice, Error **err)
{
    Draft draft = { 0 };
    if (!object)
        return error_set(err, "it is in element_names, but not in elements");
    if (!json_is_object(object))
        return document_mismatch("elements", "an object", object, err);
    if (!read_class(object, &draft.element.kind, err))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
        if (!read_field(key, value, &draft, err))
            return error_prefix(err, "%s", classes[draft.element.kind]);
    if (!settle_angle(&draft, err))
        return false;
    lattice_add(lattice, draft.element, draft.terms);
    return true;
}

/* A name that comes again is copied, not read again: its JSON may be of any size. */
static bool read_named(const json_t *object, GHashTable *seen, Lattice *lattice, Error **err)
{
    void *index;
    if (!g_hash_table_lookup_extended(seen, object, NULL, &index)) {
        g_hash_table_insert(seen, (void *)object, GUINT_TO_POINTER(lattice->elements->len));
        return read_element(object, lattice, err);
    }
    Element again = *lattice_element(lattice, GPOINTER_TO_UINT(index));
    g_array_append_val(lattice->elements, again);
    return true;
}

static bool read_elements(const json_t *elements, const json_t *names, Lattice *lattice, Error **err)
{
    bool by_name = json_is_object(elements);
    size_t count = json_array_size(by_name ? names : elements);
    if (!by_name && !json_is_array(elements)) {
        document_mismatch("elements", "an array or an object", elements, err);
        return error_hint(err, "a lattice is the JSON that Xtrack's line.to_json() writes");
    }
    if ((by_name || names) && !json_is_array(names))
        return document_mismatch("element_names", "an array of names", names, err);
    if (names && json_array_size(names) != count)
        return error_set(err, "there are %zu elements but %zu element_names", count, json_array_size(names));
    if (count > LATTICE_MOST_ELEMENTS)
        return error_set(err, "%zu elements are more than the limit of %d", count, LATTICE_MOST_ELEMENTS);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (names && !name)
            return document_mismatch("element_names", "a name", json_array_get(names, i), err);
        if (by_name ? read_named(json_object_get(elements, name), seen, lattice, err)
                    : read_element(json_array_get(elements, i), lattice, err))
            continue;
        g_autofree char *shown = text_excerpt(name ? name : "unnamed", NAME_WIDTH);
        return error_prefix(err, "element %zu (%s)", i, shown);
    }
    for (size_t i = 0; i < count; i++)
        if (lattice_element(lattice, i)->kind == DRIFT)
            return true;
    return error_set(err, "the lattice has no Drift, so there is nothing to track through");
}

static bool read_settings(const json_t *line, Lattice *lattice, Error **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (!is_off(json_at(line, switches[i])))
            return refuse_field(switches[i], json_at(line, switches[i]), err);
    const char *aperture = "config.XTRACK_GLOBAL_XY_LIMIT";
    if (json_at(line, aperture) && json_figure_at(line, aperture) != 1)
        return document_mismatch(aperture, "1, the only aperture that is modelled", json_at(line, aperture),
                                 err);
    return document_beam(json_object_get(line, "particle_ref"), &lattice->beam, err) ||
           error_prefix(err, "particle_ref");
}

Lattice *line_from_json(const char *path, const json_t *root, Error **err)
{
    const json_t *line = json_object_get(root, "line") ? json_object_get(root, "line") : root;
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(Lattice) lattice = lattice_new(name);
    if (read_elements(json_object_get(line, "elements"), json_object_get(line, "element_names"), lattice,
                      err) &&
        read_settings(line, lattice, err))
        return g_steal_pointer(&lattice);
    error_prefix(err, "%s", path);
    return NULL;
}

Lattice *line_read(const char *path, Error **err)
{
    json_auto_t *root = document_read(path, err);
    return root ? line_from_json(path, root, err) : NULL;
}
