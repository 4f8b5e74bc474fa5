# Processes that started before overlayfs copied their program up.
source "$CHECKOUT/tests/lib/threads.sh"

fixtures() {
	build_threads
}

setup() {
	# A guest's root is an overlay, which cannot be another's upper layer.
	mount -t tmpfs layers "$TMP"
	cd "$TMP" || return
	mkdir lower upper work merged
	cp "$THREADS" lower
	mount -t overlay merged -o "lowerdir=$TMP/lower,upperdir=$TMP/upper,workdir=$TMP/work" merged
	mount_probefs
}

test_a_process_is_probed_in_the_file_that_it_maps_or_not_at_all() {
	local tick copy=$MNT/bin$TMP/merged/threads/tick/entry original=$MNT/bin$TMP/lower/threads/tick/entry
	start_calls merged/threads
	tick=$MNT/pid/$PID/exe/tick
	mkdir "$tick/entry"
	chmod 775 merged/threads

	assert_refused EOPNOTSUPP mkdir "$tick/entry@late"
	assert_contains "$REFUSAL" "copied $TMP/merged/threads up since process $PID mapped it" lowerdir
	assert_refused EOPNOTSUPP put "$tick/entry/filter" 'n > 1'
	mkdir "$copy" "$original"
	assert_refused EOPNOTSUPP put "$copy/scope" "pid $PID"
	echo "pid $PID" >"$original/scope"
	echo 0 >"$tick/entry/enable"
	echo 1 >"$tick/entry/enable"
	tell tick 1 tick 2
	assert_lines "$(fields "$tick/entry/log")" n=1 n=2
	assert_lines "$(fields "$original/log")" n=1 n=2
	stop_calls

	start_calls merged/threads
	mkdir "$MNT/pid/$PID/exe/tick/entry"
	tell tick 3
	assert_eq "$(fields "$MNT/pid/$PID/exe/tick/entry/log")" n=3
}
