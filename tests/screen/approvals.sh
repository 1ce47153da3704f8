# shellcheck shell=bash
# Questions and labels. With no daemon, a yes gets as far as "only reads".

test_questions_and_labels_at_each_size() {
	some_questions | play
	open_dashboard
	press j j
	looks_like agents-with-labels
	press 2
	looks_like activity-with-questions
	press 1 g 6
	looks_like approvals-80x24
	resize 60x12
	looks_like approvals-60x12
	resize 200x50
	looks_like approvals-200x50
	resize 80x24
	press j A
	looks_like question
	press n Escape k A
	shows 'Approve 20 always, with any arguments\?'
	press n
}

test_an_agents_text_cannot_disguise_a_question() {
	play <<-'END'
		start 0badf00d \x1b[2J日本語 /home/dev/project
		700 exec /opt/\xe2\x80\xaeexe.txt
		tool \x1b]0;owned\x07
		700 read ./\x1b[2Jkey ! label r private
		700 rename "./a -> /tmp/b" ~/.bashrc ! ask r
		700 delete "./x\x0aaction      read /tmp/harmless" ! ask rule\x1b[5m "why\x0a\x1b[7m"
		answer deny user:dev \x1b[1m日本語
		700 exec /tmp/ls --------------------------------------------------- / tmp ! ask r
	END
	environment=(LC_ALL=C)
	open_dashboard
	press 6
	looks_like approvals-hostile
	press j
	shows '^ action      exec /tmp/ls -+ /$' '^ {14}tmp$' '^ program     /tmp/ls$'
	press j Enter
	shows '^ action      rename /home/dev/project/a -> /tmp/b$' '^ to          /home/dev/.bashrc$'
	LC_ALL=C screen_has '![^ -~]' || fail "$SCREEN"
}

test_every_view_tells_of_a_question_until_it_is_answered_or_its_run_ends() {
	local view
	a_morning | play
	size=60x12 open_dashboard
	press 6
	shows 'Nothing has been asked' '!Approvals \('
	press 3
	printf '%s\n' '800 delete ./a ! ask r' '800 delete ./a ! joins r' '900 delete ./b ! ask r' | play
	for view in 1 2 3 4 5 6; do
		press "$view"
		shows " $view [A-Z]" ' 6 Approvals \(2\)'
	done
	cursor_is_on 'waiting .* delete ./a'
	printf '%s\n' 'use 7f3a9c21' 'answer allow approver' | play
	shows 'Approvals \(1\)' 'approved .* delete ./a +approver'
	printf '%s\n' 'use 5b00beef' end | play
	shows '!Approvals \(' 'closed .* delete ./b'
}

test_a_key_answers_the_question_that_was_looked_at_or_none() {
	some_questions | play
	open_dashboard
	press a
	shows 'Move the cursor to a question first'
	press 6
	cursor_is_on '^ 20 waiting'
	terminal send-keys -l ay # as if it were pasted
	shows 'Approve 20, once\? +y/n' '!only reads'
	printf '%s\n' 'use 7f3a9c21' 'answer deny timeout' | play
	shows 'state +rejected by timeout' 'Approve 20'
	press y
	shows 'The question 20 is no longer open'
	press Escape
	cursor_is_on '^ 20 rejected'
	press a
	shows 'The question 20 is no longer open' '!y/n'
	printf '%s\n' '800 delete ./next ! ask r' | play
	shows '^ 21 waiting' 'waiting .* delete ./next'
	cursor_is_on '^ 20 rejected'
	press g F
	cursor_is_on '^  3 closed'
	press g
	printf '%s\n' '800 delete ./new ! ask r' | play
	shows 'delete ./new'
	cursor_is_on '^ 21 waiting'
	press d
	shows 'Reject 21\? Reason'
	press Enter
	shows 'only reads'
}

test_a_long_action_is_approved_only_once_all_of_it_was_shown() {
	printf '%s\n' 'start 00000001 pi /srv' "800 exec sh -c \"true $(printf '%2000s' '') rm -rf ~\" ! ask r" | play
	open_dashboard
	press 6
	shows 'Enter shows more' '!rm -rf'
	press a
	shows 'Page down through the whole action' '!y/n'
	press G
	shows '^ verdict'
	press a
	shows 'Page down through the whole action' '!y/n'
	press g PgDn
	shows 'rm -rf ~'
	press a
	shows 'Approve 2, once\? +y/n'
	press y
	shows 'only reads'
}

test_a_paused_view_keeps_its_questions() {
	some_questions | play
	open_dashboard
	press 6
	shows_when_loaded '^  3 closed'
	press Space
	shows 'VIEW PAUSED'
	printf '%s\n' 'use 7f3a9c21' 'answer deny timeout' '800 delete ./b ! ask r' '800 delete ./c ! ask r' | play
	shows 'Approvals \(4\)' '^ 20 waiting' '!delete ./b'
	press Space
	shows '^ 20 rejected' 'delete ./c'
}

test_a_flood_of_questions_hides_no_other_run_and_loses_none() {
	local long
	long=$(printf '%016000d' 0)
	{
		echo 'start 00000001 noisy /srv'
		seq -f "800 exec job%g $long ! ask r" 200
		printf '%s\n' 'start 00000002 quiet /srv' '900 delete ./rare ! ask r'
	} | play
	open_dashboard
	press 6
	shows_when_loaded 'Approvals \(201\)' 'more wait than are listed'
	press G
	cursor_is_on 'quiet .* delete ./rare'
	{
		echo 'use 00000001'
		seq -f 'answer deny user:%g' 199
	} | play
	shows 'Approvals \(2\)'
	shows 'waiting .* job200 ' '!more wait'
}
