/* The kubelet resolves a tag anew for each pod, and only afterwards says which image that gave. */
#pragma once

#include "engine/engine.h"

#define NOTE_IMAGE_ID "image_id"

/* Fails if JOB's attempt, by its note, had another image than the attempts that it would be counted with:
 * those of its case and, once the run has been resumed, those of any case that names the same image. COMPARED
 * starts as an empty table that owns its texts as keys, and saves searching the whole run for each attempt.
 */
bool image_is_unchanged(const Job *job, GHashTable *compared, Error **err);
