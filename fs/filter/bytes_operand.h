/* Reads an operand for recorded bytes: a network address, or digits in hex. */
#pragma once

#include "fs/filter/operand.h"

bool operand_parse_address(struct filter_parser *parser, const struct traits *traits,
			   struct filter *test, GError **error);
bool operand_parse_bytes(struct filter_parser *parser, struct filter *test, GError **error);

/* What is recorded of an address means nothing beside anything but another of its form. */
bool operand_check_address_field(const struct filter_parser *parser, const struct traits *traits,
				 const struct filter *test, GError **error);
