# Debian's kernels with their debug files, unpacked into a cache and never installed.

KERNEL_CACHE=${KERNEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probefs-kernels}

# fetch_kernel METAPACKAGE: sets $RELEASE, and $KERNEL to the folder that holds its files.
fetch_kernel() {
	local package lock
	package=$(apt-cache "${APT_OPTIONS[@]}" depends "$1" | sed -n 's/^ *Depends: \(linux-image-\)/\1/p')
	if [[ -z $package ]]; then
		echo "apt does not know $1: run make deps, on Debian 12 with its security archive" >&2
		return 1
	fi
	RELEASE=${package#linux-image-}
	KERNEL=$KERNEL_CACHE/$1/$RELEASE
	mkdir -p "$KERNEL_CACHE"
	exec {lock}>"$KERNEL_CACHE/$1.lock"
	flock "$lock"
	[[ -d $KERNEL ]] || unpack_kernel "$package" "$KERNEL_CACHE/$1"
	exec {lock}>&-
}

# unpack_kernel PACKAGE FOLDER: replaces the folder's older release; the last step makes it visible.
unpack_kernel() {
	local archive partial=$2/partial
	echo "downloading $1 and its debug files into $2" >&2
	rm -rf "$2"
	mkdir -p "$partial"
	(cd "$partial" && apt-get -qq "${APT_OPTIONS[@]}" -o APT::Sandbox::User=root download "$1" "$1-dbg")
	for archive in "$partial"/*.deb; do
		dpkg-deb --extract "$archive" "$partial"
		rm "$archive"
	done
	depmod --basedir "$partial" "$RELEASE"
	mv "$partial" "$KERNEL"
}
