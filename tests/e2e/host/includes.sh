# The check of the code's shape that `make lint` runs, on a small tree of sources.
source "$CHECKOUT/tests/lib/test.sh"

setup() {
	mkdir -p tests arch resolver fs/{engine/perf,probe,stream,tree}
	printf '%s\n' arch resolver fs/engine/perf fs/engine 'fs/stream fs/probe' fs/tree >tests/folders
	echo '#include <elfutils/libdw.h>' >resolver/types.h
	echo '#include <fuse_lowlevel.h>' >fs/tree/node.h
	assert_silent "$CHECKOUT/tests/includes"
}

faults() {
	refute "$CHECKOUT/tests/includes" | sort -u
}

test_the_check_of_includes_follows_headers() {
	echo '#include "resolver/types.h"' | tee arch/a.c fs/probe/a.c >fs/tree/a.c
	echo '#include "fs/tree/node.h"' >resolver/b.c
	echo '#include "../tree/node.h"' >fs/stream/a.c
	assert_lines "$(faults | sed 's/:.*//')" \
		'arch/a.c -> resolver/types.h -> elfutils/libdw.h' \
		'arch/a.c -> resolver/types.h' \
		'fs/probe/a.c -> resolver/types.h -> elfutils/libdw.h' \
		'fs/stream/a.c -> ../tree/node.h' \
		'fs/tree/a.c -> resolver/types.h -> elfutils/libdw.h' \
		'resolver/b.c -> fs/tree/node.h -> fuse_lowlevel.h' \
		'resolver/b.c -> fs/tree/node.h'
}

test_only_the_header_of_the_engine_is_seen_from_outside() {
	touch fs/engine/{engine,engine_state,capture,perf/ring}.h fs/stream/stream.h
	echo '#include "fs/engine/engine.h"' >fs/probe/a.c
	assert_silent "$CHECKOUT/tests/includes"
	printf '#include "fs/%s.h"\n' engine/{capture,engine_state,perf/ring} stream/stream >fs/probe/a.c
	assert_lines "$(faults)" \
		'fs/probe/a.c -> fs/engine/capture.h: fs/probe must not know of it' \
		'fs/probe/a.c -> fs/engine/engine_state.h: fs/probe must not know of it' \
		'fs/probe/a.c -> fs/engine/perf/ring.h: fs/probe must not know of it' \
		'fs/probe/a.c -> fs/stream/stream.h: fs/stream does not come before fs/probe in tests/folders'
}

test_a_circle_is_found_through_includes_and_through_calls() {
	touch arch/{a,b}.h
	printf '#include "arch/b.h"\nint first(void)\n{\n}\n' >arch/a.c
	printf 'int second(void)\n{\n\tthird("first"); /* first */\n}\n' >arch/b.c
	printf 'static int first(void)\n{\n}\nint third(void)\n{\n\tfirst();\n}\n' >arch/c.c
	assert_silent "$CHECKOUT/tests/includes"
	sed -i 1,3d arch/c.c
	assert_lines "$(faults)" 'arch/a -> arch/b -> arch/c -> arch/a: a circle'
}

test_a_second_tag_a_large_folder_and_an_unlisted_one_are_faults() {
	echo 'struct row {' | tee arch/a.c >resolver/b.c
	mkdir fs/new
	touch fs/new/a.c fs/tree/{1..16}.c
	assert_lines "$(faults)" \
		'fs/new: add it to tests/folders' \
		'fs/tree: more than 15 .c files; split it' \
		'resolver/b.c: the tag row is also defined in arch/a.c'
}
