# What the machine that runs a test calls things.

case $HOSTTYPE in
x86_64) ARG1=%di ARG2=%si ARG3=%dx COUNTER=%ip SYSCALL=__x64_sys PAGE_FAULT=exc_page_fault ;;
aarch64) ARG1=%x0 ARG2=%x1 ARG3=%x2 COUNTER=%pc SYSCALL=__arm64_sys PAGE_FAULT=do_page_fault ;;
powerpc64le) ARG1=%gpr3 ARG2=%gpr4 ARG3=%gpr5 COUNTER=%nip SYSCALL=sys PAGE_FAULT=do_page_fault ;;
esac
export ARG1 ARG2 ARG3 COUNTER SYSCALL PAGE_FAULT

# kernel_name NEW OLD: what the running kernel calls a function that has been renamed.
kernel_name() {
	if grep -q " $1\$" /proc/kallsyms; then echo "$1"; else echo "$2"; fi
}
