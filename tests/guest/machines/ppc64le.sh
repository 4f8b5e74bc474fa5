# shellcheck disable=SC2034 # read by tests/guest/run; x86_64.sh explains each

foreign_debian ppc64el
IMAGE=vmlinux
CONSOLE=hvc0
# x-vof replaces the firmware, which takes longer to start than the kernel. The emulator has no
# defences against speculation, and warns of each one that is not turned off.
QEMU=(qemu-system-ppc64 -machine "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off")
EMULATED_CPU=power9
# virtiofsd does not translate the flags of open(2), which this machine numbers differently.
SHARE=9p
