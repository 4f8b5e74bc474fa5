# Debian's kernels with their debug files, unpacked into a cache and never installed.

KERNEL_CACHE=${KERNEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probefs-kernels}

# fetch_kernel METAPACKAGE: sets $RELEASE, and $KERNEL to the folder that holds its files.
fetch_kernel() {
	local package lock folder=$KERNEL_CACHE/$1 kinds=('' -dbg)
	if [[ " ${WITHOUT:-} " == *' kernel-dwarf '* ]]; then
		folder+=-bare kinds=('')
	fi
	package=$(apt-cache "${APT_OPTIONS[@]}" depends "$1" | sed -n 's/^ *Depends: \(linux-image-\)/\1/p')
	if [[ -z $package ]]; then
		echo "apt does not know $1: run make deps, on Debian 12 with its security archive" >&2
		return 1
	fi
	RELEASE=${package#linux-image-}
	KERNEL=$folder/$RELEASE
	mkdir -p "$KERNEL_CACHE"
	exec {lock}>"$folder.lock"
	flock "$lock"
	[[ -d $KERNEL ]] || unpack_kernel "$folder" "${kinds[@]/#/$package}"
	exec {lock}>&-
}

# unpack_kernel FOLDER PACKAGE...: replaces the folder's older release; the last step makes it visible.
unpack_kernel() {
	local archive partial=$1/partial
	echo "downloading ${*:2} into $1" >&2
	rm -rf "$1"
	mkdir -p "$partial"/usr/lib/debug/{boot,lib/modules}
	(cd "$partial" && apt-get -qq "${APT_OPTIONS[@]}" -o APT::Sandbox::User=root download "${@:2}")
	for archive in "$partial"/*.deb; do
		dpkg-deb --extract "$archive" "$partial"
		rm "$archive"
	done
	depmod --basedir "$partial" "$RELEASE"
	mv "$partial" "$KERNEL"
}

# foreign_debian ARCHITECTURE: for a machine whose user space tests/guest/sysroot makes. apt gets
# lists of its own, so this machine's packages stay as they are.
# shellcheck disable=SC2034 # read by tests/guest/run
foreign_debian() {
	ROOT=$KERNEL_CACHE/$1/sysroot
	APT=$KERNEL_CACHE/$1/apt
	APT_OPTIONS=(
		-o "APT::Architecture=$1" -o "APT::Architectures=$1" -o APT::Sandbox::User=root
		-o "Dir::State::Lists=$APT/lists" -o "Dir::Cache=$APT/cache" -o "Dir::State::status=$APT/status"
	)
}
