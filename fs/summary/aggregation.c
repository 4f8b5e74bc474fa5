#include "fs/summary/aggregation.h"

#include "fs/event/field_style.h"
#include "resolver/plan/parts.h"

#define NUMBERS_SHOWN 40

GStrv aggregation_split(const char *text)
{
	g_auto(GStrv) pieces = g_strsplit_set(text, " \t\r\n\v\f,", -1);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (char **piece = pieces; *piece; piece++)
		if (**piece)
			g_strv_builder_add(names, *piece);
	return g_strv_builder_end(names);
}

static bool parse_keys(struct aggregation *aggregation, const char *by, const struct plan *plan,
		       GError **error)
{
	aggregation->key_names = aggregation_split(by);
	if (g_strv_length(aggregation->key_names) > MOST_KEY_FIELDS)
		return refuse(error, E2BIG, "by takes at most %d fields; name fewer",
			      MOST_KEY_FIELDS);
	for (char **name = aggregation->key_names; *name; name++) {
		struct selector *key = &aggregation->keys[aggregation->key_count++];

		if (!selector_find(plan, *name, key, error))
			return false;
		aggregation->is_folded |= selector_is_stack(key);
	}
	return true;
}

/* What the field is, if it is no whole number; else NULL. */
static const char *unfit_kind(const struct field *field)
{
	if (field->kind == FIELD_UNKNOWN)
		return NULL;
	if (field_is_whole(field))
		return "a value with parts";
	if (field->kind == FIELD_FLOAT)
		return "a floating-point number";
	if (field_is_network_address(field))
		return "an address";
	if (field_is_unsigned_or_error(field))
		return "either an error or unsigned (:s32 or :s64 gives it a sign)";
	return field->number ? NULL : field->count ? "an array" : "text";
}

/* Returns the same for the selected field. Adds the names of those that would do to `numbers`. */
static const char *survey_fields(const struct plan *plan, const struct selector *selector,
				 GPtrArray *numbers)
{
	const char *unfit = NULL;

	for (unsigned i = 0; plan_has_own_site(plan, i); i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (selector->builtin == BUILTIN_NONE &&
			    field_key(field->name) == selector->key)
				unfit = unfit ?: unfit_kind(field);
			else if (!unfit_kind(field) &&
				 (!field->is_hidden || (field->depth && field->number)) &&
				 numbers->len < NUMBERS_SHOWN &&
				 !g_ptr_array_find_with_equal_func(numbers, field->name,
								   g_str_equal, NULL))
				g_ptr_array_add(numbers, field->name);
		}
	}
	return unfit;
}

/* A removed probe has a plan without sites. */
static bool find_duration(const struct plan *plan, struct selector *selector)
{
	return plan->sites->len && selector_find(plan, "duration", selector, NULL);
}

static bool check_value(const struct aggregation *aggregation, const struct plan *plan,
			GError **error)
{
	g_autoptr(GPtrArray) numbers = g_ptr_array_new();
	const char *unfit = survey_fields(plan, &aggregation->value, numbers);

	if (plan->start)
		unfit = survey_fields(plan->start, &aggregation->value, numbers) ?: unfit;
	if (selector_is_built_in_text(&aggregation->value))
		unfit = "text";
	if (!unfit)
		return true;
	if (find_duration(plan, &(struct selector){0}))
		g_ptr_array_add(numbers, "duration");
	g_ptr_array_add(numbers, NULL);

	g_autofree char *names = g_strjoinv(" ", (char **)numbers->pdata);
	return refuse(error, EINVAL, "%s is %s, and value takes a whole number; %s%s",
		      aggregation->value_name, unfit, *names ? "name one of: " : "add one to args",
		      names);
}

static bool parse_value(struct aggregation *aggregation, const char *value, const struct plan *plan,
			GError **error)
{
	g_auto(GStrv) names = aggregation_split(value);

	if (!names[0]) {
		if (find_duration(plan, &aggregation->value))
			aggregation->value_name = g_strdup("duration");
		return true;
	}
	if (names[1])
		return refuse(error, EINVAL,
			      "value takes one field, and %s is a second; make another probe for "
			      "it, with a label such as @2",
			      names[1]);
	aggregation->value_name = g_strdup(names[0]);
	aggregation->is_summed = true;
	return selector_find(plan, names[0], &aggregation->value, error) &&
	       check_value(aggregation, plan, error);
}

struct aggregation *aggregation_parse(const char *by, const char *value, const struct plan *plan,
				      GError **error)
{
	owned(aggregation) aggregation = g_atomic_rc_box_new0(struct aggregation);

	return parse_keys(aggregation, by, plan, error) &&
			       parse_value(aggregation, value, plan, error)
		       ? g_steal_pointer(&aggregation)
		       : NULL;
}

struct aggregation *aggregation_ref(struct aggregation *aggregation)
{
	return g_atomic_rc_box_acquire(aggregation);
}

static void aggregation_clear(struct aggregation *aggregation)
{
	g_strfreev(aggregation->key_names);
	g_free(aggregation->value_name);
}

void aggregation_unref(struct aggregation *aggregation)
{
	g_atomic_rc_box_release_full(aggregation, (GDestroyNotify)aggregation_clear);
}

bool aggregation_value(const struct aggregation *aggregation, const struct event *event,
		       __int128 *value)
{
	struct field_value selected;

	if (!aggregation->value_name)
		return false;
	event_select(event, &aggregation->value, &selected);
	if (selected.kind == FIELD_BOOL)
		*value = selected.number != 0;
	else if (field_value_is_signed(&selected))
		*value = (int64_t)selected.number;
	else
		*value = selected.number;
	return selected.kind != FIELD_UNKNOWN;
}
