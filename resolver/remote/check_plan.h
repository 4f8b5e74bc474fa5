/* Checks a plan that has come from a parser. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"

/* Whether it keeps all that plan.h promises, and suits a point of that kind. */
bool plan_is_sound(const struct plan *plan, enum point_kind point);

/* For what target/task_value.h gives. */
bool task_value_is_sound(const struct plan *plan);
