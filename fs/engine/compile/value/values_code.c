/*
 * A site's strings share the bytes that its other values leave, and are read in order. Each may
 * take all but a share for each that follows. The shares are small enough to let one string be as
 * long as any may be, so none is cut for lack of room while all together are no longer than that.
 */
#include "fs/engine/compile/value/values_code.h"

#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/memory_code.h"
#include "fs/engine/compile/value/parts_code.h"
#include "fs/engine/compile/value/string_code.h"
#include "resolver/plan/parts.h"

#define WORD ((int)sizeof(uint64_t))

static int in_block(uint32_t offset)
{
	return IN_SCRATCH(values) + (int)offset;
}

static void set_status(struct code *code, const struct record_value *value,
		       enum value_status status)
{
	emit_store_constant(code, 1, SCRATCH, in_block(value->status_offset), status);
}

/* Some kernels' helper does not pad it. */
static void emit_comm(struct code *code)
{
	code_comment(code, "comm");
	for (unsigned offset = 0; offset < COMM_SIZE; offset += WORD)
		emit_store_constant(code, WORD, SCRATCH, in_block(offset), 0);
	emit_address(code, R1, SCRATCH, in_block(0));
	emit_constant(code, R2, COMM_SIZE);
	emit_call(code, BPF_FUNC_get_current_comm);
}

static void emit_site_address(struct code *code, const struct record_value *value)
{
	struct label is_known = code_label(code);

	code_comment(code, "the site's address");
	EMIT_GET(code, R0, address);
	emit_store(code, WORD, SCRATCH, in_block(value->offset), R0);
	set_status(code, value, VALUE_WHOLE);
	emit_branch_constant(code, BPF_JNE, R0, 0, is_known);
	set_status(code, value, VALUE_FAULTED);
	code_place(code, is_known);
}

static void emit_saving(struct code *code, const struct compilation *compilation,
			const struct site *site, unsigned index)
{
	struct record_value value = record_saved(compilation->plan, index);
	struct label fault = code_label(code);

	code_comment(code, "save number %u for the call's end", index);
	set_status(code, &value, VALUE_FAULTED);
	if (!site->saved->pdata[index])
		return;
	emit_formula(code, compilation, site, site->saved->pdata[index], fault);
	emit_store(code, WORD, SCRATCH, in_block(value.offset), R0);
	set_status(code, &value, VALUE_WHOLE);
	code_place(code, fault);
}

static void emit_numbers(struct code *code, const struct compilation *compilation,
			 const struct site *site, const struct field *field,
			 const struct record_value *value, struct label fault)
{
	emit_guarded_formula(code, compilation, site, field->number ?: field->address,
			     field->guards, fault);
	if (field->number) {
		emit_store(code, value->size, SCRATCH, in_block(value->offset), R0);
	} else {
		enum memory memory = memory_of_field(compilation, field);

		emit_move(code, R3, R0);
		emit_wrap_address(code, compilation, memory, R3);
		emit_address(code, R1, SCRATCH, in_block(value->offset));
		emit_constant(code, R2, value->size);
		emit_read(code, compilation, memory, fault);
	}
	set_status(code, value, VALUE_WHOLE);
}

static bool jumps_to(const struct code *code, unsigned first, struct label label)
{
	for (unsigned i = first; i < code_length(code); i++) {
		const struct code_line *instruction =
			&g_array_index(code->instructions, struct code_line, i);

		if (BPF_CLASS(instruction->bits.code) == BPF_JMP &&
		    instruction->target.index == label.index)
			return true;
	}
	return false;
}

