/*
 * Puts one question to a parser. libdw can loop or allocate without end on a damaged file, so the
 * parser is watched meanwhile, and killed if it passes its time or its memory.
 */
#pragma once

#include "fs/parser/parser.h"

/* Starts it again if need be. One thread at a time. */
bool parser_ask(struct parser *parser, struct question *question, GError **error);
