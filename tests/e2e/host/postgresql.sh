# The manual's recipe for slow queries, on Debian's PostgreSQL.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	fixture postgresql unpack postgresql-15 postgresql-client-15
}

# start_server: as nobody, on a socket in $TMP. The checkout may be closed to that user.
start_server() {
	local as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	mkdir data
	cp -a "$FIXTURES/postgresql" root
	chmod o+x "$TMP" "$TMP/.."
	chown nobody data
	export postgres=$TMP/root/usr/lib/postgresql/15/bin/postgres
	export PATH=${postgres%/*}:$PATH PGHOST=$TMP/data PGUSER=nobody PGDATABASE=postgres LC_ALL=C
	"${as_nobody[@]}" initdb --no-sync --auth=trust data >initdb.log
	"${as_nobody[@]}" postgres -D data -k "$PGHOST" -h '' -F -c jit=off &>server.log &
	server=$!
	wait_until pg_isready -q
}

test_the_slowest_queries() {
	local server long
	printf -v long "select pg_sleep(2), '%s'" "$(head -c 10218 /dev/zero | tr '\0' x)"
	assert_eq "${#long}" 10240
	start_server
	mount_probefs

	follow_recipe docs/measuring.md 'Which PostgreSQL queries are the slowest?'
	assert_lines "$(jq -c '[.key.query, .count]' summary.json)" "[\"${long:0:4096}...\",1]" \
		'["select 1",2]'
	assert test "$(value_of hist max)" -ge 2000000000
	assert_eq "$(value_of stats unpaired) $(value_of stats lost)" '0 0'

	cd "$TMP" || exit
	kill -INT "$server"
	assert_exits "$server" 0
}
