#include "fs/engine/common/own_code.h"

#include "fs/engine/common/perf_open.h"
#include "fs/system/kernel_error.h"

#include <inttypes.h>
#include <link.h>

#ifdef __powerpc64__
#define RETURN "blr"
#else
#define RETURN "ret"
#endif

/*
 * A hit costs many times more where the kernel steps through the instruction than where it emulates
 * it. The sites in a callee are on returns, and a compiler might begin with something else.
 */
G_GNUC_INTERNAL void only_return(void);
__asm__(".pushsection .text\n"
	".balign 4\n"
	".globl only_return\n"
	".hidden only_return\n"
	".type only_return, %function\n"
	"only_return: " RETURN "\n"
	".popsection");

/* Makes an address an offset. The first object is the program itself. */
static int find_offset(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size, void *data)
{
	uint64_t *place = data;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uint64_t within = *place - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			*place = segment->p_offset + within;
			break;
		}
	}
	return 1;
}

static uint64_t offset_of(uintptr_t function)
{
	uint64_t place = function;

	dl_iterate_phdr(find_offset, &place);
	return place;
}

uint64_t own_code_offset(void)
{
	return offset_of((uintptr_t)only_return);
}

void own_code_call(void)
{
	only_return();
}

static bool open_link(struct own_probe *probe, GError **error)
{
	unsigned id = tracefs_event_id(probe->engine->tracefs, probe->event, error);
	struct perf_event_attr attributes = perf_event_disabled(id);

	if (!id)
		return false;
	probe->link = supervisor_add_event(&probe->engine->supervisor, NULL, probe->opened,
					   &attributes, gettid(), -1);
	return probe->link >= 0 ||
	       refuse_from_kernel(error, errno, "open a perf event for %s", probe->event);
}

static struct own_probe *probe_new(struct engine *engine, char kind, uintptr_t function,
				   GError **error)
{
	g_autofree char *event = tracefs_new_event(engine->tracefs);
	g_autofree char *define = g_strdup_printf("%c:%s " OWN_CODE_FILE ":0x%" PRIx64, kind, event,
						  offset_of(function));

	if (!tracefs_write(engine->tracefs, "uprobe_events", define)) {
		refuse_from_kernel(error, errno, "put a uprobe on probefs itself");
		return NULL;
	}

	owned(own_probe) probe = g_new(struct own_probe, 1);
	*probe = (struct own_probe){engine, g_steal_pointer(&event),
				    g_array_new(FALSE, FALSE, sizeof(int)), -1};
	return open_link(probe, error) ? g_steal_pointer(&probe) : NULL;
}

struct own_probe *own_probe_new(struct engine *engine, GError **error)
{
	return probe_new(engine, 'p', (uintptr_t)only_return, error);
}

struct own_probe *own_return_probe_new(struct engine *engine, uintptr_t function, GError **error)
{
	return probe_new(engine, 'r', function, error);
}

void own_probe_free(struct own_probe *probe)
{
	supervisor_close_events(&probe->engine->supervisor, NULL, probe->opened);
	tracefs_delete_event(probe->engine->tracefs, "uprobe_events", probe->event);
	g_array_unref(probe->opened);
	g_free(probe->event);
	g_free(probe);
}
