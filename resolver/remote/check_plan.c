/* What resolver/plan/plan.h promises of a plan, and the daemon relies on. */
#include "resolver/common/name.h"
#include "resolver/remote/check.h"
#include "resolver/value/bind/fetch.h"

#include <limits.h>
#include <string.h>

/* Room is set aside for each event's longest text, which names and strings decide. */
#define LONGEST_EVENT_TEXT (1 << 20)
#define LONGEST_STRING 4096
#define LONGEST_NUMBER 32

#define LONGEST_PLACE 1024
#define LONGEST_CALLER 63

static bool is_word(const char *text, const char *forbidden)
{
	if (!text || !*text)
		return false;
	for (; *text; text++)
		if (!g_ascii_isgraph(*text) || strchr(forbidden, *text))
			return false;
	return true;
}

/* Nothing in these can end a word or a command in tracefs, or name a field or give it a type. */
#define EXPRESSION_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$%@+-()"

static bool is_made_of(const char *text, const char *bytes, size_t longest)
{
	return text && *text && strlen(text) <= longest && !text[strspn(text, bytes)];
}

static bool is_number(const struct fetch *fetch)
{
	return fetch->kind == FETCH_UNSIGNED || fetch->kind == FETCH_SIGNED;
}

static bool fetch_is_sound(const struct fetch *fetch)
{
	if (!is_made_of(fetch->expression, EXPRESSION_BYTES, SITE_MAX_FETCH_TEXT))
		return false;
	if (!is_number(fetch))
		return (fetch->kind == FETCH_STRING || fetch->kind == FETCH_USER_STRING) &&
		       !fetch->count;
	return fetch->size && fetch->size <= 8 && !(fetch->size & (fetch->size - 1)) &&
	       fetch->count <= FETCH_MAX_ELEMENTS;
}

static bool fetches_are_sound(const GArray *fetches)
{
	size_t text = 0;

	for (unsigned i = 0; i < fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(fetches, struct fetch, i);

		if (!fetch_is_sound(fetch))
			return false;
		text += strlen(fetch->expression);
	}
	return fetches->len <= SITE_MAX_FETCHES && text <= SITE_MAX_FETCH_TEXT;
}

static bool guards_are_sound(const GArray *guards, const struct site *site)
{
	for (unsigned i = 0; guards && i < guards->len; i++)
		if (g_array_index(guards, unsigned, i) >= site->fetches->len)
			return false;
	return true;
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

/* Of a field without `number`; NULL if it names none. */
static const struct fetch *fetch_of(const struct field *field, const struct site *site)
{
	return !field->number && field->fetch < site->fetches->len
		       ? &g_array_index(site->fetches, struct fetch, field->fetch)
		       : NULL;
}

static bool value_is_sound(const struct field *field, const struct site *site)
{
	const struct fetch *fetch = fetch_of(field, site);

	if (field->kind == FIELD_UNKNOWN)
		return !field->number;
	if (field->kind == FIELD_STRING)
		return fetch;
	if (field->kind > FIELD_STRING || !field->size || field->size > 8 ||
	    (field->kind == FIELD_FLOAT && field->size != 4 && field->size != 8))
		return false;
	return field->number ||
	       (fetch && is_number(fetch) && fetch->count && fetch->size == field->size);
}

static size_t longest_text(const struct field *field, const struct site *site)
{
	const struct fetch *fetch = fetch_of(field, site);
	const GArray *enumerators = field->enumerators;
	size_t longest = field->kind == FIELD_SYMBOL ? NAME_MAX : LONGEST_NUMBER;

	for (unsigned i = 0; enumerators && i < enumerators->len; i++)
		longest =
			MAX(longest, strlen(g_array_index(enumerators, struct enumerator, i).name));
	return strlen(field->name) + longest * (fetch ? MAX(fetch->count, 1) : 1) +
	       (field->kind == FIELD_STRING ? LONGEST_STRING : 0);
}

static bool fields_are_sound(const struct site *site)
{
	size_t text = 0;

	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct field *field = site->fields->pdata[i];

		if (!is_word(field->name, "\"\\=") || !value_is_sound(field, site) ||
		    !guards_are_sound(field->guards, site) ||
		    !enumerators_are_sound(field->enumerators))
			return false;
		text += longest_text(field, site);
	}
	return text <= LONGEST_EVENT_TEXT;
}

/* tracefs takes `%return` for a kind of probe, and a place with a slash for a program. */
static bool place_is_sound(const struct site *site, enum plan_kind kind)
{
	if (kind == PLAN_PROGRAM)
		return !site->place && !(site->is_in_caller && site->on_return);
	return !site->is_in_caller && is_word(site->place, "#;%/") &&
	       strlen(site->place) <= LONGEST_PLACE;
}

static bool role_is_sound(const struct site *site, enum point_kind point)
{
	if (site->role > SITE_TAIL || (site->is_borrowed && !site->return_address) ||
	    (site->return_address && !site->frame))
		return false;
	switch (site->role) {
	case SITE_HIT:
		return point != POINT_CALL;
	case SITE_CALL_BEGIN:
	case SITE_CALL_END:
		return point == POINT_CALL && site->frame;
	case SITE_CALL_WHOLE:
		return point == POINT_CALL;
	case SITE_TAIL:
		return site->return_address;
	default:
		return true;
	}
}

static bool site_is_sound(const struct site *site, enum plan_kind kind, enum point_kind point)
{
	return site->function && name_is_escaped(site->function) && site->description &&
	       (!site->caller || is_made_of(site->caller, EXPRESSION_BYTES ":", LONGEST_CALLER)) &&
	       place_is_sound(site, kind) && role_is_sound(site, point) &&
	       fetches_are_sound(site->fetches) && fields_are_sound(site);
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

/* Notes, descriptions and the source are escaped where they are shown. */
static bool texts_are_sound(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->modules->len; i++)
		if (!is_word(plan->modules->pdata[i], "/"))
			return false;
	return !g_ptr_array_find(plan->notes, NULL, NULL) && plan->source && plan->args &&
	       text_is_printable(plan->args, "");
}

bool plan_is_sound(const struct plan *plan, enum point_kind point)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (!site_is_sound(plan->sites->pdata[i], plan->kind, point))
			return false;
	return plan->sites->len && roles_are_complete(plan->sites) && texts_are_sound(plan);
}
