/*
 * An address table names the addresses of a target. It is one block without pointers, so that
 * naming a frame needs neither the file nor the process that parsed it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct address_table;

/* `images` are struct image: one program, or the kernel's. */
GBytes *address_table_make(const GPtrArray *images);

/* Whether a block from elsewhere is an address table, with escaped names. It must lie aligned. */
bool address_table_is_sound(GBytes *block);

/* The block as an address table; an empty one for NULL. */
const struct address_table *address_table_in(GBytes *block);

/* As the functions of target.h that are named alike; the first is target_symbolize. */
const char *address_table_name(const struct address_table *address_table, uint64_t address,
			       uint64_t *offset);
bool address_table_is_in_vmlinux(const struct address_table *address_table, uint64_t address);
bool address_table_link_address(const struct address_table *address_table, uint64_t file_offset,
				uint64_t *address);
bool address_table_has_name(const struct address_table *address_table, const char *name);
bool address_table_file_offset(const struct address_table *address_table, uint64_t address,
			       uint64_t known_address, uint64_t known_offset,
			       uint64_t *file_offset);
