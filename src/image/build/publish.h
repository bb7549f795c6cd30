#pragma once

#include "image/build/build.h"
#include "image/registry/registry.h"

/* Builds seatrial's own image in a temporary directory, and pushes it as registry_push does. */
RegistryStatus image_publish(Registry *registry, const ImageRecipe *recipe, char **digest, Error **err);
