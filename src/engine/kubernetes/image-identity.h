/* Detects an image that changes during a run. The kubelet resolves a tag anew for each pod, and reports the
 * image that it got only afterwards. */
#pragma once

#include "engine/engine.h"

#define NOTE_IMAGE_ID "image_id"

/* Fails if JOB's attempt ran a different image from the attempts that it would be counted with. Those are the
 * attempts of its case and, in a resumed run, of any case that names the same image. COMPARED is a cache that
 * saves searching the whole run each time. It starts as an empty table that owns its text keys. */
bool image_is_unchanged(const Job *job, GHashTable *compared, Error **err);
