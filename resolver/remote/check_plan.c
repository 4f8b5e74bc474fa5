/* What resolver/plan/plan.h promises of a plan, and the daemon relies on. */
#include "resolver/remote/check_plan.h"

#include "arch/machines.h"
#include "resolver/common/name.h"
#include "resolver/remote/check_parts.h"
#include "resolver/value/args/arg_spec.h"
#include "resolver/value/bind/task_fields.h"

#include <limits.h>
#include <string.h>

/* Room is set aside for each event's longest text, which names and strings decide. */
#define LONGEST_EVENT_TEXT (1 << 20)
#define LONGEST_NUMBER 32

#define LONGEST_NAME 1024

static bool is_word(const char *text, const char *forbidden)
{
	if (!text || !*text)
		return false;
	for (; *text; text++)
		if (!g_ascii_isgraph(*text) || strchr(forbidden, *text))
			return false;
	return true;
}

/* The engine writes these into a command, so none has what could end one or make it another. */
static bool is_kernel_name(const char *text)
{
	return is_word(text, "#;%/") && strlen(text) <= LONGEST_NAME;
}

static bool is_variable_name(const char *text)
{
	return is_kernel_name(text) &&
	       !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$")];
}

/*
 * A plan without a machine is the value of a `task_word`, and a program's may not use the task's
 * address.
 */
static bool step_is_sound(const struct formula_step *step, const struct site *site,
			  const struct plan *plan)
{
	switch (step->kind) {
	case FORMULA_REGISTER:
		return plan->arch && plan->kind != PLAN_TRACEPOINT &&
		       arch_register_name(plan->arch, step->operand);
	case FORMULA_STATIC:
		return plan->kind == PLAN_PROGRAM;
	case FORMULA_SYMBOL:
		return plan->kind != PLAN_PROGRAM && step->operand < site->names->len;
	case FORMULA_SAVED:
		return site->role == SITE_CALL_END && step->operand < plan->saved_count;
	case FORMULA_HIT:
		return step->operand == HIT_FACT_TASK ? plan->kind != PLAN_PROGRAM
						      : plan->arch != NULL;
	case FORMULA_FIELD:
	case FORMULA_FIELD_SIZE:
		return plan->kind == PLAN_TRACEPOINT && step->operand < site->names->len;
	default:
		return true;
	}
}

/* It may be NULL. Its shape was checked as it was read. */
static bool formula_is_sound(const struct formula *formula, const struct site *site,
			     const struct plan *plan)
{
	unsigned count = 0;
	const struct formula_step *steps = formula ? formula_steps(formula, &count) : NULL;

	for (unsigned i = 0; i < count; i++)
		if (!step_is_sound(&steps[i], site, plan))
			return false;
	return true;
}

static bool field_formulas_are_sound(const struct field *field, const struct site *site,
				     const struct plan *plan)
{
	const GPtrArray *guards = field->guards;

	for (unsigned i = 0; guards && i < guards->len; i++)
		if (!guards->pdata[i] || !formula_is_sound(guards->pdata[i], site, plan))
			return false;
	return formula_is_sound(field->number, site, plan) &&
	       formula_is_sound(field->address, site, plan) &&
	       formula_is_sound(field->length, site, plan);
}

/* An end that read what no beginning has written would show another probe's leavings. */
static bool saved_are_sound(const struct site *site, const struct plan *plan)
{
	if (site->saved->len != (site->role == SITE_CALL_BEGIN ? plan->saved_count : 0))
		return false;
	for (unsigned i = 0; i < site->saved->len; i++)
		if (!formula_is_sound(site->saved->pdata[i], site, plan))
			return false;
	return plan->saved_count <= MOST_SAVED;
}

static bool site_formulas_are_sound(const struct site *site, const struct plan *plan)
{
	const struct formula *all[] = {site->caller, site->condition, site->frame, site->thread,
				       site->return_address};

	for (unsigned i = 0; i < site->names->len; i++)
		if (!is_variable_name(site->names->pdata[i]))
			return false;
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (!formula_is_sound(all[i], site, plan) ||
		    formula_has_step(all[i], FORMULA_SAVED))
			return false;
	return saved_are_sound(site, plan);
}

static bool enumerators_are_sound(const GArray *enumerators)
{
	for (unsigned i = 0; enumerators && i < enumerators->len; i++) {
		const char *name = g_array_index(enumerators, struct enumerator, i).name;

		if (!name || !text_is_printable(name, ""))
			return false;
	}
	return true;
}

