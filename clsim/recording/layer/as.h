// What the stages of `clsim record --as` share: as_answers.c for queries, as_builds.c for the compiler, and
// as_launches.c for the limits of a launch.
#pragma once

#include "layer.h"

// The extensions of the device that is shown, or NULL if the real ones are. The caller frees the real ones.
const char* shown_extensions(void);
char* real_extensions(cl_device_id device);

// Whether `amount` is above the shown answer to a query, or its entry for an axis. The query then counts as asked.
bool is_above_shown(cl_uint name, cl_uint axis, uint64_t amount);
