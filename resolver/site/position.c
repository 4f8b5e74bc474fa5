/* What the positions of all points have in common. */
#include "resolver/site/position.h"

#include "resolver/site/linkage.h"

struct survey *survey_new(void)
{
	struct survey *survey = g_new0(struct survey, 1);

	survey->positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	survey->notes = g_ptr_array_new_with_free_func(g_free);
	return survey;
}

void survey_free(struct survey *survey)
{
	g_array_unref(survey->positions);
	g_ptr_array_unref(survey->notes);
	g_clear_pointer(&survey->host, host_free);
	g_clear_pointer(&survey->linkage, linkage_free);
	g_free(survey);
}

struct linkage *survey_linkage(struct survey *survey, struct image *image)
{
	if (!survey->linkage)
		survey->linkage = linkage_new(image);
	return survey->linkage;
}

void survey_note(struct survey *survey, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(survey->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

/* `direction` is 1 or -1. Gives -1 where no such step runs exactly when this one does. */
static int probeable_neighbour(const struct flow *flow, int step, int direction)
{
	while (flow->steps[step].refuses_uprobe) {
		int earlier = direction > 0 ? step : step - 1;

		if (earlier < 0 || earlier + 1 >= flow->count ||
		    flow->steps[earlier].transfer != TRANSFER_NONE ||
		    !flow_only_follows(flow, earlier + 1))
			return -1;
		step += direction;
	}
	return step;
}

/* The instructions in between may do a line's own work, or that of the line before. */
static void keep_values(struct position *position, const struct flow *flow, int from, int to)
{
	if ((position->pc_kind != PC_LINE && position->pc_kind != PC_INLINED_ENTRY) ||
	    !flow->steps[from].may_set)
		return;
	position->moved_from = flow->steps[from].address;
	for (int i = MIN(from, to); i < MAX(from, to); i++) {
		const struct instruction *step = &flow->steps[i];

		if (step->increment)
			position->drift.added[__builtin_ctz(step->may_set)] +=
				from < to ? step->increment : -step->increment;
		else
			position->drift.unknown |= step->may_set;
	}
}

static bool fit_uprobe(struct survey *survey, struct position *position)
{
	const struct flow *flow = host_of(position->copy, &survey->host)->flow;
	int step = flow ? flow_find(flow, position->address) : -1;

	/* The kernel would plant a breakpoint inside an instruction, and so change the program. */
	if (step < 0)
		return !flow || !flow->is_whole ||
		       !spans_hold(survey->host->spans, position->address);
	if (!flow->steps[step].refuses_uprobe)
		return true;
	if (position->pc_kind == PC_OFFSET || position->pc_kind == PC_RETURNING)
		return false;

	int other = probeable_neighbour(flow, step, 1);
	if (other < 0)
		other = probeable_neighbour(flow, step, -1);
	if (other < 0)
		return false;
	keep_values(position, flow, step, other);
	position->address = flow->steps[other].address;
	for (; step < other; step++)
		position->is_late |= !flow->steps[step].keeps_registers;
	return true;
}

/* The kernel finds its own functions' local entries. */
static unsigned local_entry(struct image *image, const struct symbol *holder, uint64_t start)
{
	uint8_t bytes[8];

	if (image->in_kernel || !image->arch || !image->arch->code->local_entry)
		return 0;
	if (holder->other && holder->address == start)
		return image->arch->code->local_entry(holder->other);
	return image->ops->read_code(image, start, sizeof(bytes), bytes)
		       ? image->arch->code->local_entry_in((struct code){bytes, sizeof(bytes), 0})
		       : 0;
}

bool survey_add(struct survey *survey, struct position position, GError **error)
{
	struct image *image = position.copy->image;
	struct symbol holder = position.copy->holder;

	if (position.address != position.copy->address)
		holder_at(image, position.address, position.copy->function, &holder);

	/* A line or an inlined copy may start at a global entry, which local callers skip. */
	if (position.address == holder.address && position.pc_kind != PC_OFFSET)
		position.address += local_entry(image, &holder, position.address);

	enum obstacle obstacle = image->ops->obstacle(image, &holder, position.address);
	if (!obstacle && (image->in_kernel || fit_uprobe(survey, &position))) {
		g_array_append_val(survey->positions, position);
		return true;
	}

	g_autofree char *where = position.address == holder.address && !position.copy->is_inlined
					 ? g_strdup(holder.raw)
					 : copy_describe(position.copy, position.address);
	return refuse(error, EPERM, "%s%s %s", where, position.copy->is_inlined ? "," : "",
		      obstacle ? image_obstacle_text(obstacle)
			       : "is not an instruction that uprobes can run");
}

bool survey_add_all(struct survey *survey, const GArray *positions, GError **error)
{
	for (size_t i = 0; i < positions->len; i++)
		if (!survey_add(survey, g_array_index(positions, struct position, i), error))
			return false;
	return true;
}

uint64_t copy_entry(const struct copy *copy)
{
	return copy->address + local_entry(copy->image, &copy->holder, copy->address);
}
