/* Draws the folded stacks of `top` as a flame graph: one SVG that needs nothing from outside. */
#pragma once

#include <glib.h>

/*
 * `top` is that file's text, whose closing `#` lines are shown too. `unit` says what its numbers
 * are: "events", or the name of the value.
 */
void flame_draw(const char *top, const char *title, const char *unit, GString *svg);