/* A tracepoint's own arrays are shown whole. */
static bool value_is_sound(const struct field *field, const struct plan *plan)
{
	if (field->task_word && field->kind != FIELD_UNKNOWN)
		return false;
	if (field->kind == FIELD_UNKNOWN)
		return !field->number && !field->address && !field->count && !field->length;
	if (field->kind == FIELD_STRING)
		return field->address && !field->number && !field->count;
	if (field->kind > FIELD_STRING || !field->size || field->size > 8 || field->is_buffer ||
	    (field->kind == FIELD_FLOAT && field->size != 4 && field->size != 8))
		return false;
	if (field->number)
		return !field->address && !field->count && !field->length;
	return field->address && field->count &&
	       (field->count <= ARGS_MAX_ELEMENTS ||
		(plan->kind == PLAN_TRACEPOINT && !field->length)) &&
	       !(field->size & (field->size - 1));
}

static bool is_gathered_text(const struct field *field)
{
	return field->kind == FIELD_STRING && !field->length && !field->is_buffer;
}

/* A path is read from the kernel's memory, which is not for a program's parser to ask. */
static bool path_is_sound(const struct field *field, const struct plan *plan)
{
	return !field->path || (field->style == STYLE_PATH && plan->kind != PLAN_PROGRAM &&
				path_layout_is_sound(field->path));
}

static bool address_is_sound(const struct field *field)
{
	if (field->kind == FIELD_STRING)
		return field->length && !field->is_buffer &&
		       field->limit == (field->style == STYLE_IP ? IP6_BYTES : MOST_SOCKADDR_BYTES);
	return field->style == STYLE_IP && field->kind == FIELD_UNSIGNED && field->number &&
	       field->size == sizeof(uint32_t) && !field->is_signed;
}

static bool errno_is_sound(const struct field *field)
{
	bool is_unsigned = field->kind == FIELD_UNSIGNED || field->kind == FIELD_HEX;

	return field->number &&
	       (field->kind == FIELD_SIGNED || (is_unsigned && field->size == sizeof(uint64_t)));
}

static bool style_is_sound(const struct field *field)
{
	if (field->style == STYLE_BYTES)
		return field->kind == FIELD_STRING && field->length;
	if (field->style == STYLE_ERRNO)
		return errno_is_sound(field);
	if (field->style == STYLE_FLAGS)
		return field->kind == FIELD_HEX && field->number && field->enumerators;
	if (field->style == STYLE_IP || field->style == STYLE_SOCKADDR)
		return address_is_sound(field);
	if (field->style == STYLE_COMM || field->style == STYLE_NAME)
		return field->kind == FIELD_STRING;
	if (field->style == STYLE_TIME)
		return field->kind == FIELD_UNSIGNED && field->number;
	if (field->style == STYLE_SYMSTR)
		return field->kind == FIELD_SYMBOL && field->number;
	if (field->style == STYLE_STRINGS)
		return is_gathered_text(field) && (field->size == 4 || field->size == 8);
	if (field->style == STYLE_PATH)
		return is_gathered_text(field) && field->path && !field->limit;
	return field->style == STYLE_PLAIN;
}

static bool is_field_name(const char *name)
{
	return is_word(name, "\"\\=");
}

static size_t longest_text(const struct field *field)
{
	const GArray *enumerators = field->enumerators;
	size_t longest = field->kind == FIELD_SYMBOL ? NAME_MAX : LONGEST_NUMBER;

	for (unsigned i = 0; enumerators && i < enumerators->len; i++) {
		size_t length = strlen(g_array_index(enumerators, struct enumerator, i).name);

		longest = field->style == STYLE_FLAGS ? longest + length + 1 : MAX(longest, length);
	}
	return strlen(field->name) + longest * MAX(field->count, 1) +
	       (field->kind == FIELD_STRING ? MOST_STRING_BYTES : 0);
}

static bool fields_are_sound(const struct site *site, const struct plan *plan)
{
	size_t text = 0;

	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (!is_field_name(field->name) || !value_is_sound(field, plan) ||
		    !style_is_sound(field) || !path_is_sound(field, plan) ||
		    !field_formulas_are_sound(field, site, plan) ||
		    !enumerators_are_sound(field->enumerators))
			return false;
		text += longest_text(field);
	}
	return text <= LONGEST_EVENT_TEXT && parts_are_sound(site);
}

