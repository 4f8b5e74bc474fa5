#include "resolver/symbol/go/module.h"

#define LARGEST_HEADER 256
#define LAST_WORD 64
#define MOST_SECTIONS 256
#define SECTION_WORDS 3

uint64_t go_module_word(const struct go_module *module, unsigned word)
{
	unsigned size = module->memory->word_size;

	return go_bytes_number(module->words, (uint64_t)word * size, size);
}

struct go_bytes go_module_slice(const struct go_module *module, unsigned word, size_t element_size)
{
	uint64_t length = go_module_word(module, word + 1);

	if (!length || length != go_module_word(module, word + 2))
		return (struct go_bytes){0};

	struct go_bytes bytes = go_memory_at(module->memory, go_module_word(module, word));
	return length <= bytes.size / element_size
		       ? (struct go_bytes){bytes.start, length * element_size}
		       : (struct go_bytes){0};
}

/* The names follow the table's header, which has the size of a word in its eighth byte. */
static bool is_module(const struct go_module *module)
{
	uint64_t header = go_module_word(module, MODULE_HEADER);

	return go_module_word(module, MODULE_NAMES) - header - 1 < LARGEST_HEADER &&
	       go_module_slice(module, MODULE_NAMES, 1).size &&
	       go_module_slice(module, MODULE_FILES, 1).size &&
	       go_module_slice(module, MODULE_VALUES, 1).size &&
	       go_bytes_number(go_memory_at(module->memory, header), 7, 1) ==
		       module->memory->word_size;
}

/* Releases differ in the words before this slice. Its first section is at the start of the code. */
static void find_sections(struct go_module *module)
{
	size_t size = module->memory->word_size;

	for (unsigned word = MODULE_TEXT + 1; word < LAST_WORD; word++) {
		struct go_bytes sections =
			go_module_word(module, word + 1) <= MOST_SECTIONS
				? go_module_slice(module, word, SECTION_WORDS * size)
				: (struct go_bytes){0};

		if (sections.size && !go_bytes_number(sections, 0, size) &&
		    go_bytes_number(sections, 2 * size, size) ==
			    go_module_word(module, MODULE_TEXT)) {
			module->sections = sections;
			module->sections_word = word;
			return;
		}
	}
}

bool go_module_find(struct go_memory *memory, struct go_module *module)
{
	*module = (struct go_module){.memory = memory};
	for (size_t i = memory->segments->len; i--;) {
		GElf_Phdr segment = g_array_index(memory->segments, struct go_segment, i).header;

		if (!(segment.p_flags & PF_W))
			continue;
		for (module->words = go_memory_at(
			     memory, segment.p_vaddr + -segment.p_vaddr % memory->word_size);
		     module->words.size;
		     module->words = go_bytes_after(module->words, memory->word_size)) {
			if (is_module(module)) {
				find_sections(module);
				return true;
			}
		}
	}
	return false;
}

/*
 * Where a call cannot reach across a large program, Go divides the code into sections, and an
 * external linker puts its stubs between them. The offsets do not count those.
 */
uint64_t go_module_address(const struct go_module *module, uint64_t offset)
{
	size_t size = module->memory->word_size;
	uint64_t address = go_module_word(module, MODULE_TEXT) + offset;

	for (size_t at = 0; at < module->sections.size; at += SECTION_WORDS * size) {
		uint64_t start = go_bytes_number(module->sections, at, size);

		if (offset >= start)
			address = go_bytes_number(module->sections, at + 2 * size, size) + offset -
				  start;
	}
	return address;
}
