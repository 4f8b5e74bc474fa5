# A call is one event, however many of a function's thunks, variants and wrappers it passes.
# needs: clang-locations
source "$CHECKOUT/tests/lib/sites.sh"

BUILDS=(variants-{g++,clang++}-O{0,2})

# Go 1.19 inlines into wrappers only with the front end that later versions always use.
build_go() {
	local flags=$2
	[[ $flags != unified ]] || flags=$([[ $(go env GOVERSION) != go1.19* ]] || echo -d=unified=1)
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -gcflags="$flags" -o "$OUT" "$1"
}

fixtures() {
	local build
	for build in {g++,clang++}-O{0,2}; do
		fixture "sites/variants-$build" "${build%-*}" "-${build#*-}" -g sites/variants.cc
	done
	fixture sites/variants-Os g++ -Os -g sites/variants.cc
	fixture sites/variants-bare clang++ -O2 sites/variants.cc
	for build in plt no-plt; do
		fixture "sites/libvariants-$build.so" g++ -O2 -g -shared -fPIC "-f$build" sites/variants.cc
		fixture "sites/variants-$build" g++ "$BUILT/libvariants-$build.so"
	done
	fixture sites/wrappers-inlined build_go sites/wrappers.go unified
	fixture sites/wrappers-called build_go sites/wrappers.go -l
}

setup() {
	mount_probefs
}

# watch FILE PROBE ARGS: installs a probe and enters the file's folder.
watch() {
	cd "$MNT/bin$BUILT/$1" || return
	mkdir "$2" || fail "$(<"$MNT/errors")"
	put "$2/args" "$3"
}

# calls PROBE: its fields, with `|` between events and without durations.
calls() {
	echo "$PWD: $(fields "$1/log" | sed -E 's/ ?duration=[0-9]+//' | paste -sd'|')"
}

test_a_method_is_seen_through_its_thunks() {
	local build own
	for build in "${BUILDS[@]}"; do
		watch "$build" Both::copied/entry 'k this->own'
		watch "$build" Both::jumped_to/call 'k this->own'
		watch "$build" Shared::copied/call 'k this->own'
		watch "$build" Both::covariant/entry 'k this->own'
		observe "$build" Both::copied/{call,return}
		own=50
		[[ $build == *O0 ]] || own='?' # the thunk holds a copy, and finds `this` by the vtable
		assert_eq "$(calls Both::copied/entry)" "$PWD: k=1 own=70|k=2 own=70"
		assert_eq "$(calls Both::covariant/entry)" "$PWD: k=1 own=70|k=2 own=70"
		assert_eq "$(calls Both::jumped_to/call)" "$PWD: k=1 own=70 ret=72|k=2 own=70 ret=74"
		assert_eq "$(calls Shared::copied/call)" "$PWD: k=1 own=$own ret=51|k=2 own=50 ret=52"
		saw Both::copied/call ret 71 72
		saw Both::copied/return ret 71 72
		assert_contains "$(unwrapped Both::copied/info)" wrapper _ZThn16_N4Both6copiedEi
		assert_lacks "$(<Both::copied/info)" 'cannot see'
		rm "$MNT"/probes/*
	done
}

test_a_result_that_a_thunk_converted_is_unknown() {
	watch variants-clang++-O2 Both::covariant/return 'ret->own'
	observe variants-clang++-O2 '*copied*/entry'
	saw Both::covariant/return own '?' 70
	saw '*copied*/entry' k 1 2 1 2
}

test_a_line_in_a_thunk_is_seen_or_said_not_to_be() {
	local probe
	probe=Both::copied/line/$(line_of sites/variants.cc 'in the copy')
	observe variants-clang++-O2 "$probe"
	counted "$probe" 2
	! has x86 || saw "$probe" k 1 2 # elsewhere Clang gives it no location in the thunk
	observe variants-g++-O2 "$probe"
	saw "$probe" k 2
	assert_contains "$(unwrapped "$probe/info")" 'cannot see the line in _ZThn16_N4Both6copiedEi'
}

