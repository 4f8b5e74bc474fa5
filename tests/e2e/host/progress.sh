# Long work shows its progress on the caller's terminal, and Ctrl-C ends it. Each test holds the work
# at a known point, so none depends on how long it takes.
# needs: tools
# timeout: 120
source "$CHECKOUT/tests/lib/safety.sh"
source "$CHECKOUT/tests/lib/terminal.sh"

# 600 functions, which take three tracefs events.
build_many() {
	local i
	{
		for ((i = 0; i < 600; i++)); do
			echo "int step_$i(int a, int b) { return a + b + $i; }"
		done
		echo 'int main(void) { return step_7(1, 2) + step_599(3, 4) != 616; }'
	} | "$CC" -O0 -g -x c - -o "$OUT"
}

fixtures() {
	build_calls
	build_bpf_objects
	fixture many_steps build_many
	fixture slow_work.so "$CC" -O0 -shared -fPIC slow_work.c
}

# mount_slow [OPTION...]: $HERE has `program` and `many`.
mount_slow() {
	[[ -e program ]] || cp "$CALLS" program
	cp "$FIXTURES/many_steps" many
	LD_PRELOAD=$FIXTURES/slow_work.so "$PROBEFS" -o "cachedir=$TMP/cache,buffer=64K" "$@" "$MNT"
	watch_mount
	export HERE=$MNT/bin$TMP
	GLOB="$HERE/many/step_*"
	open_terminal "$HERE"
	trap 'rm -f "$TMP"/hold-*; terminal kill-server' EXIT
	# A prompt that comes back shows how the command ended.
	enter "clear; PS1='(\$?) '"
	wait_for_screen '(0)'
}

# The program's debug file is 200 kB, and only the server has it.
mount_with_server() {
	objcopy --only-keep-debug "$CALLS" served
	truncate -s 200000 served
	strip -o program "$CALLS"
	touch hold-download
	python3 "$SOURCES/slow_debuginfod.py" served >requests 2>/dev/null &
	wait_until has_lines requests 1
	no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:$(<requests) DEBUGINFOD_CACHE_PATH=$TMP/fetched \
		mount_slow
}

enter() {
	terminal send-keys -l "$1"
	terminal send-keys Enter
}

screen() {
	terminal capture-pane -p
}

screen_matches() {
	[[ $(screen) =~ $1 ]]
}

# wait_for_lines REGEX...: the whole screen, a line for each.
wait_for_lines() {
	local IFS=$'\n'
	eventually screen_matches "^$*\$" || fail "expected $*, but the screen has: $(screen)"
}

# run COMMAND: on an empty screen.
run() {
	enter "clear; $1"
}

# interrupt: presses Ctrl-C, and expects a prompt without any line of progress.
interrupt() {
	terminal send-keys C-c
	wait_for_screen '(130)'
	assert_lacks "$(assert screen)" probefs
}

has_left_nothing() {
	is_clean && has_nothing_armed && has_no_bpf link "$OWNER" &&
		[[ $(bpf_objects program "$OWNER") == "${PROGRAMS_BEFORE:-}" ]]
}

add_works() {
	mkdir "$HERE/program/add/entry"
	./program add-one 7
	assert_eq "$(fields "$HERE/program/add/entry/log")" 'a=7 b=100'
}

# steps_are FIELDS...: what a run of `many` adds to the log.
steps_are() {
	: >"$GLOB/entry/log"
	./many
	assert_lines "$(fields "$GLOB/entry/log")" "$@"
}

INDEXING='probefs: index.*program: [0-9]+% \([0-9]+ s\)'
DOWNLOADING='probefs: downloading DWARF for .*program: 100.0..?kB of 200.0..?kB \([0-9]+ s\)'

test_an_index_shows_one_line_that_is_wiped() {
	touch hold-index
	mount_slow
	run 'ls program | grep -x add'
	wait_for_lines "$INDEXING"
	wait_for_lines 'probefs: index.*program: [0-9]+% \([1-9][0-9]* s\)'
	rm hold-index
	wait_for_lines add '\(0\)'
}

test_a_refusal_takes_the_place_of_the_line() {
	local all
	mount_slow
	mkdir "$GLOB/entry"
	read -ra all <<<"$(value_of "$MNT/status" parsers)"
	kill -STOP "${all[@]}"
	run "echo 'a +' >many/step_\\*/entry/args"
	wait_for_lines 'probefs: reading .*many \([0-9]+ s\)'
	kill -CONT "${all[@]}"
	wait_for_screen '(1)'
	assert_match "$(screen)" '^probefs: bin/'
	assert_lacks "$(assert screen)" ' s)'
}

