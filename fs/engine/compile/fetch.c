/*
 * A formula can compute anything, but a probe defined through tracefs cannot. All that it can
 * record is a register, or the memory at the end of a chain of pointers with a constant added at
 * each, written as in "+8(+0(%di))". So a formula is taken apart here: each largest piece of that
 * shape becomes a fetch, and the arithmetic around them is left for the daemon. An address that is
 * not of that shape cannot be read at all.
 *
 * The kernel also limits each fetch, and all of a site's together. Those limits are kept here, so
 * that it never has to turn a definition down.
 */
#include "fs/engine/compile/fetch.h"

#include <inttypes.h>
#include <string.h>

/* The kernel takes 63 characters with the type, and 16 instructions, up to 5 of them no loads. */
#define MAX_EXPRESSION 63
#define MAX_LOADS 11
#define MAX_ELEMENTS 64

/* A uprobe's whole record must fit in a page; half is left for strings. */
#define MAX_FIXED_BYTES 2048

#define SMALLEST_PAGE 4096

/* The space, name and `=` that a command puts before an expression. */
#define NAME_TEXT 6

/* A site's condition comes after all of its fields, and must not fail. */
#define RESERVED_FETCHES 3
#define RESERVED_TEXT 64
#define RESERVED_BYTES (RESERVED_FETCHES * sizeof(uint64_t))

static void fetch_clear(struct fetch *fetch)
{
	g_free(fetch->expression);
}

GArray *fetches_new(void)
{
	GArray *fetches = g_array_new(FALSE, TRUE, sizeof(struct fetch));

	g_array_set_clear_func(fetches, (GDestroyNotify)fetch_clear);
	return fetches;
}

static bool fail(struct fetcher *fetcher, const char *why)
{
	fetcher->why = why;
	fetcher->is_full = false;
	return false;
}

static size_t text_length(const struct fetch *fetch)
{
	const char *longest = fetch_is_string(fetch) ? ":ustring"
			      : fetch->count	     ? ":u64[64]"
						     : ":u64";

	return strlen(fetch->expression) + strlen(longest);
}

static size_t record_bytes(const struct fetch *fetch)
{
	return fetch_is_string(fetch) ? sizeof(uint32_t)
				      : (size_t)fetch->size * MAX(fetch->count, 1);
}

static bool has_room(const struct fetcher *fetcher, const struct fetch *next)
{
	const GArray *fetches = fetcher->fetches;
	size_t text = NAME_TEXT + text_length(next);
	size_t bytes = record_bytes(next);

	if (fetcher->kind == PLAN_TRACEPOINT) /* its record is as it is */
		return fetches->len < SITE_MAX_FETCHES;
	for (unsigned i = 0; i < fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(fetches, struct fetch, i);

		text += NAME_TEXT + text_length(fetch);
		bytes += record_bytes(fetch);
	}
	if (fetcher->uses_reserve)
		return fetches->len < SITE_MAX_FETCHES && text <= SITE_MAX_FETCH_TEXT &&
		       bytes <= MAX_FIXED_BYTES + RESERVED_BYTES;
	return fetches->len < SITE_MAX_FETCHES - RESERVED_FETCHES &&
	       text <= SITE_MAX_FETCH_TEXT - RESERVED_TEXT && bytes <= MAX_FIXED_BYTES;
}

static bool is_allowed(struct fetcher *fetcher, const struct fetch *fetch)
{
	if (fetcher->kind != PLAN_TRACEPOINT && fetch->count > MAX_ELEMENTS)
		return fail(fetcher, "it has more than the 64 elements that the kernel takes");
	if (fetcher->kind != PLAN_TRACEPOINT && text_length(fetch) > MAX_EXPRESSION)
		return fail(fetcher,
			    "its fetch is longer than the 63 characters that the kernel takes");
	if (has_room(fetcher, fetch))
		return true;
	fail(fetcher, "the event has no room left for it");
	fetcher->is_full = true;
	return false;
}

/* Copies the expression. */
static int fetch_add(struct fetcher *fetcher, const char *expression, struct fetch form)
{
	GArray *fetches = fetcher->fetches;

	for (unsigned i = 0; i < fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(fetches, struct fetch, i);

		if (fetch->kind == form.kind && fetch->size == form.size &&
		    fetch->count == form.count && strcmp(fetch->expression, expression) == 0)
			return (int)i;
	}
	form.expression = (char *)expression;
	if (!is_allowed(fetcher, &form))
		return -1;
	form.expression = g_strdup(expression);
	g_array_append_val(fetches, form);
	return (int)fetches->len - 1;
}

