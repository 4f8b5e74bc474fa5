/* The kernel's addresses mean the same in every process, so their hits can share a slot. */
#include "fs/engine/stack/process_code.h"

#include "fs/engine/scope/task_ids.h"
#include "fs/record/values.h"

/* Keeps R0. R1 = 1 if all the addresses are the kernel's, else 0. */
static void emit_are_of_kernel(struct code *code, const struct site *site,
			       const struct record_layout *layout)
{
	emit_constant(code, R1, UINT64_MAX);
	for (unsigned i = 0; i < site->fields->len; i++) {
		const struct record_value *value = &layout->fields[i];

		if (((const struct field *)site->fields->pdata[i])->style != STYLE_SYMSTR)
			continue;
		emit_load(code, value->size, R2, SCRATCH, IN_SCRATCH(values) + (int)value->offset);
		emit_alu(code, BPF_AND, R1, R2);
	}
	emit_alu_constant(code, BPF_RSH, R1, KERNEL_HALF_BIT);
}

void emit_process(struct code *code, const struct engine *engine, const struct plan *plan,
		  const struct site *site)
{
	struct record_layout layout;

	record_layout_init(&layout, plan, site);
	if (layout.process.size) {
		code_comment(code, "the process that the addresses lie in");
		emit_local_pid(code, engine);
		emit_are_of_kernel(code, site, &layout);
		emit_alu_constant(code, BPF_SUB, R1, 1);
		emit_alu(code, BPF_AND, R0, R1);
		emit_store(code, layout.process.size, SCRATCH,
			   IN_SCRATCH(values) + (int)layout.process.offset, R0);
		emit_store_constant(code, 1, SCRATCH,
				    IN_SCRATCH(values) + (int)layout.process.status_offset,
				    VALUE_WHOLE);
	}
	record_layout_clear(&layout);
}
