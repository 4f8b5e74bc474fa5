#include "resolver/unwind/rule_map.h"

#include "resolver/common/sort.h"
#include "resolver/unwind/unwind_table.h"

#include <string.h>
#include <sys/stat.h>

#define STEPS_A_BYTE 8
#define MOST_STEPS (1U << 30)

struct numbered_rule {
	struct unwind_rule rule;
	uint32_t number;
};

static unsigned hash_rule(const void *key)
{
	const struct unwind_rule *rule = key;
	unsigned hash = (unsigned)rule->cfa_offset * 31 + rule->cfa_base;

	hash = hash * 1009 + (unsigned)rule->cfa_addend;
	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		hash = hash * 1009 + (unsigned)rule->saved[i].offset + rule->saved[i].base;
	return hash;
}

gboolean rules_are_equal(const void *first, const void *second)
{
	const struct unwind_rule *a = first;
	const struct unwind_rule *b = second;

	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		if (a->saved[i].kind != b->saved[i].kind || a->saved[i].base != b->saved[i].base ||
		    a->saved[i].offset != b->saved[i].offset)
			return false;
	return a->kind == b->kind && a->cfa_base == b->cfa_base && a->cfa_offset == b->cfa_offset &&
	       a->cfa_is_indirect == b->cfa_is_indirect && a->cfa_addend == b->cfa_addend;
}

static uint32_t number_of(struct rule_map *map, const struct unwind_rule *rule)
{
	struct numbered_rule *known = g_hash_table_lookup(map->numbers, rule);

	if (!known) {
		known = g_new(struct numbered_rule, 1);
		*known = (struct numbered_rule){*rule, map->rules->len};
		g_array_append_vals(map->rules, rule, 1);
		g_hash_table_add(map->numbers, known);
	}
	return known->number;
}

static GArray *spans_new(size_t room)
{
	return g_array_sized_new(FALSE, FALSE, sizeof(struct rule_span), room);
}

static struct rule_span *span_at(const GArray *spans, size_t index)
{
	return &g_array_index(spans, struct rule_span, index);
}

static uint64_t end_of(const struct rule_span *span)
{
	return span->start + span->size;
}

struct rule_map *rule_map_new(const struct program *program)
{
	struct rule_map *map = g_new(struct rule_map, 1);
	struct stat status = {0};

	fstat(program->file, &status);
	*map = (struct rule_map){
		.program = program,
		.arch = program->image.arch,
		.rules = g_array_new(FALSE, FALSE, sizeof(struct unwind_rule)),
		.numbers = g_hash_table_new_full(hash_rule, rules_are_equal, g_free, NULL),
		.spans = spans_new(0),
		.layer = spans_new(0),
		.budget = MIN(STEPS_A_BYTE * (uint64_t)status.st_size + (1 << 20), MOST_STEPS),
	};
	number_of(map, &(struct unwind_rule){0});
	return map;
}

void rule_map_free(struct rule_map *map)
{
	g_array_unref(map->rules);
	g_hash_table_unref(map->numbers);
	g_array_unref(map->spans);
	g_array_unref(map->layer);
	g_free(map);
}

static void append(GArray *spans, uint64_t start, uint64_t end, uint32_t rule)
{
	struct rule_span *last = spans->len ? span_at(spans, spans->len - 1) : NULL;

	if (start >= end || end - start > UINT32_MAX)
		return;
	if (last && last->rule == rule && end_of(last) == start && end - last->start <= UINT32_MAX)
		last->size = end - last->start;
	else
		g_array_append_vals(spans, &(struct rule_span){start, end - start, rule}, 1);
}

void rule_map_add(struct rule_map *map, uint64_t start, uint64_t end,
		  const struct unwind_rule *rule)
{
	if (start < end && rule_map_spend(map, 1))
		append(map->layer, start, end, number_of(map, rule));
}

static void settle(GArray *layer)
{
	size_t kept = 0;

	sort_by_address(layer);
	for (size_t i = 0; i < layer->len; i++) {
		struct rule_span span = *span_at(layer, i);
		struct rule_span *last = kept ? span_at(layer, kept - 1) : NULL;

		if (!last || end_of(last) <= span.start) {
			*span_at(layer, kept++) = span;
			continue;
		}
		last->size = MIN(MAX(end_of(last), end_of(&span)) - last->start, UINT32_MAX);
		if (last->rule != span.rule)
			last->rule = 0;
	}
	g_array_set_size(layer, kept);
}

static GArray *overlay(GArray *upper, GArray *lower)
{
	if (!upper->len || !lower->len)
		return g_array_ref(upper->len ? upper : lower);

	GArray *both = spans_new(upper->len + lower->len);
	uint64_t done = 0;

	for (size_t i = 0, j = 0; i <= upper->len; i++) {
		const struct rule_span *over = i < upper->len ? span_at(upper, i) : NULL;
		uint64_t limit = over ? over->start : UINT64_MAX;

		for (; j < lower->len && span_at(lower, j)->start < limit; j++) {
			const struct rule_span *under = span_at(lower, j);

			append(both, MAX(under->start, done), MIN(end_of(under), limit),
			       under->rule);
			if (end_of(under) > limit)
				break;
		}
		if (over) {
			done = end_of(over);
			append(both, over->start, done, over->rule);
		}
	}
	return both;
}

