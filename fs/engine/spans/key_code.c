/*
 * A key is known by two hashes of 64 bits, whose seeds are random. A value gives the same words
 * whatever its type at either point: a number its bits and its sign, and a string its bytes and its
 * length.
 */
#include "fs/engine/bpf/counters.h"
#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/parts_code.h"
#include "fs/engine/compile/value/string_code.h"
#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/spans/id_reuse.h"
#include "fs/engine/spans/internal.h"
#include "fs/engine/spans/spans.h"
#include "resolver/plan/parts.h"

#define WORD ((int)sizeof(uint64_t))

static const struct {
	enum bpf_register hash;
	uint64_t factor;
	int shift;
} lanes[] = {{R8, 0x9e3779b97f4a7c15, 32}, {R9, 0xbf58476d1ce4e5b9, 29}};

/* The instructions that the verifier walks for each word, with those of the loop's exit. */
#define WALKED_TO_MIX 32
#define WALKED_TO_CHECK 8
#define WALKED_TO_TAKE 2000 /* in all */

#define ARMING_FACTOR 0x94d049bb133111eb
#define SEAL_FACTOR 0xd6e8feb86659fd93

/* Adds the word in R0. Spoils only R1. */
static void emit_mix(struct code *code)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(lanes); i++) {
		emit_alu(code, BPF_XOR, lanes[i].hash, R0);
		emit_constant(code, R1, lanes[i].factor);
		emit_alu(code, BPF_MUL, lanes[i].hash, R1);
		emit_move(code, R1, lanes[i].hash);
		emit_alu_constant(code, BPF_RSH, R1, lanes[i].shift);
		emit_alu(code, BPF_XOR, lanes[i].hash, R1);
	}
}

static void emit_mix_constant(struct code *code, uint64_t word)
{
	emit_constant(code, R0, word);
	emit_mix(code);
}

/* Adds R0 to what must be equal at both hits but does not lead to the way. Spoils R1. */
static void emit_seal(struct code *code)
{
	EMIT_GET(code, R1, span.seal);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_constant(code, R1, SEAL_FACTOR);
	emit_alu(code, BPF_MUL, R0, R1);
	EMIT_SET(code, span.seal, R0);
}

/* Adds R3 bytes at R2, which is in the scratch, and then their number. */
static void emit_mix_bytes(struct code *code, unsigned most)
{
	struct label again = code_label(code), rest = code_label(code), done = code_label(code);

	emit_constant(code, R4, WORD);
	code_place(code, again);
	emit_load(code, WORD, R0, R2, 0);
	emit_branch(code, BPF_JGT, R4, R3, rest);
	emit_mix(code);
	emit_alu_constant(code, BPF_ADD, R2, WORD);
	emit_alu_constant(code, BPF_ADD, R4, WORD);
	emit_branch_constant(code, BPF_JLE, R4, (int32_t)most + WORD, again);
	emit_jump(code, done);

	code_place(code, rest);
	emit_move(code, R2, R3);
	emit_alu_constant(code, BPF_AND, R2, WORD - 1);
	emit_alu_constant(code, BPF_LSH, R2, 3);
	emit_constant(code, R1, 1);
	emit_alu(code, BPF_LSH, R1, R2);
	emit_alu_constant(code, BPF_SUB, R1, 1);
	emit_alu(code, BPF_AND, R0, R1);
	emit_mix(code);
	code_place(code, done);
	emit_move(code, R0, R3);
	emit_mix(code);
}

/* The same for bytes that are known now. */
static void emit_mix_text(struct code *code, const char *text)
{
	size_t length = strlen(text);

	for (size_t at = 0; at <= length; at += WORD) {
		uint64_t word = 0;

		memcpy(&word, text + at, MIN(length - at, WORD));
		emit_mix_constant(code, word);
	}
	emit_mix_constant(code, length);
}

