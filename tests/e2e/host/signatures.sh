# Functions with random signatures: each call is one event, and each value is right or `?`.
# SEEDS chooses other programs.
# timeout: 600

source "$CHECKOUT/tests/lib/test.sh"
source "$CHECKOUT/tests/lib/signatures.sh"

read -ra seeds <<<"${SEEDS:-8}"
FUNCTIONS=60

# build_signatures GENERATOR SEED COMPILER LEVEL [OPTION...]
build_signatures() {
	local language=c overwrites=0 command=("$3" -w -g "-O$4" "${@:5}")
	case $3 in
	*++) language=cc command+=(-std=c++17) ;;
	rustc) language=rs command=(rustc -g -C "opt-level=$4") ;;
	go) language=go command=(go build) ;;&
	go) (($4)) || command+=(-gcflags='-N -l') ;;
	esac
	mkdir "$OUT"
	[[ $* != *-DOVERWRITES* ]] || overwrites=1
	write_signatures "$language" "$2" "$FUNCTIONS" "$overwrites" >"$OUT/main.$language" 3>"$OUT/expected"
	GOCACHE=$FIXTURES/go-cache "${command[@]}" -o "$OUT/program" "$OUT/main.$language"
}

fixtures() {
	local seed build builds=({gcc,clang,g++,clang++,go}\ {0,2})
	builds+=({gcc,clang}\ 2\ -DOVERWRITES)
	! has rust || builds+=('rustc 0' 'rustc 2')
	! has x86 || builds+=({gcc,clang}\ {0,2}\ -m32 {gcc,clang}\ 2\ -DOVERWRITES\ -m32)
	for seed in "${seeds[@]}"; do
		for build in "${builds[@]}"; do
			# shellcheck disable=SC2086 # a build is several words
			fixture "signatures/$seed-${build// /}" build_signatures ../lib/signatures.sh "$seed" $build
		done
	done
	! has x86 || fixture signatures/2-realigned build_signatures ../lib/signatures.sh 2 gcc 2 -m32 \
		-mincoming-stack-boundary=2
}

setup() {
	mount_probefs
}

# judge EXPECTED LEAST: prints what is wrong with the events on the standard input.
judge() {
	awk -v least="$2" '
		NR == FNR {
			if (NF == 1)
				calls[$1] = 0
			else
				expected[$1, $2] = $3
			values += NF > 1
			next
		}
		{
			name = $1
			gsub(/^main[.:]+|\/call$/, "", name)
			calls[name]++
			for (i = 2; i < NF; i++) {
				split($i, field, "=")
				if (field[2] "" == expected[name, field[1]] "")
					right++
				else if (field[2] != "?")
					print name, $i, "should be", expected[name, field[1]]
			}
		}
		END {
			for (name in calls)
				if (calls[name] != 1)
					print name, "has", calls[name], "events"
			if (100 * right < least * values)
				print "only", right + 0, "of", values, "values are known"
		}' "$1" -
}

# assert_signatures PREFIX PERCENT BUILD...: at least that share of the values is not `?`.
assert_signatures() {
	local seed build folder probe
	for seed in "${seeds[@]}"; do
		for build in "${@:3}"; do
			folder=$FIXTURES/signatures/$seed-$build
			probe="$MNT/bin$folder/program/$1f[0-9]*/call"
			mkdir "$probe" || fail "$(<"$MNT/errors")"
			"$folder/program"
			events "$probe/log" | judge "$folder/expected" "$2" | sed "s/^/$seed-$build: /" >>faults
			rmdir "$probe"
		done
	done
	assert_eq "$(<faults)" ''
}

test_c() {
	assert_signatures '' 80 {gcc,clang}0
	assert_signatures '' 50 {gcc,clang}2
}

test_32_bit_c() { # needs: x86
	assert_signatures '' 90 {gcc,clang}0-m32
	assert_signatures '' 45 {gcc,clang}2-m32
}

# LLVM's callers pass nothing for a parameter that is replaced before it is read.
test_parameters_that_are_overwritten() {
	local builds=({gcc,clang}2-DOVERWRITES)
	! has x86 || builds+=("${builds[@]/%/-m32}")
	assert_signatures '' 35 "${builds[@]}"
}

test_a_realigned_stack() { # needs: x86
	seeds=(2)
	assert_signatures '' 45 realigned
}

test_cxx() {
	assert_signatures '' 60 {g++,clang++}0
	assert_signatures '' 45 {g++,clang++}2
}

test_go() {
	assert_signatures main. 65 go{0,2}
}

test_rust() { # needs: rust
	assert_signatures main:: 15 rustc{0,2}
}
