# Parameters of functions that start with a landing pad, a patchable entry or a tracer's hook.
# needs: x86
source "$CHECKOUT/tests/lib/sites.sh"

declare -A OPTIONS=(
	[endbr]=-fcf-protection=full
	[nop]=-fpatchable-function-entry=5
	[prefix]='-fcf-protection=full -fpatchable-function-entry=16,5'
	[fentry]='-pg -mfentry'
	[all]='-fcf-protection=full -pg -mfentry -fpic -gdwarf-4'
)

fixtures() {
	local build
	for build in "${!OPTIONS[@]}"; do
		# shellcheck disable=SC2086 # several options
		fixture "sites/preamble-$build" clang -O2 -g ${OPTIONS[$build]} sites/preamble.c
	done
}

setup() {
	mount_probefs
}

test_clang_parameters_are_known_at_the_entry() {
	local build folder
	for build in "${!OPTIONS[@]}"; do
		folder=$MNT/bin$BUILT/preamble-$build
		mkdir "$folder"/{weigh/entry,private/call}
		"$BUILT/preamble-$build" # here, since -pg writes gmon.out
		assert_eq "$build: $(fields "$folder/weigh/entry/log")" \
			"$build: grams=41 tare=-1 c=0 d=0 e=0 f=0 g=0 h=0 last=9"
		saw "$folder/private/call" grams 42
	done
}
