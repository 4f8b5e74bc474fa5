/*
 * The variables of a function are children of its DIE, but they cannot be taken as they come.
 *
 * An inlined or cloned copy may leave parameters out or reorder them, so the list comes from its
 * abstract origin and only the locations from the copy. Locals lie in nested lexical blocks, of
 * which only those around the site count, and an inner one hides an outer. A local's slot is
 * described from the start of its block, while it still holds old bytes, so one that is not set yet
 * is left out or unknown. Go differs in several ways, each noted where it is met.
 */
#include "resolver/value/scope/dwarf_scope.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"
#include "resolver/value/location/expression.h"
#include "resolver/value/location/locate.h"
#include "resolver/value/scope/go_pieces.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>
#include <string.h>

#define MAX_VARIABLES 512

static void collect_parameters(Dwarf_Die *parent, GArray *dies, bool in_pack)
{
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			collect_parameters(&child, dies, true);
		else if (tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters)
			g_array_append_val(dies, child);
		if (dies->len >= MAX_VARIABLES)
			break;
	}
}

static Dwarf_Die *find_instance(GArray *instances, const Dwarf_Die *origin)
{
	for (unsigned i = 0; i < instances->len; i++)
		if (die_origin(&g_array_index(instances, Dwarf_Die, i)).addr == origin->addr)
			return &g_array_index(instances, Dwarf_Die, i);
	return NULL;
}

static struct variable describe(struct variable_scope *scope, Dwarf_Die *die)
{
	struct variable variable = {.name = dwarf_diename(die), .die = *die};

	variable.value.type = dwarf_type_of(scope->frame.context, die);
	variable.value.location = locate_variable(&scope->frame, die, &variable.location_kind);

	if (scope->frame.context->is_go && variable.value.location.count > 1)
		variable.value.location = go_align_pieces(scope, &variable.value);

	/* Go describes a variable that moved to the heap as a pointer named &NAME. */
	if (variable.name && *variable.name == '&' && variable.value.type.kind == TYPE_POINTER) {
		variable.name++;
		variable.value = value_element(&variable.value, 0);
	}
	return variable;
}

/* Go lists a result twice in a function that defers. */
static void add_go_result(struct variable_scope *scope, const struct variable *result)
{
	for (unsigned i = 0; i < scope->results->len; i++)
		if (g_strcmp0(variable_at(scope->results, i)->name, result->name) == 0)
			return;
	g_array_append_vals(scope->results, result, 1);
}

/* A copy may leave out parameters or reorder them, so the list is its origin's. */
void dwarf_scope_add_parameters(struct variable_scope *scope, Dwarf_Die *function)
{
	g_autoptr(GArray) declared = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Dwarf_Die origin = die_origin(function);
	bool is_go = scope->frame.context->is_go;

	collect_parameters(function, instances, false);
	/* Go is the other way round: only the copy lists the results and the unnamed. */
	collect_parameters(is_go && dwarf_tag(function) == DW_TAG_subprogram ? function : &origin,
			   declared, false);
	for (unsigned i = 0; i < declared->len; i++) {
		Dwarf_Die *die = &g_array_index(declared, Dwarf_Die, i);
		Dwarf_Die *instance = find_instance(instances, die);

		if (dwarf_tag(die) == DW_TAG_unspecified_parameters) {
			scope->is_variadic = true;
			continue;
		}
		/* Only some variants of a GCC constructor take __in_chrg and __vtt_parm. */
		if (!instance && die_flag(die, DW_AT_artificial) &&
		    g_str_has_prefix(dwarf_diename(die) ?: "", "__"))
			continue;

		struct variable variable = describe(scope, instance ?: die);
		if (is_go && die_flag(die, DW_AT_variable_parameter)) {
			add_go_result(scope, &variable);
			continue;
		}
		if (is_go && variable.name && strchr("~.", *variable.name))
			variable.name = NULL;
		g_array_append_val(scope->parameters, variable);
	}
}

static bool is_thread_local(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	struct expression expression = {0};

	return dwarf_getlocation(dwarf_attr(die, DW_AT_location, &attribute),
				 &expression.operations, &expression.count) == 0 &&
	       (expression_uses(&expression, DW_OP_form_tls_address) ||
		expression_uses(&expression, DW_OP_GNU_push_tls_address));
}

