# Writes programs whose functions have random signatures, and what a `call` probe must show of them.

KINDS=(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 i32 i64 u64)
STRUCTS=8
declare -A C_TYPES=([i8]=int8_t [i16]=int16_t [i32]=int32_t [i64]=int64_t [u8]=uint8_t [u16]=uint16_t
	[u32]=uint32_t [u64]=uint64_t [f32]=float [f64]=double)
declare -A GO_TYPES=([i]=int [u]=uint [f]=float)

# roll N: sets $rolled to one of 0 to N-1, in the same way in every version of bash.
roll() {
	state=$(((state * 1103515245 + 12345) % 2147483648))
	rolled=$((state / 65536 % $1))
}

one_in() {
	roll "$1"
	((rolled == 0))
}

# Sets $kind to a scalar's, or to a struct's name.
pick_kind() {
	if one_in 3; then
		roll $STRUCTS
		kind=S$rolled
	else
		roll ${#KINDS[@]}
		kind=${KINDS[rolled]}
	fi
}

# spell KIND: sets $type.
spell() {
	case $language-$1 in
	*-S* | rs-*) type=$1 ;;
	go-*) type=${GO_TYPES[${1:0:1}]}${1:1} ;;
	*) type=${C_TYPES[$1]} ;;
	esac
}

# declaration NAME KIND: sets $declared.
declaration() {
	spell "$2"
	case $language in
	go) declared="$1 $type" ;;
	rs) declared="$1: $type" ;;
	*) declared="$type $1" ;;
	esac
}

# scalar FIELD KIND: expects a number that fills the type, and sets $value to code that makes it.
scalar() {
	local number bits=${2:1}
	roll 100
	case $2 in
	f*) number=$((rolled + 1)).5 ;;
	i*) number=$((-((rolled + 1) << (bits - 8)) - 3)) ;;
	u*) number=$((((rolled + 1) << (bits - 8)) + 3)) ;;
	esac
	[[ $1 == _* ]] || echo "$function $1 $number" >&3
	spell "$2"
	case $language in
	go) value="$type(zero) + $number" ;;
	rs) value="zero() as $type + $number" ;;
	*) value="($type)(zero + $number)" ;;
	esac
	! one_in 5 || ((overwrites)) || value=$number
}

# make_value FIELD KIND: the same for any kind.
make_value() {
	local member n=0 list='' label=''
	[[ $2 == S* ]] || { scalar "$@" && return; }
	for member in ${members[${2#S}]}; do
		scalar "$1.m$n" "$member"
		[[ $language != rs ]] || label="m$n: "
		list+="$label$value, " n=$((n + 1))
	done
	value="$2{$list}"
	[[ $language != c ]] || value="($2){$list}"
}

# use NAME KIND: prints statements that read all of it.
use() {
	local member n=0 cast
	if [[ $2 == S* ]]; then
		for member in ${members[${2#S}]}; do
			use "$1.m$((n++))" "$member"
		done
		return
	fi
	case $language in
	go) cast="int64($1)" ;;
	rs) cast="$1 as i64" ;;
	*) cast="(int64_t)$1" ;;
	esac
	echo "keep($cast);"
}

write_head() {
	case $language in
	go) cat <<-'END' ;;
		package main
		var zero, sink int64
		//go:noinline
		func keep(n int64) { sink += n }
	END
	rs) cat <<-'END' ;;
		#![allow(warnings)]
		static mut SINK: [i64; 2] = [0; 2];
		fn zero() -> i64 { unsafe { std::ptr::read_volatile(&SINK[0]) } }
		fn keep(n: i64) { unsafe { std::ptr::write_volatile(&mut SINK[1], n) } }
	END
	*) cat <<-'END' ;;
		#include <stdint.h>
		volatile int64_t zero, sink;
		#define keep(n) sink = n
	END
	esac
}

