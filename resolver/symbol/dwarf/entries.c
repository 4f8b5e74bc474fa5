#include "resolver/symbol/dwarf/entries.h"

#include "resolver/symbol/elf/sections.h"

#include <string.h>

#define HOT static inline __attribute__((always_inline))

void entries_init(struct entries *entries)
{
	*entries = (struct entries){0};
	abbreviations_init(&entries->abbreviations);
}

void entries_clear(struct entries *entries)
{
	abbreviations_clear(&entries->abbreviations);
}

/* Those that move through the unit return NULL rather than pass its end. */
HOT const uint8_t *past(const struct entries *entries, const uint8_t *at, uint64_t size)
{
	return size <= (size_t)(entries->end - at) ? at + size : NULL;
}

static const uint8_t *past_block(const struct entries *entries, const uint8_t *at, unsigned width)
{
	uint64_t size = 0;

	if (!past(entries, at, width))
		return NULL;
	for (unsigned i = 0; i < width; i++)
		size = size << 8 | at[entries->is_big_endian ? i : width - 1 - i];
	return past(entries, at + width, size);
}

static const uint8_t *past_value(const struct entries *entries, const uint8_t *at, unsigned form)
{
	uint64_t size;

	switch (form) {
	case DW_FORM_string:
		at = memchr(at, '\0', entries->end - at);
		return at ? at + 1 : NULL;
	case DW_FORM_block1:
		return past_block(entries, at, 1);
	case DW_FORM_block2:
		return past_block(entries, at, 2);
	case DW_FORM_block4:
		return past_block(entries, at, 4);
	case DW_FORM_block:
	case DW_FORM_exprloc:
		size = read_leb128(&at, entries->end);
		return past(entries, at, size);
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		read_leb128(&at, entries->end);
		return at;
	default:
		return NULL;
	}
}

/* The entry itself gives the form. */
static const uint8_t *past_indirect(const struct entries *entries, const uint8_t *at,
				    enum noted noted, struct raw_entry *entry)
{
	uint64_t form = read_leb128(&at, entries->end);
	int size = form_size(&entries->abbreviations.dialect, form);

	entry->values[noted] = at;
	entry->forms[noted] = MIN(form, UINT16_MAX);
	return size == SIZE_VARIES ? past_value(entries, at, entry->forms[noted])
				   : past(entries, at, size);
}

/* `kind` is left NULL by the null entry that ends a row of siblings. */
HOT const uint8_t *read_entry(const struct entries *entries, const uint8_t *at,
			      struct raw_entry *entry)
{
	const struct abbreviations *all = &entries->abbreviations;
	uint64_t code = read_leb128(&at, entries->end);

	entry->kind = NULL;
	if (!code || code >= all->by_code->len)
		return code ? NULL : at;

	const struct abbreviation *kind = &g_array_index(all->by_code, struct abbreviation, code);
	if (!kind->tag)
		return NULL;
	entry->kind = kind;
	for (uint32_t i = 0; i < kind->step_count; i++) {
		struct abbreviation_step step =
			g_array_index(all->steps, struct abbreviation_step, kind->first_step + i);

		if (!(at = past(entries, at, step.gap)))
			return NULL;
		entry->values[step.noted] = at;
		entry->forms[step.noted] = step.form;
		if (step.size != SIZE_VARIES)
			at = past(entries, at, step.size);
		else if (step.form == DW_FORM_indirect)
			at = past_indirect(entries, at, step.noted, entry);
		else
			at = past_value(entries, at, step.form);
		if (!at)
			return NULL;
	}
	return past(entries, at, kind->tail);
}

/* Where a DW_FORM_ref4 leads, unless that is before `earliest`. */
HOT const uint8_t *follow(const struct entries *entries, const uint8_t *value,
			  const uint8_t *earliest)
{
	uint32_t offset;

	memcpy(&offset, value, sizeof(offset));
	offset = entries->is_big_endian ? GUINT32_FROM_BE(offset) : GUINT32_FROM_LE(offset);
	return offset >= earliest - entries->start ? past(entries, entries->start, offset) : NULL;
}

/* NULL if the entry, which ends at `at`, does not say. Its children can be walked instead. */
HOT const uint8_t *sibling_of(const struct entries *entries, const struct raw_entry *entry,
			      const uint8_t *at)
{
	if (!entry_has(entry, NOTED_SIBLING) || entry->forms[NOTED_SIBLING] != DW_FORM_ref4)
		return NULL;
	return follow(entries, entry->values[NOTED_SIBLING], at);
}

static const uint8_t *walk_past_children(const struct entries *entries, const uint8_t *at)
{
	struct raw_entry entry = {0};

	for (size_t depth = 1; depth && at < entries->end;) {
		if (!(at = read_entry(entries, at, &entry)))
			return NULL;
		if (!entry.kind) {
			depth--;
		} else if (entry.kind->has_children) {
			const uint8_t *sibling = sibling_of(entries, &entry, at);

			depth += !sibling;
			at = sibling ?: at;
		}
	}
	return at;
}

