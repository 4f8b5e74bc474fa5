/*
 * Every line is written straight into room that format_bound has sized, with no checks on the way.
 * Neighbouring events mostly share their second and their thread, so the text of those is kept from
 * line to line. Plain numbers and strings are printed from the block without being decoded first.
 */
#include "fs/event/format.h"

#include "fs/event/in_words.h"
#include "fs/event/string_list_text.h"
#include "fs/event/whole_text.h"
#include "resolver/common/name.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define BILLION 1000000000
/* For all but the place, the fields and the stack's text; and for the overrun. */
#define COLUMNS_BOUND 384
#define WALL_LENGTH (sizeof(",\"wall\":\"2026-12-25T10:00:00.") - 1)

static size_t hit_bound(struct hit hit)
{
	return hit.site ? hit.site->fixed_bound + hit.site->bound_per_byte * hit.size : 0;
}

size_t format_bound(const struct event *event)
{
	if (event->kind == EVENT_NOTICE)
		return FORMAT_NOTICE_BOUND + PRINT_BYTE_BOUND * event->count;
	if (event->kind != EVENT_HIT)
		return FORMAT_NOTICE_BOUND;
	return COLUMNS_BOUND + hit_bound(event_hit(event)) + hit_bound(event_begin(event)) +
	       (size_t)PRINT_BYTE_BOUND * (event->stack_size + event_start_stack(event).length);
}

size_t format_value_bound(const struct field_value *value)
{
	return COLUMNS_BOUND + hit_bound(value->hit);
}

char *format_notice(char *out, enum event_kind kind, uint64_t count, enum encoding encoding)
{
	out = stpcpy(out, encoding == ENCODING_JSON ? "{\"" : "# ");
	out = stpcpy(out, kind == EVENT_LOST ? "lost" : "missed");
	out = stpcpy(out, encoding == ENCODING_JSON ? "\":" : " ");
	out = print_unsigned(out, count);
	return stpcpy(out, encoding == ENCODING_JSON ? "}\n" : "\n");
}

static inline char *put_hex(char *out, uint64_t number, enum encoding encoding)
{
	if (encoding == ENCODING_TEXT)
		return print_hex(out, number);
	*out++ = '"';
	out = print_hex(out, number);
	*out++ = '"';
	return out;
}

/* With the fewest digits that give the same number back. */
static char *put_float(char *out, const struct field_value *value, enum encoding encoding)
{
	double number = field_value_as_double(value);
	bool is_single = value->field && value->field->size == sizeof(float);
	int length = 0;

	if (!isfinite(number))
		return out + sprintf(out, encoding == ENCODING_JSON ? "\"%g\"" : "%g", number);
	for (int digits = is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		length = sprintf(out, "%.*g", digits, number);
		if (is_single ? strtof(out, NULL) == (float)number : strtod(out, NULL) == number)
			break;
	}
	return out + length;
}

static char *put_number(char *out, const struct field_value *value, enum encoding encoding)
{
	const char *name = field_value_name(value);

	if (name)
		return encoding == ENCODING_JSON ? print_string(out, name, strlen(name), encoding)
		       : value->kind == FIELD_SYMBOL ? stpcpy(out, name)
						     : name_escape_into(out, name, strlen(name));
	if (value->kind == FIELD_HEX || value->kind == FIELD_SYMBOL)
		return put_hex(out, value->number, encoding);
	if (value->kind == FIELD_BOOL)
		return stpcpy(out, value->number ? "true" : "false");
	if (value->kind == FIELD_FLOAT)
		return put_float(out, value, encoding);
	if (value->field && value->field->style == STYLE_TIME)
		return print_nanoseconds(
			print_literal(print_unsigned(out, value->number / BILLION), "."),
			value->number % BILLION);
	return field_value_is_signed(value) ? print_signed(out, (int64_t)value->number)
					    : print_unsigned(out, value->number);
}

static char *put_array(char *out, const struct field_value *value, enum encoding encoding)
{
	struct field_value element = *value;
	size_t size = value->field->size;

	*out++ = encoding == ENCODING_JSON ? '[' : '{';
	for (size_t at = 0; at + size <= value->text.length; at += size) {
		if (at)
			*out++ = ',';
		element.number = load_number((const uint8_t *)value->text.bytes + at, size,
					     field_value_is_signed(value));
		out = put_number(out, &element, encoding);
	}
	if (encoding == ENCODING_TEXT)
		return stpcpy(out, value->is_cut ? "}..." : "}");
	if (value->is_cut)
		out = stpcpy(out, value->text.length ? ",\"...\"" : "\"...\"");
	return print_literal(out, "]");
}

