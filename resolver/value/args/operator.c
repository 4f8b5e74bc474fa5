#include "resolver/value/args/operator.h"

static const struct {
	const char *text;
	unsigned precedence;
} operators[] = {
	[OPERATOR_INDIRECTION] = {"*", 0},  [OPERATOR_ADDRESS] = {"&", 0},
	[OPERATOR_PLUS] = {"+", 0},	    [OPERATOR_NEGATE] = {"-", 0},
	[OPERATOR_COMPLEMENT] = {"~", 0},   [OPERATOR_NOT] = {"!", 0},
	[OPERATOR_MULTIPLY] = {"*", 8},	    [OPERATOR_DIVIDE] = {"/", 8},
	[OPERATOR_REMAINDER] = {"%", 8},    [OPERATOR_ADD] = {"+", 7},
	[OPERATOR_SUBTRACT] = {"-", 7},	    [OPERATOR_SHIFT_LEFT] = {"<<", 6},
	[OPERATOR_SHIFT_RIGHT] = {">>", 6}, [OPERATOR_LESS] = {"<", 5},
	[OPERATOR_GREATER] = {">", 5},	    [OPERATOR_AT_MOST] = {"<=", 5},
	[OPERATOR_AT_LEAST] = {">=", 5},    [OPERATOR_EQUAL] = {"==", 4},
	[OPERATOR_UNEQUAL] = {"!=", 4},	    [OPERATOR_AND] = {"&", 3},
	[OPERATOR_XOR] = {"^", 2},	    [OPERATOR_OR] = {"|", 1},
};

const char *operator_text(enum c_operator op)
{
	return operators[op].text;
}

unsigned operator_precedence(enum c_operator op)
{
	return operators[op].precedence;
}
