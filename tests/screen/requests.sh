# shellcheck shell=bash
# HTTP requests, in each view.

test_repeats_fold_and_hide_no_other_kind() {
	some_requests | play
	size=120x24 open_dashboard pi
	looks_like activity-with-requests
	press / hunter2 Enter
	shows '!GET'
}

test_requests_are_listed_by_server_and_path() {
	some_requests | play
	open_dashboard pi
	press 4
	looks_like files-with-requests
	press g j j j j j j j
	cursor_is_on 'GET /v1/inbox/1 +2'
	press Enter
	shows_when_loaded 'mail.example.com GET /v1/inbox/1' 'request +GET .*/v1/inbox/1 ' '!inbox/2'
	press Enter
	looks_like details-of-request
	press Escape Escape k k Enter
	shows_when_loaded 'inbox/2' 'DELETE' '!upload'
}

test_a_process_counts_its_requests_as_network() {
	some_requests | play
	open_dashboard pi
	press 3
	shows_when_loaded 'NET +DENIED' ' 800 node pi.js .* 14 +3$'
}

test_the_gateways_refusals_are_listed_by_cause() {
	some_requests | play
	open_dashboard pi
	press 5
	shows_when_loaded 'keep-mail +Mail is kept' 'request +DELETE mail.example.com/v1/inbox' \
		'reins:gateway +The client speaks only' 'request +a connection to mail.example.com' \
		'reins:gateway +Host is not'
}

test_a_question_shows_the_body() {
	some_requests | play
	open_dashboard
	press 6
	looks_like approvals-with-body
	press A
	looks_like question-with-body
	press n
}

test_a_long_body_is_approved_only_once_all_of_it_was_shown() {
	printf '%s\n' 'start 00000001 pi /srv' \
		"800 request mail.test 443 POST /send - - $(printf 'line\\x0a%.0s' {1..30})Bcc:all ! ask r" | play
	open_dashboard
	press 6 a
	shows 'Page down through the whole action' '!y/n' '!Bcc:all'
	press PgDn
	shows '\| Bcc:all'
	press a
	shows 'Approve 2, once\? +y/n'
	press n
}