HOT const uint8_t *past_children(const struct entries *entries, const struct raw_entry *entry,
				 const uint8_t *at)
{
	if (!entry->kind->has_children)
		return at;
	return sibling_of(entries, entry, at) ?: walk_past_children(entries, at);
}

void entries_skip_children(struct entries *entries, const struct raw_entry *entry)
{
	entries->next = past_children(entries, entry, entries->next) ?: entries->end;
}

/* Passes the entries that hold less than is `wanted`, for as long as there is a short way. */
HOT const uint8_t *hurry(const struct entries *entries, const uint8_t *at, enum content wanted)
{
	const GArray *by_code = entries->abbreviations.by_code;
	const struct abbreviation *kinds = (const struct abbreviation *)by_code->data;
	unsigned short_codes = MIN(by_code->len, 0x80);

	while (entries->end - at > UINT8_MAX && *at < short_codes) {
		const struct abbreviation *kind = &kinds[*at];
		const uint8_t *end = at + 1 + kind->sibling_end;

		if (kind->content >= wanted)
			break;
		if (kind->whole_size)
			at += 1 + kind->whole_size;
		else if (kind->sibling_end && (end = follow(entries, end - sizeof(uint32_t), end)))
			at = end;
		else
			break;
	}
	return at;
}

bool entries_next(struct entries *entries, enum content wanted, struct raw_entry *entry)
{
	for (const uint8_t *at = entries->next, *after; at;) {
		at = hurry(entries, at, wanted);
		if (!(after = read_entry(entries, at, entry)))
			break;
		if (!entry->kind || entry->kind->content >= wanted) {
			entry->die = (Dwarf_Die){.addr = (void *)at, .cu = entries->unit};
			entries->next = after;
			return entry->kind;
		}
		at = past_children(entries, entry, after);
	}
	entries->next = entries->end;
	return false;
}

bool entries_function_at(const struct entries *entries, const Dwarf_Die *die,
			 struct raw_entry *entry)
{
	entry->die = *die;
	return die->cu == entries->unit && (const uint8_t *)die->addr < entries->end &&
	       read_entry(entries, die->addr, entry) && entry->kind &&
	       entry->kind->tag == DW_TAG_subprogram;
}

/* libdw has decompressed the section by now. */
static void enter_file(struct entries *entries, Dwarf *dwarf)
{
	static const char *const names[] = {".debug_abbrev", ".zdebug_abbrev", ".debug_abbrev.dwo",
					    ".zdebug_abbrev.dwo"};
	Elf *elf = dwarf_getelf(dwarf);
	const char *identification = elf_getident(elf, NULL);

	entries->dwarf = dwarf;
	entries->is_big_endian = identification && identification[EI_DATA] == ELFDATA2MSB;
	entries->tables = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(names) && !entries->tables; i++)
		entries->tables = elf_getdata(elf_section_named(elf, names[i]), NULL);
}

static bool read_abbreviations(struct entries *entries)
{
	const Elf_Data *tables = entries->tables;
	struct dialect dialect;
	Dwarf_Off offset;
	Dwarf_Die unit;

	if (!dwarf_cu_die(entries->unit, &unit, &dialect.version, &offset, &dialect.address_size,
			  &dialect.offset_size, NULL, NULL) ||
	    !tables || !tables->d_buf || offset >= tables->d_size)
		return false;
	dialect.table = (const uint8_t *)tables->d_buf + offset;
	dialect.table_limit = (const uint8_t *)tables->d_buf + tables->d_size;
	abbreviations_read(&entries->abbreviations, &dialect);
	return true;
}

bool entries_enter(struct entries *entries, Dwarf_Die *unit, struct raw_entry *entry)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
	Dwarf_Off first = dwarf_dieoffset(unit);
	Dwarf_Off header = dwarf_cuoffset(unit);
	Dwarf_Off end;
	Dwarf_Die last;

	if (dwarf != entries->dwarf)
		enter_file(entries, dwarf);
	entries->unit = unit->cu;

	/* The unit's length is only a claim, until its last byte is found within the section. */
	if (dwarf_next_unit(dwarf, first - header, &end, NULL, NULL, NULL, NULL, NULL, NULL,
			    NULL) ||
	    end <= first || !dwarf_offdie(dwarf, end - 1, &last) || last.cu != unit->cu ||
	    !read_abbreviations(entries))
		return false;
	entries->start = (const uint8_t *)unit->addr - header;
	entries->end = (const uint8_t *)last.addr + 1;
	entry->die = *unit;
	entries->next = read_entry(entries, unit->addr, entry);
	return entries->next && entry->kind && entry->kind->has_children;
}
