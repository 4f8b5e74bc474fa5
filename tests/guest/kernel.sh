# Debian's kernels with their debug files, unpacked into a cache and never installed.

KERNEL_CACHE=${KERNEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probefs-kernels}

# fetch_kernel SUITE METAPACKAGE: sets $RELEASE, and $KERNEL to the folder that holds its files.
fetch_kernel() {
	local packages lock folder=$KERNEL_CACHE/$2
	[[ $1 == - ]] || folder+=-$1
	has kernel-dwarf || folder+=-bare
	mkdir -p "$KERNEL_CACHE"
	exec {lock}>"$folder.lock"
	flock "$lock"
	[[ $1 == - ]] || use_suite "$1" "$folder.apt"
	RELEASE=$(dependencies_of "$2" | sed -n 's/^linux-image-//p')
	if [[ -z $RELEASE ]]; then
		echo "apt does not know $2: run make deps, on Debian 12 with its security archive" >&2
		return 1
	fi
	KERNEL=$folder/$RELEASE
	if [[ ! -d $KERNEL ]]; then
		# A recent kernel's package is empty, and depends on the image and the modules.
		mapfile -t packages < <(dependencies_of "linux-image-$RELEASE" | grep -F -- "-$RELEASE")
		! has kernel-dwarf || packages+=("linux-image-$RELEASE-dbg")
		unpack_kernel "$folder" "linux-image-$RELEASE" "${packages[@]}"
	fi
	exec {lock}>&-
}

dependencies_of() {
	apt-cache "${APT_OPTIONS[@]}" depends "$1" | sed -n 's/^ *Depends: //p'
}

# use_suite SUITE FOLDER: has apt read that release from this machine's mirror, into lists of its own.
use_suite() {
	local mirror
	# shellcheck disable=SC2016 # apt expands it
	if ! read -r mirror < <(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'); then
		echo "apt knows no mirror of Debian to fetch $1 from: run make deps" >&2
		return 1
	fi
	mkdir -p "$2/lists/partial"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$2/sources.list"
	APT_OPTIONS+=(
		-o "Dir::Etc::SourceList=$2/sources.list" -o Dir::Etc::SourceParts=/dev/null -o APT::Sandbox::User=root
		-o "Dir::State::Lists=$2/lists" -o "Dir::Cache=$2" -o Dir::State::status=/dev/null
	)
	apt-get -qq "${APT_OPTIONS[@]}" update
}

# unpack_kernel FOLDER PACKAGE...: replaces the folder's older release; the last step makes it visible.
unpack_kernel() {
	local archive partial=$1/partial
	echo "downloading ${*:2} into $1" >&2
	rm -rf "$1"
	mkdir -p "$partial"/usr/lib/debug/{boot,lib/modules}
	ln -s usr/lib "$partial/lib"
	(cd "$partial" && apt-get -qq "${APT_OPTIONS[@]}" -o APT::Sandbox::User=root download "${@:2}")
	for archive in "$partial"/*.deb; do
		dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$partial"
		rm "$archive"
	done
	# A recent kernel's package leaves this to its scripts.
	[[ -d $partial/boot ]] || install -D "$partial/lib/modules/$RELEASE/vmlinuz" "$partial/boot/vmlinuz-$RELEASE"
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
