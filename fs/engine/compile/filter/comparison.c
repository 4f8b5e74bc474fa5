#include "fs/engine/compile/filter/comparison.h"

#include "fs/engine/compile/filter/glob.h"
#include "fs/engine/compile/filter/network.h"
#include "fs/engine/compile/filter/numbers.h"
#include "fs/engine/compile/filter/text.h"
#include "fs/event/field_style.h"
#include "fs/filter/whole_compare.h"
#include "resolver/plan/parts.h"

static bool is_text(const struct side *side)
{
	return side->value.kind == FIELD_STRING;
}

static unsigned count_enumerators(const struct side *side)
{
	const GArray *enumerators =
		side->value.kind == FIELD_ENUM ? side->value.field->enumerators : NULL;

	return enumerators ? enumerators->len : 0;
}

static struct field_value with_enumerator(const struct side *side, unsigned index)
{
	struct field_value value = side->value;

	value.number = g_array_index(value.field->enumerators, struct enumerator, index).value;
	return value;
}

/* A number's text is its enumerator's name. One without a name equals and matches nothing. */
static void emit_name_passes(struct code *code, enum test_kind kind, const struct side *left,
			     const struct filter_operand *right, struct outcomes outcomes)
{
	if (count_enumerators(left))
		emit_side_number(code, left, R8);
	for (unsigned i = 0; i < count_enumerators(left); i++) {
		struct field_value value = with_enumerator(left, i);

		if (filter_compare(kind, &value, right))
			emit_branch_wide(code, BPF_JEQ, R8, value.number, outcomes.yes);
	}
	emit_outcome(code, false, outcomes);
}

static void emit_name_equals(struct code *code, const struct side *left, const struct side *right,
			     struct outcomes outcomes)
{
	if (count_enumerators(left))
		emit_side_number(code, left, R5);
	for (unsigned i = 0; i < count_enumerators(left); i++) {
		struct field_value value = with_enumerator(left, i);
		const char *name = field_value_name(&value);
		struct outcomes named = outcomes;

		named.next = code_label(code);
		emit_branch_wide(code, BPF_JNE, R5, value.number, named.next);
		emit_text_is(code, right, (struct text){name, strlen(name)}, named);
		code_place(code, named.next);
	}
	emit_outcome(code, false, outcomes);
}

/* In these two, `kind` is not a negation, and no side has faulted. */
static void emit_with_constant(struct comparison_code *comparison, enum test_kind kind,
			       const struct side *left, const struct filter_operand *right,
			       struct outcomes outcomes)
{
	struct code *code = comparison->code;

	if (left->kind == SIDE_CONSTANT) {
		emit_outcome(code, filter_compare(kind, &left->value, right), outcomes);
	} else if (right->kind == OPERAND_IP) {
		emit_is_in_network(code, left, &right->prefix, outcomes);
	} else if (right->kind == OPERAND_NUMBER) {
		emit_compare_number(code, kind, left, right, outcomes);
	} else if (!is_text(left)) {
		emit_name_passes(code, kind, left, right, outcomes);
	} else if (kind == TEST_MATCH) {
		emit_glob(comparison, left, (struct text){right->text, right->length}, outcomes);
	} else {
		emit_if_status(code, left, VALUE_CUT, outcomes.no);
		emit_text_is(code, left, (struct text){right->text, right->length}, outcomes);
	}
}

static void emit_with_field(struct comparison_code *comparison, enum test_kind kind,
			    const struct side *left, const struct side *right,
			    struct outcomes outcomes)
{
	struct code *code = comparison->code;

	if (!is_text(right)) {
		emit_compare_numbers(code, kind, left, right, outcomes);
	} else if (!is_text(left)) {
		emit_name_equals(code, left, right, outcomes);
	} else if (left->kind == SIDE_CONSTANT) {
		emit_text_is(code, right, left->value.text, outcomes);
	} else {
		emit_if_status(code, left, VALUE_CUT, outcomes.no);
		emit_texts_equal(comparison, left, right, outcomes);
	}
}

static struct filter_operand as_operand(const struct field_value *constant)
{
	if (constant->kind == FIELD_STRING)
		return (struct filter_operand){.kind = OPERAND_TEXT,
					       .text = (char *)constant->text.bytes,
					       .length = constant->text.length};
	return (struct filter_operand){.kind = OPERAND_NUMBER,
				       .integer = constant->number,
				       .real = (double)constant->number,
				       .is_whole = true};
}

/* Only the daemon has the text of a symbol or of a value in words. */
static bool needs_text(enum test_kind kind, const struct side *left)
{
	bool is_glob = test_takes_glob(kind);

	return left->value.kind == FIELD_SYMBOL ||
	       (field_has_words(left->value.field) && (is_glob || !is_text(left)));
}

