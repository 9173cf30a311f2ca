# Completion for unturn, which works out the candidates itself.
# shellcheck shell=bash

_unturn() {
	local words=() word lines current=${COMP_WORDS[COMP_CWORD]}
	# Bash splits --flag=value into three words.
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $word == = ]] || words+=("$word")
	done
	[[ $current != = ]] || current=
	mapfile -t lines < <("${COMP_WORDS[0]}" complete -- "${words[@]}" "$current" 2>/dev/null)

	COMPREPLY=()
	case ${lines[0]-} in
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	programs) mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
	esac
	for word in "${lines[@]:1}"; do
		COMPREPLY+=("${word%%$'\t'*}")
	done
}

complete -F _unturn unturn
