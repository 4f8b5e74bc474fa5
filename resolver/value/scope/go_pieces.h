/* Corrects Go's DWARF for a value that is in several pieces. */
#pragma once

#include "resolver/value/scope/scope.h"

/* The value's location, without the compiler's mistakes about padding. */
struct location go_align_pieces(struct variable_scope *scope, const struct value *value);
