#include "engine/kubernetes/image-identity.h"

#include "base/text.h"

static const char *image_id_of(const Attempt *attempt)
{
    return json_string_value(json_object_get(attempt->notes, NOTE_IMAGE_ID));
}

/* An ID is REPOSITORY@DIGEST, or a digest alone for an image that was loaded from a file. */
static const char *digest_in(const char *id)
{
    return strchr(id, '@') ? strchr(id, '@') + 1 : id;
}

/* Two nodes that got the same image in different ways give it different IDs, so IDs are compared only on one
 * node or from one repository. */
static bool can_compare(const Attempt *a, const Attempt *b)
{
    const char *first = image_id_of(a), *second = image_id_of(b);
    size_t length = (size_t)(digest_in(first) - first);
    return text_is(a->node, b->node) ||
           (length == (size_t)(digest_in(second) - second) && strncmp(first, second, length) == 0);
}

/* Returns an attempt among STEPS that ran a different image under the same name. Returns NULL if there is
 * none, or if any attempt ran the same image. */
static const Attempt *find_other(const Job *job, const GPtrArray *steps)
{
    const Attempt *ours = job->attempt, *other = NULL;
    const Case *bench_case = job->member->bench_case;
    EACH(const Step, step, steps) {
        if (!step_counts(step) || step->bench_case->snapshot ||
            !text_is(step->bench_case->facts.image, bench_case->facts.image) ||
            (ours->beside && step->bench_case != bench_case))
            continue;
        EACH(const Attempt, attempt, step->attempts) {
            if (attempt->beside != ours->beside || !image_id_of(attempt))
                continue;
            if (text_is(digest_in(image_id_of(attempt)), digest_in(image_id_of(ours))))
                return NULL;
            if (can_compare(attempt, ours))
                other = attempt;
        }
    }
    return other;
}

/* As find_other, but among all the run's steps. The answer is cached for later attempts with the same image
 * ID. */
static const Attempt *find_other_in_run(const Job *job, GHashTable *compared)
{
    char *key = g_strjoin(" ", image_id_of(job->attempt), job->member->bench_case->facts.image, NULL);
    void *other;
    if (!g_hash_table_lookup_extended(compared, key, NULL, &other) ||
        (other && !can_compare(other, job->attempt)))
        other = (void *)find_other(job, job->session->record->steps);
    g_hash_table_insert(compared, key, other);
    return other;
}

bool image_is_unchanged(const Job *job, GHashTable *compared, Error **err)
{
    if (!image_id_of(job->attempt) || job->member->bench_case->snapshot)
        return true;
    const Attempt *other = find_other(job, job->member->bench_case->steps);
    if (!other && job->session->resumed && !job->attempt->beside)
        other = find_other_in_run(job, compared);
    if (!other)
        return true;
    error_set(
        err, "its image has changed since the run began, to %s, so new samples would not belong with the old",
        image_id_of(job->attempt));
    return error_hint(err,
                      "restore %s and resume, or start a new run; a digest in place of the tag cannot move",
                      image_id_of(other));
}
