/*
 * Translates a filter into the kernel's language. Negations are pushed down to the comparisons, so
 * that one which the kernel cannot make can be left out: NULL stands for "may pass".
 */
#include "fs/engine/compile/filter_kernel.h"

#include "fs/engine/compile/command.h"

#include <inttypes.h>

#define NEVER "common_pid < 0"
#define LONGEST_FILTER 3000 /* the kernel takes a page, and the daemon's threads are added */
#define LONGEST_PATTERN 127

struct translation {
	const struct plan *plan;
	const struct site *site;
	const struct lowered_site *lowered;
};

static const char *const spellings[] = {
	[TEST_EQUAL] = "==",   [TEST_UNEQUAL] = "!=", [TEST_LESS] = "<",
	[TEST_AT_MOST] = "<=", [TEST_GREATER] = ">",  [TEST_AT_LEAST] = ">=",
	[TEST_BITS] = "&",     [TEST_MATCH] = "~",    [TEST_MISMATCH] = "~",
};

static char *constant(bool passes)
{
	return passes ? NULL : g_strdup(NEVER);
}

/* The kernel cuts a constant to the field's width, which would change the meaning. */
static char *compare_number(const char *name, unsigned size, bool is_signed,
			    const struct filter *test)
{
	const struct filter_operand *operand = &test->operand;
	__int128 limit = (__int128)1 << (size * 8 - is_signed);

	if (operand->kind != OPERAND_NUMBER || !operand->is_whole || operand->integer >= limit ||
	    operand->integer < (is_signed ? -limit : 0))
		return NULL;
	if (is_signed)
		return g_strdup_printf("%s %s %" PRId64, name, spellings[test->kind],
				       (int64_t)operand->integer);
	return g_strdup_printf("%s %s %" PRIu64, name, spellings[test->kind],
			       (uint64_t)operand->integer);
}

/*
 * The kernel's strings have no escapes. Its globs are literal if they start with a digit, negated
 * if with `!`, and look at the wrong end of a fixed array if with `*`.
 */
static char *compare_text(const char *name, bool is_fixed, const struct filter *test)
{
	const struct filter_operand *operand = &test->operand;
	bool is_glob = test->kind == TEST_MATCH || test->kind == TEST_MISMATCH;

	if (operand->kind != OPERAND_TEXT || !operand->length ||
	    operand->length > LONGEST_PATTERN || (is_fixed && operand->length >= COMM_SIZE))
		return NULL;
	for (size_t i = 0; i < operand->length; i++)
		if (!g_ascii_isprint(operand->text[i]) || strchr("\"\\[", operand->text[i]))
			return NULL;
	if (is_glob && (g_ascii_isdigit(*operand->text) || *operand->text == '!' ||
			(is_fixed && *operand->text == '*')))
		return NULL;
	return g_strdup_printf(test->kind == TEST_MISMATCH ? "!(%s %s \"%s\")" : "%s %s \"%s\"",
			       name, spellings[test->kind], operand->text);
}

static char *negate_if(bool negated, char *test)
{
	g_autofree char *positive = test;

	return positive && negated ? g_strdup_printf("!(%s)", positive)
				   : g_steal_pointer(&positive);
}

/* In the course of execve, a thread takes the id of its process. A wrong match costs only time. */
static bool may_change_tid(const struct translation *to)
{
	static const char *const spanning[] = {
		"*exec*",     "*_binary*", "de_thread*",   "exchange_tids",
		"*sys_call*", "*syscall*", "system_call*", "el0*svc*",
	};

	if (to->plan->kind != PLAN_KERNEL || to->site->role != SITE_CALL_BEGIN)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(spanning); i++)
		if (g_pattern_match_simple(spanning[i], to->site->function))
			return true;
	return false;
}

static char *translate_builtin(const struct translation *to, const struct filter *test,
			       bool negated)
{
	bool is_tracepoint = to->plan->kind == PLAN_TRACEPOINT;

	/* A call is judged by its end. Only the thread is sure to be the same at its beginning. */
	if (test->field.builtin == BUILTIN_TID && !to->site->thread && !may_change_tid(to))
		return negate_if(negated, compare_number("common_pid", sizeof(int), true, test));
	if (test->field.builtin == BUILTIN_FUNCTION) {
		const char *name = to->site->function;
		struct field_value value = {.kind = FIELD_STRING, .text = {name, strlen(name)}};

		return constant(filter_compare(test->kind, &value, &test->operand) != negated);
	}
	if (to->site->role == SITE_CALL_BEGIN)
		return NULL;
	if (test->field.builtin == BUILTIN_CPU && test->kind != TEST_BITS)
		return negate_if(negated, compare_number("CPU", sizeof(int), true, test));
	if (test->field.builtin == BUILTIN_COMM)
		return negate_if(negated, compare_text(is_tracepoint ? "COMM" : COMMAND_COMM,
						       is_tracepoint, test));
	return NULL;
}