void emit_field(struct code *code, const struct compilation *compilation, const struct site *site,
		const struct field *field, const struct record_value *value, unsigned end)
{
	struct label done = code_label(code);
	struct label fault = code_label(code);
	unsigned first = code_length(code);

	code_comment(code, "%s", field->name);
	if (record_size_varies(field))
		emit_string(code, compilation, site, field, value, end, fault);
	else
		emit_numbers(code, compilation, site, field, value, fault);
	if (!jumps_to(code, first, fault))
		return;
	emit_jump(code, done);
	code_place(code, fault);
	set_status(code, value, VALUE_FAULTED);
	if (record_size_varies(field))
		emit_store_constant(code, WORD, SCRATCH, in_block(value->offset), 0);
	code_place(code, done);
}

/* What the strings from field `first` on can take, if none takes more than `share`. */
static unsigned string_bytes(const struct site *site, unsigned first, unsigned share)
{
	unsigned bytes = 0;

	for (unsigned i = first; i < site->fields->len; i++)
		bytes += MIN(string_most_bytes(site->fields->pdata[i]), share);
	return bytes;
}

static unsigned longest_string(const struct site *site)
{
	unsigned longest = 0;

	for (unsigned i = 0; i < site->fields->len; i++)
		longest = MAX(longest, string_most_bytes(site->fields->pdata[i]));
	return longest;
}

bool has_long_buffers(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (longest_string(plan->sites->pdata[i]) > MOST_STRING_BYTES)
			return true;
	return false;
}

/* Where room is short, half of it is shared out. */
static unsigned string_share(const struct site *site, unsigned room, unsigned strings)
{
	unsigned whole = MAX(longest_string(site), MOST_STRING_BYTES);

	return strings > 1 ? (room - MIN(whole, room / 2)) / (strings - 1) : 0;
}

static void emit_sizes(struct code *code, const struct record_layout *layout, bool has_strings)
{
	int padded = (int)sizeof(struct record_header) + WORD - 1;

	if (!has_strings) {
		EMIT_SET_CONSTANT(code, size, (padded + (int)layout->size) & -WORD);
		return;
	}
	EMIT_GET(code, R0, header.values_size);
	emit_alu_constant(code, BPF_ADD, R0, padded);
	emit_alu_constant(code, BPF_AND, R0, -WORD);
	EMIT_SET(code, size, R0);
}

/* How a site's strings share their room. */
struct sharing {
	const struct compilation *compilation;
	const struct site *site;
	unsigned share;
};

static void emit_one_value(const struct part_walk *walk, unsigned index)
{
	const struct sharing *sharing = walk->data;
	const struct field *field = walk->fields->pdata[index];
	unsigned end = sharing->compilation->most_value_bytes -
		       string_bytes(sharing->site, index + 1, sharing->share);

	if (!walk->values[index].size)
		return;
	emit_field(walk->code, sharing->compilation, sharing->site, field, &walk->values[index],
		   end);
	if (!field->depth)
		emit_parts_unread(walk, index);
}

void emit_values(struct code *code, const struct compilation *compilation, const struct site *site)
{
	unsigned most = compilation->most_value_bytes;
	unsigned strings = string_bytes(site, 0, 1);
	struct record_layout layout;

	record_layout_init(&layout, compilation->plan, site);

	struct sharing sharing = {compilation, site,
				  string_share(site, most - layout.size, strings)};
	struct part_walk walk = {code, site->fields, layout.fields, emit_one_value, &sharing};
	emit_comm(code);
	for (unsigned i = 0; i < site->saved->len; i++)
		emit_saving(code, compilation, site, i);
	EMIT_SET_CONSTANT(code, header.values_size, (int32_t)layout.size);
	for (unsigned i = 0; i < site->fields->len; i = parts_end(site->fields, i))
		emit_with_parts(&walk, i);
	if (layout.address.size)
		emit_site_address(code, &layout.address);
	emit_sizes(code, &layout, strings);
	record_layout_clear(&layout);
}

unsigned values_most_bytes(const struct plan *plan, const struct site *site)
{
	struct record_layout layout;

	record_layout_init(&layout, plan, site);
	record_layout_clear(&layout);
	return layout.size + string_bytes(site, 0, MOST_BUFFER_BYTES);
}
