/*
 * Whether a struct is passed in integer registers, in floating-point registers or in memory depends
 * on the scalars inside it and on their offsets. The conventions in arch/ know nothing of DWARF or
 * BTF, so this flattens a type to that list of scalars: its shape.
 */
#include "resolver/value/type/shape.h"

#include "resolver/value/type/complete.h"
#include "resolver/value/type/cxx_class.h"

#define MAX_PARTS_VISITED 1024

/* No convention looks inside anything larger, except to find its alignment. */
#define MAX_CLASSIFIED_SIZE 256

struct shape_walk {
	struct shape *shape;
	const struct arch *arch;
	unsigned visited;
};

static void add_scalar(struct shape_walk *walk, uint64_t offset, uint64_t size, bool is_float)
{
	struct shape *shape = walk->shape;

	if (shape->scalar_count == SHAPE_MAX_SCALARS || offset + size > MAX_CLASSIFIED_SIZE)
		shape->is_opaque = true;
	else
		shape->scalars[shape->scalar_count++] =
			(struct scalar){offset, size, .is_float = is_float};
}

static void visit(struct shape_walk *walk, struct type type, uint64_t offset, unsigned depth);

static void visit_members(struct shape_walk *walk, const struct type *type, uint64_t offset,
			  unsigned depth)
{
	g_autoptr(GArray) members = type_members(type);

	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		uint64_t first = offset + member->bit_offset / 8;

		if (member->is_elsewhere) {
			walk->shape->is_opaque = true;
		} else if (member->bit_size) {
			add_scalar(walk, first, 1, false);
			add_scalar(walk, offset + (member->bit_offset + member->bit_size - 1) / 8,
				   1, false);
		} else {
			visit(walk, member->type, first, depth + 1);
		}
	}
}

static void visit_elements(struct shape_walk *walk, const struct type *type, uint64_t offset,
			   unsigned depth)
{
	walk->shape->has_array |= type->count > 1;
	for (uint64_t i = 0; i < type->count && (!i || !walk->shape->is_opaque); i++)
		visit(walk, type_next(type), offset + i * (type->size / type->count), depth + 1);
}

static void visit(struct shape_walk *walk, struct type type, uint64_t offset, unsigned depth)
{
	struct shape *shape = walk->shape;

	if (++walk->visited > MAX_PARTS_VISITED || depth == TYPE_MAX_DEPTH) {
		shape->is_opaque = true;
		return;
	}
	type = type_complete(type);
	shape->alignment = MAX(shape->alignment, type.alignment);
	if (type.kind == TYPE_STRUCT && !type.is_declaration) {
		visit_members(walk, &type, offset, depth);
	} else if (type.kind == TYPE_ARRAY) {
		visit_elements(walk, &type, offset, depth);
	} else if (type.kind >= TYPE_INTEGER && type.kind <= TYPE_POINTER && type.size &&
		   type.size <= 16) {
		/* A 32-bit machine aligns nothing by more than a word. */
		shape->alignment = MAX(shape->alignment,
				       walk->arch->word_size == 4 ? MIN(type.size, 4) : type.size);
		add_scalar(walk, offset, type.size, type.kind == TYPE_FLOAT);
	} else {
		shape->is_unknown = true;
	}
}

void shape_of(struct shape *shape, struct type type, const struct arch *arch)
{
	struct shape_walk walk = {.shape = shape, .arch = arch};

	type = type_complete(type);
	*shape = (struct shape){
		.size = type.size,
		.alignment = 1,
		.is_aggregate = type.kind == TYPE_STRUCT || type.kind == TYPE_ARRAY,
		.by_reference = type.kind == TYPE_STRUCT && type.keyword &&
				class_is_passed_by_reference(&type),
	};
	visit(&walk, type, 0, 0);
	shape->is_unknown &= !shape->by_reference;
}
