# Writes a C program that says what each of some random expressions comes to, for several inputs.

OPERANDS=(v-\>{s8,u8,s16,u16,s32,u32,s64,u64,flag,bits,ubits} small wide 'v->row[small & 3]' '*v->row')
LITERALS=(0 1 2 3 7 31 33 255 017 0x80000000 2147483648 5u 9l 3ull 0xffffffffffffffff)
CASTS=(char '_Bool' {signed,unsigned}\ char {,unsigned\ }{short,int,long,long\ long} uint16_t int32_t)
UNARY=(- '~' '!' +)
# Each with its precedence.
BINARY=('8 *' '8 /' '8 %' '7 +' '7 -' '7 +' '7 -' '6 <<' '6 >>' '5 <' '5 >' '5 <=' '5 >=' '4 ==' '4 !='
	'3 &' '2 ^' '1 |')
TIGHTEST=9

# Bash's own generator differs between its versions.
pick() {
	SEED=$(((SEED * 1103515245 + 12345) % 2147483648))
	set -- "${@:SEED / 65536 % $# + 1:1}"
	PICKED=$1
}

# operand LEAVES PRECEDENCE: an expression, in parentheses only if it binds less tightly.
operand() {
	expression "$1"
	((BINDS >= $2)) || TEXT="($TEXT)"
}

# expression LEAVES: sets TEXT and its precedence BINDS. CHECKED is the same for C alone: it notes
# what is undefined, and does not trap.
expression() {
	local op binds text checked
	pick plain plain plain unary cast
	if [[ $PICKED != plain ]]; then
		if [[ $PICKED == cast ]]; then
			pick "${CASTS[@]}"
			op="($PICKED)"
		else
			pick "${UNARY[@]}"
			op=$PICKED
		fi
		operand "$1" $TIGHTEST
		TEXT="$op $TEXT" CHECKED="($op $CHECKED)" BINDS=$TIGHTEST
	elif (($1 == 1)); then
		pick "${OPERANDS[@]}" "${OPERANDS[@]}" "${LITERALS[@]}"
		TEXT=$PICKED CHECKED="($PICKED)" BINDS=$TIGHTEST
	else
		pick "${BINARY[@]}"
		binds=${PICKED% *} op=${PICKED#* }
		operand $(($1 / 2)) "$binds"
		text=$TEXT checked=$CHECKED
		operand $(($1 - $1 / 2)) $((binds + 1))
		TEXT="$text $op $TEXT" BINDS=$binds
		case $op in
		/ | %) CHECKED="DIVIDE($checked, $op, $CHECKED)" ;;
		'<<' | '>>') CHECKED="SHIFT($checked, $op, $CHECKED)" ;;
		*) CHECKED="($checked $op $CHECKED)" ;;
		esac
	fi
}

# write_expressions SEED COUNT: the lines for values/arithmetic.c, and on descriptor 3 the args.
write_expressions() {
	local SEED=$1 PICKED TEXT CHECKED BINDS i
	for ((i = 0; i < $2; i++)); do
		expression $((2 + i % 4))
		echo "SHOW($i, $TEXT, $CHECKED);"
		echo "e$i=($TEXT)" >&3
	done
}
