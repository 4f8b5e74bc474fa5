/* Reads an operand such as `O_CREAT|O_TRUNC`, which can make the test a tree of several. */
#pragma once

#include "fs/filter/operand.h"

/* `sig == SIGINT|SIGTERM` would mean a third signal, so an enum has flags only after `&`. */
bool operand_has_flags(const struct tokens *tokens, const struct traits *traits,
		       const struct filter *test);

bool operand_parse_flags(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, GError **error);
