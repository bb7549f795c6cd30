/* Each of these adds one thing to the layer that is being filled, or says how this host can get it. */
#pragma once

#include "image/build/contents.h"

bool part_add_mpi(ImageContents *contents, Error **err);
bool part_add_cublas(ImageContents *contents, Error **err);
bool part_add_nccl(ImageContents *contents, Error **err);
bool part_add_verbs(ImageContents *contents, Error **err);
bool part_add_perftest(ImageContents *contents, Error **err);
bool part_add_opencl(ImageContents *contents, Error **err);