write_struct() {
	local n count list='' end=';'
	[[ $language != rs ]] || end=,
	roll 4
	for ((n = 0, count = rolled; n <= count; n++)); do
		roll ${#KINDS[@]}
		members[$1]+=" ${KINDS[rolled]}"
		declaration "m$n" "${KINDS[rolled]}"
		list+="$declared$end "
	done
	[[ $language != cc ]] || ! one_in 3 || has_destructor[$1]=1 list+="~S$1() { asm volatile(\"\" : : \"r\"(this) : \"memory\"); }"
	case $language in
	go) echo "type S$1 struct { $list }" ;;
	rs) echo "struct S$1 { $list }" ;;
	*) echo "typedef struct S$1 { $list } S$1;" ;;
	esac
}

# Callers in C and C++ skip storing a struct that nobody reads, and nothing shows that: see docs/limits.md.
may_be_unread() {
	[[ $1 != S* || $language == go || -v has_destructor[${1#S}] ]]
}

# overwrite NAME OTHER: adds C that may replace a scalar before it is read, or take its address.
# A static function is spared the two replacements that leave no trace: see docs/limits.md.
overwrite() {
	local statement='' values=(zero 5 "$2" "$2 + 1")
	[[ -z $linkage ]] || values[1]=zero
	roll 6
	((rolled >= ${#values[@]})) || statement="$1 = ${values[rolled]};"
	! one_in 3 || statement+="__asm__ volatile(\"\" : : \"r\"(&$1) : \"memory\");"
	if one_in 3 && [[ -z $linkage || $statement != *"= $2"* ]]; then opening+=$statement; else body+=$statement; fi
}

# Sets $parameters, $arguments, $opening and $body.
# Some parameters are never read, and in Go some have no name.
make_parameters() {
	local n count name other=zero
	parameters='' arguments='' opening='' body=''
	roll 10
	for ((n = 0, count = rolled; n < count; n++)); do
		name=p$n
		[[ $language != go ]] || ! one_in 6 || name=_
		pick_kind
		declaration "$name" "$kind"
		make_value "$name" "$kind"
		parameters+="${parameters:+, }$declared" arguments+="${arguments:+, }$value"
		if ((overwrites)) && [[ $kind != S* ]]; then
			overwrite "$name" "$other"
			other=$name
		fi
		[[ $name == _ ]] || { may_be_unread "$kind" && one_in 4; } || body+=$(use "$name" "$kind")
	done
}

# Also adds its one call to $calls. Some results are never read.
write_function() {
	local result='' call linkage=''
	((!overwrites)) || one_in 2 || linkage=static
	make_parameters
	call="$function($arguments);"
	if ! one_in 5; then
		pick_kind
		make_value ret "$kind"
		spell "$kind"
		result=$type body+="return $value;"
		case $language in
		go) declared='r :=' ;;
		rs) declared='let r =' ;;
		*) declared="$type r =" ;;
		esac
		one_in 3 || call="{ $declared $call $(use r "$kind") }"
	fi
	calls+=$call$'\n'
	echo "$function" >&3
	((overwrites)) || one_in 2 || linkage=static
	case $language in
	go) printf '//go:noinline\nfunc %s(%s) %s { %s }\n' "$function" "$parameters" "$result" "$body" ;;
	rs) echo "#[inline(never)] fn $function($parameters) -> ${result:-()} { keep(${function#f}); $body }" ;;
	*) echo "$linkage __attribute__((noinline)) ${result:-void} $function(${parameters:-void}) { $opening keep(${function#f}); $body }" ;;
	esac
}

# write_signatures LANGUAGE SEED COUNT [OVERWRITES]: prints a program in c, cc, go or rs that calls f0,
# f1... once each. With a 1 for OVERWRITES, C functions assign to their parameters, and no argument is
# a constant. Descriptor 3 gets a line with each function's name, and a line
# `FUNCTION FIELD VALUE` for each value.
write_signatures() {
	local language=$1 state=$2 overwrites=${4:-0} members=() has_destructor=() calls='' i
	local rolled kind type declared value function parameters arguments opening body
	write_head
	for ((i = 0; i < STRUCTS; i++)); do
		write_struct "$i"
	done
	for ((i = 0; i < $3; i++)); do
		function=f$i
		write_function
	done
	case $language in
	go) echo "func main() { $calls }" ;;
	rs) echo "fn main() { $calls }" ;;
	*) echo "int main(void) { $calls }" ;;
	esac
}
