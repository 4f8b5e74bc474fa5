#pragma once

#include "resolver/plan/plan.h"

/* Whether the site's wholes and parts are as plan.h says. Each field's value is checked apart. */
bool parts_are_sound(const struct site *site);