char *format_value(char *out, const struct field_value *value, enum encoding encoding)
{
	if (value->kind == FIELD_UNKNOWN)
		return stpcpy(out, encoding == ENCODING_JSON ? "null" : "?");
	if (value->field && value->field->shape)
		return format_whole(out, value, encoding, format_value);
	if (field_value_is_in_words(value))
		return format_in_words(out, value, encoding);
	if (field_has_style(value->field, STYLE_STRINGS))
		return format_string_list(out, value, encoding);
	if (value->field && value->is_array)
		return put_array(out, value, encoding);
	if (value->kind != FIELD_STRING)
		return put_number(out, value, encoding);
	if (encoding == ENCODING_TEXT && value->field && value->field->style == STYLE_NAME)
		out = name_escape_into(out, value->text.bytes, value->text.length);
	else
		out = print_string(out, value->text.bytes, value->text.length, encoding);
	if (!value->is_cut || field_has_style(value->field, STYLE_PATH)) /* it begins with dots */
		return out;
	return encoding == ENCODING_JSON ? stpcpy(out - 1, "...\"") : stpcpy(out, "...");
}

G_GNUC_NO_INLINE static char *put_decoded(char *out, struct hit hit,
					  const struct field_layout *field, enum encoding encoding)
{
	struct field_value value;

	field_value_decode(&value, &hit, field);
	return format_value(out, &value, encoding);
}

static inline char *put_c_string(char *out, struct record_string string, const uint8_t *values,
				 enum encoding encoding)
{
	return print_c_string(out, (const char *)values + string.offset, string.length, encoding);
}

/* In JSON each field is followed by a comma. */
static inline char *put_fields(char *out, struct hit hit, enum encoding encoding)
{
	const struct field_layout *field = hit.site->fields;

	for (unsigned left = hit.site->shown_count; left; left--, field++) {
		const struct record_value *value = &field->value;
		enum field_kind kind = record_status(value, hit.values) == VALUE_WHOLE
					       ? field->plain_kind
					       : FIELD_UNKNOWN;

		out = print_text(out, field->label[encoding]);
		if (kind == FIELD_SIGNED)
			out = print_signed(out, (int64_t)record_number(value, hit.values));
		else if (kind == FIELD_UNSIGNED)
			out = print_unsigned(out, record_number(value, hit.values));
		else if (kind == FIELD_HEX)
			out = put_hex(out, record_number(value, hit.values), encoding);
		else if (kind == FIELD_STRING)
			out = put_c_string(out, record_string(value, hit.values), hit.values,
					   encoding);
		else
			out = put_decoded(out, hit, field, encoding);
		if (encoding == ENCODING_JSON)
			*out++ = ',';
	}
	return out;
}

G_GNUC_NO_INLINE static char *put_start_stack(char *out, const struct event *event,
					      enum encoding encoding)
{
	struct field_value stack = {.kind = event->has_start_stack ? FIELD_STRING : FIELD_UNKNOWN,
				    .text = event_start_stack(event)};

	out = print_text(out, event->begin->event_layout->stack_label[encoding]);
	out = format_value(out, &stack, encoding);
	return encoding == ENCODING_JSON ? print_literal(out, ",") : out;
}

/* In JSON each is followed by a comma. */
static inline char *put_all_fields(char *out, const struct event *event, enum encoding encoding)
{
	if (event->begin) {
		out = put_fields(out, event_begin(event), encoding);
		if (event->begin->event_layout->stack_label[encoding].length)
			out = put_start_stack(out, event, encoding);
	}
	return put_fields(out, event_hit(event), encoding);
}

static char *put_time(struct formatter *formatter, uint64_t time, char *out)
{
	if (time / BILLION != formatter->second || !formatter->opening_length) {
		char *end = stpcpy(formatter->opening,
				   formatter->encoding == ENCODING_JSON ? "{\"time\":" : "");

		formatter->second = time / BILLION;
		end = print_unsigned(end, formatter->second);
		*end++ = '.';
		formatter->opening_length = end - formatter->opening;
	}
	/* Copying a fixed size is quicker, and the bound leaves room for it. */
	memcpy(out, formatter->opening, sizeof(formatter->opening));
	return print_nanoseconds(out + formatter->opening_length, time % BILLION);
}

static char *put_wall(struct formatter *formatter, uint64_t time, char *out)
{
	uint64_t wall = time + formatter->wall_offset;

	if (wall / BILLION != formatter->wall_second || !*formatter->wall) {
		time_t second = (time_t)(formatter->wall_second = wall / BILLION);
		struct tm parts;

		strftime(formatter->wall, sizeof(formatter->wall), ",\"wall\":\"%Y-%m-%dT%H:%M:%S.",
			 gmtime_r(&second, &parts));
	}
	out = print_nanoseconds(mempcpy(out, formatter->wall, WALL_LENGTH), wall % BILLION);
	return print_literal(out, "Z\"");
}

G_GNUC_NO_INLINE static char *print_thread(char *out, const struct event *event,
					   enum encoding encoding)
{
	struct text comm = event_comm(event);

	if (encoding == ENCODING_JSON) {
		out = print_unsigned(print_literal(out, ",\"cpu\":"), event->cpu);
		out = print_string(print_literal(out, ",\"comm\":"), comm.bytes, comm.length,
				   encoding);
		out = print_unsigned(print_literal(out, ",\"tid\":"), event->tid);
		return print_unsigned(print_literal(out, ",\"pid\":"), event->pid);
	}
	out = print_unsigned(print_literal(out, " "), event->cpu);
	*out++ = ' ';
	out = comm.length ? name_escape_into(out, comm.bytes, comm.length)
			  : print_literal(out, "%00");
	return print_unsigned(print_literal(out, " "), event->tid);
}