test_the_line_fits_and_a_name_stays_text() {
	local name
	name=$(printf '日本%.0s' {1..30})$'\e[2J\n'
	touch hold-index
	cp "$CALLS" "$name"
	mount_slow
	run 'ls *J? >/dev/null'
	wait_for_lines 'probefs: index.*\.\.\..*\\x1b\[2J\\x0a: [0-9]+% \([0-9]+ s\)'
	interrupt
	terminal resize-window -x 30
	run 'ls program'
	wait_for_lines 'probefs: ind\.\.\..*[0-9]+% \([0-9]+ s\)'
	interrupt
}

# The witness starts last, and its line has been there for a while when the others are looked at.
test_only_a_caller_in_the_foreground_of_its_terminal_sees_it() {
	local command commands=('ls program &' 'setsid -w ls program' "ls program 2>$TMP/stderr"
		'stty -icanon; ls program')
	touch hold-index
	mount_slow
	for command in "${commands[@]}"; do
		terminal new-window -d -c "$HERE" bash -mc "touch $TMP/started.\$\$; $command"$'\nsleep 600'
	done
	wait_until are_started "${#commands[@]}"
	run 'ls program >/dev/null'
	wait_for_lines 'probefs: index.* \([1-9][0-9]* s\)'
	for command in "${!commands[@]}"; do
		assert_lacks "$(assert terminal capture-pane -p -t ":$((command + 1))")" probefs
	done
	assert test ! -s stderr
	rm hold-index
}

