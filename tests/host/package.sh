# shellcheck shell=bash
# What is installed, and that it keeps up with the programs. Nothing is installed on this machine.

SHARE=$BUILD/share

# make_here TARGET VARIABLE=VALUE...: never builds, since other tests use the programs.
make_here() {
	MAKEFLAGS='' make -s -C "$TOP" -o binaries -o shared-files BUILD="$BUILD" DESTDIR="$PWD/root" "$@"
}

commands() {
	reins --help | awk '/^  / { print $1 }'
}

# options_in FILE...: the long names in their tables for getopt.
options_in() {
	grep -ohE '"[a-z-]+", (no|required|optional)_argument' "$@" | sed -E 's/"(.*)".*/--\1/' | sort -u
}

# options_of COMMAND: those of all commands that this one takes, or takes as an abbreviation.
options_of() {
	local option
	for option in "${ALL_OPTIONS[@]}"; do
		[[ $(reins "$1" "$option" --help --help 2>&1 </dev/null) == *'unknown option'* ]] || echo "$option"
	done
}

page() {
	mandoc -Tascii -Owidth=1000 "$SHARE/$1" | sed 's/.\x08//g'
}

test_uninstall_removes_all_that_install_put_there() {
	make_here install-files PREFIX=/opt/r
	same "$(root/opt/r/bin/reins --version)" "$(reins --version)"
	same "$(find root -type f ! -path 'root/opt/r/*')" ''
	file_has root/opt/r/lib/systemd/system/reinsd.service $'\nExecStart=/opt/r/bin/reinsd\n'
	reins export --schema | cmp - root/opt/r/share/reins/proto/reins/v1/event.proto
	man -M "$PWD/root/opt/r/share/man" -w reins reinsd reins-policy reinsd.yaml reins-gateway
	put root/opt/r/bin/other
	make_here uninstall PREFIX=/opt/r
	same "$(find root -type f)" root/opt/r/bin/other
	exits 2 make_here install-files PREFIX=relative
	contains "$ERR" 'absolute path'
}

test_systemd_understands_each_line_of_the_unit() {
	sed "s|@BINDIR@|$BUILD|" "$TOP/packaging/reinsd.service.in" >reinsd.service
	exits 0 systemd-analyze verify --man=no ./reinsd.service
	lacks "$OUT$ERR" reinsd.service
}

test_the_package_depends_on_each_library_that_is_loaded() {
	local depends libraries owner
	depends=" $(dpkg-deb -f "$BUILD"/reins_*.deb Depends | tr , ' ') "
	mapfile -t libraries < <(strings -d "$BUILD"/reins{,d,-gateway} |
		grep -oE '\blib[[:alnum:]_+-]+\.so(\.[0-9]+)+' | sort -u)
	contains "${libraries[*]}" libgit2
	dpkg -S "${libraries[@]/#/*/$(gcc -print-multiarch)/}" >owners
	while IFS=: read -r owner _; do
		contains "$depends" " $owner "
	done <owners
}

# defences_of PROGRAM
defences_of() {
	local elf
	elf=$(readelf -W --segments --dynamic --dyn-syms "$1")
	[[ ! $elf =~ FLAGS_1[^$'\n']*PIE ]] || echo pie
	[[ $elf != *GNU_RELRO* ]] || echo relro
	[[ $elf != *BIND_NOW* ]] || echo now
	[[ ! $elf =~ GNU_STACK[^$'\n']*'RW ' ]] || echo noexecstack
	[[ $elf != *__stack_chk_fail* ]] || echo protector
	[[ $elf != *printf_chk* ]] || echo fortify
	[[ ! $(objdump --disassemble=main "$1") =~ endbr64|paciasp|bti ]] || echo branches
}

test_the_programs_are_hardened() {
	local program
	for program in reins reinsd reins-gateway; do
		same "$(defences_of "$BUILD/$program" | xargs)" 'pie relro now noexecstack protector fortify branches'
	done
	echo 'int main(void) { return 0; }' | gcc -xc - -o soft -no-pie -z norelro -z execstack -fcf-protection=none
	same "$(defences_of soft)" ''
}

