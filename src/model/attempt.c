#include "model/attempt.h"

#include "base/text.h"
#include "transport/transport.h"

#include <math.h>

const char *const outcome_names[] = { "ok",        "failed",      "timeout", "oom", "lost",
                                      "unstarted", "interrupted", "stopped", NULL };

static const struct {
    const char *key;
    size_t offset;
} texts[] = {
    { "node", offsetof(Attempt, node) },       { "log", offsetof(Attempt, log) },
    { "results", offsetof(Attempt, results) }, { "reason", offsetof(Attempt, reason) },
    { "hint", offsetof(Attempt, hint) },       { "tail", offsetof(Attempt, tail) },
};

#define TEXT(attempt, i) G_STRUCT_MEMBER(char *, attempt, texts[i].offset)

static const JsonKey note_keys[] = {
    { "paused", &json_as_double, offsetof(Attempt, paused) },
    { "kernel", &json_as_text, offsetof(Attempt, kernel) },
    { "driver", &json_as_text, offsetof(Attempt, driver) },
    { "rank", &json_as_count, offsetof(Attempt, blamed_rank) },
    { "revision", &json_as_count, offsetof(Attempt, revision) },
    { "wrong_answer", &json_as_flag, offsetof(Attempt, wrong_answer) },
    { "granted", &json_as_grant, offsetof(Attempt, grant) },
    { "gpu_uuid", &json_as_text, offsetof(Attempt, gpu_uuid) },
    { "breakdown", &json_as_breakdown, offsetof(Attempt, breakdown) },
    { "transport", &json_as_transports, offsetof(Attempt, transports) },
    { "metered_watts", &json_as_double, offsetof(Attempt, metered_watts) },
    { "meter_error", &json_as_text, offsetof(Attempt, meter_error) },
    { "telemetry", &json_as_telemetry, offsetof(Attempt, telemetry) },
    { 0 },
};

Attempt *attempt_new(void)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){ .exit_code = -1, .samples = g_array_new(FALSE, FALSE, sizeof(Sample)) };
    json_struct_init(note_keys, attempt);
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    if (!attempt)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(TEXT(attempt, i));
    g_array_unref(attempt->samples);
    grant_free(attempt->grant);
    breakdown_free(attempt->breakdown);
    telemetry_free(attempt->telemetry);
    if (attempt->transports)
        g_array_unref(attempt->transports);
    json_decref(attempt->notes);
    g_free(attempt);
}

bool attempt_fail(Attempt *attempt, Outcome outcome, const char *format, ...)
{
    char *reason = FORMAT_ARGUMENTS(format);
    g_free(attempt->reason);
    g_clear_pointer(&attempt->hint, g_free);
    g_array_set_size(attempt->samples, 0);
    attempt->reason = reason;
    attempt->outcome = outcome;
    return false;
}

bool attempt_hint(Attempt *attempt, const char *format, ...)
{
    char *hint = FORMAT_ARGUMENTS(format);
    g_free(attempt->hint);
    attempt->hint = hint;
    return false;
}

bool attempt_fail_with(Attempt *attempt, Outcome outcome, const Error *error)
{
    attempt_fail(attempt, outcome, "%s", error->message);
    return error->hint && attempt_hint(attempt, "%s", error->hint);
}

void attempt_add_sample(Attempt *attempt, const char *name, double value, const char *unit)
{
    Sample sample = { g_intern_string(name), g_intern_string(unit), value };
    g_array_append_val(attempt->samples, sample);
}

const Sample *attempt_sample(const Attempt *attempt, const char *name)
{
    name = g_intern_string(name);
    for (guint i = 0; i < attempt->samples->len; i++)
        if (g_array_index(attempt->samples, Sample, i).name == name)
            return &g_array_index(attempt->samples, Sample, i);
    return NULL;
}

/* The notes in JSON keep the order in which they were made, except that an engine's notes go before the
 * telemetry. So before a note is added, this puts a null into NOTES as a placeholder for each member that is
 * already set. */
static void keep_places(Attempt *attempt, bool of_telemetry)
{
    if (!attempt->notes)
        attempt->notes = json_object();
    for (const JsonKey *key = note_keys; key->name; key++) {
        if (json_object_get(attempt->notes, key->name) || (key->type == &json_as_telemetry && !of_telemetry))
            continue;
        json_auto_t *value = json_key_write(key, attempt);
        if (value)
            json_object_set_new(attempt->notes, key->name, json_null());
    }
}

void attempt_note(Attempt *attempt, const char *key, json_t *value)
{
    keep_places(attempt, false);
    json_object_set_new(attempt->notes, key, value);
}

