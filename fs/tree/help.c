#include "fs/tree/help.h"

#include "fs/tree/core/text_file.h"

/* The prompt takes the last line. tests/e2e/guest/browsing_kernel.sh runs those with a `$`. */
static const char help[] =
	"A function is a folder: kernel/FUNC, module/NAME/FUNC, bin/PATH/FUNC or\n"
	"pid/PID/exe/FUNC. So are tracepoint/SYSTEM/EVENT and timer/99hz.\n"
	"  look    FUNC/ has info, lines, callees/, callers/ and types/\n"
	"  probe   mkdir FUNC/entry, return, call, graph or line/N; rmdir removes it\n"
	"  set     echo into its args, filter, scope, stack, by, value, since or enable\n"
	"  read    cat its events (waits), log, top, hist, summary, stats or info\n"
	"errors says why something was refused; rm probes/* removes every probe.\n"
	"From this folder (man probefs leads to the rest):\n"
	"\n"
	"1. What a function calls, and what its parameter holds\n"
	"   $ ls kernel/vfs_write/callees; cat kernel/vfs_write/types/file\n"
	"2. Each program that starts, until Ctrl-C\n"
	"   $ cat tracepoint/sched/sched_process_exec/entry.live\n"
	"3. Which files fail to open\n"
	"   $ p=kernel/do_sys_openat2/call; mkdir $p; echo 'ret < 0' > $p/filter\n"
	"   $ cat $p/events\n"
	"4. How long reads take\n"
	"   $ p=kernel/vfs_read/call; mkdir $p; sleep 1; cat $p/hist\n"
	"5. Bytes written, by program and file\n"
	"   $ p=kernel/vfs_write/entry; mkdir $p; echo count name=file:path > $p/args\n"
	"   $ echo comm name > $p/by; echo count > $p/value; sleep 1; cat $p/top\n";

static bool help_text(G_GNUC_UNUSED struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	g_string_append(text, help);
	return true;
}

const struct node_kind help_kind = {
	.mode = READ_ONLY_MODE, .text = help_text, .measure = text_file_measure};
