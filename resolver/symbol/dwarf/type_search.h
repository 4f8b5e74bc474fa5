/* Finds types by the names that the source gives them, such as `shop::Box<int>`. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

struct type_match {
	Dwarf_Die die;
	char *name; /* with all its scopes, from a `::` on */
};

GArray *type_matches_new(void);

/*
 * Adds the definitions within a unit or a function. Outer scopes may be left out of the name unless
 * it starts with `::`, and its spaces do not count.
 */
void type_search(Dwarf_Die *parent, const char *name, GArray *matches);
