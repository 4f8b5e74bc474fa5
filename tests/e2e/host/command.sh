# The command line, the manual page and the log.
# needs: tools
source "$CHECKOUT/tests/lib/test.sh"

# status_of COMMAND...: leaves what it printed in `out` and `err`.
status_of() {
	"$@" >out 2>err && echo 0 || echo $?
}

test_help_and_version() {
	local option
	for option in -h --help; do
		assert_eq "$(status_of "$PROBEFS" "$option") $(<err)" '0 '
		assert_match "$(<out)" '^Usage: probefs '
		refute grep '.\{80\}' out
	done
	for option in -V --version; do
		assert_match "$("$PROBEFS" "$option")" '^probefs [0-9]+\.[0-9]+\.[0-9]+$'
	done
	# shellcheck disable=SC2016 # expanded by the inner shell
	assert_eq "$(status_of bash -c '"$PROBEFS" --version >/dev/full')" 1
	assert_contains "$(<err)" 'No space left'
}

test_a_mistake_in_the_command_line_exits_with_2_and_names_it() {
	local words message
	while IFS=: read -r words message; do
		# shellcheck disable=SC2086 # several words
		assert_eq "$(status_of "$PROBEFS" $words) $(<out)" '2 '
		assert_contains "$(<err)" "probefs: $message"
	done <<-END
		:give one mount point
		a b c:give one mount point
		--nonesuch $MNT:--nonesuch is no option
		-xf $MNT:-x is no option
		--help=all:--help=all is no option
		$MNT -o:-o needs a value
		-o nonesuch $MNT:there is no option nonesuch
		-o ro $MNT:ro is refused
		-o history=1 $MNT:history=1 will not do
		-o noexplain=0 $MNT:noexplain takes no value
		-o vmlinux=absent $MNT:vmlinux=absent is not a file
	END
}

test_a_failure_exits_with_1() {
	assert_eq "$(status_of "$PROBEFS" "$TMP/absent")" 1
	mount_probefs -o ' History = 1 MiB ,,defaults,comment=tracing,x-systemd.automount'
	assert_eq "$(value_of "$MNT/status" history)" 1048576
	assert_eq "$(status_of "$PROBEFS" "$MNT")" 1
	assert_contains "$(<err)" already
}

test_check_agrees_with_a_mount() {
	local key
	assert_eq "$(status_of "$PROBEFS" --check -o "cachedir=$INDEX_CACHE")" 0
	assert_lines "$(head -n 3 out)" 'root yes' 'fuse yes' 'tracefs yes'
	mount_probefs
	for key in kernel kprobes uprobes perf_events bpf_events bpf_memory page_faults cgroup2; do
		assert_eq "$(value_of out "$key")" "$(value_of "$MNT/status" "$key")"
	done
}

test_check_says_what_is_missing() {
	cp "$PROBEFS" probefs
	chmod go+x "$STATE"
	assert_eq "$(status_of setpriv --reuid=nobody ./probefs --check)" 1
	assert_match "$(value_of out root)" '^no: .*sudo'

	mount -t tmpfs empty /sys/kernel
	private_dev null
	assert_eq "$(status_of "$PROBEFS" --check -o "cachedir=$INDEX_CACHE")" 1
	umount /dev /sys/kernel
	assert_match "$(value_of out fuse)" '^no: .*modprobe fuse'
	assert_match "$(value_of out btf)" '^no: .*CONFIG_DEBUG_INFO_BTF'
}

test_check_says_whether_there_is_a_cgroup2() {
	"$PROBEFS" --check -o "cachedir=$INDEX_CACHE" >out
	assert_eq "$(value_of out cgroup2)" yes
	findmnt -rno TARGET -t cgroup2 | sort -r | xargs -n 1 umount --lazy
	"$PROBEFS" --check -o "cachedir=$INDEX_CACHE" >out
	assert_match "$(value_of out cgroup2)" '^no: a cgroup scope needs cgroup v2'
}

# private_dev NAME...: a /dev with only these devices.
private_dev() {
	mkdir dev
	cp -a "${@/#//dev/}" dev
	mount -t tmpfs private /dev
	cp -a dev/* /dev
}

test_the_daemon_logs_to_syslog() {
	local first
	private_dev null fuse
	/usr/bin/python3 -uc 'import socket
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
log.bind("/dev/log")
while True: print(log.recv(4096).decode())' >syslog &
	wait_until test -S /dev/log
	mount_probefs
	first=$DAEMON
	unmount_probefs
	mount_probefs
	kill -KILL "$DAEMON"
	wait_for_daemon
	wait_until has_lines syslog 4
	umount --lazy /dev
	# 30 is daemon.info, and 27 daemon.err.
	assert_lines "$(sed -E 's/>.{15} /> /; 4s/\[[0-9]+\]//' syslog)" \
		"<30> probefs[$first]: mounted on $MNT" "<30> probefs[$first]: unmounted from $MNT" \
		"<30> probefs[$DAEMON]: mounted on $MNT" \
		"<27> probefs: the daemon of $MNT died; its mount and its probes have been removed"
}

# The options that standard input lists at the given indentation, each with its default.
options_in() {
	awk -v indent="$1" '
		$0 ~ "^" indent "(-[a-zA-Z-]|[a-z_]+=[A-Z]|no[a-z]+( |$))" {
			name = $1 ($1 ~ /,$/ ? $2 : "")
			print name
		}
		/^$/ { name = "" }
		name && match($0, /\(.*\)/) { print name, substr($0, RSTART, RLENGTH) }'
}

test_the_manual_page_has_the_options_and_defaults_of_help() {
	groff -man -ww -Tascii -P-cbou -rLL=200n "$CHECKOUT/docs/probefs.8" >page 2>warnings
	assert_eq "$(<warnings)" ''
	"$PROBEFS" --help >usage
	assert_contains "$(<page)" "$(sed -n 's/^Usage: //p' usage)"
	assert_contains "$(options_in ' +' <usage)" -V,--version noexplain 'history=SIZE (16M)'
	assert_eq "$(sed -n '/^OPTIONS/,/^EXIT/p' page | options_in '       ')" "$(options_in ' +' <usage)"
}

test_the_defaults_in_help_are_those_of_a_mount() {
	local key default checked=0
	mount_probefs
	while read -r key default; do
		assert_eq "$key $(value_of "$MNT/status" "$key")" "$key $(numfmt --from=iec "$default")"
		checked=$((checked + 1))
	done < <("$PROBEFS" --help | sed -nE 's/^  ([a-z_]+)=.*\(([0-9]+[KMG]?)\)$/\1 \2/p')
	assert test "$checked" -ge 5
}
