/*
 * A call instruction often does not name the function that it reaches. It may go to a stub in the
 * PLT, through a slot in the GOT, to a veneer that the module loader made, or to the trampoline of
 * a static call. And some that it names are no calls of the source: a retpoline is a call through
 * a pointer, a return thunk is a return, and __fentry__ is a hook.
 *
 * Only a function's entry counts as a destination. So data among the code, or a breakpoint in the
 * running kernel, can hide a call but hardly make one up.
 */
#include "resolver/site/calls/call_scan.h"

#include "arch/common/code.h"
#include "resolver/site/code/linkage.h"
#include "resolver/symbol/kernel/kernel.h"
#include "resolver/symbol/kernel/live_code.h"

#include <string.h>

#define LARGEST_STRETCH (16 << 20)
#define LONGEST_VENEER 40
#define LONGEST_SET_UP 32

enum reach {
	REACH_NOTHING,
	REACH_POINTER,
	REACH_FUNCTION,
};

struct followed_stub {
	enum reach reach;
	struct destination to;
};

static const char *const hooks[] = {
	"__fentry__",
	"mcount",
	"_mcount",
	"ftrace_caller",
	"ftrace_regs_caller",
	"__stack_chk_fail",
	"__stack_chk_fail_local",
	NULL,
};

static const char *const hook_prefixes[] = {
	"__x86.get_pc_thunk.",
	"_savegpr",
	"_restgpr",
	"_savefpr",
	"_restfpr",
	"_savevr_",
	"_restvr_",
	"__SCT__",
	"runtime.morestack",
	NULL,
};

static const char *const retpoline_prefixes[] = {
	"__x86_indirect_",
	"__x86_retpoline_",
	"__llvm_retpoline_",
	"__llvm_external_retpoline_",
	NULL,
};

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (*name == **prefixes && g_str_has_prefix(name, *prefixes))
			return true;
	return false;
}

static enum reach reach_by_name(const char *raw)
{
	if (has_any_prefix(raw, retpoline_prefixes))
		return REACH_POINTER;
	if (g_strv_contains(hooks, raw) || has_any_prefix(raw, hook_prefixes) ||
	    g_str_has_suffix(raw, "_return_thunk"))
		return REACH_NOTHING;
	return REACH_FUNCTION;
}

/* vmlinux's file has no breakpoints in it. A module's has no destinations. */
static bool read_code(struct image *image, uint64_t address, size_t size, uint8_t *bytes)
{
	return (!image->is_module && image->ops->read_code(image, address, size, bytes)) ||
	       (image->in_kernel && live_code_read(image, address, size, bytes));
}

static bool is_entry_of(const struct image *image, const struct symbol *symbol, uint64_t address)
{
	const struct arch_code *machine = image->arch->code;

	if (address == symbol->address)
		return true;
	/* kallsyms does not say where a local entry is. */
	if (image->in_kernel)
		return address == symbol->address + machine->unnamed_kernel_entry;
	return machine->local_entry &&
	       address == symbol->address + machine->local_entry(symbol->other);
}

/* A fragment is jumped into anywhere. */
static bool enters(struct image *image, uint64_t address, struct destination *to)
{
	const struct symbol *symbol = symbols_at(image->symbols, address);

	if (!symbol || (symbol->kind != SYMBOL_FRAGMENT && !is_entry_of(image, symbol, address)))
		return false;
	*to = (struct destination){image, symbol, symbol->address, NULL};
	return true;
}

static bool enters_kernel(struct image *from, uint64_t address, struct destination *to)
{
	const GPtrArray *images = kernel_all_images(from);

	for (size_t i = 0; i < images->len; i++) {
		struct image *image = images->pdata[i];

		if (enters(image, address, to) && to->symbol->kind != SYMBOL_FRAGMENT)
			return true;
	}
	return false;
}