/* Two numbers are compared as signed or as unsigned ones. */
static bool has_mixed_signs(const struct side *left, const struct side *right)
{
	return right->kind != SIDE_CONSTANT && (field_is_unsigned_or_error(left->value.field) ||
						field_is_unsigned_or_error(right->value.field));
}

static bool is_left_to_daemon(const struct side *side)
{
	return side->kind == SIDE_IN_DAEMON || field_has_style(side->value.field, STYLE_STRINGS);
}

/* A built-in can be a constant too, but the daemon takes it for a field, which no whole equals. */
static bool is_literal(const struct side *side)
{
	return side->kind == SIDE_CONSTANT && side->value.kind == FIELD_UNKNOWN;
}

static void emit_sides(struct comparison_code *comparison, enum test_kind kind,
		       const struct side *left, const struct side *right,
		       const struct filter_operand *operand, struct outcomes outcomes);

/* The kernel goes by the variant, or by the part that is shown in its place. */
static void emit_whole(struct comparison_code *comparison, enum test_kind kind,
		       const struct side *whole, const struct filter_operand *operand,
		       struct outcomes outcomes)
{
	const struct label targets[] = {[VERDICT_NO] = outcomes.no,
					[VERDICT_YES] = outcomes.yes,
					[VERDICT_OPEN] = outcomes.unsure};
	struct code *code = comparison->code;

	emit_if_status(code, whole, VALUE_FAULTED, outcomes.no);
	if (whole->value.field->shape != SHAPE_VARIANT) {
		emit_unsure(comparison, outcomes);
		return;
	}
	emit_side_number(code, whole, R8);
	for (unsigned i = 0; i < count_enumerators(whole); i++) {
		struct field_value value = with_enumerator(whole, i);
		enum verdict verdict = whole_verdict(kind, &value, operand);

		comparison->is_inexact |= verdict == VERDICT_OPEN;
		emit_branch_wide(code, BPF_JEQ, R8, value.number, targets[verdict]);
	}
	for (const struct field_layout *part = whole->value.layout->first_part; part;
	     part = part->next_part) {
		struct side inner = side_of_part(whole, part);
		struct outcomes alone = outcomes;

		if (!part_stands_alone(whole->value.field, part->field))
			continue;
		alone.next = code_label(code);
		emit_branch_wide(code, BPF_JNE, R8, part->field->when, alone.next);
		if (operand->is_variant && !field_is_whole(part->field))
			emit_outcome(code, kind == TEST_UNEQUAL, alone);
		else
			emit_sides(comparison, kind, &inner, &(struct side){.kind = SIDE_CONSTANT},
				   operand, alone);
		code_place(code, alone.next);
	}
	emit_outcome(code, false, outcomes);
}

/* `operand` stands for a constant right side, and has the kind of any other. */
static void emit_sides(struct comparison_code *comparison, enum test_kind kind,
		       const struct side *left, const struct side *right,
		       const struct filter_operand *operand, struct outcomes outcomes)
{
	bool is_of_texts = operand->kind == OPERAND_TEXT;
	bool is_known = !is_left_to_daemon(left) && !is_left_to_daemon(right) &&
			!field_is_whole(left->value.field) && !field_is_whole(right->value.field);
	bool is_mistyped = is_of_texts ? kind >= TEST_LESS && kind <= TEST_BITS
				       : is_text(left) && operand->kind != OPERAND_IP;
	if (left->kind == SIDE_ABSENT || right->kind == SIDE_ABSENT || (is_known && is_mistyped)) {
		emit_outcome(comparison->code, false, outcomes);
		return;
	}
	if (is_literal(right) && field_is_whole(left->value.field)) {
		emit_whole(comparison, kind, left, operand, outcomes);
		return;
	}
	if (!is_known || (is_of_texts ? needs_text(kind, left) : has_mixed_signs(left, right))) {
		emit_unsure(comparison, outcomes);
		return;
	}

	emit_if_status(comparison->code, left, VALUE_FAULTED, outcomes.no);
	emit_if_status(comparison->code, right, VALUE_FAULTED, outcomes.no);
	if (kind == TEST_UNEQUAL || kind == TEST_MISMATCH) {
		kind = kind == TEST_UNEQUAL ? TEST_EQUAL : TEST_MATCH;
		outcomes = outcomes_negated(outcomes);
	}
	if (right->kind == SIDE_CONSTANT)
		emit_with_constant(comparison, kind, left, operand, outcomes);
	else
		emit_with_field(comparison, kind, left, right, outcomes);
}

void emit_comparison(struct comparison_code *comparison, const struct event_sites *sites,
		     const struct filter *test, struct outcomes outcomes)
{
	struct side left = side_find(sites, &test->field);
	struct side right = {.kind = SIDE_CONSTANT};
	struct filter_operand operand = test->operand;

	if (operand.kind == OPERAND_FIELD) {
		right = side_find(sites, &operand.field);
		operand = as_operand(&right.value);
	}
	emit_sides(comparison, test->kind, &left, &right, &operand, outcomes);
}
