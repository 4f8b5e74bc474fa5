#include "resolver/value/bind/fetch.h"

#include <inttypes.h>
#include <string.h>

/* The kernel takes 63 characters with the type, and 16 instructions, up to 5 of them no loads. */
#define MAX_EXPRESSION 63
#define MAX_LOADS 11

/* A uprobe's whole record must fit in a page; half is left for strings. */
#define MAX_FIXED_BYTES 2048

#define SMALLEST_PAGE 4096

/* The space, name and `=` that the definition's writer puts before an expression. */
#define NAME_TEXT 6

/* bind_skip_callers comes after all fields, and must not fail. */
#define RESERVED_FETCHES 3
#define RESERVED_TEXT 64

static bool fail(struct fetcher *fetcher, const char *why)
{
	fetcher->why = why;
	return false;
}

static bool is_string(const struct fetch *fetch)
{
	return fetch->kind == FETCH_STRING || fetch->kind == FETCH_USER_STRING;
}

static size_t text_length(const char *expression, const struct fetch *fetch)
{
	const char *longest = is_string(fetch) ? ":ustring" : fetch->count ? ":u64[64]" : ":u64";

	return strlen(expression) + strlen(longest);
}

static size_t record_bytes(const struct fetch *fetch)
{
	return is_string(fetch) ? sizeof(uint32_t) : (size_t)fetch->size * MAX(fetch->count, 1);
}

static bool has_room(const struct site *site, const char *expression, const struct fetch *form)
{
	size_t text = NAME_TEXT + text_length(expression, form);
	size_t bytes = record_bytes(form);

	for (unsigned i = 0; i < site->fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(site->fetches, struct fetch, i);

		text += NAME_TEXT + text_length(fetch->expression, fetch);
		bytes += record_bytes(fetch);
	}
	return site->fetches->len < SITE_MAX_FETCHES - RESERVED_FETCHES &&
	       text <= SITE_MAX_FETCH_TEXT - RESERVED_TEXT && bytes <= MAX_FIXED_BYTES;
}

int fetch_add(struct fetcher *fetcher, const char *expression, struct fetch form)
{
	GArray *fetches = fetcher->site->fetches;

	for (unsigned i = 0; i < fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(fetches, struct fetch, i);

		if (fetch->kind == form.kind && fetch->size == form.size &&
		    fetch->count == form.count && strcmp(fetch->expression, expression) == 0)
			return (int)i;
	}
	if (text_length(expression, &form) > MAX_EXPRESSION) {
		fail(fetcher, "its fetch is longer than the 63 characters that the kernel takes");
		return -1;
	}
	if (!fetcher->uses_reserve && !has_room(fetcher->site, expression, &form)) {
		fetcher->is_full = true;
		fail(fetcher, "the event has no room left for it");
		return -1;
	}
	form.expression = g_strdup(expression);
	g_array_append_val(fetches, form);
	return (int)fetches->len - 1;
}

void field_add_guard(struct field *field, unsigned fetch)
{
	if (!field->guards)
		field->guards = g_array_new(FALSE, FALSE, sizeof(unsigned));
	g_array_append_val(field->guards, fetch);
}

/* A 32-bit program's registers hold nothing in their upper halves. */
static const struct term *address_base(const struct pc_context *context, const struct term *address,
				       int64_t *offset)
{
	uint64_t sum = 0;

	for (;;) {
		address = term_base(address, offset);
		sum += (uint64_t)*offset;
		if (term_extension(address) != 8U * context->arch->word_size)
			break;
		address = address->left;
	}
	*offset = context->arch->word_size == 4 ? (int32_t)sum : (int64_t)sum;
	return address;
}

static bool is_narrow_pointer(const struct pc_context *context, const struct term *term)
{
	return context->arch->word_size == 4 && term->kind == TERM_LOAD && term->number == 4;
}

static const struct term *both(const struct term *first, const struct term *second)
{
	return first && second ? term_operate(OPERATION_AND, first, second) : first ?: second;
}

/* A read past a mapping faults, and looks like zeros. Only a stack surely goes on into the next
 * page. */
static const struct term *is_followed_by_zeros(const struct pc_context *context,
					       const struct term *slot)
{
	const struct term *is_zero =
		term_with(OPERATION_EQUAL, term_load(term_add(slot, 4), 4, false), 0);
	int64_t offset;

	if (term_is_register(address_base(context, slot, &offset),
			     context->arch->registers[context->arch->stack_pointer]))
		return is_zero;
	if (slot->kind == TERM_STATIC)
		slot = term_constant(slot->arena, slot->number);
	return both(is_zero,
		    term_with(OPERATION_LESS, term_with(OPERATION_AND, slot, SMALLEST_PAGE - 1),
			      SMALLEST_PAGE - 7));
}

const struct term *fetch_narrow_check(const struct pc_context *context, const struct term *term)
{
	int64_t offset;

	if (!term)
		return NULL;

	const struct term *check = both(fetch_narrow_check(context, term->left),
					fetch_narrow_check(context, term->right));
	const struct term *base =
		term->kind == TERM_LOAD ? address_base(context, term->left, &offset) : term;

	return base != term && is_narrow_pointer(context, base)
		       ? both(check, is_followed_by_zeros(context, base->left))
		       : check;
}

