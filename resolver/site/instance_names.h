/* From a name as the source has it to the listed names of its instances. */
#pragma once

#include "resolver/symbol/image.h"

/*
 * The names that have `wanted` as their source name (symbol/elf/source_name.h), each once. They
 * last as long as the image. As in Rust itself, a type's own method hides those of its traits.
 */
GPtrArray *instance_names(struct image *image, const char *wanted);
