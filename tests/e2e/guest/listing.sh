# The kernel's listing and sites, against the kernel's own answers and against perf probe.
# SAMPLE (10) and SEED (1) choose the functions; `make test-listing` takes a large sample.
# timeout: 1500
# needs: tools kernel-dwarf
source "$CHECKOUT/tests/lib/sites.sh"

# sample COUNT: that many lines of the input, the same ones for the same seed.
sample() {
	awk -v seed="$SEED" -v count="$1" '{ lines[NR] = $0 } END {
		srand(seed)
		for (left = NR; left && count--; lines[pick] = lines[left--])
			print lines[pick = int(rand() * left) + 1]
	}'
}

# perf_sites VMLINUX PROBE SPECIFICATION: a line `PROBE SYMBOL+OFFSET LOCATION...` for each site.
perf_sites() {
	perf probe -k "$1" -D "$3 \$params" 2>/dev/null |
		sed -nE "s/ [^ =]+=([^ :]+)(:[^ ]*)?/ \1/g; s|^p:[^ ]+|$2|p"
}

# On the host, since perf walks the whole of the DWARF for each question.
ask_perf() {
	local address name file line
	nm "$1" | awk '$2 == "T" && $3 !~ /^_/ { print $1, $3 }' | sample "$2" |
		while read -r address name; do
			file=$(llvm-symbolizer --no-inlines --basenames -e "$1" "0x$address" | sed -n '2s/:.*//p')
			perf_sites "$1" "$name/entry" "$name@$file" || continue
			for line in 4 3; do
				! perf_sites "$1" "$name/line/+$line" "$name@$file:$line" || break
			done
		done >"$OUT"
}

fixtures() {
	local kernels kernel vmlinux
	export SEED=${SEED:-1} SAMPLE=${SAMPLE:-10}
	mkdir -p "$BUILT"
	echo "$SEED $SAMPLE" >"$BUILT/sample"
	kernels=$("$CHECKOUT/tests/guest/run" --fetch "${BASH_SOURCE[0]}")
	while read -r kernel; do
		vmlinux=$kernel/usr/lib/debug/boot/vmlinux-${kernel##*/}
		fixture "sites/perf-${vmlinux##*/}" ask_perf "$vmlinux" "$SAMPLE" "seed=$SEED"
	done <<<"$kernels"
}

check_what_is_listed_installs() {
	local name
	for name in $(sample "$SAMPLE" <"$TMP/listed"); do
		touch "$name/entry" || fail "$(<"$MNT/errors")"
		rm "$name/entry"
	done
}

# Whole functions only: no padding, fragment or part, and no label of the kernel's layout.
check_the_kernel_accepts_what_is_listed_and_little_else() {
	local address name text number=0 accepted=0 unlisted=() is_listed
	text=$(awk '$3 == "_stext" { print $1; exit }' /proc/kallsyms)
	awk 'NF == 3 && $2 ~ /[tTW]/ && $3 !~ /^__pfx_|\.cold|\.part|_text_(start|end)$/ {
		name = $3; sub(/\..*/, "", name); address[name] = $1; copies[name]++
	} END {
		while ((getline name < ARGV[2]) > 0) listed[name] = 1
		for (name in copies) if (copies[name] == 1) print address[name], name, name in listed
	} BEGIN { ARGC = 2 }' /proc/kallsyms "$TMP/listed" | sample $((20 * SAMPLE)) >"$TMP/offered"

	while read -r address name is_listed; do
		if echo "p:listing/f$((++number)) _stext+$((0x$address - 0x$text))" 2>/dev/null >>"$TRACEFS/kprobe_events"; then
			echo "-:listing/f$number" >>"$TRACEFS/kprobe_events"
			accepted=$((accepted + 1))
			((is_listed)) || unlisted+=("$name")
		elif ((is_listed)); then
			assert grep -q "^inlined .*[0-9a-f]$" "$name/info"
		fi
	done <"$TMP/offered"
	dmesg --clear # of its notes on each notrace function
	assert test "$accepted" -ge $((10 * SAMPLE))
	((${#unlisted[@]} * 100 <= accepted)) || fail "of $accepted accepted, not listed: ${unlisted[*]}"
}

# our_sites PROBE: its kprobes in the form of perf_sites, with the locations that its program reads.
our_sites() {
	awk -f "$CHECKOUT/tests/lib/locations.awk" "$1/info" "$1/program"
}

# Where the two may differ, and why:
# - perf does not know what the kernel refuses.
# - perf probes every address of a line, so it fires several times a run; ours are among its.
# - perf takes a .part for a second entry.
# - we also have the copies in modules, and those that only the line table shows.
# - perf takes a value that is a register plus N for a load from there; we fetch the register.
# - we read a string through its pointer, which is still in our expression.
compare_with_perf() {
	local probe=$1 theirs=$2 ours place locations location site shared=0
	if ! mkdir "$probe" 2>/dev/null; then
		assert_match "$(tail -n1 "$MNT/errors")" 'EPERM.*(notrace|blacklist|init code|jump label)'
		return
	fi
	ours=$(our_sites "$probe")
	while read -r place locations; do
		if ! site=$(awk -v place="$place" '$1 == place { print; found = 1 } END { exit !found }' <<<"$ours"); then
			[[ $probe == */line/* || $place == *.part.* || $(<"${probe%%/*}/info") == *notrace* ]] ||
				fail "$probe: perf has $place, and we have: $ours"
			continue
		fi
		shared=$((shared + 1))
		for location in $locations; do
			[[ $location != [%+-]* || $site == *"$location"* || $site == *" $(tr -d ')' <<<"${location#*(}") "* ]] ||
				fail "$probe: perf reads $location at $place, and we have: $site"
		done
	done <<<"$theirs"
	((shared)) || fail "$probe: perf has $theirs, and we have: $ours"
	rmdir "$probe"
	compared=$((compared + 1))
}

check_sites_and_locations_agree_with_perf() {
	local oracle probe probes compared=0
	oracle=$BUILT/perf-vmlinux-$(uname -r)
	mapfile -t probes < <(cut -d' ' -f1 "$oracle" | uniq)
	for probe in "${probes[@]}"; do
		compare_with_perf "$probe" "$(awk -v probe="$probe" '$1 == probe' "$oracle" | cut -d' ' -f2-)"
	done
	assert test "$compared" -ge $((SAMPLE / 3))
}

test_the_listing_is_true() {
	read -r SEED SAMPLE <"$BUILT/sample"
	mount_probefs
	cd "$MNT/kernel" || return
	ls -U >"$TMP/listed"
	assert grep -qx file_start_write "$TMP/listed"
	check_what_is_listed_installs
	check_the_kernel_accepts_what_is_listed_and_little_else
	check_sites_and_locations_agree_with_perf
}
