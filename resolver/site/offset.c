/* The position of offset/N, which never moves. */
#include "resolver/site/position.h"

#include <inttypes.h>

static bool check_boundary(const struct flow *flow, const struct copy *copy, uint64_t offset,
			   GError **error)
{
	uint64_t address = copy->address + offset;

	if (flow_find(flow, address) >= 0)
		return true;
	for (int i = 0; i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];

		if (address - step->address < step->size)
			return refuse(error, ERANGE,
				      "offset %" PRIu64
				      " is inside an instruction of %s; the nearest "
				      "start at %" PRIu64 " and %" PRIu64,
				      offset, copy->function, step->address - copy->address,
				      step->address + step->size - copy->address);
	}
	return refuse(error, ERANGE,
		      "the code of %s cannot be decoded as far as offset %" PRIu64
		      "; choose an earlier one",
		      copy->function, offset);
}

bool positions_of_offset(struct survey *survey, const struct copy *copy, uint64_t offset,
			 GError **error)
{
	const struct image *image = copy->image;
	const struct host *host = host_of(copy, &survey->host);
	bool is_within = copy->holder.size ? offset < copy->holder.size
					   : spans_hold(host->spans, copy->address + offset);

	if (offset && !is_within)
		return refuse(error, ERANGE,
			      "%s is %" PRIu32 " bytes long; choose a smaller offset",
			      copy->function, copy->holder.size);
	if (host->flow && !check_boundary(host->flow, copy, offset, error))
		return false;

	/* With kprobes, the kernel checks for the start of an instruction itself. */
	if (!host->flow && offset && (!image->in_kernel || offset % image->arch->code->alignment))
		return refuse(error, ERANGE,
			      "offset %" PRIu64
			      " of %s is not known to start an instruction; choose "
			      "one from a disassembly",
			      offset, copy->function);
	if (offset < (image->in_kernel ? image->arch->code->unnamed_kernel_entry
				       : copy_entry(copy) - copy->address))
		survey_note(survey,
			    "direct calls may enter %s past offset %" PRIu64
			    ", at its local entry; the entry point sees every call",
			    copy->function, offset);
	return survey_add(survey,
			  (struct position){copy, copy->address + offset, .pc_kind = PC_OFFSET},
			  error);
}
