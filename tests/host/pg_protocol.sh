# shellcheck shell=bash
# Scripted sessions with a real server, through the gateway. pg_dialogue.py explains the scripts.
# shellcheck source=tests/harness/session.sh
source "$TOP/tests/harness/session.sh"

test_a_denial_aborts_its_transaction_in_either_protocol() {
	govern "name: keep, $SAFE"
	converse <<-'END'
		# Nothing of a Query runs, not even what stands before a COMMIT.
		Q UPDATE orders SET total = 0 WHERE id = 1; COMMIT; TRUNCATE orders => E:42501 Z:I
		Q BEGIN; COMMIT; TRUNCATE orders => E:42501 Z:I
		Q TRUNCATE orders; BEGIN => E:42501 Z:I
		# One that it begins is aborted too.
		Q BEGIN; TRUNCATE orders | Q DELETE FROM orders WHERE id = 1 | Q COMMIT => E:42501 Z:E E:25P02 Z:E C Z:I
		Q START TRANSACTION; COMMIT AND CHAIN; TRUNCATE orders | Q END => E:42501 Z:E C Z:I
		# A pipeline is a transaction until its Sync.
		run DELETE FROM orders WHERE id = 1 | run TRUNCATE orders | run COMMIT | Q COMMIT | S => 1 2 C 1 2 E:42501 Z:I
		run DELETE FROM orders WHERE id = 1 | Q TRUNCATE orders | S => 1 2 C E:42501 Z:I Z:I
		run BEGIN | run DELETE FROM orders WHERE id = 1 | S | run TRUNCATE orders | S | run COMMIT | S => 1 2 C 1 2 C Z:T 1 2 E:42501 Z:E 1 2 C Z:I
		run TRUNCATE orders | H => 1 2 E:42501
		S | run SELECT 7 | S => Z:I 1 2 D:7 C Z:I
		# An earlier error comes in its place, and the server's own syntax error stays one.
		run SELECT 1 / (id - 1) FROM orders | run TRUNCATE orders | S => 1 2 E:22012 Z:I
		P - SELEC | B - - | E - | S | Q SELECT * => E:42601 Z:I E:42601 Z:I
		Q BEGIN; SAVEPOINT here | Q TRUNCATE orders | Q ROLLBACK TO here | Q COMMIT => C C Z:T E:42501 Z:E C Z:T C Z:I
	END
	file_has errors 'ERROR reins denied this statement, by the rule keep. Keep it.'
	shop_is_intact
}

test_a_name_is_judged_by_what_the_server_holds_under_it() {
	local long
	printf -v long 'n%062d' 0
	govern "$SAFE"
	converse <<-END
		P bad DELETE FROM orders | P good SELECT 1 | D S bad | B - bad | S => 1 1 t n 2 Z:I
		B - good | E - | B - bad | E - | S => 2 D:1 C 2 E:42501 Z:I
		# What fails or is skipped changes nothing.
		P bad SELECT 1 | S | B - bad | E - | S => E:42P05 Z:I 2 E:42501 Z:I
		Q PREPARE bad AS SELECT 1 | Q EXECUTE bad => E:42P05 Z:I E:42501 Z:I
		P - SELEC | C S bad | P bad SELECT 1 | S | B - bad | E - | S => E:42601 Z:I 2 E:42501 Z:I
		Q SELECT 1 / 0; DEALLOCATE bad; PREPARE bad AS SELECT 1 | Q EXECUTE bad => E:22012 Z:I E:42501 Z:I
		Q DEALLOCATE good; TRUNCATE orders | Q EXECUTE good => E:42501 Z:I T D:1 C Z:I
		Q BEGIN | B p bad | S | Q SAVEPOINT here | B p good | S | Q ROLLBACK TO here | E p | S | Q END => C Z:T 2 Z:T C Z:T E:42P03 Z:E C Z:T E:42501 Z:E C Z:I
		# A portal keeps its statement, and both protocols share the names.
		B p bad | C S bad | P bad SELECT 2 | E p | S => 2 3 1 E:42501 Z:I
		Q EXECUTE bad => T D:2 C Z:I
		Q DEALLOCATE good; PREPARE good AS DELETE FROM orders | B - good | E - | S => C C Z:I 2 E:42501 Z:I
		P via EXECUTE bad | S | B - via | E - | S => 1 Z:I 2 D:2 C Z:I
		C S bad | P bad DELETE FROM orders RETURNING id | B - via | E - | S => 3 1 2 E:42501 Z:I
		B p bad | run FETCH ALL p | S => 2 1 2 E:42501 Z:I
		P swap DEALLOCATE via | S | Q EXECUTE swap; PREPARE via AS SELECT 3; EXECUTE via => 1 Z:I C C T D:3 C Z:I
		Q DISCARD ALL | P bad SELECT 4 | B - bad | E - | S => C Z:I 1 2 D:4 C Z:I
		# The server reads 63 bytes of a name.
		P ${long}a DELETE FROM orders | S | P ${long}b SELECT 1 | S | B - ${long}b | E - | S => 1 Z:I E:42P05 Z:I 2 E:42501 Z:I
		C S ${long}c | P ${long}d SELECT 5 | S | Q EXECUTE $long => 3 1 Z:I T D:5 C Z:I
		P loop EXECUTE again | P again SELECT 1 | C S again | S | Q EXECUTE loop => 1 1 3 Z:I E:42501 Z:I
	END
	file_has errors 'reins did not see this statement being prepared'
	shop_is_intact
}

