/*
 * An atlas names the addresses of a target. It is one block without pointers, so that naming a
 * frame needs neither the file nor the process that parsed it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct atlas;

/* `images` are struct image: one program, or the kernel's. */
GBytes *atlas_make(const GPtrArray *images);

/* Whether a block from elsewhere is an atlas, with escaped names. It must lie aligned. */
bool atlas_is_sound(GBytes *block);

/* The block as an atlas; an empty one for NULL. */
const struct atlas *atlas_in(GBytes *block);

/* As target_symbolize, target_has_symbol and target_file_offset. */
const char *atlas_name(const struct atlas *atlas, uint64_t address, uint64_t *offset);
bool atlas_has_name(const struct atlas *atlas, const char *name);
bool atlas_file_offset(const struct atlas *atlas, uint64_t address, uint64_t known_address,
		       uint64_t known_offset, uint64_t *file_offset);