void attempt_append_notes(Attempt *attempt, json_t *notes)
{
    if (!json_object_size(notes))
        return;
    keep_places(attempt, true);
    json_object_update(attempt->notes, notes);
}

/* Returns NULL if the attempt has no notes. */
static json_t *write_notes(const Attempt *attempt)
{
    json_t *notes = json_copy(attempt->notes);
    for (const JsonKey *key = note_keys; key->name; key++) {
        json_t *value = json_key_write(key, attempt);
        if (value) {
            notes = notes ? notes : json_object();
            json_object_set_new(notes, key->name, value);
        } else if (json_is_null(json_object_get(notes, key->name))) {
            json_object_del(notes, key->name);
        }
    }
    return notes;
}

static void read_notes(Attempt *attempt, json_t *notes)
{
    if (notes && json_object_size(notes) == 0)
        attempt->notes = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(notes, name, value) {
        const JsonKey *key = json_key_named(note_keys, name);
        if (key && json_key_read(key, attempt, value))
            continue;
        keep_places(attempt, true);
        json_object_set(attempt->notes, name, value);
    }
}

json_t *attempt_to_json(const Attempt *attempt)
{
    json_t *object = json_pack("{ss so so* si ss*}", "outcome", outcome_names[attempt->outcome], "exit_code",
                               attempt->exit_code < 0 ? json_null() : json_integer(attempt->exit_code),
                               "signal", attempt->signal ? json_integer(attempt->signal) : NULL, "copy",
                               attempt->copy, "beside", attempt->beside);
    if (attempt->started) {
        json_object_set_new(object, "started", json_figure(attempt->started));
        json_object_set_new(object, "ended", json_figure(attempt->ended));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (TEXT(attempt, i))
            json_object_set_new(object, texts[i].key, json_text(TEXT(attempt, i)));
    json_t *metrics = json_object(), *units = json_object(), *traits = json_object();
    for (guint i = 0; i < attempt->samples->len; i++) {
        const Sample *sample = &g_array_index(attempt->samples, Sample, i);
        json_object_set_new(metrics, sample->name, json_real(sample->value));
        if (sample->unit)
            json_object_set_new(units, sample->name, json_string(sample->unit));
        if (sample->lower || sample->detail)
            json_object_set_new(traits, sample->name,
                                json_string(!sample->detail ? "lower"
                                            : sample->lower ? "lower detail"
                                                            : "detail"));
    }
    if (json_object_size(traits))
        json_object_set(object, "traits", traits);
    json_decref(traits);
    json_object_set_new(object, "metrics", metrics);
    json_object_set_new(object, "units", units);
    json_t *notes = write_notes(attempt);
    if (notes)
        json_object_set_new(object, "notes", notes);
    return object;
}

Attempt *attempt_from_json(const json_t *object, Error **err)
{
    g_autoptr(Attempt) attempt = attempt_new();
    while (outcome_names[attempt->outcome] &&
           !text_is(outcome_names[attempt->outcome], json_text_at(object, "outcome")))
        attempt->outcome++;
    if (!outcome_names[attempt->outcome]) {
        error_set(err, "an attempt has no known outcome");
        return NULL;
    }
    if (json_is_integer(json_at(object, "exit_code")))
        attempt->exit_code = (int)json_integer_value(json_at(object, "exit_code"));
    attempt->signal = (int)json_integer_value(json_at(object, "signal"));
    attempt->copy = (int)json_integer_value(json_at(object, "copy"));
    attempt->beside = g_intern_string(json_text_at(object, "beside"));
    attempt->started = json_number_value(json_at(object, "started"));
    attempt->ended = json_number_value(json_at(object, "ended"));
    read_notes(attempt, json_at(object, "notes"));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        TEXT(attempt, i) = g_strdup(json_text_at(object, texts[i].key));
    const char *name;
    json_t *value;
    json_object_foreach(json_at(object, "metrics"), name, value) {
        if (!json_is_number(value)) {
            error_set(err, "the metric '%s' is not a number", name);
            return NULL;
        }
        attempt_add_sample(attempt, name, json_number_value(value),
                           json_string_value(json_object_get(json_at(object, "units"), name)));
        const char *traits = json_string_value(json_object_get(json_at(object, "traits"), name));
        Sample *added = &g_array_index(attempt->samples, Sample, attempt->samples->len - 1);
        added->lower = traits && strstr(traits, "lower");
        added->detail = traits && strstr(traits, "detail");
    }
    return g_steal_pointer(&attempt);
}