test_cursors_and_suspended_portals_are_judged_by_their_query() {
	govern 'deny: query, table: customers'
	sql "CREATE FUNCTION open() RETURNS refcursor LANGUAGE plpgsql AS
		\$\$DECLARE c refcursor := 'hidden'; BEGIN OPEN c FOR SELECT 1; RETURN c; END\$\$"
	converse <<-'END'
		P - SELECT id FROM orders ORDER BY id | B p - | E p 1 | E p 1 | H => 1 2 D:1 s D:2 s
		E p | S => D:3 C Z:I
		! test "$(grep -c 'allow.*FROM orders' events)" = 1
		P - SELECT id FROM customers | B p - | E p 1 | E p 1 | S => 1 2 E:42501 Z:I
		Q DECLARE c CURSOR WITH HOLD FOR SELECT id FROM orders ORDER BY id => C Z:I
		Q FETCH c | E c 1 | S | Q MOVE c; CLOSE c => T D:1 C Z:I D:2 s Z:I C C Z:I
		Q DECLARE c CURSOR WITH HOLD FOR TABLE customers => E:42501 Z:I
		Q BEGIN; SELECT open() | Q FETCH hidden | Q END => C T D:hidden C Z:T E:42501 Z:E C Z:I
		P - ; | B - - | E - | S | Q ; => 1 2 I Z:I I Z:I
	END
	file_has errors 'reins did not see this cursor being opened'
}

test_a_function_call_is_procedural_unless_it_is_for_a_large_object() {
	govern "$SAFE" 'deny: query, statement: delete'
	converse <<-'END'
		F 715 4242 => V Z:I
		Q BEGIN | F 964 4242 | Q END => C Z:T E:42501 Z:E C Z:I
		F 1397 -1 => E:42501 Z:I
		? deny db.test: procedural CALL function_1397()
	END
	same "$(sql 'SELECT oid FROM pg_largeobject_metadata')" 4242
	govern 'deny: query, statement: drop'
	converse <<<'F 1397 -1 | F 964 4242 => V Z:I V Z:I'
}

test_copy_carries_data_and_never_a_statement() {
	govern "$SAFE" 'deny: query, statement: insert, table: customers'
	converse <<-'END'
		Q COPY orders FROM STDIN; COPY orders FROM STDIN | d 4 1 0 | c | d 5 1 0 | c | Q SELECT count(*) FROM orders => G C G C Z:I T D:5 C Z:I
		run COPY orders FROM STDIN | S | d 6 1 0 | c | S => 1 2 G C Z:I
		run COPY orders FROM STDIN | S | d 7 1 5 | f no | S => 1 2 G E:57014 Z:I
		Q COPY orders FROM STDIN | d one | 9000*d 7 1 5 | c | Q TRUNCATE orders => G E:22P02 Z:I E:42501 Z:I
		Q COPY customers FROM STDIN | d 4 Joan | c | Q COPY customers TO STDOUT => E:42501 Z:I H 3*d c C Z:I
		Q COPY orders FROM STDIN | d 7 1 5 | Q TRUNCATE orders => G E:08P01 end
		? the client sent a message of type 'Q' during COPY
	END
	shop_is_intact
}

test_a_question_holds_its_whole_message() {
	govern 'ask: query, statement: delete'
	converse <<-'END'
		Q INSERT INTO orders VALUES (4, 1, 5); DELETE FROM orders WHERE id = 4 | Q SELECT 1 =>
		? ask db.test: delete
		! test "$(psql -XAtc 'SELECT count(*) FROM orders')" = 3; kill -USR1 $GATEWAY
		=> C C Z:I T D:1 C Z:I
		run UPDATE orders SET total = 0 | run DELETE FROM orders | S => 1 2 C 1 2
		? ask db.test: unbounded
		! kill -USR2 $GATEWAY
		=> E:42501 Z:I
		Q BEGIN | Q DELETE FROM orders => C Z:T
		? ask db.test: unbounded
		cancel
		Q END => E:57014 Z:E C Z:I
		? withdrawn
		Q DELETE FROM orders =>
		? ask db.test: unbounded
		leave
		? withdrawn
	END
	shop_is_intact
}

