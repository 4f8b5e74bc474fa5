#include "fs/summary/row_key.h"

#include "fs/event/format.h"
#include "resolver/common/name.h"

static char *put_field(const struct aggregation *aggregation, const struct event *event,
		       const struct selector *field, char *out)
{
	struct field_value value;
	char *end;

	event_select(event, field, &value);
	if (field->builtin == BUILTIN_COMM ||
	    (value.kind == FIELD_STRING && value.field && value.field->style == STYLE_COMM))
		end = name_escape_into(out, value.text.bytes, value.text.length);
	else if (value.is_name)
		end = copy_short(out, value.text.bytes, value.text.length);
	else
		end = format_value(out, &value, ENCODING_TEXT);
	for (; aggregation->is_folded && !selector_is_stack(field) && out < end; out++)
		if (*out == ';')
			*out = ':';
	return end;
}

struct row_key row_key_sketch(const struct aggregation *aggregation, const struct event *event,
			      GString *buffer)
{
	struct row_key key = {0};

	g_string_set_size(buffer, aggregation->key_count * format_bound(event));

	char *end = buffer->str;
	for (unsigned i = 0; i < aggregation->key_count; i++) {
		const struct selector *field = &aggregation->keys[i];

		end = put_field(aggregation, event, field, end);
		*end++ = aggregation->is_folded ? ';' : ' ';
		key.lacks_stack |= field->builtin == BUILTIN_STACK && !event->has_stack;
	}
	end[-1] = '\0';
	key.text = buffer->str;
	key.size = end - buffer->str;
	key.hash = g_str_hash(key.text);
	return key;
}

static char *json_object(const struct aggregation *aggregation, const struct event *event)
{
	GString *json = g_string_new("{");

	for (unsigned i = 0; i < aggregation->key_count; i++) {
		const char *name = aggregation->key_names[i];
		size_t length = json->len;
		struct field_value value;

		g_string_set_size(json,
				  length + PRINT_BYTE_BOUND * strlen(name) + format_bound(event));

		char *out = print_string(json->str + length, name, strlen(name), ENCODING_JSON);
		*out++ = ':';
		event_select(event, &aggregation->keys[i], &value);
		out = format_value(out, &value, ENCODING_JSON);
		*out++ = i + 1 < aggregation->key_count ? ',' : '}';
		g_string_truncate(json, out - json->str);
	}
	return g_string_free(json, FALSE);
}

struct row_key *row_key_new(const struct aggregation *aggregation, const struct event *event)
{
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct row_key sketch = row_key_sketch(aggregation, event, buffer);
	g_autofree char *json = json_object(aggregation, event);
	size_t json_size = strlen(json) + 1;
	struct row_key *key = g_atomic_rc_box_alloc(sizeof(*key) + sketch.size + json_size);
	char *bytes = (char *)(key + 1);

	*key = sketch;
	key->text = memcpy(bytes, sketch.text, sketch.size);
	key->json = memcpy(bytes + sketch.size, json, json_size);
	return key;
}

struct row_key *row_key_ref(struct row_key *key)
{
	return g_atomic_rc_box_acquire(key);
}

void row_key_unref(struct row_key *key)
{
	g_atomic_rc_box_release(key);
}

unsigned row_key_hash(const struct row_key *key)
{
	return key->hash;
}

gboolean row_key_equal(const struct row_key *a, const struct row_key *b)
{
	return a == b || strcmp(a->text, b->text) == 0;
}