test_each_object_is_made_and_destroyed_once() {
	local build class line
	line=Link::~Link/line/$(line_of sites/variants.cc 'once for each link')
	for build in "${BUILDS[@]}" variants-Os; do
		observe "$build" {Plain,Diamond}{,Apart}'::*/entry' Link::~Link/entry "$line"
		for class in {Plain,Diamond}{,Apart}; do
			assert_eq "$build: $(events "$class::*/entry/log" | cut -d/ -f1 | sort | uniq -c | xargs)" \
				"$build: 5 $class::$class 5 $class::~$class"
		done
		counted Link::~Link/entry 3
		counted "$line" 3
		rm "$MNT"/probes/*
	done
}

test_a_destructor_returns_once() {
	local build class
	for build in variants-{g++-O0,clang++-O0,clang++-O2}; do
		for class in {Plain,Diamond}Apart; do
			watch "$build" "$class::~$class/call" 'this->id'
		done
		observe "$build" DiamondApart::{~DiamondApart/return,DiamondApart/call}
		saw PlainApart::~PlainApart/call id 1 2 3 4 5
		saw DiamondApart::~DiamondApart/call id 1 2 3 4 5
		counted DiamondApart::~DiamondApart/return 5
		saw DiamondApart::DiamondApart/call n 1 2 3 4 5
		rm "$MNT"/probes/*
	done
}

# Objects 3 and 4 are destroyed by inlined copies, and with most compilers so is 5.
test_a_deleting_destructor_that_holds_the_body_returns() {
	local build
	for build in variants-{g++,clang++}-O2; do
		watch "$build" Plain::~Plain/call 'this->id'
		observe "$build" Plain::~Plain/return
		assert_match "$(calls Plain::~Plain/call)" ': id=1\|id=2(\|id=5)?$'
		counted Plain::~Plain/return "$(wc -l <Plain::~Plain/call/log)"
	done
}

test_variants_in_a_library_or_without_dwarf() {
	local build
	for build in plt no-plt; do
		watch "libvariants-$build.so" Plain::~Plain/entry 'this->id'
		watch "libvariants-$build.so" Both::copied/entry k
		"$BUILT/variants-$build"
		saw Plain::~Plain/entry id 1 2 3 4 5
		saw Both::copied/entry k 1 2
	done
	observe variants-bare DiamondApart::~DiamondApart/entry Both::copied/entry
	counted DiamondApart::~DiamondApart/entry 5
	counted Both::copied/entry 2
}

test_one_variant_by_its_raw_name() {
	observe variants-g++-O0 _ZN5PlainD0Ev/entry
	counted _ZN5PlainD0Ev/entry 3
}

test_go_wrappers() {
	local build
	for build in wrappers-{inlined,called}; do
		watch "$build" main.Square.Area/call k
		watch "$build" main.Square.Edge/call 's.w k'
		watch "$build" 'main.Pick*/entry' n
		observe "$build" main.Square.{Area,Same}/entry 'main.*Edge*/entry'
		saw main.Square.Area/entry k 1 2 3 4
		counted main.Square.Same/entry 2
		assert_eq "$(calls main.Square.Area/call)" "$PWD: k=1 ret=7|k=2 ret=22|k=3 ret=45|k=4 ret=76"
		assert_eq "$(calls main.Square.Edge/call)" "$PWD: w=2 k=1 ret=3|w=4 k=2 ret=6|w=6 k=3 ret=9"
		saw 'main.*Edge*/entry' k 1 2 3
		saw 'main.Pick*/entry' n 1 2
	done
}

test_a_line_in_a_go_wrapper() {
	local build probe
	probe=main.Square.Area/line/$(line_of sites/wrappers.go 's.w*s.h + k')
	for build in wrappers-{inlined,called}; do
		observe "$build" "$probe"
		counted "$probe" 4
	done
}

test_a_go_receiver_is_right_or_unknown() {
	watch wrappers-inlined main.Square.Area/entry s.w
	observe wrappers-inlined 'main.(*Square).Edge/entry'
	assert_contains "$(unwrapped main.Square.Area/info)" 'in main.(*Square).Area+'
	assert_match "$(fields main.Square.Area/entry/log | xargs)" '^w=[2?] w=[4?] w=[6?] w=8$'
	assert_contains "$(unwrapped 'main.(*Square).Edge/entry/info')" 'is a wrapper'
}