test_a_limit_counts_each_execution_and_no_refused_message() {
	govern "$SAFE" 'allow: query, statement: insert, limit: 3/day' \
		'name: few, deny: query, statement: insert'
	converse <<-'END'
		P add INSERT INTO orders VALUES ($1, 1, 0) | B - add 4 | E - | S => 1 2 C Z:I
		Q EXECUTE add (5); TRUNCATE orders => E:42501 Z:I
		Q EXECUTE add (5); EXECUTE add (6); EXECUTE add (7) => E:42501 Z:I
		Q EXECUTE add (5) => C Z:I
		connect
		Q INSERT INTO orders VALUES (6, 1, 0), (7, 1, 0) => C Z:I
		Q INSERT INTO orders VALUES (8, 1, 0) | Q SELECT count(*) FROM orders => E:42501 Z:I T D:7 C Z:I
	END
	file_has errors 'by the rule few.'
}

test_a_label_is_set_before_the_rows_come_and_cuts_off_what_is_under_way() {
	local rules=('label: private, after: query, table: customers' 'deny: query, table: orders, when: private')
	govern "${rules[@]}"
	converse <<-'END'
		P c TABLE customers | P o SELECT id FROM orders ORDER BY id | B - c | B p o | E p 1 | H => 1 1 2 2 D:1 s
		E - 1 | E p 1 | S => D:1 s E:42501 Z:I
		Q EXECUTE o => E:42501 Z:I
	END
	file_has errors 'as the run gained a label while it was under way'
	govern "${rules[@]}"
	converse <<-'END'
		Q COPY orders FROM STDIN | d 4 1 5 => G
		! psql -Xc 'TABLE customers' >rows
		d 5 1 5 | c | Q SELECT 1 => E:42501 Z:I T D:1 C Z:I
	END
	shop_is_intact
}

test_a_reload_applies_to_what_an_open_session_has_prepared() {
	govern 'deny: query, statement: drop'
	converse <<-'END'
		P touch UPDATE orders SET total = total | B - touch | E - | B p touch | H => 1 2 C 2
		! sed -i 's/statement: drop/statement: update/' policy.yaml; kill -HUP $GATEWAY
		? reloaded
		E p | S | Q EXECUTE touch | Q DROP TABLE customers => E:42501 Z:I E:42501 Z:I C Z:I
	END
}

test_text_that_a_setting_would_change_is_refused_however_that_was_set() {
	local off="SELECT set_config('standard_' || 'conforming_strings', 'off', false)"
	local trap="SELECT 'a\\' AS \"'; TRUNCATE orders; --\""
	govern "$SAFE"
	converse <<-END
		Q SET standard_conforming_strings = off | Q SET NAMES 'SJIS' => E:42501 Z:I E:42501 Z:I
		Q $trap | run SELECT 1 | run $trap | S => T D:a\\ C Z:I 1 2 D:1 C 1 2 D:a\\ C Z:I
		Q $off | Q $trap | Q SELECT E'\\x41' => T D:off C Z:I E:42501 Z:I T D:A C Z:I
		Q RESET ALL | Q $trap => C Z:I T D:a\\ C Z:I
		# Before a Sync, the server has not reported it.
		run $off | Q $trap | S => 1 2 D:off C E:42501 Z:I Z:I
		run SELECT set_config('client_' || 'encoding', 'SJIS', false) | Q SELECT 'é' | S => 1 2 D:SJIS C E:42501 Z:I Z:I
		Q SELECT 'é' => T D:é C Z:I
	END
	file_has errors 'with standard_conforming_strings off'
	file_has errors 'in this client_encoding'
	shop_is_intact
}

