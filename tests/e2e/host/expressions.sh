# Casts, pointers, indexes and arithmetic in args mean what they do in C.
# SEEDS chooses other random expressions.
# shellcheck disable=SC2016 # $pid and its like are words of the args language

source "$CHECKOUT/tests/lib/expressions.sh"
source "$CHECKOUT/tests/lib/values.sh"

read -ra seeds <<<"${SEEDS:-1 2}"

# build_arithmetic GENERATOR SOURCE SEED [OPTION...]
build_arithmetic() {
	mkdir "$OUT"
	write_expressions "$3" 60 >"$OUT/shown.h" 3>"$OUT/args"
	"$CC" -w -g -fwrapv "${@:4}" -I"$OUT" -o "$OUT/program" "$2"
}

build_casts() {
	g++ -O1 -g -DELSEWHERE -c -o "$OUT.o" "$1"
	g++ -O1 -g -std=c++17 -o "$OUT" "$OUT.o" "$1"
}

fixtures() {
	local seed
	fixture values/expressions "$CC" -O2 -g values/expressions.c
	fixture values/expressions-bare "$CC" -O2 values/expressions.c
	fixture values/casts build_casts values/casts.cc
	for seed in "${seeds[@]}"; do
		fixture "values/arithmetic-$seed" build_arithmetic ../lib/expressions.sh values/arithmetic.c "$seed"
	done
	! has x86 || fixture values/arithmetic-narrow build_arithmetic ../lib/expressions.sh \
		values/arithmetic.c "${seeds[0]}0" -m32
}

setup() {
	mount_probefs
	VISIT=$MNT/bin$FIXTURES/values/expressions/visit
}

test_random_expressions_agree_with_the_compiler() {
	local build probe expected
	for build in "$FIXTURES"/values/arithmetic-*/; do
		probe=$MNT/bin${build}program/take/entry
		mkdir "$probe"
		put "$probe/args" "$(<"$build/args")" || fail "$(<"$MNT/errors")"
		expected=$("$build/program")
		assert_eq "$(wc -l <<<"$expected")" 30
		diff <(tr ' ' '\n' <<<"$expected") <(fields "$probe/log" | sed 's/false/0/g; s/true/1/g; s/ /\n/g') ||
			fail "see ${build}args"
		rmdir "$probe"
	done
}

test_a_cast_takes_any_type_of_the_program() {
	assert_recorded expressions visit/entry '((struct derived *)object)->weight
		(( derived_t* ) opaque)->label ((const struct derived *)arg1)->small (enum colour)i
		byte=*(unsigned char *)object' \
		'weight=-300 label="first" small=5 i=BLUE byte=7' 'weight=? label=? small=? i=5 byte=?'
	assert_recorded expressions visit/entry 'i:enum(enum colour)' i=BLUE i=5
	assert_recorded expressions-bare visit/return '(int)ret' ret=-8 ret=-1
	assert_first expressions-bare visit/entry 'n=((int *)arg4 - (int *)arg3) first=*(int *)arg3 (short)arg5' \
		'n=3 first=11 arg5=2'
}

test_a_class_is_named_and_converted_as_in_cxx() {
	local probe=$MNT/bin$FIXTURES/values/casts/inspect/entry
	assert_recorded casts inspect/entry '((shop::Square *)base)->id ((shop::Base *)square)->kind
		((class Square *)opaque)->fill null=!(Square *)base
		pair=((shop::Pair<long int,int> *)opaque)->second mine=((Private *)opaque)->second
		((::Distant *)opaque)->far' \
		'id=1 kind=2 fill=Striped null=0 pair=2 mine=1 far=2' \
		'id=? kind=? fill=? null=1 pair=? mine=? far=?'
	mkdir "$probe"
	assert_refused EINVAL put "$probe/args" '((Base *)opaque)->kind'
	assert_contains "$REFUSAL" 'different types' ::shop::Base ' ::Base'
	assert_refused EINVAL put "$probe/args" '(shop::Shared *)base'
	assert_contains "$REFUSAL" virtual
}

test_a_star_follows_a_pointer_and_an_offset_starts_from_any_value() {
	assert_recorded expressions visit/entry '*object *start w=+4(frame->code):s16 d=*(struct base *)opaque' \
		'*object.kind=7 *start=11 w=-300 d.kind=7' '*object.kind=? *start=14 w=? d.kind=?'
}

test_an_index_is_any_value_and_stays_within_its_array() {
	assert_recorded expressions visit/entry 'table[i] grid[i - 1][i] names[i] frame->slots[i + 1] start[-1]' \
		'table[i]=12 grid[i-1][i]=6 names[i]="two" slots[i+1]=103 start[-1]=10' \
		'table[i]=? grid[i-1][i]=? names[i]=? slots[i+1]=? start[-1]=13'
}

test_pointers_count_in_elements() {
	assert_recorded expressions visit/entry '(end - start) next=*(start + 0 * i) at=(start - table)
		gap=((char *)&frame->slots[1] - (char *)frame) r=(100 / (i - 5))' \
		'(end-start)=3 next=11 at=1 gap=24 r=-33' '(end-start)=-4 next=14 at=4 gap=? r=?'
}

test_a_computed_field_is_filtered_counted_and_read_back() {
	local probe=$VISIT/call args='n=( end - start ) (i * 2) twice=(ret * 2)'
	mkdir "$probe"
	put "$probe/args" "${args// - /$'\t'-  }"
	assert_eq "$(<"$probe/args")" "$args"
	put "$probe/filter" 'n < 0'
	put "$probe/by" '(i*2) twice'
	"$FIXTURES/values/expressions"
	assert_match "$(fields "$probe/log")" '^n=-4 \(i\*2\)=10 twice=-2 ret=-1 duration=[0-9]+$'
	assert_match "$(<"$probe/top")" '(^|[^0-9])1 .*10.*-2'
}

test_a_mistake_is_refused_with_its_cause() {
	local args part
	mkdir "$VISIT/entry"
	while IFS='#' read -r args part; do
		assert_refused EINVAL put "$VISIT/entry/args" "$args"
		assert_contains "$REFUSAL" "$part"
	done <<-'END'
		end - start#arithmetic goes in parentheses
		(end - start#expected )
		(i && i)#other than &&
		(end - nothing)#no variable `nothing`
		((struct absent *)object)->kind#no type `absent`
		(struct base)i#cast a pointer
		(struct base *) opaque#without a space
		*out.start#before all of a value
		(long short)i#no type of C
		*opaque#cast it
		*i#is no pointer
		(end + start)#cannot be added to a pointer
		(end - object->kind - frame)#different sizes
		(*object + 1)#name a member
		table[start]#is not an integer
		table[2 + 3]#has no element 5
		($task->pid + i)#field of its own
		($params + 1)#list of variables
	END
}
