/* The limits of a mount, as its options set them. */
#pragma once

#include "fs/parser/parser.h"

struct limits {
	size_t buffer; /* 0 for a share of `memory` */
	size_t history;
	size_t memory;
	size_t probes;
	size_t sites;
	size_t readers;
	size_t setting;
	size_t overhead; /* percent of a CPU */
	struct parser_limits parse;
};
