# Installing and packaging. All that is installed lands in overlays that end with the test.
# needs: tools
# timeout: 400
source "$CHECKOUT/tests/lib/test.sh"

VERSION=$(sed -n 's/.*VERSION "\(.*\)"/\1/p' "$CHECKOUT/fs/version.h")

setup() {
	local folder
	mkdir layers
	mount -t tmpfs layers layers
	for folder in usr etc var; do
		mkdir layers/{upper,work}-"$folder"
		mount -t overlay overlay "/$folder" \
			-o "lowerdir=/$folder,upperdir=$TMP/layers/upper-$folder,workdir=$TMP/layers/work-$folder"
	done
	# Without /run/systemd, a package's scripts cannot reach this machine's services.
	mount -t tmpfs run /run
	export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
	trap 'umount --lazy "$TMP/layers"' EXIT
}

# step COMMAND...: its output is shown if it fails.
step() {
	"$@" &>"$TMP/step.log" || fail "$* failed:"$'\n'"$(tail -n 40 "$TMP/step.log")"
}

# make_built ARGUMENT...: with the program that is under test.
make_built() {
	step make -C "$CHECKOUT" O="$BUILD" -o "$BUILD/probefs" "$@"
}

# make_quickly ARGUMENT...
make_quickly() {
	step make -j"$(nproc)" O=build CFLAGS=-O0 "$@"
}

# Until the test ends, as the check for leaks is a program in there.
hide_checkout() {
	mount -t tmpfs hidden "$BUILD"
	mount -t tmpfs hidden "$CHECKOUT"
	trap 'umount --lazy "$CHECKOUT" "$BUILD" "$TMP/layers"' EXIT
}

# probe_the_shop SOURCES: with the installed program, mounted as any filesystem is.
probe_the_shop() {
	local probe=$MNT/bin$TMP/shop/charge/entry
	step "$CC" -O2 -g -o "$TMP/shop" "$1/contrib/demo/shop.c"
	assert_eq "$(probefs --version)" "probefs $VERSION"
	step mount -t fuse.probefs probefs "$MNT"
	watch_mount
	mkdir "$probe"
	"$TMP/shop"
	assert_lines "$(fields "$probe/log")" 'item="coffee" cents=640 payment=CASH' \
		'item="bagel" cents=250 payment=CARD' 'item="coffee" cents=320 payment=CARD' \
		'item="cake" cents=0 payment=CASH'
	assert_contains "$(probefs-state save "$MNT")" charge/entry
	unmount_probefs
}

test_install_and_uninstall_honour_prefix_and_destdir() {
	local page expected=(lib/systemd/system/probe.mount:644 sbin/probefs{,-metrics,-state,-trace}:755
		share/man/man8/probefs.8:644 share/probefs/completion.bash:644)
	for page in "$CHECKOUT"/docs/*.md; do
		expected+=("share/doc/probefs/${page##*/}:644")
	done
	make_built install DESTDIR="$TMP/staged here" PREFIX=/opt/tracing
	assert_eq "$(find 'staged here' -type f -printf '%P:%m\n' | sort)" \
		"$(printf 'opt/tracing/%s\n' "${expected[@]}" | sort)"
	assert_silent find layers/upper-* -type f
	: >'staged here/opt/tracing/sbin/probefs-mine'
	make_built uninstall DESTDIR="$TMP/staged here" PREFIX=/opt/tracing
	assert_eq "$(find 'staged here' -type f -printf '%P\n')" opt/tracing/sbin/probefs-mine
}

# The Debian package is built from the tarball alone. Here the tarball, once it has proved to hold the
# same sources as the clone, is spared compiling them a third time.
test_a_clone_and_the_tarball_build_install_and_probe() {
	# Of the files as they are now, committed or not, but for those that git ignores.
	local git=(git --git-dir="$TMP/origin.git" --work-tree="$CHECKOUT" -c user.name=test -c user.email=test)
	local part unpacked=probefs-$VERSION
	step git init --bare origin.git
	step "${git[@]}" add --all
	step "${git[@]}" commit --message=Snapshot
	step make -C "$CHECKOUT" O="$TMP" dist
	hide_checkout

	step git clone "file://$TMP/origin.git" clone
	make_quickly -C clone install
	assert_eq "$(command -v probefs)" /usr/local/sbin/probefs
	probe_the_shop clone
	make_quickly -C clone uninstall
	hash -r

	assert_eq "$(tar -tf "$unpacked.tar.gz" | cut -d/ -f1 | uniq)" "$unpacked"
	step tar -xf "$unpacked.tar.gz"
	for part in Makefile arch fs resolver; do
		assert_silent diff -r "clone/$part" "$unpacked/$part"
	done
	rm clone/build/probefs
	mv clone/build "$unpacked"
	rm -r clone
	make_quickly -C "$unpacked" install PREFIX=/usr
	assert_eq "$(command -v probefs)" /usr/sbin/probefs
	probe_the_shop "$unpacked"
}

test_the_debian_package_builds_installs_and_probes() {
	local package
	DEB_BUILD_OPTIONS="noopt nostrip parallel=$(nproc)" DEB_CFLAGS_STRIP=-g \
		step make -C "$CHECKOUT" O="$TMP" deb
	package=probefs_${VERSION}_$(dpkg --print-architecture).deb
	assert_contains " $(dpkg-deb --field "$package" Depends)" ' fuse3' ' libfuse3-3 ' ' libdw1 ' \
		' libelf1 ' ' libglib2.0-0 ' ' libtraceevent1 ' ' libbpf1 ' ' liblzma5 '
	hide_checkout
	step dpkg --no-triggers --install "$package"
	assert_contains "$(bash -c 'source /usr/share/bash-completion/bash_completion; complete -p cd')" _probefs
	assert test -f /usr/share/man/man8/probefs.8.gz
	assert_eq "$(systemctl --root=/ is-enabled probe.mount)" disabled
	probe_the_shop "deb/probefs-$VERSION"
	step dpkg --no-triggers --purge probefs
	refute test -e /usr/sbin/probefs
}

test_the_fstab_line_of_the_manual_page() {
	make_built install
	sed -n "s,^probefs /probe ,probefs $MNT ,p" "$CHECKOUT/docs/probefs.8" >/etc/fstab.new
	mv /etc/fstab.new /etc/fstab
	step mount "$MNT"
	watch_mount
	assert_eq "$(value_of "$MNT/status" history)" $((64 << 20))
	step mount --all
	assert_eq "$(findmnt -rno SOURCE,FSTYPE "$MNT")" 'probefs fuse.probefs'
	unmount_probefs
	assert_contains "$(refute mount -o nonesuch "$MNT" 2>&1)" 'no option nonesuch'
}

test_the_systemd_unit() {
	local unit=/usr/local/lib/systemd/system/probe.mount What Type Options
	make_built install
	assert_silent systemd-analyze verify --man=no "$unit"
	step systemctl --root=/ enable probe.mount
	assert test -L /etc/systemd/system/multi-user.target.wants/probe.mount
	# What systemd runs to start and to stop it.
	eval "$(grep -E '^(What|Type|Options)=' "$unit")"
	step env -i mount "$What" "$MNT" -t "$Type" -o "$Options"
	watch_mount
	cat "$MNT/events" &
	wait_until is_reading $!
	step umount "$MNT" -c -l
	wait_for_daemon
}
