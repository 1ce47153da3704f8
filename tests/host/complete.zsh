#!/usr/bin/zsh -f
# Prints what zsh offers at the end of a line: complete.zsh SHARE LINE
zmodload zsh/zpty
export SHARE=$1 OFFERS=$PWD/offers
: >$OFFERS

# Completion works only at a prompt. There, compadd tells what it would add.
cat >setup.zsh <<'SETUP'
fpath=($SHARE $fpath)
autoload compinit && compinit -u -d $PWD/zcompdump
compadd() {
	local -a found
	if ((! ${@[(I)-[ADO]]})); then
		builtin compadd -O found "$@"
		print -rl -- $found >>$OFFERS
	fi
	builtin compadd "$@"
}
comppostfuncs=(exit)
SETUP
zpty shell TERM=dumb zsh -f -i
zpty -w shell source setup.zsh
zpty -w -n shell $2$'\t'
zpty -r shell >/dev/null
cat $OFFERS
