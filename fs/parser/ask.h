/*
 * Puts one question to a parser. libdw can loop or allocate without end on a damaged file, so the
 * parser is watched meanwhile, and killed if it passes its time or its memory.
 */
#pragma once

#include "fs/parser/parser.h"

#define LOOKS_A_SECOND 10

/*
 * Starts it again if need be. One thread at a time. If that thread's work is interrupted, and the
 * parser has no sharers, it is killed too.
 */
bool parser_ask(struct parser *parser, struct question *question, GError **error);

/* Reports what it is doing with `subject` as this thread's work. */
void parser_report(const struct parser *parser, const char *subject);
