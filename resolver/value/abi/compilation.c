/*
 * The calling convention is a promise to callers that the compiler cannot see. An optimiser that
 * sees them all may pass arguments as it likes, and each compiler gives different signs of that. So
 * this finds out which compiler it was, whether it optimised, and whether the function is visible
 * outside.
 */
#include "resolver/value/abi/compilation.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static unsigned rust_release_of(const char *producer)
{
	static const char prefix[] = "rustc version 1.";
	const char *version = strstr(producer, prefix);

	return version ? strtoul(version + strlen(prefix), NULL, 10) : 0;
}

struct compiler_traits compilation_of(const struct pc_context *context)
{
	struct compiler_traits compilation = {.producer = "", .is_external = true};
	Dwarf_Die unit;

	if (!context->function || !dwarf_diecu(context->function, &unit, NULL, NULL))
		return compilation;
	compilation.producer = die_string(&unit, DW_AT_producer) ?: "";
	compilation.is_gcc = g_str_has_prefix(compilation.producer, "GNU ");
	compilation.is_rust = dwarf_srclang(&unit) == DW_LANG_Rust;
	compilation.rust_release = rust_release_of(compilation.producer);
	compilation.is_external = die_flag(context->function, DW_AT_external);
	compilation.is_unusual = die_read_or(context->function, DW_AT_calling_convention,
					     DW_CC_normal) != DW_CC_normal;
	if (compilation.is_gcc) {
		const char *level = g_strrstr(compilation.producer, " -O");

		compilation.is_optimised =
			level ? level[3] != '0' : !strstr(compilation.producer, " -");
	} else {
		compilation.is_optimised = compilation.is_rust ||
					   die_flag(context->function, DW_AT_call_all_calls) ||
					   die_flag(context->function, DW_AT_GNU_all_call_sites);
	}
	return compilation;
}

/* Link-time optimisation makes an external function local, which only its symbol shows. */
bool optimiser_sees_all_callers(const struct pc_context *context,
				const struct compiler_traits *compilation)
{
	Dwarf_Addr bias;
	GElf_Off offset;
	GElf_Sym symbol;

	if (!compilation->is_optimised || !compilation->is_external)
		return compilation->is_optimised;
	return context->module && dwfl_module_getdwarf(context->module, &bias) &&
	       dwfl_module_addrinfo(context->module, context->pc + bias, &offset, &symbol, NULL,
				    NULL, NULL) &&
	       GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
}
