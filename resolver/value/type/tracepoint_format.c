/*
 * tracefs describes each tracepoint's record in a `format` file, with lines such as "field:pid_t
 * pid; offset:8; size:4; signed:1;". libtraceevent parses these, but leaves each type as text. The
 * common integer types are known here by name.
 */
#include "resolver/value/type/tracepoint_format.h"

#include "resolver/value/type/type.h"

#include <glib.h>
#include <string.h>

/* libtraceevent's tokeniser keeps its position in globals. */
G_LOCK_DEFINE(traceevent_parser);

struct tep_handle *tracepoint_format_parse_whole(const char *text, struct tep_event **event)
{
	owned(tep_handle) handle = tep_alloc();

	if (!handle)
		return NULL;
	*event = NULL;
	tep_set_long_size(handle, sizeof(long));
	G_LOCK(traceevent_parser);
	enum tep_errno failure = tep_parse_format(handle, event, text, strlen(text), "probefs");
	G_UNLOCK(traceevent_parser);
	return failure || !*event ? NULL : g_steal_pointer(&handle);
}

struct tep_handle *tracepoint_format_parse(const char *text, struct tep_format_field **fields)
{
	/* How to print the event is of no use here, and is what most often fails to parse. */
	const char *end = strstr(text, "print fmt:");
	g_autofree char *head = g_strdup_printf(
		"%.*sprint fmt: \"\"\n", (int)(end ? (size_t)(end - text) : strlen(text)), text);
	struct tep_event *event;
	struct tep_handle *handle = tracepoint_format_parse_whole(head, &event);

	if (handle)
		*fields = event->format.fields;
	return handle;
}

bool tracepoint_format_integer(const char *text, unsigned word_size, struct type *type)
{
	static const struct {
		const char *name;
		unsigned size; /* 0 for a word */
		bool is_signed;
	} integers[] = {
		{"int", 4, true},      {"unsigned int", 4, false},  {"unsigned", 4, false},
		{"long", 0, true},     {"unsigned long", 0, false}, {"size_t", 0, false},
		{"ssize_t", 0, true},  {"off_t", 0, true},	    {"loff_t", 8, true},
		{"pid_t", 4, true},    {"uid_t", 4, false},	    {"gid_t", 4, false},
		{"umode_t", 2, false}, {"clockid_t", 4, true},	    {"key_t", 4, true},
		{"timer_t", 4, true},  {"mqd_t", 4, true},	    {"key_serial_t", 4, true},
		{"u32", 4, false},     {"__u32", 4, false},	    {"__s32", 4, true},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
		if (strcmp(text, integers[i].name) == 0) {
			*type = type_integer(integers[i].size ?: word_size, integers[i].is_signed);
			type->is_size = g_str_has_suffix(text, "size_t");
			return true;
		}
	return false;
}
