# Each read is checked: a value is whole, marked as cut or `?`, and costs its event nothing.
source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/strings.sh"

fixtures() {
	build_calls
	fixture values/pages "$CC" -O2 -g values/pages.c
	! has x86 || fixture values/pages-m32 "$CC" -m32 -O2 -g values/pages.c \
		-idirafter "/usr/include/$("$CC" -print-multiarch)"
}

test_a_long_string_is_cut_and_marked_and_leaves_the_others_their_share() {
	local name
	mount_calls
	mkdir "$BIN"/compare/{entry,call,entry@many}
	for name in entry call; do
		put "$BIN/compare/$name/args" "wild=+0(+0($ARG3)):string first second indirect"
	done
	put "$BIN/compare/entry@many/args" 'a=first b=second c=first d=second'
	"$CALLS" compare 3,4 compare 4095,0 compare 4096,4097 compare 70000,3 compare 1,2
	for name in entry call; do
		assert_lines "$(runs "$BIN/compare/$name/log" | sed 's/ duration=.*//')" \
			'wild=? first="3a" second="4b" indirect=0x1000' \
			'wild=? first="4095a" second="" indirect=0x1000' \
			'wild=? first="4096a" second="4096b"... indirect=0x1000' \
			'wild=? first="4096a"... second="3b" indirect=0x1000' \
			'wild=? first="1a" second="2b" indirect=0x1000'
	done
	assert_lines "$(runs "$BIN/compare/entry@many/log")" 'a="3a" b="4b" c="3a" d="4b"' \
		'a="4095a" b="" c="3209a"... d=""' 'a="4096a" b="1604b"... c="1604a"... d="1604b"...' \
		'a="4096a"... b="3b" c="3205a"... d="3b"' 'a="1a" b="2b" c="1a" d="2b"'
}

# check_pages PROGRAM
check_pages() {
	local absent=('text="absent"' 'text="across"' 'text="both"' 'text="nearest"' 'first=7 pair={7,-8}')
	(($(uname -r | cut -d. -f1) >= 6)) || absent=('text=?' 'text=?' 'text=?' 'text=?' 'first=? pair=?')
	cd "$MNT/bin$1" || return
	mkdir at_{text,numbers,tag,essay,link}/entry
	put at_numbers/entry/args 'first=numbers[0] pair=numbers:s32[2]'
	put at_tag/entry/args 'tag->name'
	put at_essay/entry/args 'essay->exact essay->longer'
	put at_link/entry/args 'a=link->text b=link->next->text c=link->next->after d=link->next->next->after'
	"$1"
	assert_lines "$(fields at_text/entry/log)" 'text=?' 'text=?' 'text=?' 'text=?' 'text=?' 'text=?' \
		'text=""' 'text="last"' "${absent[@]:0:4}"
	assert_lines "$(fields at_numbers/entry/log)" 'first=? pair=?' 'first=7 pair={7,-8}' \
		'first=7 pair=?' "${absent[4]}"
	assert_lines "$(fields at_tag/entry/log)" 'name="full"' 'name="end"' 'name="a"'
	assert_lines "$(runs at_essay/entry/log)" 'exact="4096e" longer="4096e"...' \
		'exact="4095e" longer="4096e"'
	assert_lines "$(fields at_link/entry/log)" 'a=? b="deep" c=-1 d=?'
	cd "$TMP" || return
}

test_what_cannot_be_read_is_unknown_and_a_programs_pages_are_faulted_in() {
	mount_probefs
	check_pages "$FIXTURES/values/pages"
	# On Linux 5.10 a probed 32-bit program can spin for ever.
	[[ -v GUEST ]] || ! has x86 || check_pages "$FIXTURES/values/pages-m32"
}
