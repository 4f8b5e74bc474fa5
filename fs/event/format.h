/* Events as lines of text or JSON. */
#pragma once

#include "fs/event/field_value.h"

#define FORMAT_NOTICE_BOUND 48

/* What lines share with the line before them. Start it zeroed but for the first three members. */
struct formatter {
	enum encoding encoding;
	bool with_probe;
	int64_t wall_offset; /* CLOCK_REALTIME less CLOCK_MONOTONIC */

	uint64_t second, wall_second;
	char opening[32], wall[32];
	size_t opening_length;

	struct thread_identity {
		uint32_t cpu, tid, pid;
		char comm[COMM_SIZE];
	} thread;
	char thread_text[192];
	size_t thread_length;
};

/* No line of this event is longer. */
size_t format_bound(const struct event *event);

/* Nor is the text of this value of a field, with a NUL. */
size_t format_value_bound(const struct field_value *value);

/* These write one line, or one value, and return the new end. */
char *format_event(struct formatter *formatter, const struct event *event, char *out);
char *format_notice(char *out, enum event_kind kind, uint64_t count, enum encoding encoding);
char *format_value(char *out, const struct field_value *value, enum encoding encoding);

/* An event of a graph as `tree` shows it, in text: its columns, and the rest without an indent. */
char *format_tree_heading(struct formatter *formatter, const struct event *event, char *out);
char *format_tree_line(const struct event *event, char *out);
