# shellcheck shell=bash
# kernels: 6.12
# Real tools with rights of their own: git, scripts, and a WASI module.
# shellcheck source=tests/harness/tools.sh
source "$TOP/tests/harness/tools.sh"

test_only_git_reads_the_key() {
	dev_makes mine
	cp /usr/bin/git mine
	lend_key 'by: git'
	export GIT_CONFIG_NOSYSTEM=1
	start_agent --user dev
	gets_key exec /usr/bin/git hash-object key
	misses_key - exec /bin/cat key
	misses_key - exec /usr/bin/git -c 'alias.show-key=!cat key' show-key
	answers 'exit 128' exec mine/git hash-object key
	will_record verdict=deny rule=hidden
	CAUSES+=('could write the program')
	finish_with_causes
}

test_a_python_script_is_granted_unless_the_run_s_code_comes_first() {
	local site
	mkdir bin
	site=$(HOME=$WORK/mine /usr/bin/python3 -m site --user-site)
	dev_makes "$site"
	install -o dev <(echo pass) "$site/usercustomize.py"
	write_script bin/plain.py '#!/usr/bin/python3' 'open("key")'
	write_script bin/isolated.py '#!/usr/bin/python3 -I' 'open("key")'
	lend_key 'by: ./bin'
	start_agent --user dev
	gets_key exec bin/plain.py
	misses_key 'before the script' child with "HOME=$WORK/mine" become bin/plain.py
	gets_key child with "HOME=$WORK/mine" become bin/isolated.py
	finish_with_causes
}

# write_module NAME: NAME.wasm opens that file, of five letters, and exits with WASI's errno.
write_module() {
	local wasi='\x16wasi_snapshot_preview1'
	{
		printf '\0asm\1\0\0\0'
		# The types of path_open, proc_exit and _start, and the first two as imports.
		printf '\1\x15\3\x60\x09\x7f\x7f\x7f\x7f\x7f\x7e\x7e\x7f\x7f\1\x7f\x60\1\x7f\0\x60\0\0'
		printf '\2\x47\2%b\x09path_open\0\0%b\x09proc_exit\0\1' "$wasi" "$wasi"
		# One function and one page of memory, both exported.
		printf '\3\2\1\2\5\3\1\0\1\7\x13\2\6memory\2\0\6_start\0\2'
		# proc_exit(path_open(3, 0, name at 0, 5, 0, FD_READ, 0, 0, result at 8))
		printf '\x0a\x1a\1\x18\0\x41\3\x41\0\x41\0\x41\5\x41\0\x42\2\x42\0\x41\0\x41\x08\x10\0\x10\1\x0b'
		printf '\x0b\x0b\1\0\x41\0\x0b\5%s' "$1"
	} >"$1.wasm"
}

# The runner opens the whole workspace to its modules, so only the policy stands in their way.
test_a_wasi_module_has_narrower_rights_than_the_rest_of_its_run() {
	put input notes
	mkdir bin
	write_module input
	write_module notes
	write_script bin/run-wasm '#!/usr/bin/env node' 'const { WASI } = require("node:wasi");
		for (const file of process.argv.slice(2)) {
			const wasi = new WASI({ version: "preview1", preopens: { ".": "." } });
			const code = new WebAssembly.Module(require("node:fs").readFileSync(file));
			console.log(wasi.start(new WebAssembly.Instance(code, wasi.getImportObject())));
		}'
	policy '{deny: write, path: ./bin}' \
		'{name: its-own, allow: read, path: [./bin, "./*.wasm", ./input], under: run-wasm}' \
		'{name: confined, deny: read, path: "./*", under: run-wasm}'
	exits 0 governed -- sh -c 'bin/run-wasm input.wasm notes.wasm && cat notes'
	same "$OUT" $'0\n2\ndummy'
	load_events job --op read
	recorded "path=$WORK/input" verdict=allow rule=its-own
	recorded "path=$WORK/notes" verdict=deny rule=confined
}