/* It is padded with NULs. */
static void emit_comm(struct code *code, struct label unknown)
{
	emit_address(code, R1, SCRATCH, IN_SCRATCH(work));
	emit_constant(code, R2, COMM_SIZE);
	emit_address(code, R3, SCRATCH, IN_SCRATCH(values));
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_branch_constant(code, BPF_JSLE, R0, 0, unknown);
	emit_address(code, R3, R0, -1);
	emit_address(code, R2, SCRATCH, IN_SCRATCH(values));
	emit_mix_bytes(code, COMM_SIZE);
}

/* Two strings that were cut, or lists that were read in part, may differ in what is missing. */
static void emit_string_key(struct code *code, const struct side *side, struct label unknown)
{
	int at = side->block + (int)side->place.offset;
	unsigned most = string_most_bytes(side->value.field);

	if (!most) {
		emit_comm(code, unknown);
		return;
	}
	emit_if_status(code, side, VALUE_CUT, unknown);
	if (side->value.field->style == STYLE_STRINGS)
		emit_if_status(code, side, VALUE_PARTIAL, unknown);
	emit_load(code, sizeof(uint32_t), R0, SCRATCH,
		  at + (int)offsetof(struct record_string, offset));
	emit_branch_constant(code, BPF_JGT, R0, scratch_value_bytes(code->has_wide_scratch),
			     unknown);
	emit_address(code, R2, SCRATCH, side->block);
	emit_alu(code, BPF_ADD, R2, R0);
	emit_load(code, sizeof(uint32_t), R3, SCRATCH,
		  at + (int)offsetof(struct record_string, length));
	emit_mix_bytes(code, most);
}

/* Of the id in R2. Every CPU's idle thread has the id 0. */
static void emit_thread_id(struct code *code, const struct spans *spans)
{
	struct label is_unique = code_label(code);

	emit_branch_constant(code, BPF_JNE, R2, 0, is_unique);
	EMIT_GET(code, R0, header.cpu);
	emit_mix(code);
	code_place(code, is_unique);
	if (spans->id_reuse) {
		emit_id_uses(code, spans->id_reuse, R2);
		emit_seal(code);
	}
}

static void emit_number(struct code *code, const struct spans *spans, const struct side *side,
			enum match_kind kind)
{
	emit_side_number(code, side, R2);
	emit_move(code, R0, R2);
	emit_mix(code);
	if (side->value.field && field_value_is_signed(&side->value))
		emit_alu_constant(code, BPF_RSH, R0, 63);
	else
		emit_constant(code, R0, 0);
	emit_mix(code);
	if (kind == MATCH_THREAD_ID)
		emit_thread_id(code, spans);
}

/* A new thread can get the id of an old one, and the memory of its task too. */
static void emit_thread(struct code *code, const struct spans *spans)
{
	emit_call(code, BPF_FUNC_get_current_task);
	emit_mix(code);
	if (spans->start_time >= 0) {
		emit_kernel_copy(code, -WORD, R0, spans->start_time, WORD);
		emit_load(code, WORD, R0, R10, -WORD);
	} else {
		EMIT_GET(code, R0, header.tid);
	}
	emit_mix(code);
}

/* Goroutines take turns on a thread, and move between threads. */
static void emit_goroutine(struct code *code, const struct compilation *compilation,
			   const struct site *site, struct label unknown)
{
	emit_formula(code, compilation, site, site->thread, unknown);
	emit_mix(code);
	EMIT_GET(code, R0, pid_tgid);
	emit_alu_constant(code, BPF_RSH, R0, 32);
	emit_mix(code);
}

/* A field goes before a part of its name. False if the site has neither. */
static bool find_field(const struct site *site, const char *name, unsigned *index)
{
	const struct field *field = site_find_field(site, name) ?: site_find_part(site, name);

	return field && g_ptr_array_find(site->fields, field, index);
}

