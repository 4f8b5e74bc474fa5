/* An SDT marker's arguments, as the parameters arg1, arg2... */
#pragma once

#include "resolver/value/scope/scope.h"

void sdt_scope_fill(struct variable_scope *scope);