/* Where the running kernel's code at the address goes at once, or 0. */
static uint64_t past_veneer(struct image *image, uint64_t address)
{
	const struct arch_code *machine = image->arch->code;
	uint8_t bytes[LONGEST_VENEER];
	struct machine_code code = {bytes, sizeof(bytes), address};
	struct instruction first;

	if (!live_code_read(image, address, sizeof(bytes), bytes))
		return 0;
	if (machine->decode(code, &first) && first.transfer == TRANSFER_JUMP)
		return first.target;
	return machine->veneer_target ? machine->veneer_target(code) : 0;
}

static bool is_static_call(const struct destination *to)
{
	return g_str_has_prefix(to->symbol->raw, "__SCT__");
}

static enum reach follow_in_kernel(struct image *image, uint64_t address, struct destination *to)
{
	const struct image *vmlinux = kernel_all_images(image)->pdata[0];
	const struct symbol *around = symbols_at(vmlinux->symbols, address);

	if (enters_kernel(image, address, to)) {
		if (!is_static_call(to))
			return reach_by_name(to->symbol->raw);
		if (!live_code_read(image, address, 1, &(uint8_t){0}))
			return REACH_POINTER;
	} else if (around && reach_by_name(around->raw) == REACH_POINTER) {
		return REACH_POINTER;
	}
	return enters_kernel(image, past_veneer(image, address), to)
		       ? reach_by_name(to->symbol->raw)
		       : REACH_NOTHING;
}

static enum reach follow_slot(struct call_scan *scan, uint64_t slot, struct destination *to)
{
	const struct plt_target *target = linkage_got_slot(scan->linkage, slot);

	if (!target)
		return REACH_POINTER;
	if (!target->address || !enters(scan->image, target->address, to))
		*to = (struct destination){target->address ? scan->image : NULL,
					   .address = target->address};
	if (*target->name)
		to->import = g_intern_string(target->name);
	return reach_by_name(to->symbol ? to->symbol->raw : target->name);
}

static enum reach follow_in_program(struct call_scan *scan, uint64_t address,
				    struct destination *to)
{
	const struct arch_code *machine = scan->image->arch->code;
	uint64_t slot = linkage_stub_slot(scan->linkage, address);
	struct pc_range range;

	if (slot)
		return follow_slot(scan, slot, to);
	if (!linkage_function_at(scan->linkage, address, &range) ||
	    (address != range.start &&
	     (!machine->local_entry || address != range.start + machine->unnamed_kernel_entry)))
		return REACH_NOTHING;
	*to = (struct destination){scan->image, .address = range.start};
	return REACH_FUNCTION;
}

/* Some linkers give their stubs symbols. */
static bool is_stub(const struct symbol *symbol)
{
	return strstr(symbol->raw, ".plt_call.") || g_str_has_prefix(symbol->raw, "__plt_") ||
	       g_str_has_suffix(symbol->raw, "$plt") || g_str_has_suffix(symbol->raw, "$pltgot");
}

static enum reach follow(struct call_scan *scan, uint64_t address, struct destination *to)
{
	if (enters(scan->image, address, to) && !is_static_call(to) && !is_stub(to->symbol))
		return reach_by_name(to->symbol->raw);

	struct followed_stub *stub = g_hash_table_lookup(scan->stubs, GSIZE_TO_POINTER(address));
	if (!stub) {
		stub = g_new0(struct followed_stub, 1);
		stub->reach = scan->linkage ? follow_in_program(scan, address, &stub->to)
					    : follow_in_kernel(scan->image, address, &stub->to);
		g_hash_table_insert(scan->stubs, GSIZE_TO_POINTER(address), stub);
	}
	*to = stub->to;
	return stub->reach;
}

/* `run` is the code since the last transfer, and ends with the instruction. */
static void find_operand(const struct call_scan *scan, struct machine_code run,
			 struct instruction *insn)
{
	const struct arch_code *machine = scan->image->arch->code;