static void emit_field_key(struct code *code, const struct spans *spans, const struct side *side,
			   enum match_kind kind, struct label unknown)
{
	if (side->kind == SIDE_ABSENT) {
		emit_jump(code, unknown);
		return;
	}
	emit_if_status(code, side, VALUE_FAULTED, unknown);
	if (record_size_varies(side->value.field)) {
		emit_string_key(code, side, unknown);
	} else if (side->value.field->count) {
		emit_address(code, R2, SCRATCH, side->block + (int)side->place.offset);
		emit_constant(code, R3, side->place.size);
		emit_mix_bytes(code, side->place.size);
	} else {
		emit_number(code, spans, side, kind);
	}
}

/* Two types can number a variant differently, so it goes by its name. One without adds nothing. */
static void emit_variant(struct code *code, const struct side *side, const GPtrArray *fields,
			 unsigned index, struct label unknown)
{
	const GArray *variants = side->value.field->enumerators;
	struct label named = code_label(code), done = code_label(code);
	unsigned end = parts_end(fields, index);

	emit_if_status(code, side, VALUE_FAULTED, unknown);
	emit_side_number(code, side, R2);
	for (unsigned i = 0; variants && i < variants->len; i++) {
		const struct enumerator *variant = &g_array_index(variants, struct enumerator, i);

		emit_constant(code, R0, field_key(variant->name));
		emit_constant(code, R1, variant->value);
		emit_branch(code, BPF_JEQ, R2, R1, named);
	}
	for (unsigned i = index + 1; i < end; i = parts_end(fields, i))
		if (part_stands_alone(side->value.field, fields->pdata[i]))
			emit_branch_wide(code, BPF_JEQ, R2,
					 ((const struct field *)fields->pdata[i])->when, done);
	emit_jump(code, unknown);
	code_place(code, named);
	emit_mix(code);
	code_place(code, done);
}

struct key_walk {
	const struct spans *spans;
	enum match_kind kind;
	struct label unknown;
};

static void emit_part_key(const struct part_walk *walk, unsigned index)
{
	const struct key_walk *key = walk->data;
	const struct field *field = walk->fields->pdata[index];
	struct side side = {.kind = walk->values[index].size ? SIDE_STORED : SIDE_ABSENT,
			    .value = {.kind = field->kind, .field = field},
			    .block = IN_SCRATCH(values),
			    .place = walk->values[index]};

	if (field->shape == SHAPE_VARIANT) {
		emit_variant(walk->code, &side, walk->fields, index, key->unknown);
		return;
	}
	emit_field_key(walk->code, key->spans, &side, key->kind, key->unknown);

	/* Two lists that were cut may differ in what is missing. */
	if (field->shape == SHAPE_LIST) {
		emit_side_number(walk->code, &side, R2);
		emit_branch_constant(walk->code, BPF_JGT, R2,
				     (int32_t)count_parts(walk->fields, index), key->unknown);
	}
}

static void emit_key_with_parts(struct code *code, const struct plan *plan, const struct site *site,
				unsigned index, struct key_walk key)
{
	struct record_layout layout;

	record_layout_init(&layout, plan, site);
	emit_with_parts(&(struct part_walk){code, site->fields, layout.fields, emit_part_key, &key},
			index);
	record_layout_clear(&layout);
}

#define IN_HEADER(member)                                                                          \
	(&(struct side){.kind = SIDE_STORED,                                                       \
			.value.kind = FIELD_UNSIGNED,                                              \
			.block = IN_SCRATCH(header.member),                                        \
			.place.size = SIZE_IN_SCRATCH(header.member)})

