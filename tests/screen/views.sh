# shellcheck shell=bash
# What each view shows, and what its rows open.

VIEWS=(agents activity processes files denials)
HEADINGS=('^ RUN ' '^ TIME ' ' PID COMMAND' '^ HOST OR FILE' '^ RULE AND ACTION')

# each_view_looks_like SUFFIX
each_view_looks_like() {
	local i
	for i in "${!VIEWS[@]}"; do
		press $((i + 1))
		looks_like "${VIEWS[i]}-$1"
	done
}

test_each_view_of_all_runs_at_80x24() {
	a_morning | play
	open_dashboard
	each_view_looks_like 80x24
}

test_each_view_of_one_run_at_200x50() {
	a_morning | play
	size=200x50 open_dashboard pi
	each_view_looks_like 200x50
}

test_each_view_in_the_smallest_window() {
	a_morning | play
	size=60x12 open_dashboard
	each_view_looks_like 60x12
}

test_a_resized_window_looks_like_one_that_began_so() {
	a_morning | play
	environment=(COLUMNS=80 LINES=24)
	open_dashboard pi
	resize 200x50
	each_view_looks_like 200x50
	press 2 k k k
	cursor_is_on 'delete +./src/old.js'
	resize 60x12
	cursor_is_on 'delete +./src/old.js'
	resize 78x24
	press 1 g
	shows '^ all runs .*▁$' '1MIN$'
	resize 80x24
	press 2
	looks_like activity-80x24
}

test_outside_a_utf8_locale_all_is_ascii() {
	local view
	a_morning | play
	environment=(LC_ALL=C)
	open_dashboard
	each_view_looks_like ascii
	close_dashboard
	rm -r "$STATE"
	hostile_names | play
	open_dashboard
	for view in "${!VIEWS[@]}"; do
		press $((view + 1))
		shows_when_loaded "${HEADINGS[view]}" '\\xe[5-8]\\x'
		LC_ALL=C screen_has '![^ -~]' || fail "$SCREEN"
	done
}

