# Wherever a program's debug information is kept, it is found; a wrong file is not used.
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	build_copies gcc-O0 gcc -O0 -g
	build_copies gcc-O2 gcc -O2 -g
	build_copies gcc-no-id gcc -O2 -g -Wl,--build-id=none
	build_copies gcc-compressed gcc -O2 -g -gz
	fixture sites/libc_calls gcc -O0 -fno-builtin sites/libc_calls.c
}

# separate BUILD: leaves $TMP/program stripped, and its debug information in $TMP/program.debug.
separate() {
	objcopy --only-keep-debug "$BUILT/$1" program.debug
	strip -o program "$BUILT/$1"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# file_by_build_id DEBUG_FILE: as the debug file of $TMP/program, under $TMP/debug.
file_by_build_id() {
	local id
	id=$(build_id "$TMP/program")
	mkdir -p "$TMP/debug/.build-id/${id:0:2}"
	mv "$1" "$TMP/debug/.build-id/${id:0:2}/${id:2}.debug"
}

# has_dwarf SOURCE [PROGRAM]: parameters, inlined copies and lines all work, and info says from where.
has_dwarf() {
	local line
	line=$(line_of sites/elsewhere.c 'twin of')
	observe "${2:-$TMP/program}" {twin,only_inlined}/entry "twin@elsewhere.c/line/$line"
	saw twin/entry n 1 11 2 12 3 13 4 14
	counted only_inlined/entry 8
	saw "twin@elsewhere.c/line/$line" n 11 12 13 14
	assert_match "$(unwrapped twin/info)" "DWARF from [^ ]*$1"
}

test_by_build_id_even_when_installed_later() {
	separate gcc-O2
	mkdir -p debug
	mount_probefs -o "debugdir=$TMP/debug"
	assert_errno ENOENT ls "$MNT/bin$TMP/program/twin"
	assert_contains "$(<"$MNT/errors")" stripped -dbgsym
	file_by_build_id program.debug
	has_dwarf .build-id
}

test_by_build_id_under_any_name_in_one_of_several_folders() {
	local option
	separate gcc-O2
	mkdir first second 'with:colon'
	cp "$BUILT/gcc-O0" first/program.debug
	objcopy --strip-debug "$BUILT/gcc-O2" first/symbols-only
	mkfifo first/fifo
	mv program.debug second/anything
	for option in 'first:second' "second/, debugdir=$TMP/with:colon" ' first : second:'; do
		cd "$TMP" || return
		mount_probefs -o "debugdir=$option"
		has_dwarf second/anything
		assert_lacks "$(<twin/info)" ignored
		cd "$TMP" || return
		unmount_probefs
	done
	refute "$PROBEFS" -o debugdir=first:third "$MNT" 2>message
	assert_contains "$(<message)" 'debugdir=third is not a folder'
}

test_a_dwz_file_under_any_name() { # needs: tools
	cp "$BUILT/gcc-O2" program
	cp "$BUILT/gcc-O0" other
	dwz -m shared.debug -M shared.debug program other
	mkdir debug
	mv shared.debug debug/renamed
	mount_probefs -o "debugdir=$TMP/debug"
	has_dwarf program
}

test_by_debug_link_and_its_checksum() {
	separate gcc-no-id
	objcopy --add-gnu-debuglink=program.debug program
	mkdir .debug
	cp program.debug .debug
	echo >>program.debug
	mount_probefs
	has_dwarf .debug/program.debug
	assert_contains "$(unwrapped twin/info)" "ignored $TMP/program.debug: its checksum"
}

test_a_wrong_build_id_is_ignored() {
	objcopy --strip-debug "$BUILT/gcc-O2" program
	cp "$BUILT/gcc-O0" wrong
	file_by_build_id wrong
	mkdir -p debug
	mount_probefs -o "debugdir=$TMP/debug"
	observe "$TMP/program" chilly/entry
	saw chilly/entry arg1 0x1 0x2 0x3 0x4
	assert_contains "$(unwrapped chilly/info)" "its build id is $(build_id "$BUILT/gcc-O0"), not"
	assert_refused ENODATA mkdir chilly/line/+2
}

test_dwz() { # needs: tools
	cp "$BUILT/gcc-O2" program
	cp "$BUILT/gcc-O0" other
	dwz -m shared.debug -M shared.debug program other
	assert_contains "$(readelf -SW program)" .gnu_debugaltlink
	mount_probefs
	has_dwarf program
}

test_split_dwarf() { # needs: tools
	local compiler
	mount_probefs
	for compiler in 'gcc -gdwarf-4' 'gcc -gdwarf-5' 'clang -gdwarf-5'; do
		mkdir "$TMP/${compiler// /}"
		cd "$_" || return
		$compiler -O2 -gsplit-dwarf -c "$SOURCES"/sites/{copies,elsewhere}.c
		gcc copies.o elsewhere.o -o program
		assert test -s copies.dwo
		has_dwarf program "$PWD/program"
	done

	cp "$TMP/clang-gdwarf-5/program" "$TMP/second"
	rm "$TMP/clang-gdwarf-5/copies.dwo"
	mkfifo "$TMP/clang-gdwarf-5/copies.dwo"
	assert_contains "$(unwrapped "$MNT/bin$TMP/second/chilly/info")" '.dwo files of 1 source files were not found'
}

test_compressed_sections() {
	assert_match "$(readelf -SW "$BUILT/gcc-compressed")" '\.debug_info [^[]* C '
	mount_probefs
	has_dwarf gcc-compressed "$BUILT/gcc-compressed"
}

elfutils_version() {
	pkg-config --modversion libdw
}

# needs_elfutils VERSION CAUSE PROGRAM: what came with that version works, and an older one says so
# wherever the DWARF is missed.
needs_elfutils() {
	local parts=("$2" "this elfutils $(elfutils_version) cannot read" "use elfutils $1 or later")
	if pkg-config --atleast-version="$1" libdw; then
		has_dwarf '' "$3"
		assert_lacks "$(assert unwrapped twin/info)" elfutils
		return
	fi
	observe "$3" chilly/entry
	saw chilly/entry arg1 0x1 0x2 0x3 0x4
	assert_contains "$(unwrapped chilly/info)" "${parts[@]}"
	assert_contains "$(unwrapped chilly/entry/info)" "${parts[@]}"
	assert_refused ENODATA mkdir chilly/line/+2
	assert_contains "$REFUSAL" "${parts[@]}"
	assert_lacks "$REFUSAL" damaged 'not found' 'with -g'
	assert_refused ENODATA put chilly/entry/args n
	assert_contains "$REFUSAL" "${parts[@]}"
	assert_errno ENOENT ls only_inlined
	assert_contains "$(tail -n 1 "$MNT/errors")" "${parts[@]}"
}

# build_split PROGRAM COMPILER OPTION...: in a folder of that name, which it enters.
build_split() {
	mkdir "$TMP/$1"
	cd "$TMP/$1" || return
	"${@:2}" -O2 -gsplit-dwarf -c "$SOURCES"/sites/{copies,elsewhere}.c
	gcc copies.o elsewhere.o -o "$1"
}

test_sections_compressed_with_zstd() { # needs: tools
	objcopy --compress-debug-sections=zstd "$BUILT/gcc-O2" whole
	separate gcc-O0
	objcopy --compress-debug-sections=zstd program.debug
	objcopy --add-gnu-debuglink=program.debug program
	build_split split gcc -g
	objcopy --compress-debug-sections=zstd copies.dwo
	mount_probefs
	needs_elfutils 0.189 "$TMP/whole are compressed with zstd" "$TMP/whole"
	needs_elfutils 0.189 "$TMP/program.debug are compressed with zstd" "$TMP/program"
	needs_elfutils 0.189 "$TMP/split/copies.dwo are compressed with zstd" "$TMP/split/split"
}

# Each program is indexed from its .dwo files first. That index does not fit the package.
test_dwarf_packages() { # needs: tools
	local compiler name
	mount_probefs
	for compiler in 'gcc -gdwarf-4' 'clang -gdwarf-5'; do # llvm-dwp hangs on GCC's DWARF 5
		name=${compiler// /}
		# shellcheck disable=SC2086 # a command and its option
		build_split "$name" $compiler
		assert_contains "$(<"$MNT/bin$PWD/$name/chilly/info")" 'chilly(int n)'
		llvm-dwp elsewhere.dwo copies.dwo -o "$name.dwp"
		rm ./*.dwo
		needs_elfutils 0.191 "$PWD/$name.dwp is a DWARF package" "$PWD/$name"
	done

	cp "$TMP/$name/$name" "$TMP/beside-a-fifo"
	mkfifo "$TMP/beside-a-fifo.dwp"
	assert_contains "$(unwrapped "$MNT/bin$TMP/beside-a-fifo/chilly/info")" 'not a regular file'
}

# GCC's views of a later unit lie at an offset within the package. An older elfutils goes on using
# the .dwo files.
test_a_package_keeps_the_values_of_lines_that_share_an_address() { # needs: tools
	local before after
	before=in_changed/line/$(line_of values/values.c 'n += 100')
	after=in_changed/line/$(line_of values/values.c 'return n * 3')
	gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$SOURCES"/{sites/lines,values/{main,values}}.c
	gcc main.o values.o -o program
	llvm-dwp lines.dwo main.dwo values.dwo -o program.dwp
	mount_probefs
	observe "$TMP/program" "$before" "$after"
	saw "$before" n 5
	saw "$after" n 105
}

test_minidebuginfo() { # needs: tools
	separate gcc-O2
	objcopy --strip-debug program.debug symbols
	xz symbols
	objcopy --add-section .gnu_debugdata=symbols.xz program
	mount_probefs
	observe "$TMP/program" twin/entry
	counted twin/entry 8
	assert_contains "$(<twin/info)" MiniDebugInfo
}

serves() {
	DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$(mktemp -dp "$TMP") \
		nsenter -n -t "$1" debuginfod-find debuginfo "$2" >/dev/null 2>&1
}

# The server listens on every interface, so it gets a network with only a loopback.
test_debuginfod_only_when_asked() { # needs: tools
	local server
	separate gcc-O2
	mkdir served
	mv program.debug served
	unshare -n sh -c 'busybox ip link set lo up && exec debuginfod -F -d :memory: served' >server.log 2>&1 &
	server=$!
	wait_until grep -q 'started http server' server.log
	wait_until serves "$server" "$(build_id program)"
	mount_probefs
	assert_errno ENOENT ls "$MNT/bin$TMP/program/twin"
	unmount_probefs
	DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$TMP/fetched \
		nsenter -n -t "$server" "$PROBEFS" -o "cachedir=$INDEX_CACHE" "$MNT"
	watch_mount
	has_dwarf fetched/
}

test_srcdir() { # needs: tools
	mkdir -p built moved/sites
	cp "$SOURCES/sites/lines.c" built
	gcc -g built/lines.c -o program
	mv built/lines.c moved
	mount_probefs -o "srcdir=$TMP/moved"
	assert_contains "$(<"$MNT/bin$TMP/program/use/lines")" '| sink = n;'
}

test_a_damaged_or_unwritable_cache_only_costs_time() {
	local index
	cp "$BUILT/gcc-O2" program
	mount_probefs -o "cachedir=$TMP/cache"
	ls "$MNT/bin$TMP/program" >/dev/null
	unmount_probefs
	index=$(echo "$TMP/cache/$(build_id program)"-*.index)
	cp "$index" intact
	dd if=/dev/zero of="$index" bs=1 seek=64 count=200 conv=notrunc status=none
	mount_probefs -o "cachedir=$TMP/cache"
	has_dwarf program
	assert cmp "$index" "$TMP/intact"
	cd "$TMP" || return
	unmount_probefs
	mount_probefs -o "cachedir=$TMP/intact/cache"
	has_dwarf program
}

test_aliases_and_ifuncs_in_a_copy_of_the_c_library() { # needs: tools
	local libc
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	assert_match "$(readelf -W --dyn-syms "$libc")" 'IFUNC [^:]* strlen@'
	cp "$libc" .
	mount_probefs
	cd "$MNT/bin$TMP/libc.so.6" || return
	mkdir {malloc,fopen}/entry strlen/return
	LD_LIBRARY_PATH=$TMP "$BUILT/libc_calls"
	assert_eq "$(fields malloc/entry/log | grep -c '^bytes=4242$')" 3
	assert_eq "$(fields fopen/entry/log)" 'filename="/dev/null" mode="r"'
	assert_eq "$(fields strlen/return/log | grep -cE '^ret=(77|0x4d)$')" 3
}
