# The manual against the product, and the sources against the architecture.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	build_shop
	fixture adder "$CC" -O2 -g calls.c callees.c # for the example of a test, should it run in a guest
	fixture manual/names "$CC" -O2 -g -no-pie manual/names.c
}

test_the_reference_names_every_file_of_the_tree() {
	local name names reference
	mount_shop
	reference=$(<"$CHECKOUT/docs/tree.md")
	mkdir "$shopfs"/charge/{entry,return,call,line/+4,offset/0}
	mapfile -t names < <({
		find "$MNT" -mindepth 1 -maxdepth 1 -printf '%f\n%l\n'
		find "$shopfs/charge" -mindepth 1 ! -path '*/calle[er]s/*' ! -path '*/types/*' -printf '%f\n%l\n'
	} | grep -v '^+\?[0-9]*$' | sort -u)
	assert_contains " ${names[*]} " ' status ' ' hist ' ' .events.json '
	for name in "${names[@]}"; do
		[[ $reference == *"\`$name"[\`/]* ]] || fail "docs/tree.md lacks $name"
	done
	while read -r name _; do
		[[ $reference == *"\`$name\`"* ]] || fail "docs/tree.md lacks $name of stats"
	done <"$shopfs/charge/call/stats"
}

test_the_table_from_perf_and_bpftrace() {
	local at='1.000000000 0 shop 1'
	mount_shop
	cd "$shopfs" || exit
	# shellcheck disable=SC2016 # expanded in the example
	check_table Programs '$shop' \
		functions $'…charge\n…main\n…serve' \
		'lines and variables' '…item cents payment | if (payment == CARD)…' \
		'what a function calls' charge \
		'a line' "$at charge/line/+4 item=\"coffee\" cents=640 …cents=250 …cents=320 payment=CARD" \
		'a member' "$at serve/entry …=\"coffee\"…=\"bagel\"…=\"coffee\"…=\"cake\"" \
		'some calls' "$at charge/entry item=\"coffee\" cents=640 payment=CASH" \
		'counts by key' '4 shop' \
		latency $'count 4\n…@…' \
		'the calls beneath one' $'…\nserve …\n  charge item="coffee" …' \
		'one process' "$at main/return ret=0" \
		'what is installed' "../bin$shop/main/entry" \
		'removing all probes' $'callees\ncallers\ninfo\nline\nlines\noffset\ntypes'
}

# examples_in PAGE HEADING: what is in backquotes in the first column of that table.
examples_in() {
	# shellcheck disable=SC2016 # Markdown
	sed -n "/^| $2 |/,/^\$/p" "$CHECKOUT/$1" | cut -d'|' -f2 | grep -o '`[^`]*`' | tr -d '`'
}

# Each row: the example as args.md has it, args that use it, and a pattern for what is recorded.
ARGS_EXAMPLES=$(
	cat <<-'END'
		count|count|count=300
		file->f_flags|file->f_flags|f_flags=5
		p.x|p.x|x=4
		table[3]|v=table[3]|v=13
		pointer[0]|v=pointer[0]|v=104
		table[i]|table[i]|table\[i]=12
		*file|*file|\*file.f_flags=5 \*file.f_mode=6
		&table|v=&table|v=0x40*
		((struct point *)file)->x|((struct point *)file)->x|x=5
		(int)ret|v=(int)ret|*v=42*
		(count - i)|(count - i)|(count-i)=298
		ret|ret|ret=0x*
		ret->f_mode|ret->f_mode|*f_mode=6*
		out.file->f_mode|out.file->f_mode|out.f_mode=6 *
		arg1|arg1:x64|arg1=0x*
		arg2|v=arg2:x64 file|v=0x* file=0x*
		$params|$params|handle=0x* file=0x* count=300 p.x=4 pointer="hello, sixteen bytes"
		$vars|$vars|handle=0x* file=0x* count=300 p.x=4 pointer="hello, sixteen bytes"
		%di|%di|di=0x*
		+8(%si)|v=+8(%si):u64|v=6
		-16(+0(%di))|v=-16(+0(%di)):u64|v=10
		+8(file)|v=+8(file):u64|v=6
		@jiffies|@jiffies:u64|jiffies=77
		@table+8|v=@table+8:u64|v=11
		@0xffff…|v=@ADDRESS:u64|v=77
		$retval|v=$retval|*v=0x*
		$argN|v=$arg3:u32|v=300
		$stack|v=$stack|v=0x*
		$stackN|v=$stack0|v=0x40*
		$comm|v=$comm|v="names"
		\42|v=\42:u8|v=42
		u8|count:u8|count=44
		u64|count:u64|count=300
		s8|v=\255:s8|v=-1
		s64|count:s64|count=300
		x8|count:x8|count=0x2c
		x64|count:x64|count=0x12c
		u|count:u|count=300
		s|count:s|count=300
		x|count:x|count=0x12c
		u8[16]|pointer:u8[16]|pointer={104,101,108,108,111,44,32,115,105,120,116,101,101,110,32,98}
		string|pointer:string|pointer="hello, sixteen bytes"
		ustring|pointer:ustring|pointer="hello, sixteen bytes"
		string[5]|pointer:string[5]|pointer="hello"
		string[i]|pointer:string[i]|pointer="he"
		bytes[i]|pointer:bytes[i]|pointer="68 65"
		strings|words:strings|words={"ls","-l"}
		errno|v=(-i):errno|v=-ENOENT
		signal|i:signal|i=SIGINT
		syscall|i:syscall|i=open
		enum(NAME)|i:enum(side)|i=SIDE_RIGHT
		flags(PREFIX)|v=(i + 1):flags(SIDE_)|v=SIDE_LEFT|SIDE_RIGHT
		be16|server.sin_port:be16|sin_port=80
		be32|i:be32|i=33554432
		ip|server.sin_addr:ip|sin_addr=127.0.0.1
		sockaddr|server:sockaddr|server=127.0.0.1:80
		symbol|v=@start:symbol|v=main
		symstr|start:symstr|start=main+0x0
		b3@4/32|v=+0(%r8):b3@4/32|v=6
	END
)

test_the_tables_of_args() {
	local example args shown probe address program=$FIXTURES/manual/names
	assert_eq "$(cut -d'|' -f1 <<<"$ARGS_EXAMPLES")" "$(examples_in docs/args.md '\(VALUE\|TYPE\)')"
	address=0x$(nm "$program" | sed -n 's/ D jiffies$//p')
	mount_probefs
	mkdir "$MNT/bin$program"/sample/{entry,return,call}
	while IFS='|' read -r example args shown; do
		probe=$MNT/bin$program/sample/entry
		[[ $example != *ret* ]] || probe=${probe%entry}return
		[[ $example != out.* ]] || probe=${probe%entry}call
		put "$probe/args" "${args/ADDRESS/$address}"
		"$program"
		# shellcheck disable=SC2053 # a pattern
		[[ $(fields "$probe/log") == $shown ]] || fail "$args gave $(fields "$probe/log")"
	done <<<"$ARGS_EXAMPLES"
}

test_the_example_of_a_test_passes() {
	mkdir host
	block_of docs/testing.md bash >host/example.sh
	assert_contains "$(O=$BUILD CASE='' WHERE='' "$CHECKOUT/tests/run" host/example.sh)" '1 passed, 0 failed'
}

# anchors_of PAGE: its headings, as links spell them.
anchors_of() {
	# shellcheck disable=SC2016 # Markdown
	sed -nE '/^```/,/^```/d; s/^#+ //p' "$1" | sed 's/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/'
}

test_every_link_leads_to_a_page_and_a_heading() {
	local page link file anchor checked=0
	for page in "$CHECKOUT"/{README.md,docs/*.md}; do
		while read -r link; do
			IFS='#' read -r file anchor <<<"$link"
			file=${page%/*}/${file:-${page##*/}}
			[[ -e $file ]] || fail "$page links to $link, and there is no such file"
			[[ -z $anchor ]] || grep -qxF "$anchor" <<<"$(anchors_of "$file")" ||
				fail "$page links to $link, and there is no such heading"
			checked=$((checked + 1))
		done < <(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page")
	done
	assert test "$checked" -ge 100
}

test_every_page_with_a_transcript_is_run() {
	local page pages heading
	while read -r _ heading; do
		assert grep -rq "recipe .*'$heading'" "$CHECKOUT/tests/e2e"
	done < <(grep -h '^## ' "$CHECKOUT"/docs/{measuring,snooping}.md)
	pages=$(cd "$CHECKOUT" && grep -l '^```console' README.md docs/* | grep -vx -e docs/measuring.md -e docs/snooping.md)
	for page in $pages; do
		assert grep -rq "check_examples $page " "$CHECKOUT/tests/e2e"
	done
}

test_the_sources_and_functions_that_the_manual_names_exist() {
	local path name
	cd "$CHECKOUT" || exit
	# shellcheck disable=SC2016 # Markdown's backquotes
	for path in $(assert grep -ohP '`\K(arch|resolver|fs|tests|contrib)/[a-z0-9_/.]*(?=`)' README.md docs/*.md); do
		assert test -e "$path"
	done
	# shellcheck disable=SC2016
	assert grep -oP '`\K[a-z_]+` in `[a-z_/]+\.c' docs/architecture.md >"$TMP/functions"
	while IFS='`' read -r name _ path; do
		assert grep -qE "^[A-Za-z].*[ *]$name\(" "$path"
	done <"$TMP/functions"
}