/* A 32-bit program's registers hold nothing in their upper halves. */
static const struct term *address_base(const struct arch *arch, const struct term *address,
				       int64_t *offset)
{
	uint64_t sum = 0;

	for (;;) {
		address = term_base(address, offset);
		sum += (uint64_t)*offset;
		if (term_extension(address) != 8U * arch->word_size)
			break;
		address = address->left;
	}
	*offset = arch->word_size == 4 ? (int32_t)sum : (int64_t)sum;
	return address;
}

static bool is_narrow_pointer(const struct arch *arch, const struct term *term)
{
	return arch->word_size == 4 && term->kind == TERM_LOAD && term->number == 4;
}

static const struct term *both(const struct term *first, const struct term *second)
{
	return first && second ? term_operate(OPERATION_AND, first, second) : first ?: second;
}

/*
 * A read past the end of a mapping faults, and looks like zeros. Only a stack surely goes on into
 * the next page.
 */
static const struct term *is_followed_by_zeros(const struct arch *arch, const struct term *slot)
{
	const struct term *is_zero =
		term_with(OPERATION_EQUAL, term_load(term_add(slot, 4), 4, false), 0);
	int64_t offset;

	if (term_is_register(address_base(arch, slot, &offset), arch->stack_pointer))
		return is_zero;
	if (slot->kind == TERM_STATIC)
		slot = term_constant(slot->arena, slot->number);
	return both(is_zero,
		    term_with(OPERATION_LESS, term_with(OPERATION_AND, slot, SMALLEST_PAGE - 1),
			      SMALLEST_PAGE - 7));
}

const struct term *fetch_narrow_check(const struct arch *arch, const struct term *term)
{
	int64_t offset;

	if (!term)
		return NULL;

	const struct term *check =
		both(fetch_narrow_check(arch, term->left), fetch_narrow_check(arch, term->right));
	const struct term *base =
		term->kind == TERM_LOAD ? address_base(arch, term->left, &offset) : term;

	return base != term && is_narrow_pointer(arch, base)
		       ? both(check, is_followed_by_zeros(arch, base->left))
		       : check;
}

static void write_register(const struct fetcher *fetcher, GString *text, uint64_t number)
{
	g_string_append_c(text, '%');
	g_string_append(text, arch_register_name(fetcher->arch, number));
}

/* For an address that is known before the hit. */
static bool write_fixed(struct fetcher *fetcher, GString *text, const struct term *base,
			int64_t offset)
{
	const struct site *site = fetcher->site;
	uint64_t address = base->number + (uint64_t)offset;

	switch (base->kind) {
	case TERM_CONSTANT:
		g_string_append_printf(text, "@0x%" PRIx64, address);
		return true;
	case TERM_STATIC:
		/* The kernel adds this to the site's address less the site's file offset. */
		g_string_append_printf(text, "@+%" PRId64,
				       (int64_t)(address - site->address + site->file_offset));
		return true;
	case TERM_SYMBOL:
		g_string_append_printf(text, offset ? "@%s%+" PRId64 : "@%s", base->text, offset);
		return true;
	default:
		return fail(fetcher,
			    "its address is computed in a way that the kernel cannot follow");
	}
}

static bool write_memory(struct fetcher *fetcher, GString *text, const struct term *address,
			 bool in_user_memory, unsigned depth)
{
	int64_t offset;
	const struct term *base = address_base(fetcher->arch, address, &offset);

	if (depth >= MAX_LOADS)
		return fail(fetcher, "it is behind more pointers than the kernel follows");
	if (offset != (int32_t)offset)
		return fail(fetcher, "its offset is larger than the kernel takes");
	if (base->kind != TERM_REGISTER && base->kind != TERM_LOAD)
		return write_fixed(fetcher, text, base, offset);
	g_string_append_printf(text, "%c%s%" PRId64 "(", offset < 0 ? '-' : '+',
			       in_user_memory && fetcher->kind == PLAN_KERNEL ? "u" : "",
			       ABS(offset));
	if (base->kind == TERM_REGISTER)
		write_register(fetcher, text, base->number);
	else if (base->number != sizeof(uint64_t) &&
		 !(fetcher->follows_narrow && is_narrow_pointer(fetcher->arch, base)))
		return fail(fetcher, "the kernel cannot follow a 32-bit pointer that is in memory");
	else if (!write_memory(fetcher, text, base->left, base->in_user_memory, depth + 1))
		return false;
	g_string_append_c(text, ')');
	return true;
}

