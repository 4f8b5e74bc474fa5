# Completes paths in a probefs mount after a plainly typed : or @, at which bash splits words.
# Source it after bash-completion. Every other word goes to the completion that its command had.
# shellcheck shell=bash

declare -gA _probefs_others

# _probefs_path TYPED: sets $REPLY to the path that it means. Nothing in it is run.
_probefs_path() {
	local rest=${1/#\~\//\$HOME/} name
	REPLY=
	while [[ $rest =~ ^(\\(.?)|\$\{?([[:alpha:]_][[:alnum:]_]*)\}?|([^\\\$]+|\$))(.*) ]]; do
		name=${BASH_REMATCH[3]} rest=${BASH_REMATCH[5]}
		REPLY+=${BASH_REMATCH[2]}${name:+${!name-}}${BASH_REMATCH[4]}
	done
}

# _probefs_names TYPED TAIL COMMAND: bash replaces only TAIL, the end of the word.
_probefs_names() {
	local REPLY path head folder match
	[[ $1 == *"$2" && $1 != "$2" && $1 == *[:@]* && $1 != *[\'\"]* ]] || return
	_probefs_path "${1%"$2"}"
	head=$REPLY
	_probefs_path "$1"
	path=$REPLY folder=${REPLY%"${REPLY##*/}"}
	[[ $(findmnt -no FSTYPE -T "${folder:-.}" 2>/dev/null) == *fuse.probefs ]] || return

	COMPREPLY=()
	while IFS= read -r match; do
		printf -v REPLY %q "${match#"$head"}"
		[[ $match != "$head" ]] || REPLY=
		if [[ -d $match ]]; then
			COMPREPLY+=("$REPLY/")
		elif [[ $3 != cd && $3 != rmdir ]]; then
			COMPREPLY+=("$REPLY ")
		fi
	done < <(GLOBIGNORE='' && set +f && shopt -u failglob && shopt -s nullglob &&
		for match in "$path"*; do echo "$match"; done)
	compopt -o nospace
}

_probefs_complete() {
	local word='((\\.|[^[:space:]<>|;&()\\])*\\?)$'
	[[ ${COMP_LINE:0:COMP_POINT} =~ $word ]]
	_probefs_names "${BASH_REMATCH[1]}" "$2" "$1" && return
	if [[ ${_probefs_others[${1##*/}]-} ]]; then
		"${_probefs_others[${1##*/}]}" "$@"
	else
		compopt -o bashdefault -o default
	fi
}

_probefs_attach() {
	local command spec specs
	specs=$(complete -p "$@" 2>/dev/null)
	for command; do
		[[ $specs$'\n' == *" $command"$'\n'* ]] || complete -F _probefs_complete "$command"
	done
	while read -r spec; do
		[[ $spec =~ -F\ ([^ ]+)\ ([^ ]+)$ && ${BASH_REMATCH[1]} != _probefs_complete ]] || continue
		_probefs_others[${BASH_REMATCH[2]}]=${BASH_REMATCH[1]}
		eval "${spec% -F *} -F _probefs_complete ${BASH_REMATCH[2]}"
	done <<<"$specs"
}

_probefs_attach cat cd echo grep head less ls mkdir rm rmdir tail touch
