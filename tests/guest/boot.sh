# Booting $KERNEL on the machine that a file of tests/guest/machines describes, working in $work.
# shellcheck disable=SC2154 # set by tests/guest/run

MEMORY=3G

# share_virtiofs: offers this machine's files; the guest mounts them read-only.
share_virtiofs() {
	/usr/lib/qemu/virtiofsd --socket-path="$work/share" --rlimit-nofile=0 \
		-o source=/,cache=always,sandbox=chroot,log_level=err &
	children+=($!)
	PATIENCE=10 eventually test -S "$work/share"
	share_modules=(virtio_pci virtiofs)
	share_mount='-t virtiofs -o ro'
	share_devices=(
		-object "memory-backend-memfd,id=memory,size=$MEMORY,share=on" -machine memory-backend=memory
		-chardev "socket,id=share,path=$work/share" -device "vhost-user-fs-pci,chardev=share,tag=host"
	)
}

# share_9p: the same, more slowly.
share_9p() {
	share_modules=(virtio_pci 9pnet_virtio 9p)
	share_mount='-t 9p -o ro,trans=virtio,cache=loose,msize=512000'
	share_devices=(-virtfs "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap")
}

# qemu SECONDS KERNEL_OPTIONS QEMU_OPTION...: becomes QEMU, with the console on standard output.
qemu() {
	exec timeout --foreground -k 1 "$1" "${QEMU[@]}" -nodefaults -no-reboot -display none -nic none \
		-smp 2 -m "$MEMORY" -serial stdio -kernel "$KERNEL/boot/$IMAGE-$RELEASE" \
		-append "console=$CONSOLE panic=-1 $2" "${@:3}" </dev/null
}

# Under some hypervisors /dev/kvm opens, yet a guest hangs or crawls. So ask for proof: a kernel
# with no root file system gets as far as saying so. The first guest of a run tries for all.
kvm_works() {
	local trial=$RUN/kvm-${QEMU[0]}
	[[ -w /dev/kvm ]] || return
	{
		flock 9
		[[ -e $trial ]] || (qemu 4 quiet -accel kvm -cpu host) &>"$trial"
	} 9>"$trial.lock"
	grep -q 'Unable to mount root' "$trial"
}

# make_initrd [FILE TESTS]...: busybox, the modules that reach the share, and the job.
make_initrd() {
	local module count=100 tree=$work/initrd
	mkdir -p "$tree"/{bin,modules}
	cp "$ROOT/bin/busybox" "$tree/bin/"
	cp "$CHECKOUT/tests/guest/init" "$tree/"
	modprobe --dirname "$KERNEL" --set-version "$RELEASE" --show-depends --all \
		"${share_modules[@]}" overlay fuse >"$work/modules"
	while read -r module; do
		xz -dcf "$module" >"$tree/modules/$count.ko"
		count=$((count + 1))
	done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' "$work/modules")
	{
		printf 'export %s\n' "ROOT=${ROOT@Q}" "KERNEL=${KERNEL@Q}" "SHARE_MOUNT=${share_mount@Q}" \
			"CHECKOUT=${CHECKOUT@Q}" "BUILD=${BUILD@Q}" "PROBEFS=${PROBEFS@Q}" \
			"FIXTURES=${FIXTURES@Q}" "GUEST=${GUEST@Q}" "CASE=${CASE@Q}" "WITHOUT=${WITHOUT@Q}" \
			"FULL=${FULL:+1}"
		echo "set -- ${*@Q}"
	} >"$tree/job"
	(cd "$tree" && find . | cpio --quiet --create --format=newc >"$work/initrd.cpio")
}

# boot [FILE TESTS]...: runs the tests in one boot and prints the console.
boot() {
	# With a thread for each CPU, QEMU 7.2 now and then runs a breakpoint that the kernel has just
	# patched away, and the guest panics.
	local accelerator=(-accel "tcg,thread=single" -cpu "$EMULATED_CPU")
	! kvm_works || accelerator=(-accel kvm -cpu host)
	"share_$SHARE"
	make_initrd "$@"
	# On a busy host the timer's first ticks can come so late that the kernel's check of it panics.
	qemu 14400 'loglevel=1 mitigations=off no_timer_check' "${accelerator[@]}" "${share_devices[@]}" \
		-initrd "$work/initrd.cpio" &
	children+=($!)
	wait $!
}
