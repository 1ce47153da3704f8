# Completes reins and reinsd. It needs bash-completion.

# Offers those of the lines on standard input that fit. Unlike `compgen -W`, it expands none.
_reins_offer() {
	local word
	while read -r word; do
		[[ $word != "$cur"* ]] || COMPREPLY+=("$word")
	done
}

# _reins_field KEY ARGUMENT...: that field of each line of a command's JSON, if it is a plain word.
_reins_field() {
	_reins_offer < <(reins "${@:2}" --json 2>/dev/null |
		sed -En "s/.*[{,]\"$1\":(\"([[:alnum:]._-]+)\"|([0-9]+)).*/\\2\\3/p")
}

# _reins_value PLACEHOLDER|CHOICES
_reins_value() {
	case $1 in
	RUN) _reins_field run ps --all && _reins_field agent ps --all ;;
	POLICY) _reins_field name packs && _filedir '@(yaml|yml|json)' ;;
	DIR) _filedir -d ;;
	FILE | PATH | PROGRAM | TARGET) _filedir ;;
	USER) _reins_offer < <(compgen -u) ;;
	[[:lower:]]*) _reins_offer <<<"${1//|/$'\n'}" ;;
	esac
}

_reins_operand() {
	case $command:$1 in
	packs:NAME) _reins_field name packs ;;
	*:ID) _reins_field id pending ;;
	*) _reins_value "$1" ;;
	esac
}

# Each option maps to its value, which starts with '=' if it is optional.
_reins_grammar() {
	case $command in
@bash_cases
	esac
}

_reins() {
	local cur prev words cword split command=reinsd first=1 i count=0 operands=() takes_command=0
	local -A options=([--help]='')
	local commands=(
@bash_commands
	)
	_init_completion -s || return
	if [[ ${1##*/} != reinsd ]]; then
		if ((cword == 1)); then
			_reins_offer < <(printf '%s\n' "${commands[@]}" --help --version)
			return
		fi
		command=${words[1]} first=2
	fi
	_reins_grammar
	for ((i = 1; takes_command && i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		_command_offset $((i + 1))
		return
	done
	if [[ $prev == -* && ${options[$prev]-} ]] && [[ $split == true || ${options[$prev]} != =* ]]; then
		_reins_value "${options[$prev]#=}"
	elif [[ $cur == -* ]]; then
		_reins_offer < <(printf '%s\n' "${!options[@]}")
	else
		for ((i = first; i < cword; i++)); do
			if [[ ${words[i]} != -* ]]; then
				count=$((count + 1))
			elif [[ ${options[${words[i]}]-} == [!=]* ]]; then
				i=$((i + 1))
			fi
		done
		if ((count < ${#operands[@]})); then
			_reins_operand "${operands[count]%...}"
		elif [[ ${operands[*]} == *... ]]; then
			_reins_operand "${operands[-1]%...}"
		fi
	fi
}

complete -F _reins reins reinsd
