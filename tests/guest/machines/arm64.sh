# shellcheck disable=SC2034 # read by tests/guest/run; x86_64.sh explains each

foreign_debian arm64
IMAGE=vmlinuz
CONSOLE=ttyAMA0
QEMU=(qemu-system-aarch64 -machine virt)
# BTI and pointer authentication, with a cipher that is cheap to emulate.
EMULATED_CPU=max,pauth-impdef=on,sve=off
SHARE=virtiofs
