source "$CHECKOUT/tests/lib/test.sh"

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -o "$OUT" "$1"
}

strip_copy() {
	strip -o "$OUT" "$1"
}

fixtures() {
	fixture sites/go-table build_go sites/inlined.go
	fixture sites/go-table-stripped strip_copy "$FIXTURES/sites/go-table"
}
