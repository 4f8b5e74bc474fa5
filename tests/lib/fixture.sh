# Programs for tests to probe, built on the host and kept in $FIXTURES between runs.

# fixture NAME COMPILER ARGUMENT...   runs COMPILER ARGUMENT... -o $FIXTURES/NAME
# fixture NAME FUNCTION ARGUMENT...   runs the shell function, which must make $OUT
#
# Either runs in tests/fixtures, and only if the command, the function, a file that is among the
# arguments or a header beside such a file has changed. Files that a program needs beside it, such as
# its .dwo files, go in the folder $OUT.d.
fixture() {
	local OUT=$FIXTURES/$1
	shift
	if [[ -v GUEST ]]; then
		[[ -e $OUT ]] || fail "$OUT was not built: a guest's fixtures belong in fixtures()"
	else
		[[ -d ${OUT%/*} ]] || mkdir -p "${OUT%/*}"
		# Files have their fixtures built side by side, and share some.
		{
			flock 9
			update_fixture "$@"
		} 9>"$OUT.lock"
	fi
	[[ ! -v COPIES ]] || copy_fixture
}

# For a job of the host; see tests/lib/job.
copy_fixture() {
	local parts=("${OUT#"$FIXTURES"/}")
	[[ ! -e $OUT.d ]] || parts+=("${parts[0]}.d")
	(cd "$FIXTURES" && exec cp -a --parents "${parts[@]}" "$COPIES")
}

update_fixture() {
	local recipe
	recipe=$(cd "$SOURCES" && fixture_recipe "$@")
	[[ -e $OUT && -e $OUT.recipe && $(<"$OUT.recipe") == "$recipe" ]] && return
	rm -rf "$OUT" "$OUT.d" "$OUT.recipe"
	declare -F "$1" >/dev/null || set -- "$@" -o "$OUT"
	(
		cd "$SOURCES" || exit
		"$@"
	)
	[[ -e $OUT ]] || fail "$* did not make $OUT"
	echo "$recipe" >"$OUT.recipe"
}

fixture_recipe() {
	local argument inputs=()
	echo "$*"
	declare -f "$1" || true
	for argument; do
		[[ -e $argument ]] || continue
		inputs+=("$argument")
		mapfile -t -O ${#inputs[@]} inputs < <(compgen -G "$(dirname "$argument")/*.h" || true)
	done
	((${#inputs[@]} == 0)) || find "${inputs[@]}" -type f -exec cksum {} +
}

# line_of SOURCE TEXT: the number of the one line of tests/fixtures/SOURCE that holds TEXT.
line_of() {
	local found
	found=$(grep -nF -- "$2" "$SOURCES/$1") || fail "$1 has no line with '$2'"
	[[ $found != *$'\n'* ]] || fail "$1 has several lines with '$2'"
	echo "${found%%:*}"
}

# has FEATURE: for a part of a test that only some machines can run; see docs/platforms.md.
has() {
	[[ " ${WITHOUT:-} " != *" $1 "* ]]
}

# use_aslr: for a test whose result depends on where programs are loaded. The host always has it.
use_aslr() {
	[[ ! -v GUEST ]] || echo 2 >/proc/sys/kernel/randomize_va_space
}

# unpack PACKAGE...: a fixture's function for Debian's packages. Installing would start a service.
unpack() {
	local package
	mkdir "$OUT.part" 2>/dev/null || rm -rf "${OUT:?}.part"/*
	(cd "$OUT.part" && apt-get -qq -o APT::Sandbox::User=root download "$@")
	for package in "$OUT.part"/*.deb; do
		dpkg-deb -x "$package" "$OUT.part"
		rm "$package"
	done
	mv "$OUT.part" "$OUT"
}
