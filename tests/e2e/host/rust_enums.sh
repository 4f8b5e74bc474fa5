# Rust's Option, Result and other enums with data. both/parts.sh filters, counts and matches them.
# shellcheck disable=SC2016 # the backquotes are probefs's

source "$CHECKOUT/tests/lib/enums.sh"

fixtures() {
	build_enums 0
	build_enums 3
}

setup() {
	mount_probefs
}

enter() {
	PROGRAM=$FIXTURES/values/enums-O$1
	cd "$MNT/bin$PROGRAM" || return
}

test_parameters_in_each_layout() { # needs: rust
	local level function
	for level in 0 3; do
		enter $level
		for function in pairs niches pointers blocks job; do
			probe "enums::in_$function/entry"
		done
		"$PROGRAM"
		assert_fields enums::in_pairs/entry 'number=Some(5) text=Some("jam") flag=Ok(true)' \
			'number=None text=None flag=Err(false)'
		assert_fields enums::in_niches/entry 'switch=Before nested=None sure=Ok(7) k=9' \
			'switch=Set(true) nested=Some(None) sure=Ok(7) k=9' \
			'switch=After nested=Some(Some(false)) sure=Ok(7) k=9'
		assert_fields enums::in_pointers/entry \
			'boxed=Some({x=1,y=-2}) borrowed=Some(ADDRESS) list=Next(1,Next(2,End))' \
			'boxed=None borrowed=None list=End'
		assert_fields enums::in_blocks/entry 'message=Write("hi") wide=Small(1) small=Ok(300)' \
			'message=Colour(1,2,3) wide=Large(1099511627776) small=Err(NotFound)'
		assert_fields enums::in_job/entry 'job=ADDRESS names=Some({"a","b"})'
	done
}

test_results_and_locals() { # needs: rust
	local level line
	line=$(line_of values/enums.rs 'all are set')
	for level in 0 3; do
		enter $level
		probe enums::half/call filter 'n < 2'
		probe enums::check/return
		probe enums::name/call
		probe "enums::locals/line/$line" args 'count found ratio'
		"$PROGRAM"
		assert_fields enums::half/call 'n=0 ret=Some(0)' 'n=1 ret=None' 'n=0 ret=Some(0)' 'n=1 ret=None'
		assert_fields enums::check/return 'ret=Ok(())' 'ret=Err(NotFound)' 'ret=Err(TimedOut)'
		assert_fields enums::name/call 'n=0 ret=Ok("plum")' 'n=1 ret=Err(NotFound)' 'n=2 ret=Err(TimedOut)'
		assert_fields "enums::locals/line/$line" 'count=Some(6) found=Some((6,Some(97))) ratio=Ok(1.5)'
	done
}

test_what_rustc_leaves_open_is_not_guessed() { # needs: rust
	enter 0
	probe enums::in_doubt/entry
	"$PROGRAM"
	assert_fields enums::in_doubt/entry 'before=Some(1) id=? after=?'
	assert_contains "$(<enums::in_doubt/entry/info)" 'id is ?' 'where it is on entry cannot be told'

	enter 3
	probe enums::name/return
	"$PROGRAM"
	assert_fields enums::name/return 'ret=?' 'ret=?' 'ret=?'
	assert_contains "$(<enums::name/return/info)" 'ret is ?' 'use the point `call`'
}

test_members_are_missing_while_another_variant_is_live() { # needs: rust
	enter 0
	probe enums::in_blocks/entry args 'message.Write.0 b=message.Colour.2 small.Err.0 n=message.Write.0.len'
	probe enums::in_pointers/entry args 'a=boxed->y b=borrowed->x c=boxed.Some.0.x d=list.Next.1.Next.0'
	probe enums::in_job/entry args 'job->limit job->last job.last.Move.x names[1] hex=job.limit:x *job'
	probe enums::in_job/entry@own args 'all=*names names:x64 bytes=job.limit:u16[2]'
	probe enums::in_pairs/entry args 'a=*number b=(number.Some.0+1) c=text:string d=text.Some.0[0]'
	"$PROGRAM"
	assert_fields enums::in_blocks/entry 'Write.0="hi" b=? Err.0=? n=2' 'Write.0=? b=3 Err.0=NotFound n=?'
	assert_fields enums::in_pointers/entry 'a=-2 b=3 c=1 d=2' 'a=? b=? c=? d=?'
	assert_fields enums::in_job/entry \
		'limit=Some(8) last=Move{x=-1,y=2} x=-1 names[1]="b" hex=0x8 *job.limit=Some(8) *job.last=Move{x=-1,y=2}'
	assert_fields enums::in_job/entry@own 'all=Some({"a","b"}) names=ADDRESS bytes={1,8}'
	assert_fields enums::in_pairs/entry 'a=5 b=6 c="jam" d=106' 'a=? b=? c=? d=?'

	assert_refused EINVAL put enums::in_blocks/entry/args message.x
	assert_contains "$REFUSAL" 'it has: Quit Move Write Colour'
	assert_refused EINVAL put enums::in_blocks/entry/args message.Quit
	assert_contains "$REFUSAL" 'holds nothing'
	assert_refused EINVAL put enums::in_blocks/entry/args message:string
	assert_contains "$REFUSAL" 'does not fit'
}

test_json_is_as_serde_writes_it() { # needs: rust
	enter 0
	probe 'enums::in_[bj]*/entry' args 'message names'
	probe enums::in_niches/entry args nested
	probe enums::in_job/entry args 'job.last'
	"$PROGRAM"
	assert_lines "$(cat 'enums::in_[bj]*'/entry/log.json enums::in_{niches,job}/entry/log.json | jq -c .args)" \
		'{"message":{"Write":"hi"},"names":null}' '{"message":{"Colour":[1,2,3]},"names":null}' \
		'{"message":null,"names":{"Some":["a","b"]}}' \
		'{"nested":"None"}' '{"nested":{"Some":"None"}}' '{"nested":{"Some":{"Some":false}}}' \
		'{"last":{"Move":{"x":-1,"y":2}}}'
}

test_a_setting_that_could_never_hold_is_refused() { # needs: rust
	local file text message
	enter 0
	probe enums::receive/entry since "bin$PROGRAM/enums::send/entry"
	while IFS='|' read -r file text message; do
		assert_refused EINVAL put "enums::receive/entry/$file" "$text"
		assert_contains "$REFUSAL" "$message"
	done <<-'END'
		filter|id == Nome|Nome is not a value of this field; give one of None Some,
		filter|id == 2|name a part, such as id.Some.0
		filter|id == Ok(2)|Ok(2) is not a value
		filter|id == Some(0x2)|never shows 0x2
		filter|message == Move { x: 1, y: 2 }|never shows x:1
		filter|message == Write(c)|never shows c; write the value as it is printed
		filter|id > 1|no order
		filter|id|a comparison is missing
		filter|id == Some(2|column 11: this ( is not closed
		filter|tid == {1}|a value is missing
		value|id|id is a value with parts, and value takes a whole number; name one of: message.Move.x
		match|id=tid|id has parts and start.tid has none; name a part, such as id.Some.0
	END
}