# is_straight PATTERN: in each of several lines, what comes before this is equally wide.
is_straight() {
	local line widths=()
	while IFS= read -r line; do
		[[ ! $line =~ ^(.*)$1 ]] || widths+=("$(wc -L <<<"${BASH_REMATCH[1]}")")
	done <<<"$SCREEN"
	((${#widths[@]} > 1)) || fail "$SCREEN"$'\n'"too few lines have: $1"
	same "$(printf '%s\n' "${widths[@]}" | sort -u)" "${widths[0]}"
}

test_hostile_names_are_escaped_and_keep_the_columns_straight() {
	local i title columns=(' (unknown|STATE) ' ' [$*>!] [a-z]' ' (unknown|STATE) '
		' (changed|created|deleted|reached|WHAT) ' ' (10:01:..|LATEST)$')
	hostile_names | play
	open_dashboard
	title=$(terminal display -p '#{pane_title}')
	for i in "${!VIEWS[@]}"; do
		press $((i + 1))
		looks_like "${VIEWS[i]}-hostile"
		look
		is_straight "${columns[i]}"
	done
	press G Enter
	looks_like details-hostile
	same "$(terminal display -p '#{pane_title}')" "$title"
	same "$(terminal list-buffers)" ''
}

test_with_nothing_recorded_each_view_says_so_until_a_run_starts() {
	mkdir "$STATE"
	open_dashboard
	shows 'no rules in force' 'No runs yet'
	press j G Enter 2
	shows 'Nothing has happened yet'
	press k Enter y 3
	shows 'No process has been recorded'
	press h l Enter 4
	shows 'No file has been changed'
	press 5
	shows 'Nothing has been denied'
	a_morning | play
	looks_like denials-80x24
}

test_the_header_tells_the_mode_of_the_chosen_run_the_rate_and_the_losses() {
	a_morning | play
	open_dashboard
	shows '^ reins  1 enforced, 1 audited .* 1,200 lost'
	press j
	shows '^ reins  rules enforced ' '7f3a9c21 pi$'
	press j
	shows '^ reins  rules only audited ' '5b00beef claude$'
	{
		printf '%s\n' 'use 7f3a9c21' 'loss 34' 'loss 0' 'pace 200'
		seq -f '800 read ./%g' 25000
	} | play
	shows '^ reins .* 5,000 events/s  1,234\+ lost'
}

test_a_run_that_has_ended_opens_by_name_or_id() {
	a_morning | play
	open_dashboard 1c0d
	looks_like ended-run
	press 3
	shows '500 codex exec .* exit 0 +1 +1$' '!node'
	close_dashboard
	launch reins top --state-dir "$STATE" nobody
	ends_with 2
}

test_tab_goes_round_the_views_and_the_keys_are_listed() {
	a_morning | play
	open_dashboard
	press Tab Tab
	looks_like processes-80x24
	press BTab BTab BTab BTab
	looks_like denials-80x24
	press Tab Tab '?'
	looks_like keys
	press Escape
	looks_like agents-80x24
}

test_a_process_opens_what_it_did_and_a_branch_folds() {
	a_morning | play
	open_dashboard pi
	press 3
	cursor_is_on 'node pi.js'
	press Down Left
	shows "├▸ sh -c" '!811 '
	press Right j j Enter
	shows 'Pid 812: cat' 'exec +cat' 'read +~/.ssh/id_ed25519 +denied' 'exit +status 1' '!node'
	press Escape
	cursor_is_on '812 .* cat'
}

test_a_host_and_a_folder_open_their_events() {
	a_morning | play
	open_dashboard pi
	press 4
	cursor_is_on Hosts
	press j j Enter
	shows 'connect +registry.example.org:443' 'close +registry.example.org:443' '!127.0.0.1'
	press Escape j j j
	cursor_is_on '▸ node_modules/ +302 items +300'
	press Enter
	shows '▸ left-pad/ +301 items'
	press h j Enter
	shows '^ ./src ' 'rename +./src/.sum.tmp -> ./src/sum.js' 'delete +./src/old.js' '!NOTES'
}

has_clipboard() {
	terminal show-buffer >clipboard 2>/dev/null
}

test_the_copied_rule_allows_what_was_denied() {
	a_morning | play
	open_dashboard pi
	press g y
	shows 'Move the cursor to a denial first'
	press 5
	cursor_is_on ssh-keys
	press j Enter
	looks_like details-of-denial
	press y
	eventually has_clipboard
	printf 'version: 1\nrules:\n%s\n  - deny: read\n' "$(<clipboard)" >policy.yaml
	exits 0 reins why -p policy.yaml read ~/.ssh/id_ed25519
	exits 1 reins why -p policy.yaml read ~/.ssh/id_rsa
}

test_a_copy_of_a_state_folder_steers_nothing() {
	a_morning | play
	open_dashboard pi
	press x
	shows 'With --state-dir the dashboard only reads' '!y/n'
}

# stays_on ROW VIEW KEY...: the keys lead to that row, and new rows then come above it.
stays_on() {
	rm -rf "$STATE"
	a_morning | play
	open_dashboard
	press "$2"
	shows_when_loaded "${HEADINGS[$2 - 1]}"
	press "${@:3}"
	cursor_is_on "$1"
	{
		printf '%s\n' '900 exit 0' 'use 5b00beef' end 'start 00000001 late /srv'
		seq -f '%g create ./late' 1000 1030
		seq -f '800 create ./a%g' 15
		printf '%s\n' '800 read ~/.ssh/late ! deny ssh-keys' 'loss 1'
	} | play
	shows '1,201 lost'
	cursor_is_on "$1"
	press g
	shows late
	close_dashboard
}

test_the_cursor_stays_on_its_row_in_each_view_while_rows_arrive() {
	stays_on '7f3a9c21 pi' 1 j
	stays_on '900 .* claude' 3 G k
	stays_on index.html 4 G k
	stays_on 'guard +raw disk' 5 G
}

test_trees_that_outgrow_their_memory_say_what_they_leave_out() {
	{
		printf '%s\n' 'start 00000001 pi /srv' 'pace 10' '800 exec make' '800 write ./first.c'
		echo '800 read ./key ! deny rare'
		seq 10000 45000 | awk '{ print $1 " fork 800"; print $1 " create ./a/b/c/" $1
			if ($1 % 4 == 0) print $1 " read ./" $1 " ! deny common"; print $1 " exit 0" }'
	} | play
	open_dashboard pi
	press 3
	shows_when_loaded '800 make \([0-9,]+ not listed\)' 'older rows left out'
	press 4
	shows_when_loaded first.c '▸ a/ +35,003 items +35,001' 'older rows left out'
	filter 'path=./a/b/c/10000'
	shows '10000 +created'
	press 5
	shows_when_loaded 'read +./key' 'common \([0-9,]+ not listed\) +8,751 '
}
