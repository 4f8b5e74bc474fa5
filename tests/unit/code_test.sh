source "$CHECKOUT/tests/lib/sites.sh"

# disassemble FILE: a line for each instruction, with its address, its bytes and its text.
disassemble() {
	objdump -d -j .text --insn-width=16 "$1" |
		sed -nE '/\(bad\)|\.byte|\tfwait|\t9b /! s/^ *([0-9a-f]+):\t([0-9a-f ]+)\t/\1;\2;/p' >"$OUT"
}

fixtures() {
	fixture sites/x86-64.txt disassemble "$(gcc -print-file-name=libc.so.6)"
	fixture sites/i386.txt disassemble "$(gcc -m32 -print-file-name=libc.so.6)"
}
