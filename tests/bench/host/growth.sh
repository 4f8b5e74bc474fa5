# Listing a large library, and how time and memory grow with ten times the work.
# timeout: 900
source "$CHECKOUT/tests/bench/lib.sh"

# functions COUNT
functions() {
	{
		seq "$1" | sed 's/.*/.globl f&\n.type f&, %function\nf&: ret\n.size f&, .-f&/'
		echo '.section .note.GNU-stack, "", %progbits'
	} | "$CC" -shared -x assembler - -o "$OUT"
}

fixtures() {
	build_hot
	fixture bench_20000.so functions 20000
	fixture bench_200000.so functions 200000
}

# measure NAME COMMAND...: on a fresh mount, its seconds and the heap that it adds.
measure() {
	local heap
	mount_hot -o buffer=64K
	heap=$(heap_kb)
	timed "$1" "${@:2}"
	sample "$1_heap" "($(heap_kb) - $heap) / 1024"
	unmount_probefs
}

list_llvm() {
	measure llvm ls "$MNT/bin$1"
	timed llvm_perf perf probe -x "$1" -F
}

test_listing() {
	repeat list_llvm "$(realpath /usr/lib/*/libLLVM-14.so.1)"
}

# install COUNT
install() {
	seq -f "$WORK/entry@%g" "$1" | xargs -d '\n' mkdir
}

# read_with COUNT: that many readers get 20,000 events each.
read_with() {
	local reader
	mkdir "$WORK/entry"
	"$HOT" flood 20000
	for ((reader = 0; reader < $1; reader++)); do
		cat "$WORK/entry/log" &
	done
	wait
}

tenfold() {
	measure symbols_few ls "$MNT/bin$FIXTURES/bench_20000.so"
	measure symbols_many ls "$MNT/bin$FIXTURES/bench_200000.so"
	measure probes_few install 20
	measure probes_many install 200
	measure readers_few read_with 50
	measure readers_many read_with 500
}

test_growth() {
	repeat tenfold
}