static bool write_memory(struct fetcher *fetcher, GString *text, const struct term *address,
			 bool in_user_memory, unsigned depth)
{
	const struct pc_context *context = fetcher->context;
	int64_t offset;
	const struct term *base = address_base(context, address, &offset);

	if (depth >= MAX_LOADS)
		return fail(fetcher, "it is behind more pointers than the kernel follows");
	if (offset != (int32_t)offset)
		return fail(fetcher, "its offset is larger than the kernel takes");
	switch (base->kind) {
	case TERM_UNKNOWN:
		return fail(fetcher, base->text);
	case TERM_CONSTANT:
		g_string_append_printf(text, "@0x%" PRIx64, base->number);
		return true;
	case TERM_STATIC:
		/* The kernel adds this to the site's address less the site's file offset. */
		g_string_append_printf(
			text, "@+%" PRId64,
			(int64_t)(base->number - context->address + context->file_offset));
		return true;
	case TERM_SYMBOL:
		g_string_append_printf(text, offset ? "@%s%+" PRId64 : "@%s", base->text, offset);
		return true;
	case TERM_OPERATION:
		return fail(fetcher,
			    "its address is computed in a way that the kernel cannot follow");
	default:
		break;
	}
	g_string_append_printf(text, "%c%s%" PRId64 "(", offset < 0 ? '-' : '+',
			       in_user_memory && context->in_kernel ? "u" : "", ABS(offset));
	if (base->kind == TERM_REGISTER)
		g_string_append_printf(text, "%%%s", base->text);
	else if (base->number != sizeof(uint64_t) &&
		 !(fetcher->follows_narrow && is_narrow_pointer(context, base)))
		return fail(fetcher, "the kernel cannot follow a 32-bit pointer that is in memory");
	else if (!write_memory(fetcher, text, base->left, base->in_user_memory, depth + 1))
		return false;
	g_string_append_c(text, ')');
	return true;
}

int fetch_memory(struct fetcher *fetcher, const struct term *address, bool in_user_memory,
		 struct fetch form)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!write_memory(fetcher, text, address, in_user_memory, 0))
		return -1;
	return fetch_add(fetcher, text->str, form);
}

struct formula_emitter {
	struct fetcher *fetcher;
	unsigned count;
	struct formula_step steps[FORMULA_MAX_STEPS];
};

static bool emit(struct formula_emitter *emitter, enum formula_step_kind kind, uint64_t operand)
{
	emitter->steps[emitter->count++] = (struct formula_step){kind, operand};
	return true;
}

static unsigned source_bits(const struct term *term)
{
	return term->kind == TERM_REGISTER ? 64 : term->kind == TERM_LOAD ? 8 * term->number : 0;
}

static bool emit_fetch(struct formula_emitter *emitter, const struct term *source, unsigned bits,
		       bool is_signed)
{
	struct fetch form = {.kind = is_signed ? FETCH_SIGNED : FETCH_UNSIGNED, .size = bits / 8};
	int index =
		source->kind == TERM_LOAD
			? fetch_memory(emitter->fetcher, source->left, source->in_user_memory, form)
			: fetch_add(emitter->fetcher,
				    arena_printf(source->arena, "%%%s", source->text), form);

	return index >= 0 && emit(emitter, FORMULA_FETCH, index);
}

/* A program may be loaded anywhere, but its distances stay as they were linked. */
static bool emit_static(struct formula_emitter *emitter, const struct term *term)
{
	const struct pc_context *context = emitter->fetcher->context;

	if (context->pc_kind == PC_RETURNED)
		return fail(emitter->fetcher, "the program's load address is not known on return");
	return emit_fetch(emitter, term_register(term->arena, context->arch->program_counter), 64,
			  false) &&
	       emit(emitter, FORMULA_CONSTANT, term->number - context->address) &&
	       emit(emitter, FORMULA_OPERATION, OPERATION_ADD);
}

/* At a call instruction, the word below the stack pointer will be the return address. */
static bool is_yet_to_be_pushed(const struct pc_context *context, const struct term *term)
{
	int64_t offset;

	return context->deltas.return_address && term->kind == TERM_LOAD &&
	       term_is_register(term_base(term->left, &offset),
				context->arch->registers[context->arch->stack_pointer]) &&
	       offset == -(int64_t)context->arch->word_size;
}

static bool emit_term(struct formula_emitter *emitter, const struct term *term)
{
	const struct pc_context *context = emitter->fetcher->context;
	unsigned bits = term_extension(term);

	if (is_yet_to_be_pushed(context, term))
		return emit_static(emitter,
				   term_static(term->arena, context->deltas.return_address));
	switch (term->kind) {
	case TERM_CONSTANT:
		return emit(emitter, FORMULA_CONSTANT, term->number);
	case TERM_REGISTER:
	case TERM_LOAD:
		return emit_fetch(emitter, term, source_bits(term), false);
	case TERM_STATIC:
		return emit_static(emitter, term);
	case TERM_SYMBOL:
		return fail(emitter->fetcher, "the kernel hides its addresses");
	case TERM_OPERATION:
		if (bits >= 8 && !(bits & (bits - 1)) && bits <= source_bits(term->left) &&
		    !is_yet_to_be_pushed(context, term->left))
			return emit_fetch(emitter, term->left, bits,
					  term->operation == OPERATION_EXTEND_SIGNED);
		return emit_term(emitter, term->left) && emit_term(emitter, term->right) &&
		       emit(emitter, FORMULA_OPERATION, term->operation);
	default:
		return fail(emitter->fetcher, term->text);
	}
}

struct formula *fetch_number(struct fetcher *fetcher, const struct term *term)
{
	struct formula_emitter emitter = {.fetcher = fetcher};

	return emit_term(&emitter, term) ? formula_new(emitter.steps, emitter.count) : NULL;
}
