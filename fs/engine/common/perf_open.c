#include "fs/engine/common/perf_open.h"

#include <sys/syscall.h>
#include <unistd.h>

int perf_open(struct perf_event_attr *event, pid_t target, int cpu, unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, event, target, cpu, -1,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr perf_event_disabled(unsigned id)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(struct perf_event_attr),
		.config = id,
		.disabled = 1,
	};
}
