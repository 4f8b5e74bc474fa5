# shellcheck disable=SC2034 # read by tests/guest/run

# The guest's user space: it needs bash, coreutils, util-linux and a static busybox.
ROOT=/
# Options that make apt choose this machine's packages.
APT_OPTIONS=()
# The kernel's file in boot/, before its release.
IMAGE=vmlinuz
CONSOLE=ttyS0
QEMU=(qemu-system-x86_64)
EMULATED_CPU=qemu64
# How this machine's files reach the guest: a share_* function of tests/guest/boot.sh.
SHARE=virtiofs