/* Of a tracepoint or a timer, which is at no place in the code. */
static bool is_plain_hit(const struct site *site)
{
	return site->role == SITE_HIT && !site->module && !site->symbol && !site->on_return &&
	       !site->is_in_caller && !site->caller && !site->condition && !site->frame;
}

/* It is a folder of tracefs. */
static bool is_event_name(const char *text)
{
	return is_kernel_name(text) && *text != '.';
}

static bool place_is_sound(const struct site *site, enum plan_kind kind)
{
	if (kind == PLAN_TRACEPOINT)
		return is_plain_hit(site) && is_event_name(site->system) &&
		       is_event_name(site->event);
	if (site->system || site->event)
		return false;
	if (kind == PLAN_TIMER)
		return is_plain_hit(site);
	if (kind == PLAN_PROGRAM)
		return !site->module && !site->symbol && !(site->is_in_caller && site->on_return);
	return !site->is_in_caller && is_kernel_name(site->symbol) &&
	       (!site->module || is_kernel_name(site->module));
}

static bool role_is_sound(const struct site *site, enum point_kind point)
{
	if (site->role > SITE_TAIL || (site->is_in_callee && !site->return_address) ||
	    (site->return_address && !site->frame))
		return false;
	switch (site->role) {
	case SITE_HIT:
		return !point_is_of_calls(point);
	case SITE_CALL_BEGIN:
	case SITE_CALL_END:
		return point_is_of_calls(point) && site->frame;
	case SITE_CALL_WHOLE:
		return point == POINT_CALL || (point == POINT_GRAPH && site->frame);
	case SITE_TAIL:
		return site->return_address;
	default:
		return true;
	}
}

static bool site_is_sound(const struct site *site, const struct plan *plan, enum point_kind point)
{
	return site->function && name_is_escaped(site->function) && site->description &&
	       place_is_sound(site, plan->kind) && role_is_sound(site, point) &&
	       site_formulas_are_sound(site, plan) && fields_are_sound(site, plan);
}

/* A beginning is kept for an end, and a return address is compared with a SITE_TAIL's. */
static bool roles_are_complete(const GPtrArray *sites)
{
	bool begins = false;
	bool ends = false;
	bool compares = false;
	bool has_tail = false;

	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		begins |= site->role == SITE_CALL_BEGIN;
		ends |= site->role == SITE_CALL_END;
		compares |= site->return_address != NULL;
		has_tail |= site->role == SITE_TAIL;
	}
	return (!begins || ends) && (!compares || has_tail);
}

static bool graph_is_sound(const GPtrArray *sites, enum point_kind point)
{
	enum graph_part least = point == POINT_GRAPH ? GRAPH_ROOT : GRAPH_NONE;
	enum graph_part most = least;

	for (unsigned i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (site->graph < least || site->graph > most)
			return false;
		least = site->graph;
		most = point == POINT_GRAPH ? GRAPH_CALLEE : GRAPH_NONE;
	}
	return true;
}

/* Notes, descriptions and the source are escaped where they are shown. */
static bool texts_are_sound(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->modules->len; i++)
		if (!is_word(plan->modules->pdata[i], "/"))
			return false;
	if (plan->stack_name && (!is_field_name(plan->stack_name) || !plan->wants_stack ||
				 strlen(plan->stack_name) > LONGEST_NAME))
		return false;
	return !g_ptr_array_find(plan->notes, NULL, NULL) && plan->source && plan->args &&
	       text_is_printable(plan->args, "");
}

bool plan_is_sound(const struct plan *plan, enum point_kind point)
{
	if (!plan->arch || (plan->kind == PLAN_TRACEPOINT && plan->arch != arch_running()) ||
	    (plan->kind == PLAN_TIMER && (plan->sites->len != 1 || plan->arch != arch_running())))
		return false;
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (!site_is_sound(plan->sites->pdata[i], plan, point))
			return false;
	return plan->sites->len && roles_are_complete(plan->sites) &&
	       graph_is_sound(plan->sites, point) && texts_are_sound(plan);
}

bool task_value_is_sound(const struct plan *plan)
{
	const struct site *site = plan->sites->len == 1 ? plan->sites->pdata[0] : NULL;

	if (!site || plan->kind != PLAN_KERNEL || plan->arch || site->names->len ||
	    !fields_are_sound(site, plan))
		return false;
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (field->task_word || !g_str_has_prefix(field->name, TASK_VALUE_NAME))
			return false;
	}
	return true;
}
