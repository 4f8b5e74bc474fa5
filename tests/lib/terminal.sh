# A bash in an 80-column tmux, as a user has it.

source "$CHECKOUT/tests/lib/test.sh"

terminal() {
	tmux -S "$TMP/tmux" -f /dev/null "$@"
}

# open_terminal FOLDER
open_terminal() {
	trap 'terminal kill-server' EXIT
	terminal new-session -d -x 80 -y 24 -c "$1" "PS1='# ' HISTFILE= INPUTRC=/dev/null exec bash --norc"
	wait_for_screen '#'
}

shows() {
	[[ $(terminal capture-pane -pJ) == *"$1"* ]]
}

# wait_for_screen TEXT
wait_for_screen() {
	eventually shows "$1" || fail "expected '$1' on the screen: $(terminal capture-pane -p)"
}
