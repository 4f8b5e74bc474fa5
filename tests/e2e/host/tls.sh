# The manual's recipe for the plain text of TLS, on copies of Debian's openssl and its library.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

test_the_plain_text_of_a_connection() {
	local port server
	cp /usr/bin/openssl "$(ldd /usr/bin/openssl | awk '/libssl/ { print $3 }')" .
	export libssl=$TMP/libssl.so.3 LD_LIBRARY_PATH=$TMP PATH=$TMP:$PATH
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key -out certificate 2>/dev/null
	openssl s_server -accept 127.0.0.1:0 -key key -cert certificate -rev -naccept 1 >server.log 2>/dev/null &
	server=$!
	wait_until grep -q '^ACCEPT .*:[0-9]' server.log
	# shellcheck disable=SC2034 # for the recipe
	port=$(sed -n 's/^ACCEPT .*://p' server.log)
	hide_debug_files
	mount_probefs
	follow_recipe docs/snooping.md 'What goes through a TLS connection?'
	assert_exits "$server" 0
}
