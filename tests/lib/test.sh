# What every end-to-end file sources. docs/testing.md describes it.

# The linter checks these on their own. Following them from every test file would double its time.
# shellcheck source=/dev/null
{
	source "$CHECKOUT/tests/lib/assert.sh"
	source "$CHECKOUT/tests/lib/fixture.sh"
	source "$CHECKOUT/tests/lib/mount.sh"
}
source "$CHECKOUT/tests/lib/spellings.sh"

export SOURCES=$CHECKOUT/tests/fixtures TRACEFS=/sys/kernel/tracing CC=${CC:-gcc}
export PROBEFS FIXTURES TMP MNT DAEMON OWNER REFUSAL