static bool is_static(const struct variable *variable)
{
	enum term_kind kind = variable->value.location.pieces->term->kind;

	return variable->location_kind == LOCATION_SINGLE &&
	       (kind == TERM_STATIC || kind == TERM_CONSTANT || variable->is_thread_local);
}

/* A slot in the frame is described from the block's start, while it still holds another's bytes. */
static bool is_not_set_yet(const struct variable_scope *scope, struct variable *variable)
{
	const struct pc_context *context = scope->frame.context;
	unsigned declared = die_number(&variable->die, DW_AT_decl_line);

	if (is_static(variable))
		return false;
	if (context->pc_kind == PC_ENTRY || context->pc_kind == PC_INLINED_ENTRY)
		return true;
	if (context->line && declared > context->line)
		return true;
	return variable->location_kind == LOCATION_SINGLE &&
	       (scope->frame.in_prologue || (context->line && declared == context->line));
}

static void add_local(struct variable_scope *scope, Dwarf_Die *die)
{
	if (!dwarf_diename(die) || die_flag(die, DW_AT_declaration) ||
	    die_flag(die, DW_AT_artificial) || scope->locals->len >= MAX_VARIABLES)
		return;

	struct variable variable = describe(scope, die);
	variable.is_thread_local = is_thread_local(die);

	bool is_unset = is_not_set_yet(scope, &variable);
	const struct variable *hidden = scope_find(scope, variable.name);

	if (*variable.name == '.' || (is_unset && (hidden || !scope->frame.context->line)))
		return;
	if (is_unset)
		variable.value.location =
			location_unknown(scope->frame.arena, "it is not set yet at this line");
	for (unsigned i = scope->locals->len; i-- > 0;)
		if (strcmp(variable_at(scope->locals, i)->name, variable.name) == 0)
			g_array_remove_index(scope->locals, i);
	g_array_append_val(scope->locals, variable);
}

/* A line may start at an address that belongs to the code before it, outside the line's block. */
static bool is_within(const struct pc_context *context, Dwarf_Die *block)
{
	return dwarf_haspc(block, context->pc) == 1 ||
	       (context->line && block_has_line(block, context->line));
}

static void add_locals(struct variable_scope *scope, Dwarf_Die *block, unsigned depth)
{
	Dwarf_Die child;

	for_each_child (&child, block)
		if (dwarf_tag(&child) == DW_TAG_variable)
			add_local(scope, &child);
	for_each_child (&child, block)
		if (depth < TYPE_MAX_DEPTH && dwarf_tag(&child) == DW_TAG_lexical_block &&
		    is_within(scope->frame.context, &child))
			add_locals(scope, &child, depth + 1);
}

static int compare_declarations(const struct variable *first, const struct variable *second)
{
	Dwarf_Die dies[] = {first->die, second->die};
	unsigned lines[] = {die_number(&dies[0], DW_AT_decl_line),
			    die_number(&dies[1], DW_AT_decl_line)};

	return (lines[0] > lines[1]) - (lines[0] < lines[1]);
}

/* The assembler describes a function too, and so does -g1: by its name alone. */
static bool is_only_named(const struct variable_scope *scope, Dwarf_Die *function)
{
	Dwarf_Die child;
	Dwarf_Die origin = die_origin(function);
	Dwarf_Die unit;

	if (scope->parameters->len || scope->locals->len || scope->frame.context->is_go ||
	    die_flag(function, DW_AT_prototyped))
		return false;
	if (!dwarf_diecu(&origin, &unit, NULL, NULL) ||
	    dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
		return true;
	if (scope->results->len)
		return false;
	for_each_child (&child, &unit) {
		int tag = dwarf_tag(&child);

		if (tag != DW_TAG_subprogram && tag != DW_TAG_variable)
			return false;
	}
	return true;
}

void dwarf_scope_fill(struct variable_scope *scope)
{
	const struct pc_context *context = scope->frame.context;
	struct type result = dwarf_type_of(context, context->function);

	dwarf_scope_add_parameters(scope, context->function);
	if (type_resolve(result).kind != TYPE_VOID)
		scope_add(scope, scope->results, NULL, result);
	if (!pc_is_returning(context))
		add_locals(scope, context->function, 0);
	g_array_sort(scope->locals, (GCompareFunc)compare_declarations);
	scope->has_types = !is_only_named(scope, context->function);
	if (!scope->has_types)
		g_array_set_size(scope->results, 0);
}
