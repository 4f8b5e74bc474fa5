# For test files that probe tests/fixtures/threads.c, which `start_calls` and `tell` drive too.

source "$CHECKOUT/tests/lib/calls.sh"

export THREADS=$FIXTURES/threads

build_threads() {
	fixture threads "$CC" -O0 -g threads.c
}

# end_first_thread: of the program that is being told.
end_first_thread() {
	tell on-first 0
	wait_until has_exited "$PID"
}