	if (machine->follow_register)
		machine->follow_register(code_after(run, run.size - MIN(run.size, LONGEST_SET_UP)),
					 insn);
	else if (scan->linkage && machine->call_offset)
		insn->slot = linkage_slot_before(scan->linkage, run);
	else if (scan->linkage && !insn->slot)
		insn->slot = linkage_slot_in(scan->linkage, code_after(run, run.size - insn->size));
}

static void add_transfer(struct call_scan *scan, struct machine_code run, struct instruction insn)
{
	struct direct_call call = {insn.address, .is_jump = insn.transfer != TRANSFER_CALL};
	enum reach reach = REACH_POINTER;

	if (!insn.target)
		find_operand(scan, run, &insn);
	if (insn.target)
		reach = follow(scan, insn.target, &call.to);
	else if (insn.slot && scan->linkage)
		reach = follow_slot(scan, insn.slot, &call.to);

	if (reach == REACH_FUNCTION)
		g_array_append_val(scan->calls, call);
	else if (reach == REACH_POINTER && insn.transfer == TRANSFER_INDIRECT_JUMP && !insn.slot)
		scan->jumps_indirectly = true;
	else if (reach == REACH_POINTER)
		scan->calls_pointers = true;
}

static bool may_leave(const struct instruction *insn, struct pc_range range)
{
	if (insn->transfer == TRANSFER_JUMP || insn->transfer == TRANSFER_BRANCH)
		return insn->target < range.start || insn->target >= range.end;
	/* A call of the next instruction only fetches its address. */
	return insn->transfer == TRANSFER_INDIRECT_JUMP ||
	       (insn->transfer == TRANSFER_CALL && insn->target != insn->address + insn->size);
}

bool call_scan_range(struct call_scan *scan, struct pc_range range)
{
	struct image *image = scan->image;
	size_t size = MIN(range.end - range.start, LARGEST_STRETCH);
	g_autofree uint8_t *bytes = g_malloc(size);
	struct machine_code run = {bytes, 0, range.start};
	struct instruction insn;

	if (!image->arch || (size && !read_code(image, range.start, size, bytes)))
		return false;
	for (struct machine_code code = {bytes, size, range.start}; code.size;
	     code = code_after(code, insn.size)) {
		if (!image->arch->code->decode(code, &insn))
			insn = (struct instruction){
				.size = MIN(image->arch->code->alignment, code.size)};
		run.size += insn.size;
		if (may_leave(&insn, range))
			add_transfer(scan, run, insn);
		if (insn.transfer != TRANSFER_NONE)
			run = code_after(run, run.size);
	}
	return true;
}

struct pc_range call_scan_extent(struct image *image, const struct symbol *function)
{
	return (struct pc_range){function->address, image->in_kernel
							    ? live_code_end(image, function)
							    : function->address + function->size};
}

struct call_scan *call_scan_new(struct image *image)
{
	struct call_scan *scan = g_new0(struct call_scan, 1);

	scan->image = image;
	scan->calls = g_array_new(FALSE, FALSE, sizeof(struct direct_call));
	scan->linkage = image->in_kernel ? NULL : linkage_new(image);
	scan->stubs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return scan;
}

void call_scan_free(struct call_scan *scan)
{
	g_array_unref(scan->calls);
	g_clear_pointer(&scan->linkage, linkage_free);
	g_hash_table_unref(scan->stubs);
	g_free(scan);
}

bool call_scan_refuse(struct image *image, GError **error)
{
	g_autofree char *problem = image->in_kernel ? live_code_problem(image) : NULL;

	if (!image->arch)
		return refuse(error, EOPNOTSUPP, "%s", image->unusable);
	if (!problem)
		return refuse(error, EIO, "the code of %s cannot be read; check the file",
			      image->in_kernel ? "/proc/kcore" : image->name);

	g_autofree char *remedy = image->ops->debug_remedy(image);
	return refuse(error, ENODATA, "the calls in %s are found in its code, and %s; %s%s",
		      image->name, problem, image->is_module ? "allow that" : "allow that, or ",
		      image->is_module ? "" : remedy);
}
