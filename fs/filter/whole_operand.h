/* Reads an operand for a field with parts, such as `None` or `Move{x=1,y=2}`. */
#pragma once

#include "fs/filter/operand.h"

/* Leaves the operand untaken if it is one for a part that is shown in the field's place. */
bool operand_parse_whole(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, bool *is_taken, GError **error);
