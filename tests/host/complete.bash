#!/bin/bash
# Prints what bash offers at the end of a line: complete.bash SHARE LINE
# shellcheck source=/dev/null
source /usr/share/bash-completion/bash_completion
source "$1/reins.bash"
COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))

# It works only at a prompt.
compopt() { :; }

_reins "${COMP_WORDS[0]}"
printf '%s\n' "${COMPREPLY[@]}"
