# Strings and bytes with a length, and values that are read when a call returns.
source "$CHECKOUT/tests/lib/strings.sh"
source "$CHECKOUT/tests/lib/values.sh"

build_go() {
	GOCACHE=$FIXTURES/values/go-cache go build -o "$OUT" "$1"
}

fixtures() {
	fixture values/buffers "$CC" -O2 -g values/buffers.c
	fixture values/buffers-O0 "$CC" -O0 -g values/buffers.c
	fixture values/buffers-bare "$CC" -O2 values/buffers.c
	fixture values/moving build_go values/moving.go
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/values/buffers" || return
}

# assert_runs PROGRAM FUNC/POINT ARGS LINE...: with "aaa" written as "3a".
assert_runs() {
	record "${@:1:3}"
	assert_lines "$(shorten <<<"$RECORDED")" "${@:4}"
}

test_a_length_is_a_number_or_a_value() {
	assert_recorded buffers give/entry 'data:string[count] most=data:String[ 4 ] hex=data:bytes[count / 3]' \
		'data="GET /" most="GET " hex="47"' \
		'data="Q\x00\x00SELECT\xff" most="Q" hex="51 00 00"' \
		'data="Q\x01\x01SELECT\xff" most="Q\x01\x01S" hex="51 01 01"' \
		'data="GET /" most="GET " hex="47"' \
		'data="" most=? hex=""' \
		'data=? most="nega" hex=""' \
		'data=? most=? hex=?' \
		'data="edge"... most="edge" hex="65 64 67"'
	assert_recorded buffers give_packet/entry \
		'packet->tag:string[packet->length] most=packet->tag:string[64] packet->mac:bytes all=*packet:bytes[6]' \
		'tag="fu" most="full" mac="de ad be ef 00 01" all="66 75 6c 6c 02 00"' \
		'tag="ab\x00\x00"... most="ab" mac="00 00 00 00 00 00" all="61 62 00 00 05 00"'
}

test_filters_and_keys_see_every_byte() {
	local name filters=(
		[1]='data ~ "*SELECT*"' [2]='data ~ "Q\x00*"' [3]='data == "Q\x00\x00SELECT\xff"'
		[4]='hex == "47 45" || hex == 5101' [5]='hex ~ "* 0?" && data !~ "Q"' [6]='data ~ "Q??SELECT?"')
	local expected=([1]='2 2 all' [2]='1 1 all' [3]='1 1 all' [4]='3 3 all' [5]='2 6 part' [6]='2 2 all')
	for name in "${!filters[@]}" by; do
		mkdir "give/entry@$name"
		put "give/entry@$name/args" 'data:string[count] hex=data:bytes[2]'
		[[ $name == by ]] || put "give/entry@$name/filter" "${filters[name]}"
	done
	put give/entry@by/by 'data hex'
	"$FIXTURES/values/buffers"
	for name in "${!filters[@]}"; do
		assert_eq "$name: $(wc -l <"give/entry@$name/log") $(value_of "give/entry@$name/stats" records) $(
			sed -n 's/^ *kernel filter: //p' "give/entry@$name/info")" "$name: ${expected[name]}"
	done
	assert_contains "$(<give/entry@by/top)" '2 "GET /" "47 45"' '1 "Q\x00\x00SELECT\xff" "51 00"' \
		'1 "Q\x01\x01SELECT\xff" "51 01"' '1 "edge"... "65 64"'
	assert_contains "$(<give/entry@2/log.json)" '"args":{"data":"Q\u0000\u0000SELECT\ufffd","hex":"51 00"}'
	assert_refused EINVAL put give/entry@1/filter 'hex == "4"'
	assert_contains "$REFUSAL" 'two digits for each byte'
}

test_values_are_read_at_the_return_through_the_parameters_of_the_entry() {
	local build
	for build in buffers{,-O0}; do
		assert_runs "$build" take/call 'was=buffer:string[1] buffer:string[ret] OUT.calls (wanted - ret)' \
			'was="" buffer="3a" out.calls=1 (wanted-ret)=0 ret=3' \
			'was="1a" buffer=? out.calls=2 (wanted-ret)=0 ret=-1' \
			'was="1a" buffer="" out.calls=3 (wanted-ret)=0 ret=0' \
			'was="1a" buffer="16384d" out.calls=4 (wanted-ret)=0 ret=16384' \
			'was="1d" buffer="16384e"... out.calls=5 (wanted-ret)=0 ret=16385'
		assert_recorded "$build" take_far/call '*length out.*length out.window.start:string[*length] out.window.size' \
			'*length=0 out.*length=3 out.start="far" out.size=5'
		assert_recorded "$build" nest/call 'out.mine[0]' 'out.mine[0]=10 ret=0' 'out.mine[0]=20 ret=1' \
			'out.mine[0]=30 ret=2'
	done
	assert_first buffers take/call 'buffer:bytes[1] buffer:string[ret]' 'buffer="00" out.buffer="aaa" ret=3'
	assert_first buffers take/call "\$params buffer:bytes[ret]" 'wanted=3 letter=97 buffer="61 61 61" ret=3'
}

test_a_variable_called_out_keeps_its_members() {
	assert_recorded buffers finish/call 'out.size now=out.out->size out.(size)[0] out.other[0]' \
		'size=7 now=1 out.size[0]=2 out.other[0]=3'
	assert_recorded buffers finish/entry 'out.size' 'size=7'
}

test_an_int_result_without_a_type_is_no_huge_length() {
	record buffers-bare take/call 'a=arg1:string[ret] b=arg1:string[(int)ret] c=arg1:string[ret - 1] ret:s32'
	assert_lines "$(head -3 <<<"$RECORDED")" 'a="aaa" b="aaa" c="aa" ret=3' 'a=? b=? c=? ret=-1' \
		'a="" b="" c=? ret=0'
}

test_a_pointer_into_a_go_stack_follows_it() {
	assert_recorded moving main.fill/call 'buffer:string[ret.n] out.count[0] all=out.buffer:bytes' \
		'buffer="new" out.count[0]=3 all="6e 65 77 6c 65 00 00 00" ret.n=3 ret.ok=true' \
		'buffer="new" out.count[0]=3 all="6e 65 77 00 00 00 00 00" ret.n=3 ret.ok=true'
}

# refused POINT ARGS REASON
refused() {
	assert_refused EINVAL put "$1/args" "$2"
	assert_contains "$REFUSAL" "$3"
}

test_what_cannot_work_is_refused_with_a_remedy() {
	mkdir take/{entry,return,call} give_packet/entry
	refused take/entry 'out.buffer[0]' "use the point \`call\`"
	refused take/entry 'out.*buffer' "use the point \`call\`"
	refused take/entry 'buffer:string[ret]' "\`call\`"
	refused take/return 'buffer:string[ret]' "use the point \`call\`"
	refused take/call 'out.nothing' "no variable \`nothing\`"
	refused take/call 'buffer:string[nothing]' "no variable \`nothing\`"
	refused take/call "out.\$params" 'name each'
	refused take/call 'buffer:string[buffer]' 'is not an integer'
	refused take/call 'buffer:bytes' ':bytes[count]'
	refused take/call 'wanted:bytes[4]' 'does not fit'
	refused take/call "\$comm:string[4]" 'write it alone'
	refused give_packet/entry 'packet->mac:bytes[7]' 'only 6 bytes'
}
