/* Works out an event layout from a plan. */
#include "fs/event/event_layout.h"

#include "fs/event/field_style.h"

#include <limits.h>

uint64_t field_key(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return hash;
}

/* Takes the text, and pads it as print_text needs. */
static struct text keep(struct event_layout *event_layout, char *text)
{
	g_autofree char *original = text;
	g_autofree char *padded = g_strdup_printf("%s%*s", original, PRINT_OVERRUN, "");

	return (struct text){g_string_chunk_insert_const(event_layout->strings, padded),
			     strlen(original)};
}

static char *json_string(const char *text)
{
	char *quoted = g_malloc(PRINT_BYTE_BOUND * strlen(text) + sizeof("\"\""));

	*print_string(quoted, text, strlen(text), ENCODING_JSON) = '\0';
	return quoted;
}

/* The most that one number of this field can take. */
static size_t number_bound(const struct field *field)
{
	size_t name = field->kind == FIELD_SYMBOL ? NAME_MAX : 0;

	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++)
		name = MAX(name,
			   strlen(g_array_index(field->enumerators, struct enumerator, i).name));
	return PRINT_NUMBER_BOUND + PRINT_BYTE_BOUND * name + field_style_bound(field);
}

static void make_labels(struct event_layout *event_layout, const char *name,
			struct text labels[ENCODINGS])
{
	g_autofree char *quoted = json_string(name);

	labels[ENCODING_TEXT] = keep(event_layout, g_strconcat(" ", name, "=", NULL));
	labels[ENCODING_JSON] = keep(event_layout, g_strconcat(quoted, ":", NULL));
}

static void compile_field(struct site_layout *site, unsigned index)
{
	const struct field *field = site->site->fields->pdata[index];
	struct field_layout *layout = &site->fields[site->field_count++];
	size_t numbers = 1;

	layout->field = field;
	layout->key = field_key(field->name);
	layout->value = site->record.fields[index];
	make_labels(site->event_layout, field->name, layout->label);
	layout->is_array = layout->value.size && !field->number && field->kind != FIELD_STRING;
	if (!layout->is_array && !field->length && field->style != STYLE_TIME &&
	    field->style != STYLE_STRINGS && !field_has_words(field))
		layout->plain_kind =
			field->shape || field->style == STYLE_NAME ? FIELD_UNKNOWN : field->kind;

	/* Strings share no bytes, unless they are the thread's name. */
	if (field->kind == FIELD_STRING) {
		site->bound_per_byte = PRINT_BYTE_BOUND;
		site->fixed_bound += (size_t)PRINT_BYTE_BOUND * COMM_SIZE;
	} else if (layout->is_array) {
		numbers += field->count;
	}
	site->fixed_bound += layout->label[ENCODING_JSON].length + numbers * number_bound(field);
}

static void compile_fields(struct site_layout *site, bool hidden)
{
	for (unsigned i = 0; i < site->site->fields->len; i++)
		if (((const struct field *)site->site->fields->pdata[i])->is_hidden == hidden)
			compile_field(site, i);
}

/* The hidden fields are in the order of the plan, and a whole that is shown lies before them. */
static void link_parts(struct site_layout *site)
{
	struct field_layout *next[2] = {site->fields, site->fields + site->shown_count};
	struct field_layout *latest[MOST_PART_DEPTH + 2]; /* at each depth */

	for (unsigned i = 0; i < site->field_count; i++) {
		const struct field *field = site->site->fields->pdata[i];
		struct field_layout *layout = next[field->is_hidden]++;

		if (field->depth && latest[field->depth - 1]->part_count++)
			latest[field->depth]->next_part = layout;
		else if (field->depth)
			latest[field->depth - 1]->first_part = layout;
		latest[field->depth] = layout;
	}
}

static void compile_site(struct site_layout *site)
{
	struct event_layout *event_layout = site->event_layout;
	g_autofree char *function = json_string(site->site->function);
	g_autofree char *point = json_string(event_layout->point);

	record_layout_init(&site->record, event_layout->plan, site->site);
	site->place[ENCODING_TEXT] = keep(event_layout, g_strconcat(" ", site->site->function, "/",
								    event_layout->point, NULL));
	site->place[ENCODING_JSON] = keep(
		event_layout, g_strconcat(",\"function\":", function, ",\"point\":", point, NULL));
	site->fixed_bound = site->place[ENCODING_JSON].length;
	site->fixed_bound += event_layout->stack_label[ENCODING_JSON].length;
	site->fields = g_new0(struct field_layout, site->site->fields->len);
	compile_fields(site, false);
	site->shown_count = site->field_count;
	compile_fields(site, true);
	link_parts(site);
}

struct event_layout *event_layout_new(struct plan *plan, struct target *target, const char *point,
				      uint64_t probe)
{
	struct event_layout *event_layout = g_atomic_rc_box_new0(struct event_layout);

	event_layout->plan = plan_ref(plan);
	event_layout->target = target ? target_ref(target) : NULL;
	event_layout->point = g_strdup(point);
	event_layout->probe = probe;
	event_layout->strings = g_string_chunk_new(256);
	event_layout->has_duration = plan_has_duration(plan);
	event_layout->is_graph = plan_is_graph(plan);
	event_layout->start =
		plan->start ? event_layout_new(plan->start, NULL, point, probe) : NULL;
	if (plan->stack_name)
		make_labels(event_layout, plan->stack_name, event_layout->stack_label);
	event_layout->sites = g_new0(struct site_layout, plan->sites->len);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct site_layout *site = &event_layout->sites[i];

		site->event_layout = event_layout;
		site->site = plan->sites->pdata[i];
		compile_site(site);
	}
	return event_layout;
}

void event_layout_set_start_target(struct event_layout *event_layout, struct target *target)
{
	event_layout->start->target = target_ref(target);
}

struct event_layout *event_layout_ref(struct event_layout *event_layout)
{
	return g_atomic_rc_box_acquire(event_layout);
}

static void event_layout_clear(struct event_layout *event_layout)
{
	for (unsigned i = 0; i < event_layout->plan->sites->len; i++) {
		record_layout_clear(&event_layout->sites[i].record);
		g_free(event_layout->sites[i].fields);
	}
	g_free(event_layout->sites);
	g_clear_pointer(&event_layout->start, event_layout_unref);
	g_string_chunk_free(event_layout->strings);
	g_free(event_layout->point);
	g_clear_pointer(&event_layout->target, target_unref);
	plan_unref(event_layout->plan);
}

void event_layout_unref(struct event_layout *event_layout)
{
	g_atomic_rc_box_release_full(event_layout, (GDestroyNotify)event_layout_clear);
}
