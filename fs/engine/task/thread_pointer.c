#include "fs/engine/task/thread_pointer.h"

#include "fs/engine/scope/kernel_reader.h"

#include <pthread.h>

static uint64_t own_thread_pointer(void)
{
#ifdef __aarch64__
	return (uintptr_t)__builtin_thread_pointer();
#else
	return (uintptr_t)pthread_self(); /* on x86 it points at the thread's descriptor */
#endif
}

/* The first, since saved vector registers come later and can hold anything. */
static bool find_offset(int *offset, GError **error)
{
	owned(kernel_reader) reader = kernel_reader_new(error);

	if (!reader)
		return false;

	int found = kernel_find_word(reader, reader->task, LARGEST_TASK, own_thread_pointer());
	*offset = MAX(found, 0);
	return *offset ||
	       (kernel_reader_check(reader, error) &&
		refuse(error, EOPNOTSUPP,
		       "cannot find where this kernel keeps a thread's pointer; please "
		       "report its version, and leave thread-local variables out of args"));
}

bool thread_pointer_offset_get(struct engine *engine, int *offset, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	if (!engine->thread_pointer_offset && !find_offset(&engine->thread_pointer_offset, error))
		return false;
	*offset = engine->thread_pointer_offset;
	return true;
}

void emit_thread_pointer(struct code *code, int offset, struct label fault)
{
	emit_call(code, BPF_FUNC_get_current_task);
	emit_kernel_copy(code, -KERNEL_WORD, R0, offset, KERNEL_WORD);
	emit_load(code, KERNEL_WORD, R0, R10, -KERNEL_WORD);
	emit_branch_constant(code, BPF_JEQ, R0, 0, fault);
}
