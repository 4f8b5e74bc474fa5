# Follows docs/tutorial.md from its mount to its answer, in one shell.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	build_shop
}

# The page's command, with the program under test.
probefs() {
	MNT=$1
	mount_probefs
}

test_the_tutorial() {
	hide_debug_files
	cp "$FIXTURES/manual/shop" /tmp/shop
	check_examples docs/tutorial.md 9 check_step
	wait_for_daemon
	rm /tmp/shop
	rmdir /probe
}
