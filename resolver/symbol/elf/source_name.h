/*
 * A template or a generic function has a listed name for each of its instances, with the type
 * arguments in it. The source has one name for them all:
 *
 *	shop::Jar<int,%203>::mix<char>		shop::Jar::mix
 *	<shop::Jar<u8>>::fill			shop::Jar::fill
 *	<shop::Sq%20as%20shop::Shape>::area	shop::Sq::area
 *	main.(*Jar[go.shape.int]).Fill		main.(*Jar).Fill
 */
#pragma once

#include <stdbool.h>

/*
 * `name` is escaped and not cut. Returns a new string, or NULL if the name is its own source name
 * or its brackets do not pair. `*is_of_trait` says whether it implements a method of a Rust trait.
 */
char *source_name(const char *name, bool *is_of_trait);
