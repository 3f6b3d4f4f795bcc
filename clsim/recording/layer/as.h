// What the two stages of `clsim record --as` share: as_answers.c for queries, and as_builds.c for the compiler.
#pragma once

#include "layer.h"

// The extensions of the device that is shown, or NULL if the real ones are. The caller frees the real ones.
const char* shown_extensions(void);
char* real_extensions(cl_device_id device);