test_another_encoding_hides_no_table_and_no_statement() {
	# EUC_JP has two codes for one character.
	local tag=$'$\xad\xf0$' twin=$'$\xa2\xe2$' latin=$'gr\xf6\xdfe'
	govern "$SAFE" 'deny: query, table: größe'
	sql 'SET ROLE app; CREATE TABLE größe AS SELECT 1; CREATE TABLE süß AS SELECT 2'
	converse <<-END
		Q TABLE süß | Q TABLE größe | P süß SELECT 1 | S => T D:2 C Z:I E:42501 Z:I 1 Z:I
		Q SET NAMES 'LATIN1' | Q SELECT length('$latin') => C Z:I T D:5 C Z:I
		Q TABLE $latin | Q PREPARE p AS TABLE $latin; EXECUTE p => E:42501 Z:I E:42501 Z:I
		Q SET NAMES 'EUC_JP' | Q SELECT 1 => C Z:I T D:1 C Z:I
		Q SELECT ${tag}x$twin; TRUNCATE orders; --$tag => E:42501 Z:I
		P $tag SELECT 1 | S => E:54000 end
	END
	file_has errors 'the name of a table, prepared statement or portal must be ASCII'
	file_has errors 'between these encodings'
	shop_is_intact
	directly converse <<<"Q SET NAMES 'EUC_JP' | Q SELECT ${tag}x$twin; TRUNCATE orders; --$tag => C Z:I T D:x C C Z:I"
}

test_a_bad_message_closes_its_own_connection_with_an_event() {
	local state cause message
	govern "$SAFE"
	while IFS=/ read -r state message cause; do
		printf '%s\n' connect 'Q BEGIN; DELETE FROM orders WHERE id = 1 => C C Z:T' \
			"raw $message => E:$state end" "? $cause"
	done >script <<-'END'
		08P01/?\0\0\0\4/a message of the unknown type 0x3f
		08P01/p\0\0\0\5\0/a message of the unknown type 0x70
		08P01/Q\0\0\0\3/a message gives its length as 3
		08P01/Q\xff\xff\xff\xff/a message gives its length as -1
		08P01/Q\0\0\0\7END/Query message is malformed
		08P01/Q\0\0\0\x09\0END\0/Query message is malformed
		08P01/P\0\0\0\x08\0\0\0\1/Parse message is malformed
		08P01/B\0\0\0\6\0a/Bind message is malformed
		08P01/E\0\0\0\5\0/Execute message is malformed
		08P01/C\0\0\0\6X\0/Close message is malformed
		08P01/S\0\0\0\5\0/Sync message is malformed
		54000/Q\1\0\0\5/Query message has 16,777,217 bytes
		54000/d\x40\0\0\4/CopyData message has 1,073,741,824 bytes
	END
	cat >>script <<-'END'
		connect
		raw Q\0\0\0\x40TRUNCATE orders =>
		leave
		=> E:08P01 end
		? the client left within a message
	END
	converse <<-END
		Q BEGIN => C Z:T
		! "$TOP/tests/host/pg_dialogue.py" <script
		Q END => C Z:I
	END
	shop_is_intact
}

test_a_session_that_fills_the_gateway_is_closed_and_gives_all_back() {
	local large
	printf -v large '%0150000d' 0
	BOUNDS=held_bytes=200000 govern "$SAFE"
	converse <<-END
		2*Q SELECT length('$large') => T D:150000 C Z:I T D:150000 C Z:I
		P - SELECT length(\$1) | B - - $large$large | E - | S => 1 2 D:300000 C Z:I
		$(printf 'P p%d SELECT 1 | S => 1 Z:I\n' {1..300})
		Q SELECT length('$large') => E:54000 end
		? the run's statements fill the gateway's
		connect
		Q SELECT length('$large') => T D:150000 C Z:I
	END
}

test_a_pipeline_may_be_longer_than_the_backlog() {
	BOUNDS=quiet govern "$SAFE"
	converse <<-END
		P - SELECT WHERE false | 5000*B - - | E - | run TRUNCATE orders | S => 1 5000*2 C 1 2 E:42501 Z:I
	END
}

test_a_session_with_too_many_names_is_closed() {
	govern "$SAFE"
	converse <<-END
		$(printf 'P p%d ; | ' {1..16384}) S => 16384*1 Z:I
		P another ; | S => E:54000 end
		? the session has 16384 prepared statements and portals
	END
}

test_a_peer_that_does_not_read_holds_the_other_back() {
	govern "$SAFE"
	converse <<-'END'
		Q SELECT repeat('x', 100000) FROM generate_series(1, 100000) =>
		! until [[ $(sql "SELECT wait_event FROM pg_stat_activity WHERE usename = 'app'") == ClientWrite ]]; do sleep 0.01; done
		flood Q SELECT 1
		cancel
		connect
		Q COPY orders FROM STDIN WHERE pg_sleep(600) IS NULL => G
		flood d 4 1 5
		cancel
	END
}

test_the_end_of_a_server_reaches_its_client() {
	govern "$SAFE"
	converse <<-'END'
		Q LISTEN news => C Z:I
		! sql 'NOTIFY news'
		=> A
		! sql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'" >ended
		=> E:57P01 end
	END
}