are_started() {
	local started=(started.*)
	((${#started[@]} == $1))
}

test_noexplain_shows_nothing_and_ctrl_c_still_works() {
	touch hold-index
	mount_slow -o noexplain,parse_time=2
	terminal pipe-pane "cat >$TMP/written"
	run 'ls program'
	wait_for_screen '(2)'
	wait_until grep -q '(2)' written
	assert_lacks "$(<written)" probefs
	run 'ls program'
	wait_until has_lines held 2
	interrupt
	assert_eq "$(wc -l <"$MNT/errors")" 1
}

test_a_stopped_terminal_holds_up_nobody() {
	touch hold-index
	mount_slow
	run "ls program >$TMP/listed; touch $TMP/finished"
	wait_for_lines "$INDEXING"
	terminal send-keys C-s
	terminal new-window -c "$HERE" 'ls program; sleep 600'
	wait_for_lines 'probefs: index.* \([1-9][0-9]* s\)'
	rm hold-index
	wait_until test -e finished
	assert_eq "$(<listed)" "$(ls "$HERE/program")"
}

test_ctrl_c_ends_an_index_and_its_parser() {
	touch hold-index
	mount_slow
	run 'mkdir program/add/entry'
	wait_for_lines "$INDEXING"
	interrupt
	wait_until has_exited "$(<held)"
	wait_until has_value "$MNT/status" index idle
	assert test ! -e cache
	assert_eq "$(<"$MNT/errors")" ''
	rm hold-index
	add_works
}

test_a_download_shows_its_bytes_and_ctrl_c_leaves_none_of_them() {
	mount_with_server
	run 'ls program'
	wait_for_lines "$DOWNLOADING"
	assert_match "$(find fetched -name 'debuginfo*')" 'debuginfo\.......$'
	interrupt
	wait_until has_no_download
	rm hold-download
	add_works
	assert_eq "$(grep -c buildid requests)" 2
}

has_no_download() {
	[[ -z $(find fetched -mindepth 1 ! -name '*_s') ]]
}

test_unmounting_leaves_no_part_of_a_download() {
	mount_with_server
	run 'ls program'
	wait_for_lines "$DOWNLOADING"
	kill "$DAEMON"
	wait_for_daemon
	assert has_no_download
}

# Two seconds of the second caller's line outlast the time for which work goes on for nobody.
test_work_goes_on_for_another_caller() {
	local seconds
	mount_with_server
	run 'ls program'
	wait_for_lines "$DOWNLOADING"
	terminal new-window -c "$HERE" 'ls -d program/add; sleep 600'
	wait_for_lines "$DOWNLOADING"
	terminal select-window -t :0
	interrupt
	terminal select-window -t :1
	screen_matches '\(([0-9]+) s\)'
	seconds=$((BASH_REMATCH[1] + 3))
	wait_until has_waited "$seconds"
	rm hold-download
	wait_for_lines program/add
	assert_eq "$(grep -c buildid requests)" 1
}

has_waited() {
	screen_matches '\(([0-9]+) s\)' && ((BASH_REMATCH[1] >= $1))
}

# interrupt_glob STEP COMMAND LINE: the prompt is back while the daemon's thread is still held.
interrupt_glob() {
	touch "hold-$1"
	run "$2"
	wait_for_lines "probefs: $3 \\([0-9]+ s\\)"
	interrupt
	rm "hold-$1"
}

test_ctrl_c_leaves_nothing_of_a_glob() {
	mount_slow
	mkdir "$HERE/many/main/entry"
	rmdir "$HERE/many/main/entry"
	PROGRAMS_BEFORE=$(bpf_objects program "$OWNER")
	interrupt_glob define 'mkdir many/step_\*/entry' 'defining sites: 299 of 600'
	wait_until has_left_nothing
	interrupt_glob attach 'cat many/step_\*/entry.live' 'attaching BPF programs: 1 of 3'
	wait_until has_left_nothing
	interrupt_glob attach 'touch many/step_\*/entry' 'attaching BPF programs: 1 of 3'
	wait_until has_left_nothing
	assert_silent ls "$MNT/probes"
	assert_eq "$(<"$MNT/errors")" ''
	mkdir "$GLOB/entry"
	steps_are 'a=1 b=2' 'a=3 b=4'
}

test_ctrl_c_leaves_a_setting_as_it_was() {
	mount_slow
	mkdir "$GLOB/entry"
	put "$GLOB/entry/args" b
	interrupt_glob define 'echo a >many/step_\*/entry/args' 'defining sites: 299 of 600'
	put "$GLOB/entry/enable" 0
	assert_eq "$(<"$GLOB/entry/args")" b
	interrupt_glob attach 'echo 1 >many/step_\*/entry/enable' 'attaching BPF programs: 1 of 3'
	wait_until has_nothing_armed
	put "$GLOB/entry/enable" 1
	steps_are b=2 b=4
	assert_eq "$(definitions | wc -l)" 600
}

test_what_has_taken_effect_is_finished_without_the_caller() {
	mount_slow
	mkdir "$GLOB/entry"
	interrupt_glob delete 'echo a >many/step_\*/entry/args' 'removing sites: 0 of 600'
	wait_until grep -qx a "$GLOB/entry/args"
	steps_are a=1 a=3
	interrupt_glob delete 'rmdir many/step_\*/entry' 'removing sites: 0 of 600'
	wait_while test -e "$GLOB/entry"
	assert is_clean
}

# with_handlers PYTHON: as $!, with a handler for each signal. It prints those that came.
with_handlers() {
	python3 -c "
import ctypes, os, signal
libc = ctypes.CDLL(None, use_errno=True)
came = set()
for name in 'CHLD', 'WINCH', 'ALRM', 'URG', 'USR1', 'INT':
    signal.signal(signal.Signals['SIG' + name], lambda *_, name=name: came.add(name))
signal.signal(signal.SIGTERM, signal.SIG_IGN)
def call(function, *arguments):
    print(function(*arguments), os.strerror(ctypes.get_errno()), *sorted(came), flush=True)
    ctypes.set_errno(0)
$1" >said &
}

# Once a later caller has been let go, the signals of the first have been looked at.
test_other_signals_do_not_fail_a_request() {
	local caller signal
	touch hold-index
	mount_slow
	with_handlers "call(libc.open, b'$HERE/program', os.O_DIRECTORY)"
	caller=$!
	wait_until has_lines held 1
	for signal in CHLD WINCH ALRM URG USR1 TERM; do
		kill "-$signal" "$caller"
	done
	run 'ls program'
	wait_for_lines "$INDEXING"
	interrupt
	rm hold-index
	wait "$caller"
	assert_eq "$(<said)" '3 Success ALRM CHLD URG USR1 WINCH'
}

# The kernel tells the daemon of a caller's first signal only.
test_a_signal_to_stop_counts_after_another() {
	local signal
	touch hold-index
	mount_slow
	for signal in INT KILL HUP; do
		: >held
		with_handlers "call(libc.open, b'$HERE/program', os.O_DIRECTORY)"
		wait_until has_lines held 1
		kill -WINCH $!
		wait_until grep -q '^State:.D' "/proc/$!/status"
		kill "-$signal" $!
		wait_until has_exited $!
		wait_until has_exited "$(<held)"
		[[ $signal != INT ]] || assert_eq "$(<said)" '-1 Interrupted system call INT WINCH'
	done
}

# interrupt_write PYTHON: which follows an interrupted write of `a` to `file`.
interrupt_write() {
	: >held
	touch hold-define
	with_handlers "
file = os.open('$GLOB/entry/args', os.O_WRONLY | os.O_TRUNC)
call(libc.write, file, b'a\n', 2)
$1"
	wait_until has_lines held 1
	kill -INT $!
	wait_until has_lines said 1
	rm hold-define
	wait $!
}

test_an_interrupted_write_can_be_repeated_but_not_left_out() {
	mount_slow
	mkdir "$GLOB/entry"
	interrupt_write "call(libc.write, file, b'b\n', 2)"
	assert_lines "$(<said)" '-1 Interrupted system call INT' '-1 Invalid argument INT'
	steps_are 'a=1 b=2' 'a=3 b=4'
	interrupt_write "call(libc.write, file, b'a\n', 2)"
	assert_lines "$(<said)" '-1 Interrupted system call INT' '2 Success INT'
	steps_are a=1 a=3
}
