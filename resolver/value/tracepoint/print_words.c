/*
 * Words come from __print_symbolic, __print_flags and `?:`, each of which may look at only some of
 * the field's bits. All become enumerators with a mask. A word that would not follow from those
 * bits alone is left out, so that the number is shown.
 */
#include "resolver/value/tracepoint/print_words.h"

#include <string.h>

/* A part of the field: its bits under `mask`, shifted down, and perhaps negated. */
struct slice {
	uint64_t mask;
	unsigned shift;
	bool is_negated;
};

/* The words of one argument. Until the end, each has its mask. */
struct collector {
	GArray *words;
	uint64_t all; /* the field's bits */
	bool has_table;
	bool has_flags;
};

static bool is_operator(const struct tep_print_arg *arg, const char *spelling)
{
	return arg->type == TEP_PRINT_OP && arg->op.left && arg->op.right &&
	       g_strcmp0(arg->op.op, spelling) == 0;
}

static bool is_unary(const struct tep_print_arg *arg, const char *spelling)
{
	return is_operator(arg, spelling) && arg->op.left->type == TEP_PRINT_NULL;
}

/* One to a type of less than 32 bits stays, and so is not understood. */
static const struct tep_print_arg *uncast(const struct tep_print_arg *arg)
{
	while (arg->type == TEP_PRINT_TYPE && arg->typecast.item &&
	       !g_regex_match_simple("8|16|char|short|bool", arg->typecast.type, 0, 0))
		arg = arg->typecast.item;
	return arg;
}

static bool constant_of(const struct tep_print_arg *arg, uint64_t *number)
{
	static const struct {
		const char *spelling;
		enum operation operation;
	} operators[] = {{"+", OPERATION_ADD},	       {"-", OPERATION_SUBTRACT},
			 {"&", OPERATION_AND},	       {"|", OPERATION_OR},
			 {"<<", OPERATION_SHIFT_LEFT}, {">>", OPERATION_SHIFT_RIGHT},
			 {"~", OPERATION_XOR}};
	uint64_t left;

	arg = uncast(arg);
	if (arg->type == TEP_PRINT_ATOM)
		return print_number(arg->atom.atom, number);
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		if (!is_operator(arg, operators[i].spelling))
			continue;
		left = is_unary(arg, "~") ? UINT64_MAX : 0;
		return (arg->op.left->type == TEP_PRINT_NULL || constant_of(arg->op.left, &left)) &&
		       constant_of(arg->op.right, number) &&
		       operation_apply(operators[i].operation, left, *number, number);
	}
	return false;
}

static bool slice_of(const struct tep_print_arg *arg, uint64_t all, struct slice *slice)
{
	uint64_t number;

	arg = uncast(arg);
	if (arg->type == TEP_PRINT_FIELD) {
		*slice = (struct slice){.mask = all};
		return true;
	}
	if (is_unary(arg, "-") && uncast(arg->op.right)->type == TEP_PRINT_FIELD) {
		*slice = (struct slice){.mask = all, .is_negated = true};
		return true;
	}
	if ((!is_operator(arg, "&") && !is_operator(arg, ">>")) ||
	    !slice_of(arg->op.left, all, slice) || slice->is_negated ||
	    !constant_of(arg->op.right, &number))
		return false;
	if (is_operator(arg, "&")) {
		slice->mask &= number << slice->shift;
	} else if (number < 64 - slice->shift) {
		slice->shift += number;
		slice->mask &= UINT64_MAX << slice->shift;
	} else {
		return false;
	}
	return slice->mask;
}

/* The field's bits where the slice is that number. False if it never is. */
static bool slice_bits(const struct slice *slice, uint64_t all, uint64_t number, uint64_t *bits)
{
	number = slice->is_negated ? -number : number;
	if (slice->mask == all && (number | all >> 1) == UINT64_MAX)
		number &= all;
	*bits = number << slice->shift;
	return *bits >> slice->shift == number && !(*bits & ~slice->mask);
}

/* Without what only sets it off from its neighbours. NULL if nothing is left to show. */
static char *trimmed(const char *text)
{
	static const char separators[] = " ,|";
	const char *word = print_word(text);

	if (!word)
		return NULL;
	word += strspn(word, separators);

	size_t length = strlen(word);
	while (length && strchr(separators, word[length - 1]))
		length--;
	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isprint(word[i]))
			return NULL;
	return length ? g_strndup(word, length) : NULL;
}

static void add_word(struct collector *collector, const char *text, uint64_t bits, uint64_t mask)
{
	g_autofree char *word = trimmed(text);

	if (word)
		enumerators_add(collector->words, word, (int64_t)bits, mask);
}

static void collect_table(struct collector *collector, const struct tep_print_arg *operand,
			  const struct tep_print_flag_sym *entry, bool is_of_flags)
{
	struct slice slice;
	uint64_t number, bits;

	if (!operand || !slice_of(operand, collector->all, &slice) ||
	    (is_of_flags && slice.is_negated))
		return;
	collector->has_table = true;
	collector->has_flags |= is_of_flags;
	for (; entry; entry = entry->next)
		if (entry->value && print_number(entry->value, &number) &&
		    slice_bits(&slice, collector->all, number, &bits) && (bits || !is_of_flags))
			add_word(collector, entry->str, bits, is_of_flags ? bits : slice.mask);
}

/* A condition that holds, or else fails, exactly where the bits under `mask` are `bits`. */
struct equation {
	uint64_t mask;
	uint64_t bits;
	bool holds;
};

