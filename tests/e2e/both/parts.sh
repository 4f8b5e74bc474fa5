# Fields with parts in filter, by and match, each of which the kernel has code for.

source "$CHECKOUT/tests/lib/enums.sh"
source "$CHECKOUT/tests/lib/standard.sh"

fixtures() {
	build_enums 0
	build_standard
}

# filtered POINT: reads lines of `SHARE|EVENTS|FILTER`, and makes a probe for each.
filtered() {
	local share events filter
	FILTERED=()
	while IFS='|' read -r share events filter; do
		probe "$1@f${#FILTERED[@]}" filter "$filter"
		FILTERED+=("$1@f${#FILTERED[@]}" "$share $events" "$filter")
	done
}

# assert_filtered: each has so many events, and the kernel applies that share of its filter.
assert_filtered() {
	local i share
	for ((i = 0; i < ${#FILTERED[@]}; i += 3)); do
		share=$(sed -n 's/^ *kernel filter: //p' "${FILTERED[i]}/info" | sort -u)
		assert_eq "${FILTERED[i + 2]}: $share $(wc -l <"${FILTERED[i]}/log")" \
			"${FILTERED[i + 2]}: ${FILTERED[i + 1]}"
	done
}

# assert_counted PROBE ROW...
assert_counted() {
	assert_contains "$(<"$1/info")" 'summary is counted in the kernel'
	assert_eq "$(grep -v '^#' "$1/summary" | cut -d' ' -f1,8- | LC_ALL=C sort)" "$(printf '%s\n' "${@:2}")"
}

test_rust_enums() { # needs: rust
	local program=$FIXTURES/values/enums-O0
	mount_probefs -o buffer=64K
	cd "$MNT/bin$program" || return
	filtered enums::send/entry <<-'END'
		all|3|id == None
		all|3|message == move && pid > 0
		all|5|message !~ "Wr*"
		all|1|message.Move.y > 2
		part|2|message == Move { x=1, y=2 } && pid > 0
		part|6|message != Write("a (b")
		part|1|message ~ 'Move*3}' && id == None
	END
	probe enums::send/entry@by by message
	probe enums::receive/entry since "bin$program/enums::send/entry" args 'message start.id' match message
	probe enums::receive/entry@id since "bin$program/enums::send/entry" args start.message match id \
		filter 'start.message == Write'
	probe enums::receive/entry@same since "bin$program/enums::send/entry" args 'id start.id' \
		filter 'id != start.id'
	probe enums::name/call by ret filter 'n < 9 && ret != Ok'
	"$program"
	assert_filtered
	assert_counted enums::send/entry@by '1 Move{x=1,y=3}' '1 Write("a (b")' '1 Write("c")' \
		'2 Move{x=1,y=2}' '2 Quit'
	assert_fields enums::receive/entry 'start.id=Some(2) message=Write("c")' \
		'start.id=None message=Move{x=1,y=3}'
	assert_fields enums::receive/entry@id 'start.message=Write("c")'
	assert_fields enums::receive/entry@same 'start.id=Some(3) id=Some(2)'
	assert_counted enums::name/call '1 Err(NotFound)' '1 Err(TimedOut)'
}

test_optionals_lists_and_interfaces() {
	local program=$FIXTURES/standard/g++
	mount_probefs -o buffer=64K
	cd "$MNT/bin$program" || return
	filtered in_optionals/entry <<-'END'
		all|1|o == nullopt && k == 2
		all|1|o > 4 && s == "plum jam"
		all|2|o != 0
		part|1|p == {x=1,y=2}
	END
	probe in_vectors/entry by 'triples bits' filter 'k > 0'
	probe in_vectors/entry@list args 'k names' filter 'names ~ "{\"plum*"'
	probe in_vectors/entry@many args 'a=triples b=triples c=triples' by 'a b c'
	"$program"
	assert_filtered
	assert_counted in_vectors/entry '1 {{a=1,b=2,c=3},{a=4,b=5,c=6}} {true,false,true}' '1 {} {}'
	assert_match "$(fields in_vectors/entry@list/log)" '^k=1 names=[^=]*$'
	assert_contains "$(<in_vectors/entry@many/info)" 'the fields of by have too many parts'
	assert_contains "$(<in_vectors/entry@many/summary)" ' {} {} {}'

	program=$FIXTURES/standard/go
	cd "$MNT/bin$program" || return
	filtered main.open/call <<-'END'
		all|3|ret.1 != nil
		all|2|ret.1 == *fs.PathError
	END
	probe main.open/return by ret.1
	assert_refused EINVAL put main.open/return/filter 'ret.1 != NULL'
	assert_contains "$REFUSAL" 'NULL is not a value of this field; give nil'
	probe main.inSlices/entry by names
	"$program"
	assert_filtered
	assert_counted main.open/return '1 nil' '1 syscall.Errno' '2 *fs.PathError'
	assert_counted main.inSlices/entry '1 {"","","","","","","",""}...' '1 {"a","b"}' '1 {}'
}
