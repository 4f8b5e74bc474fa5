# The types strings and symstr in programs.
source "$CHECKOUT/tests/lib/pairs.sh"
source "$CHECKOUT/tests/lib/strings.sh"

fixtures() {
	local name
	fixture values/lists "$CC" -O2 -g values/lists.c
	! has x86 || fixture values/lists-m32 "$CC" -m32 -O2 -g values/lists.c \
		-idirafter "/usr/include/$("$CC" -print-multiarch)"
	fixture routines/libstart.so "$CC" -O2 -g -shared -fPIC -DLIBRARY values/routines.c
	for name in first other; do
		# shellcheck disable=SC2016 # for the dynamic linker
		fixture "routines/$name" "$CC" -O2 "-DROUTINE=$name" values/routines.c \
			-L"$FIXTURES/routines" -lstart -Wl,-rpath,'$ORIGIN'
	done
}

# check_lists PROGRAM
check_lists() {
	local many
	many=$(printf '"1a",%.0s' {1..127})'"1a"'
	cd "$MNT/bin$1" || return
	mkdir {main,take_list,take_sizes,take_absent,take_pair}/entry
	put main/entry/args 'argv:strings raw=arg2:STRINGS'
	echo list:strings | tee take_{list,sizes,absent}/entry/args
	put take_pair/entry/args 'pair->both:strings'
	"$1"
	"$1" -l ''
	assert_lines "$(fields main/entry/log)" "argv={\"$1\"} raw={\"$1\"}" \
		"argv={\"$1\",\"-l\",\"\"} raw={\"$1\",\"-l\",\"\"}"
	assert_lines "$(fields take_list/entry/log)" 'list={}' 'list={"","a b","\"\n\xff"}' \
		'list={"before",?,"after"}' 'list=?' 'list=?' 'list={"last"}...'
	assert_lines "$(jq -ac .args.list take_list/entry/log.json)" '[]' '["","a b","\"\n\ufffd"]' \
		'["before",null,"after"]' null null '["last","..."]'
	assert_lines "$(runs take_sizes/entry/log)" "list={$many}" "list={$many}..." 'list={"4094a"}' \
		'list={"4094a"...}...' 'list={"4094a"}...'
	assert_eq "$(jq -c '.args.list | map(.[-4:])' take_sizes/entry/log.json | sed -n 4p)" '["a...","..."]'
	assert_eq "$(fields take_absent/entry/log)" 'list={"across"}'
	assert_lines "$(fields take_pair/entry/log)" 'both={"x","y"}' 'both={"x"}'
	cd "$TMP" || return
}

test_a_list_of_strings_ends_at_its_null_or_is_marked_as_cut() {
	mount_probefs
	check_lists "$FIXTURES/values/lists"
	! has x86 || check_lists "$FIXTURES/values/lists-m32"
}

test_a_list_of_strings_is_compared_and_counted() {
	local word
	mount_probefs
	cd "$MNT/bin$FIXTURES/values/lists" || return
	mkdir main/{call,entry@{joined,printed,glob,span}} take_pair/entry
	echo argv:strings | tee main/{call,entry@*}/args
	put main/call/by argv
	put main/entry@joined/filter 'argv == "lists a b"'
	put main/entry@printed/filter "argv == '{\"lists\",\"a b\"}'"
	put main/entry@glob/filter 'argv !~ "* a *"'
	put main/entry@span/since "$PWD/main/entry@glob"
	assert_refused EINVAL put main/entry@span/match argv=comm
	assert_contains "$REFUSAL" 'argv is a list of strings and start.comm is not'
	for word in 'a b' 'a b' ab; do
		(exec -a lists "$FIXTURES/values/lists" "$word")
	done
	(exec -a lists "$FIXTURES/values/lists" a b)
	assert_lines "$(tops main/call | cut -d'}' -f1 | sort)" '1 {"lists","a","b"' '1 {"lists","ab"' \
		'2 {"lists","a b"'
	assert_lines "$(fields main/entry@joined/log)" 'argv={"lists","a b"}'{,} 'argv={"lists","a","b"}'
	assert_lines "$(fields main/entry@printed/log)" 'argv={"lists","a b"}'{,}
	assert_eq "$(fields main/entry@glob/log)" 'argv={"lists","ab"}'

	for word in {numbers,small,pair,'pair->after'}:strings small:symstr; do
		assert_refused EINVAL put take_pair/entry/args "$word"
		assert_contains "$REFUSAL" 'does not fit'
	done
	for word in pair-\>both:string{,'[2]'}; do
		assert_refused EINVAL put take_pair/entry/args "$word"
		assert_contains "$REFUSAL" 'write :strings'
	done
	assert_refused EINVAL put take_pair/entry/args pair:path
	assert_contains "$REFUSAL" "the kernel's files"
}

test_a_list_with_an_unread_string_equals_no_other() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/values/lists/take_list" || return
	mkdir entry@{same,other}
	echo 'list:strings again=list:strings' | tee entry@*/args
	put entry@same/filter 'list == again'
	put entry@other/filter 'list != again'
	span entry entry list:strings list:strings
	"$FIXTURES/values/lists"
	assert_lines "$(jq -c '.args.list | length' entry@same/log.json)" 0 3
	assert_eq "$(fields entry@other/log)" 'list={"last"}... again={"last"}...'
	"$FIXTURES/values/lists"
	paired entry 18 'list={}' 'list={"","a b","\"\n\xff"}'
}

# Without ASLR, the two programs have their routines at one address.
test_an_address_is_named_in_another_file_after_its_process_has_gone() {
	local name
	mount_probefs
	cd "$MNT/bin$FIXTURES/routines/libstart.so/start_routine" || return
	mkdir entry{,@whole,@function,@counted} call return
	echo routine:symstr | tee {entry*,call}/args
	put entry@whole/filter 'routine == first+0x4'
	put entry@function/filter 'routine == other'
	put entry@counted/by routine
	put return/since "$PWD/entry"
	put return/args start.routine:symstr
	for name in first other; do
		setarch -R "$FIXTURES/routines/$name"
	done

	local all=(routine={first+0x{0,0,4},start_routine+0x0,0x10,other+0x{0,0,4},start_routine+0x0,0x10})
	assert_lines "$(fields entry/log)" "${all[@]}"
	assert_lines "$(timeless call/log)" "${all[@]/%/ ret=1}"
	assert_lines "$(timeless return/log)" "${all[@]/#/start.}"
	assert_lines "$(jq -r '"routine=" + .args.routine' entry/log.json)" "${all[@]}"
	assert_eq "$(fields entry@whole/log)" routine=first+0x4
	assert_lines "$(fields entry@function/log)" routine=other+0x{0,0,4}
	assert_lines "$(tops entry@counted | sort)" '1 '{first,other}+0x4 '2 '{0x10,{first,other,start_routine}+0x0}
}