test_the_man_pages_are_well_formed() {
	exits 0 mandoc -Tlint -Wwarning "$SHARE"/*.[158]
}

# completed SHELL WORD...: what it offers for the last word, sorted, on one line.
completed() {
	"$TOP/tests/host/complete.$1" "$SHARE" "${*:2}" | sort -u | xargs
}

test_each_option_is_in_the_manual_and_the_completions() {
	local command option manual part text parts
	mapfile -t ALL_OPTIONS < <(options_in "$TOP"/userspace/cli/*.[ch])
	manual=$(page reins.1)
	contains "$(options_of run)" --audit
	for command in $(commands); do
		contains "$manual" $'\n   reins '"$command"$'\n'
		part=${manual#*$'\n   reins '"$command"$'\n'}
		parts=("${part%%$'\n   reins '*}" "$(grep $'^\t'"$command)" "$SHARE/reins.bash")"
			"$(grep $'^\t'"$command)" "$SHARE/_reins")")
		for option in $(options_of "$command"); do
			for text in "${parts[@]}"; do
				[[ $text == *"$option"* ]] || fail "the help of '$command' lacks $option: $text"
			done
		done
	done
	for option in $(options_in "$TOP/userspace/daemon/main.c" | grep -vx -e --help -e --version); do
		contains "$(page reinsd.8)" "$option"
		contains "$(completed bash reinsd --)" "$option"
	done
}

test_each_key_is_in_the_manual() {
	local key manual
	manual=$(page reins-policy.5)
	for key in $(jq -r '.. | objects | .properties // {} | keys[]' "$TOP/packaging/policy.schema.json"); do
		grep -qw -- "$key" <<<"$manual" || fail "reins-policy(5) lacks $key"
	done
	manual=$(page reinsd.yaml.5)
	sed -zE 's/_words\[\] = \{([^}]*)\}/\x00\1\x00/g' "$TOP"/userspace/settings/{settings,destinations}.c |
		grep -zv ';' | grep -zoE '"[a-z_0-9]+"' | tr -d '"' | tr '\0' '\n' >keys
	file_has keys largest_file
	while read -r key; do
		grep -qw -- "$key" <<<"$manual" || fail "reinsd.yaml(5) lacks $key"
	done <keys
}

completes_in() {
	put mine.yaml notes.txt folder/file
	same "$(completed "$1" reins re)" 'reject release reload replay report resume'
	same "$(completed "$1" reins run --a)" --audit
	same "$(completed "$1" reins run -p postgres-)" 'postgres-readonly postgres-safe'
	same "$(completed "$1" reins run --name x --policy mi)" mine.yaml
	same "$(completed "$1" reins run --undo=fo)" folder
	same "$(completed "$1" reins run -- reins doc)" doctor
	same "$(completed "$1" reins export --format o)" 'ocsf otlp'
	same "$(completed "$1" reins hook install c)" 'claude codex'
	same "$(completed "$1" reins why -p default re)" 'read request'
	same "$(completed "$1" reins why read mine.yaml no)" notes.txt
	same "$(completed "$1" reinsd --st)" --state-dir
	# An agent may choose its own name.
	mkdir bin
	cat >bin/reins <<-'EOF'
		#!/bin/sh
		echo '{"run":"7f3a9c21","agent":"pi"}'
		echo '{"run":"5b00beef","agent":"$(touch ran)"}'
	EOF
	chmod +x bin/reins
	same "$(PATH=$PWD/bin:$PATH completed "$1" reins kill '')" '5b00beef 7f3a9c21 pi'
	[[ ! -e ran ]]
}

test_bash_completes() {
	completes_in bash
}

test_zsh_completes() {
	completes_in zsh
}

test_the_schema_takes_every_policy_that_is_shipped() {
	local files
	mapfile -t files < <(find "$TOP"/{rules,examples,tests/agent,tests/fixtures} -name '*.yaml' ! -name 'reinsd*')
	((${#files[@]} > 20))
	"$TOP/tests/host/schema.py" valid "${files[@]}"
}

test_the_schema_has_the_words_that_reins_knows() {
	"$TOP/tests/host/schema.py" words
}

test_the_schema_and_reins_take_and_refuse_the_same() {
	"$TOP/tests/host/schema.py" cases
}