static bool equation_of(const struct tep_print_arg *arg, uint64_t all, struct equation *equation)
{
	struct slice slice;
	uint64_t number = 0;

	arg = uncast(arg);
	equation->holds = is_operator(arg, "==") || is_unary(arg, "!");
	if (is_unary(arg, "!")) {
		arg = arg->op.right;
	} else if (is_operator(arg, "==") || is_operator(arg, "!=")) {
		if (!constant_of(arg->op.right, &number))
			return false;
		arg = arg->op.left;
	}
	if (!slice_of(arg, all, &slice))
		return false;
	equation->mask = slice.mask;
	return slice_bits(&slice, all, number, &equation->bits);
}

static void collect(struct collector *collector, const struct tep_print_arg *arg);

/* A word for "not 0" is given to the lowest bit alone: to 1, for a field that serves as a bool. */
static void collect_unequal(struct collector *collector, const struct tep_print_arg *arg,
			    const struct equation *equation)
{
	uint64_t lowest = equation->mask & -equation->mask;

	if (arg->type != TEP_PRINT_ATOM)
		collect(collector, arg);
	else if (!equation->bits || equation->mask == lowest)
		add_word(collector, arg->atom.atom, equation->bits ^ lowest, equation->mask);
}

/* Such as the "un" of "%slocked": one of two strings is empty. */
static bool is_affix(const struct tep_print_arg *one, const struct tep_print_arg *other)
{
	if (one->type != TEP_PRINT_ATOM || other->type != TEP_PRINT_ATOM)
		return false;

	g_autofree char *first = trimmed(one->atom.atom);
	g_autofree char *second = trimmed(other->atom.atom);
	return !first || !second;
}

static void collect_choice(struct collector *collector, const struct tep_print_arg *condition,
			   const struct tep_print_arg *chosen,
			   const struct tep_print_arg *otherwise)
{
	struct equation equation;

	if (!equation_of(condition, collector->all, &equation)) {
		/* A test of the range that a table covers. */
		if (chosen->type == TEP_PRINT_SYMBOL && otherwise->type == TEP_PRINT_ATOM)
			collect(collector, chosen);
		else if (chosen->type == TEP_PRINT_ATOM && otherwise->type == TEP_PRINT_SYMBOL)
			collect(collector, otherwise);
		return;
	}
	if (equation.mask == collector->all && is_affix(chosen, otherwise))
		return;

	const struct tep_print_arg *equal = equation.holds ? chosen : otherwise;
	if (equal->type == TEP_PRINT_ATOM)
		add_word(collector, equal->atom.atom, equation.bits, equation.mask);
	collect_unequal(collector, equation.holds ? otherwise : chosen, &equation);
}

static void collect(struct collector *collector, const struct tep_print_arg *arg)
{
	arg = uncast(arg);
	if (arg->type == TEP_PRINT_SYMBOL)
		collect_table(collector, arg->symbol.field, arg->symbol.symbols, false);
	else if (arg->type == TEP_PRINT_FLAGS)
		collect_table(collector, arg->flags.field, arg->flags.flags, true);
	else if (is_operator(arg, "?") && is_operator(arg->op.right, ":"))
		collect_choice(collector, arg->op.left, uncast(arg->op.right->op.left),
			       uncast(arg->op.right->op.right));
}

static struct enumerator *word_at(const GArray *words, unsigned index)
{
	return &g_array_index(words, struct enumerator, index);
}

static uint64_t bits_of_words(const GArray *words)
{
	uint64_t bits = 0;

	for (unsigned i = 0; i < words->len; i++)
		bits |= word_at(words, i)->mask;
	return bits;
}

/* A dash holds a place, and an answer about one bit says nothing without its question. */
static bool stands_alone(const struct enumerator *word, uint64_t all)
{
	static const char *const answers[] = {"true", "false", "yes", "no", "on", "off", NULL};

	return strpbrk(word->name, G_CSET_A_2_Z G_CSET_a_2_z) &&
	       (word->mask == all || !g_strv_contains(answers, word->name));
}

/* sched_switch puts a plus after the word for no state: R+ is a task that was preempted. */
static void add_with_plus(GArray *words, const struct enumerator *plus)
{
	if (!words->len || word_at(words, 0)->value)
		return;

	struct enumerator joined = {g_strconcat(word_at(words, 0)->name, plus->name, NULL),
				    plus->value, word_at(words, 0)->mask | plus->mask};
	g_array_prepend_val(words, joined);
}

/* Where several arguments speak of the same bits, the first is taken. */
static bool merge(GArray *words, const struct collector *collector)
{
	if (bits_of_words(words) & bits_of_words(collector->words))
		return false;
	for (unsigned i = 0; i < collector->words->len; i++) {
		const struct enumerator *word = word_at(collector->words, i);

		if (!collector->has_table && strcmp(word->name, "+") == 0)
			add_with_plus(words, word);
		else if (collector->has_table || stands_alone(word, collector->all))
			enumerators_add(words, word->name, word->value, word->mask);
	}
	return true;
}

GArray *print_words(const struct print_arguments *arguments, unsigned size, bool *are_flags)
{
	GArray *words = enumerators_new();
	uint64_t all = UINT64_MAX >> (64 - 8 * size);

	*are_flags = false;
	for (int wants_table = 1; wants_table >= 0; wants_table--) {
		for (unsigned i = 0; i < arguments->trees->len; i++) {
			g_autoptr(GArray) own = enumerators_new();
			struct collector collector = {.words = own, .all = all};

			collect(&collector, arguments->trees->pdata[i]);
			if (collector.has_table == wants_table && merge(words, &collector))
				*are_flags |= collector.has_flags;
		}
	}
	for (unsigned i = 0; i < words->len; i++)
		*are_flags |= word_at(words, i)->mask != all;
	for (unsigned i = 0; i < words->len; i++)
		if (!*are_flags || word_at(words, i)->mask == (uint64_t)word_at(words, i)->value)
			word_at(words, i)->mask = 0;
	return words;
}
