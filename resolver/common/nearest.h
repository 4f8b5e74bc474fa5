/* Picks, from any number of names, the few that somebody most likely meant to type. */
#pragma once

#include <stddef.h>

#define NEAREST_COUNT 4

struct nearest {
	const char *typed;
	size_t length;
	unsigned count;
	struct {
		const char *name;
		size_t cost;
	} best[NEAREST_COUNT + 1];
};

/* All the names must last until the end. */
void nearest_begin(struct nearest *nearest, const char *typed);
void nearest_offer(struct nearest *nearest, const char *name);

/* "a, b, c" as a new string, or NULL if none is near. */
char *nearest_end(const struct nearest *nearest);