static char *compare_fetch(const struct translation *to, const struct field *field,
			   const struct lowered_field *lowered, const struct filter *test,
			   bool negated)
{
	int index = lowered->number ? computation_as_fetch(lowered->number) : (int)lowered->fetch;

	if (index < 0 || field->kind == FIELD_FLOAT)
		return NULL;

	const struct fetch *fetch = lowered_fetch(to->lowered, index);
	g_autofree char *name = command_fetch_name(to->plan, to->lowered, index);
	bool is_signed = fetch->kind == FETCH_SIGNED;
	if (fetch_is_string(fetch)) {
		/*
		 * What the kernel makes of a string that faulted is undefined, so a test that such
		 * a string passes stays here. So does one that could look past a char[N].
		 */
		bool is_within = !field->limit ||
				 (test->kind == TEST_EQUAL && test->operand.length < field->limit);

		return negated || field->length || !is_within
			       ? NULL
			       : compare_text(name, to->plan->kind == PLAN_TRACEPOINT, test);
	}
	if (!field->number || is_signed != (field->kind == FIELD_SIGNED || field->is_signed))
		return NULL;
	if (field->kind == FIELD_BOOL && (test->operand.integer != 0 || test->kind > TEST_UNEQUAL))
		return test->kind <= TEST_UNEQUAL && test->operand.integer == 1
			       ? g_strdup_printf("%s %s 0", name,
						 (test->kind == TEST_EQUAL) != negated ? "!="
										       : "==")
			       : NULL;
	return negate_if(negated, compare_number(name, fetch->size, is_signed, test));
}

static char *translate_field(const struct translation *to, const struct filter *test, bool negated)
{
	const struct field *field = NULL;
	const struct lowered_field *lowered = NULL;

	/* A beginning left out would let its end pair with an earlier, abandoned one. */
	if (to->site->role == SITE_CALL_BEGIN)
		return NULL;
	for (unsigned i = 0; i < to->site->fields->len && !field; i++) {
		const struct field *candidate = to->site->fields->pdata[i];

		if (field_key(candidate->name) == test->field.key) {
			field = candidate;
			lowered = lowered_field(to->lowered, i);
		}
	}
	if (!field && to->site->role == SITE_CALL_END)
		return NULL;
	if (!field || field->kind == FIELD_UNKNOWN)
		return constant(negated);

	g_autofree char *comparison = compare_fetch(to, field, lowered, test, negated);
	if (!comparison)
		return NULL;

	GString *text = g_string_new(comparison);
	for (unsigned i = 0; lowered->guards && i < lowered->guards->len; i++) {
		unsigned index = g_array_index(lowered->guards, unsigned, i);
		g_autofree char *guard = command_fetch_name(to->plan, to->lowered, index);

		g_string_append_printf(text, negated ? " || %s == 0" : " && %s != 0", guard);
	}
	return g_string_free(text, FALSE);
}

static char *translate(const struct translation *to, const struct filter *filter, bool negated)
{
	if (filter->kind == TEST_NOT)
		return translate(to, filter->left, !negated);
	if (filter->kind >= TEST_EQUAL) {
		if (filter->operand.kind == OPERAND_FIELD)
			return NULL;
		return filter->field.builtin == BUILTIN_NONE
			       ? translate_field(to, filter, negated)
			       : translate_builtin(to, filter, negated);
	}

	bool needs_both = (filter->kind == TEST_AND) != negated;
	g_autofree char *left = translate(to, filter->left, negated);
	g_autofree char *right = translate(to, filter->right, negated);
	if (left && right)
		return g_strdup_printf("(%s) %s (%s)", left, needs_both ? "&&" : "||", right);
	if (!needs_both)
		return NULL;
	return left ? g_steal_pointer(&left) : g_steal_pointer(&right);
}

char *filter_for_kernel(const struct filter *filter, const struct plan *plan,
			const struct lowered_site *site)
{
	struct translation to = {plan, site->site, site};
	g_autofree char *text = translate(&to, filter, false);

	return text && strlen(text) <= LONGEST_FILTER ? g_steal_pointer(&text) : NULL;
}
