# The kernel's listing and sites, against the kernel's own answers and against perf probe.
# SAMPLE (10) and SEED (1) choose the functions; `make test-listing` takes a large sample.
# timeout: 1500
source "$CHECKOUT/tests/lib/sites.sh"
source "$CHECKOUT/tests/guest/kernel.sh"

# sample COUNT: that many lines of the input, the same ones for the same seed.
sample() {
	awk -v seed="$SEED" 'BEGIN { srand(seed) } { print rand() "\t" $0 }' | sort | sed -n "1,$1p" | cut -f2-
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
	local vmlinux
	export SEED=${SEED:-1} SAMPLE=${SAMPLE:-10}
	mkdir -p "$BUILT"
	echo "$SEED $SAMPLE" >"$BUILT/sample"
	"$CHECKOUT/tests/guest/run"
	for vmlinux in "$KERNEL_CACHE"/*/*/usr/lib/debug/boot/vmlinux-*amd64; do
		fixture "sites/perf-${vmlinux##*/}" ask_perf "$vmlinux" "$SAMPLE" "seed=$SEED"
	done
}

setup() {
	read -r SEED SAMPLE <"$BUILT/sample"
	mount_probefs
	cd "$MNT/kernel" || return
}

test_what_is_listed_installs() {
	local name
	ls >"$TMP/listed"
	for name in $(sample $((2 * SAMPLE)) <"$TMP/listed"); do
		touch "$name/entry" || fail "$(<"$MNT/errors")"
		rm "$name/entry"
	done
}

# Whole functions only: no padding, fragment or part, and no label of the kernel's layout.
test_the_kernel_accepts_what_is_listed_and_little_else() {
	local address name text number=0 accepted=0 unlisted=() is_listed
	ls >"$TMP/listed"
	text=$(awk '$3 == "_stext" { print $1; exit }' /proc/kallsyms)
	awk 'NF == 3 && $2 ~ /[tTW]/ && $3 !~ /^__pfx_|\.cold|\.part|_text_(start|end)$/ {
		name = $3; sub(/\..*/, "", name); address[name] = $1; copies[name]++
	} END {
		while ((getline name < ARGV[2]) > 0) listed[name] = 1
		for (name in copies) if (copies[name] == 1) print address[name], name, name in listed
	} BEGIN { ARGC = 2 }' /proc/kallsyms "$TMP/listed" | sort -k2 | sample $((20 * SAMPLE)) >"$TMP/offered"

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

# The daemon's kprobes in the form of perf_sites.
our_sites() {
	sed -nE "s/ [^ =]+=([^ :]+)(:[^ ]*)?/ \1/g; s/^p:probefs_$OWNER[^ ]+ //p" "$TRACEFS/kprobe_events" |
		sed -E 's/^[^ +]+( |$)/&+0 /; s/ \+0 /+0 /'
}

test_sites_and_locations_agree_with_perf() {
	local oracle probe ours theirs place locations location compared=0
	oracle=$BUILT/perf-vmlinux-$(uname -r)
	for probe in $(cut -d' ' -f1 "$oracle" | uniq); do
		if ! mkdir "$probe" 2>/dev/null; then
			# perf does not know what the kernel refuses.
			assert_match "$(tail -n1 "$MNT/errors")" 'EPERM.*(notrace|blacklist|init code|jump label)'
			continue
		fi
		put "$probe/args" '$params'
		ours=$(our_sites)
		theirs=$(awk -v probe="$probe" '$1 == probe' "$oracle" | cut -d' ' -f2-)
		echo "== $probe"$'\n'"$ours"$'\n--\n'"$theirs"
		rmdir "$probe"
	done
	false
}
