# shellcheck shell=bash
# SQL statements and AWS actions, in each view.

test_repeats_fold_and_hide_no_other_statement() {
	some_queries | play
	size=120x24 open_dashboard pi
	looks_like activity-with-queries
	press / table=customers Enter
	shows 'SELECT \* FROM customers' 'DROP TABLE customers' '!orders'
	press Escape / runinstances Enter
	shows '\[ec2:RunInstances\] POST' '!Describe' '!query'
}

test_statements_are_listed_by_database_and_table() {
	some_queries | play
	open_dashboard pi
	press 4
	looks_like files-with-queries
	press G Enter
	shows_when_loaded 'db.example.com/shop select orders' 'SELECT total FROM orders' '!customers' '!gone'
	press Enter
	shows_when_loaded 'database +shop'
	press G
	shows 'tables +orders' 'sql +SELECT total\\x0a +FROM'
}

test_refused_statements_and_connections_are_among_the_denials() {
	some_queries | play
	open_dashboard pi
	press 5
	shows_when_loaded 'keep-tables +Tables stay' 'query +db.example.com/shop DROP TABLE customers' \
		'reins:gateway +The startup packet' 'query +a connection to db.example.com ' \
		'request +\[ec2:RunInstances\]'
}

test_a_question_shows_each_line_of_the_statement() {
	some_queries | play
	open_dashboard
	press 6 A
	looks_like question-with-sql
	press n
}