int fetch_memory(struct fetcher *fetcher, const struct term *address, bool in_user_memory,
		 struct fetch form)
{
	if (address->kind == TERM_FIELD)
		return fetch_add(fetcher, address->text, form);
	if (address->kind == TERM_COMM && form.kind == FETCH_STRING)
		return fetch_add(fetcher, "$comm", form);

	g_autoptr(GString) text = g_string_new(NULL);
	if (!write_memory(fetcher, text, address, in_user_memory, 0))
		return -1;
	return fetch_add(fetcher, text->str, form);
}

static int fetch_register(struct fetcher *fetcher, uint64_t number, struct fetch form)
{
	g_autoptr(GString) text = g_string_new(NULL);

	write_register(fetcher, text, number);
	return fetch_add(fetcher, text->str, form);
}

static bool emit(GArray *steps, enum computation_step_kind kind, uint64_t operand)
{
	g_array_append_vals(steps, &(struct computation_step){kind, operand}, 1);
	return true;
}

static unsigned source_bits(const struct term *term)
{
	return term->kind == TERM_REGISTER ? 64 : term->kind == TERM_LOAD ? 8 * term->number : 0;
}

static bool emit_fetch(struct fetcher *fetcher, GArray *steps, const struct term *source,
		       unsigned bits, bool is_signed)
{
	struct fetch form = {.kind = is_signed ? FETCH_SIGNED : FETCH_UNSIGNED, .size = bits / 8};
	int index = source->kind == TERM_LOAD
			    ? fetch_memory(fetcher, source->left, source->in_user_memory, form)
			    : fetch_register(fetcher, source->number, form);

	return index >= 0 && emit(steps, COMPUTE_FETCH, index);
}

/* A program may be loaded anywhere, but its distances stay as they were linked. */
static bool emit_static(struct fetcher *fetcher, GArray *steps, const struct term *term)
{
	const struct arch *arch = fetcher->arch;
	const struct term *counter =
		term_register(term->arena, arch_any_register(arch, arch->program_counter));

	if (fetcher->site->on_return)
		return fail(fetcher, "the program's load address is not known on return");
	return emit_fetch(fetcher, steps, counter, 64, false) &&
	       emit(steps, COMPUTE_CONSTANT, term->number - fetcher->site->address) &&
	       emit(steps, COMPUTE_OPERATION, OPERATION_ADD);
}

static bool emit_term(struct fetcher *fetcher, GArray *steps, const struct term *term)
{
	unsigned bits = term_extension(term);

	switch (term->kind) {
	case TERM_CONSTANT:
		return emit(steps, COMPUTE_CONSTANT, term->number);
	case TERM_REGISTER:
	case TERM_LOAD:
		return emit_fetch(fetcher, steps, term, source_bits(term), false);
	case TERM_STATIC:
		return emit_static(fetcher, steps, term);
	case TERM_OPERATION:
		/* A fetch's type does such an extension, and the kernel can then filter on it. */
		if (bits >= 8 && !(bits & (bits - 1)) && bits <= source_bits(term->left))
			return emit_fetch(fetcher, steps, term->left, bits,
					  term->operation == OPERATION_EXTEND_SIGNED);
		return emit_term(fetcher, steps, term->left) &&
		       emit_term(fetcher, steps, term->right) &&
		       emit(steps, COMPUTE_OPERATION, term->operation);
	case TERM_UNKNOWN:
		return fail(fetcher, term->text);
	default:
		return fail(fetcher, "the kernel hides its addresses");
	}
}

struct computation *fetch_number(struct fetcher *fetcher, const struct term *term)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct computation_step));

	if (!emit_term(fetcher, steps, term))
		return NULL;
	return computation_new(&g_array_index(steps, struct computation_step, 0), steps->len);
}
