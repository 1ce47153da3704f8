# shellcheck shell=bash
# A real PostgreSQL behind the gateway on this machine. Clients find the gateway by the PG* variables.
# shellcheck source-path=SCRIPTDIR
source "$TOP/tests/harness/postgres.sh"
source "$TOP/tests/harness/login.sh"

export PGHOST=127.0.0.1 PGUSER=app PGDATABASE=shop PGPASSWORD=$PLACEHOLDER
export DB_HOME DB_PORT
export -f sql

SAFE='deny: query, statement: [drop, truncate, unbounded, procedural], because: Keep it.'

# govern RULE...: starts the gateway anew. A rule is what stands within its braces. BOUNDS is a setting.
govern() {
	local rules=''
	if [[ ! ${POSTGRES-} ]]; then
		start_postgres
		echo "$DB_PORT" >port
		echo "$DB_PASSWORD" >secret
	fi
	(($# == 0)) || printf -v rules -- '- {%s}\n  ' "$@"
	RULES=$rules start_gateway ${BOUNDS:+"$BOUNDS"}
	PGPORT=$(<gateway.port)
	export PGPORT
}

# directly COMMAND...: not through the gateway, and as another user.
directly() {
	PGPORT=$DB_PORT PGUSER=trusted "$@"
}

converse() {
	"$TOP/tests/host/pg_dialogue.py"
}