static void lay(struct rule_map *map, bool is_over)
{
	g_autoptr(GArray) layer = map->layer;
	g_autoptr(GArray) spans = map->spans;

	settle(layer);
	map->spans = is_over ? overlay(layer, spans) : overlay(spans, layer);
	map->layer = spans_new(0);
}

void rule_map_lay_over(struct rule_map *map)
{
	lay(map, true);
}

void rule_map_lay_under(struct rule_map *map)
{
	lay(map, false);
}

/* The index of the first span that ends after the address. */
static size_t first_after(const struct rule_map *map, uint64_t address)
{
	size_t low = 0;

	for (size_t high = map->spans->len; low < high;) {
		size_t middle = (low + high) / 2;

		if (end_of(span_at(map->spans, middle)) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct unwind_rule *rule_map_at(const struct rule_map *map, uint64_t address)
{
	size_t index = first_after(map, address);

	if (index == map->spans->len || span_at(map->spans, index)->start > address)
		return NULL;
	return &g_array_index(map->rules, struct unwind_rule, span_at(map->spans, index)->rule);
}

bool rule_map_next_gap(const struct rule_map *map, uint64_t *start, uint64_t end, uint64_t *limit)
{
	size_t i = first_after(map, *start);

	for (; i < map->spans->len && span_at(map->spans, i)->start <= *start && *start < end; i++)
		*start = end_of(span_at(map->spans, i));
	*limit = i < map->spans->len ? MIN(span_at(map->spans, i)->start, end) : end;
	return *start < end;
}

bool rule_map_is_code(const struct rule_map *map, uint64_t start, uint64_t size)
{
	struct segments segments = program_segments(map->program);

	for (size_t i = 0; i < segments.count; i++) {
		const GElf_Phdr *segment = &segments.headers[i];
		uint64_t within = start - segment->p_vaddr;

		if (segment->p_flags & PF_X && within < segment->p_filesz)
			return size <= segment->p_filesz - within && size <= UINT64_MAX - start;
	}
	return false;
}

static void add_row(GArray *rows, uint64_t file_offset, uint32_t rule)
{
	struct unwind_row *last =
		rows->len ? &g_array_index(rows, struct unwind_row, rows->len - 1) : NULL;

	if (last && last->file_offset == file_offset)
		last->rule = rule;
	else
		g_array_append_vals(rows, &(struct unwind_row){file_offset, rule}, 1);
}

static void add_segment(const struct rule_map *map, const GElf_Phdr *segment, GArray *rows)
{
	uint64_t first = segment->p_vaddr;
	uint64_t limit = first + segment->p_filesz;
	uint64_t done = first;

	add_row(rows, segment->p_offset, 0);
	for (size_t i = first_after(map, first);
	     i < map->spans->len && span_at(map->spans, i)->start < limit; i++) {
		const struct rule_span *span = span_at(map->spans, i);
		uint64_t start = MAX(span->start, first);

		if (start > done)
			add_row(rows, segment->p_offset + done - first, 0);
		add_row(rows, segment->p_offset + start - first, span->rule);
		done = MIN(end_of(span), limit);
	}
	add_row(rows, segment->p_offset + done - first, 0);
}

GBytes *rule_map_pack(const struct rule_map *map)
{
	g_autoptr(GArray) rows =
		g_array_sized_new(FALSE, FALSE, sizeof(struct unwind_row), map->spans->len);
	struct segments segments = program_segments(map->program);
	uint64_t done = 0;

	for (size_t i = 0; i < segments.count; i++) {
		const GElf_Phdr *segment = &segments.headers[i];

		if (!(segment->p_flags & PF_X) || segment->p_offset < done ||
		    segment->p_offset > UINT32_MAX ||
		    segment->p_filesz > UINT32_MAX - segment->p_offset ||
		    segment->p_filesz > UINT64_MAX - segment->p_vaddr)
			continue;
		add_segment(map, segment, rows);
		done = segment->p_offset + segment->p_filesz;
	}
	return unwind_table_pack(map->arch, map->rules, rows);
}

struct unwind_rule rule_at_entry(const struct arch *arch)
{
	struct unwind_rule rule = {
		.kind = UNWIND_CALL,
		.word_size = arch->word_size,
		.cfa_base = arch->stack_pointer,
		.cfa_offset = (int32_t)arch_entry_frame_size(arch),
		.saved[UNWOUND_PC] = {SAVED_AT_CFA, 0, -arch->word_size},
		.saved[UNWOUND_FRAME_POINTER] = {SAVED_IN_REGISTER, arch->cfa_bases[0], 0},
		.saved[UNWOUND_BASE_POINTER] = {SAVED_IN_REGISTER, arch->cfa_bases[1], 0},
	};

	if (arch->link_register != NO_REGISTER)
		rule.saved[UNWOUND_PC] =
			(struct saved_register){SAVED_IN_REGISTER, arch->link_register, 0};
	return rule;
}