static char *put_thread(struct formatter *formatter, const struct event *event, char *out)
{
	struct thread_identity *last = &formatter->thread;

	if (last->cpu != event->cpu || last->tid != event->tid || last->pid != event->pid ||
	    memcmp(last->comm, event->data, COMM_SIZE) != 0 || !formatter->thread_length) {
		last->cpu = event->cpu;
		last->tid = event->tid;
		last->pid = event->pid;
		memcpy(last->comm, event->data, COMM_SIZE);
		formatter->thread_length =
			print_thread(formatter->thread_text, event, formatter->encoding) -
			formatter->thread_text;
	}
	return print_text(out, (struct text){formatter->thread_text, formatter->thread_length});
}

static char *put_graph_duration(char *out, const struct event *event, enum encoding encoding)
{
	out = stpcpy(out, encoding == ENCODING_JSON ? "\"duration\":" : " duration=");
	return event_is_unended(event) ? stpcpy(out, encoding == ENCODING_JSON ? "null" : "?")
				       : print_unsigned(out, event->duration);
}

G_GNUC_NO_INLINE static char *put_graph_fields(char *out, const struct event *event,
					       enum encoding encoding)
{
	out = put_graph_duration(out, event, encoding);
	out = stpcpy(out, encoding == ENCODING_JSON ? ",\"depth\":" : " depth=");
	return print_unsigned(out, event->depth);
}

static char *put_text_stack(char *out, const struct event *event)
{
	return event->has_stack
		       ? print_string(print_literal(out, " stack="), event_stack(event).bytes,
				      event->stack_size, ENCODING_TEXT)
		       : out;
}

char *format_tree_heading(struct formatter *formatter, const struct event *event, char *out)
{
	out = put_time(formatter, event->time, print_literal(out, "# "));
	return print_literal(put_thread(formatter, event, out), "\n");
}

char *format_tree_line(const struct event *event, char *out)
{
	out = put_all_fields(stpcpy(out, event->site->site->function), event, ENCODING_TEXT);
	out = put_graph_duration(out, event, ENCODING_TEXT);
	return print_literal(put_text_stack(out, event), "\n");
}

static char *put_text_line(struct formatter *formatter, const struct event *event, char *out)
{
	out = put_thread(formatter, event, put_time(formatter, event->time, out));
	out = print_text(out, event->site->place[ENCODING_TEXT]);
	out = put_all_fields(out, event, ENCODING_TEXT);
	if (event->site->event_layout->is_graph)
		out = put_graph_fields(out, event, ENCODING_TEXT);
	else if (event->site->event_layout->has_duration)
		out = print_unsigned(print_literal(out, " duration="), event->duration);
	out = put_text_stack(out, event);
	if (formatter->with_probe)
		out = print_unsigned(print_literal(out, " probe="),
				     event->site->event_layout->probe);
	return print_literal(out, "\n");
}

static char *put_json_line(struct formatter *formatter, const struct event *event, char *out)
{
	out = put_wall(formatter, event->time, put_time(formatter, event->time, out));
	out = print_text(put_thread(formatter, event, out), event->site->place[ENCODING_JSON]);
	out = print_literal(out, ",\"args\":{");
	out = put_all_fields(out, event, ENCODING_JSON);
	if (event->site->event_layout->is_graph)
		out = put_graph_fields(out, event, ENCODING_JSON);
	else if (event->site->event_layout->has_duration)
		out = print_unsigned(print_literal(out, "\"duration\":"), event->duration);
	out = print_literal(out - (out[-1] == ','), "}");
	if (event->has_stack)
		out = print_string(print_literal(out, ",\"stack\":"), event_stack(event).bytes,
				   event->stack_size, ENCODING_JSON);
	if (formatter->with_probe)
		out = print_unsigned(print_literal(out, ",\"probe\":"),
				     event->site->event_layout->probe);
	return print_literal(out, "}\n");
}

G_GNUC_NO_INLINE static char *put_notice(char *out, const struct event *event,
					 enum encoding encoding)
{
	const char *text = (const char *)event->data;

	if (event->kind != EVENT_NOTICE)
		return format_notice(out, event->kind, event->count, encoding);
	if (encoding == ENCODING_TEXT)
		return stpcpy(mempcpy(stpcpy(out, "# notice "), text, event->count), "\n");
	return stpcpy(print_string(stpcpy(out, "{\"notice\":"), text, event->count, encoding),
		      "}\n");
}

char *format_event(struct formatter *formatter, const struct event *event, char *out)
{
	if (event->kind != EVENT_HIT)
		return put_notice(out, event, formatter->encoding);
	return formatter->encoding == ENCODING_JSON ? put_json_line(formatter, event, out)
						    : put_text_line(formatter, event, out);
}
