/*
 * The right address for a point is not always one that can be probed. The kernel forbids parts of
 * itself, and uprobes cannot run some instructions, such as those with a lock prefix. Every
 * position is added through this file, which refuses the first kind. The second kind it moves to a
 * neighbouring instruction that runs exactly as often, recording which registers may differ there.
 */
#include "resolver/site/position/position.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/preamble.h"

struct position_set *position_set_new(void)
{
	struct position_set *set = g_new0(struct position_set, 1);

	set->positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	set->notes = g_ptr_array_new_with_free_func(g_free);
	return set;
}

void position_set_free(struct position_set *set)
{
	g_array_unref(set->positions);
	g_ptr_array_unref(set->notes);
	code_cache_clear(&set->cache);
	g_free(set);
}

void position_set_note(struct position_set *set, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(set->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

/* `direction` is 1 or -1. Gives -1 where no such instruction runs exactly when this one does. */
static int probeable_neighbour(const struct flow *flow, int insn, int direction)
{
	while (flow->insns[insn].refuses_uprobe) {
		int earlier = direction > 0 ? insn : insn - 1;

		if (earlier < 0 || earlier + 1 >= flow->count ||
		    flow->insns[earlier].transfer != TRANSFER_NONE ||
		    !flow_only_follows(flow, earlier + 1))
			return -1;
		insn += direction;
	}
	return insn;
}

/* Values are wanted as at `from`, so this records what the instructions up to `to` change. */
static void keep_values(struct position *position, const struct flow *flow, int from, int to)
{
	if ((position->pc_kind != PC_LINE && position->pc_kind != PC_INLINED_ENTRY) ||
	    !flow->insns[from].may_set)
		return;
	position->moved_from = flow->insns[from].address;
	for (int i = MIN(from, to); i < MAX(from, to); i++) {
		const struct instruction *insn = &flow->insns[i];

		if (insn->increment)
			position->deltas.added[__builtin_ctz(insn->may_set)] +=
				from < to ? insn->increment : -insn->increment;
		else
			position->deltas.unknown |= insn->may_set;
	}
}

/* Only the last instruction of such a sequence is sure to run once. */
static int past_restarts(const struct flow *flow, int insn)
{
	while (flow->insns[insn].go_restarts && insn + 1 < flow->count &&
	       flow_only_follows(flow, insn + 1))
		insn++;
	return insn;
}

static bool fit_uprobe(struct position_set *set, struct position *position)
{
	const struct flow *flow = outer_function_of(position->copy, &set->cache.outer)->flow;
	int insn = flow ? flow_find(flow, position->address) : -1;

	/* The kernel would plant a breakpoint inside an instruction, and so change the program. */
	if (insn < 0)
		return !flow || !flow->is_whole ||
		       !ranges_contain(set->cache.outer->ranges, position->address);
	if (position->copy->symbol.is_go && position->pc_kind != PC_OFFSET) {
		insn = past_restarts(flow, insn);
		position->address = flow->insns[insn].address;
	}
	if (!flow->insns[insn].refuses_uprobe)
		return true;
	if (position->pc_kind == PC_OFFSET || position->pc_kind == PC_RETURNING)
		return false;

	int other = probeable_neighbour(flow, insn, 1);
	if (other < 0)
		other = probeable_neighbour(flow, insn, -1);
	if (other < 0)
		return false;
	keep_values(position, flow, insn, other);
	position->address = flow->insns[other].address;
	for (; insn < other; insn++)
		position->is_late |= !flow->insns[insn].keeps_registers;
	return true;
}

bool position_set_add(struct position_set *set, struct position position, GError **error)
{
	struct image *image = position.copy->image;
	struct symbol enclosing = position.copy->symbol;

	if (position.address != position.copy->address)
		enclosing_symbol(image, position.address, position.copy->function, &enclosing);

	/* A line or an inlined copy may start at a global entry, which local callers skip. */
	if (position.address == enclosing.address && position.pc_kind != PC_OFFSET)
		position.address += local_entry_offset(image, &enclosing, position.address);

	enum obstacle obstacle = image->ops->obstacle(image, &enclosing, position.address);
	if (!obstacle && (image->in_kernel || fit_uprobe(set, &position))) {
		g_array_append_val(set->positions, position);
		return true;
	}

	g_autofree char *where = position.address == enclosing.address && !position.copy->is_inlined
					 ? g_strdup(enclosing.raw)
					 : copy_describe(position.copy, position.address);
	return refuse(error, EPERM, "%s%s %s", where, position.copy->is_inlined ? "," : "",
		      obstacle ? image_obstacle_text(obstacle)
			       : "is not an instruction that uprobes can run");
}

bool position_set_add_all(struct position_set *set, const GArray *positions, GError **error)
{
	for (size_t i = 0; i < positions->len; i++)
		if (!position_set_add(set, g_array_index(positions, struct position, i), error))
			return false;
	return true;
}