static void emit_pair(struct code *code, const struct spans *spans, const struct plan *plan,
		      const struct site *site, unsigned pair, struct label unknown)
{
	const char *builtin = bare_name(plan->match[pair]);
	enum match_kind kind = spans->kinds[pair];
	unsigned index;

	if (kind == MATCH_THREAD)
		emit_thread(code, spans);
	else if (g_str_equal(builtin, "tid"))
		emit_number(code, spans, IN_HEADER(tid), kind);
	else if (g_str_equal(builtin, "cpu"))
		emit_number(code, spans, IN_HEADER(cpu), kind);
	else if (g_str_equal(builtin, "comm"))
		emit_comm(code, unknown);
	else if (g_str_equal(builtin, "function"))
		emit_mix_text(code, site->function);
	else if (find_field(site, plan->match[pair], &index))
		emit_key_with_parts(code, plan, site, index,
				    (struct key_walk){spans, kind, unknown});
	else
		emit_jump(code, unknown);
}

/* R1 = the count of missed hits that concerns the thread whose id is in R0. */
static void emit_find_missed(struct code *code, const struct spans *spans)
{
	emit_shared(code, R1, spans->memory, offsetof(struct spans_memory, missed));
	if (!spans->is_by_thread)
		return;
	emit_alu_constant(code, BPF_AND, R0, THREAD_ROWS - 1);
	emit_alu_constant(code, BPF_MUL, R0, WORD);
	emit_alu(code, BPF_ADD, R1, R0);
}

void emit_span_missed(struct code *code, const struct spans *spans)
{
	code_comment(code, "void the spans that the hit may have been part of");
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_find_missed(code, spans);
	emit_constant(code, R0, 1);
	emit_atomic_add(code, WORD, R1, 0, R0);
}

static void emit_begin_seal(struct code *code, const struct spans *spans, struct label disarmed)
{
	emit_shared(code, R1, spans->memory, 0);
	emit_load(code, WORD, R0, R1, offsetof(struct spans_memory, arming));
	emit_branch_constant(code, BPF_JEQ, R0, 0, disarmed);
	emit_constant(code, R1, ARMING_FACTOR);
	emit_alu(code, BPF_MUL, R0, R1);
	EMIT_SET(code, span.seal, R0);
	EMIT_GET(code, R0, header.tid);
	emit_find_missed(code, spans);
	emit_load(code, WORD, R0, R1, 0);
	emit_seal(code);
}

void emit_span_key(struct code *code, const struct spans *spans,
		   const struct compilation *compilation, const struct site *site,
		   struct label nothing)
{
	struct label unknown = code_label(code), done = code_label(code);

	code_comment(code, "hash the span's key");
	emit_begin_seal(code, spans, nothing);
	for (unsigned i = 0; i < G_N_ELEMENTS(lanes); i++)
		emit_constant(code, lanes[i].hash, spans->seeds[i]);
	if (spans->is_by_goroutine)
		emit_goroutine(code, compilation, site, unknown);
	else if (!spans->match_count)
		emit_thread(code, spans);
	for (unsigned i = 0; i < spans->match_count; i++)
		emit_pair(code, spans, compilation->plan, site, i, unknown);
	emit_mix_constant(code, 0);
	for (unsigned i = 0; i < G_N_ELEMENTS(lanes); i++)
		EMIT_SET(code, span.hashes[i], lanes[i].hash);
	emit_move(code, R0, lanes[1].hash);
	emit_seal(code);
	emit_jump(code, done);

	code_place(code, unknown);
	emit_count(code, spans->table->unpaired, 0);
	emit_jump(code, nothing);
	code_place(code, done);
}

unsigned span_loop_length(const struct spans *spans, const struct plan *plan,
			  const struct site *site)
{
	unsigned bytes = 0;

	for (unsigned i = 0; i < spans->match_count; i++) {
		unsigned index;

		if (!find_field(site, plan->match[i], &index))
			continue;
		for (unsigned end = parts_end(site->fields, index); index < end; index++)
			bytes += record_field_size(site->fields->pdata[index]) +
				 string_most_bytes(site->fields->pdata[index]);
	}

	unsigned taking = WALKED_TO_TAKE + spans->table->record_bytes / WORD * WALKED_TO_CHECK;
	return bytes / WORD * WALKED_TO_MIX + (plan->start ? taking : 0);
}
