# shellcheck shell=bash
# The gateway on this machine, before a database. db.test has a credential whose value is in the file
# `secret`, open.test has only rules, and other.test is not taken.
# shellcheck source-path=SCRIPTDIR
source "$TOP/tests/harness/relay.sh"

PLACEHOLDER=reins-placeholder-PGPASSWORD

# start_gateway [SETTING...]: in the place of one that runs. KEYS are more of the credential's, BOUND
# is its host, LISTED is what /etc/hosts calls the server, and RULES replace those for queries.
start_gateway() {
	local rule='{name: keep, deny: query, host: [db.test, open.test], port: 1-65535, statement: drop}'
	stop_gateway
	mkdir -p etc
	echo "$DESTINATION ${LISTED-db.test open.test other.test banned.test}" >etc/hosts
	[[ -e secret ]] || echo "$SECRET" >secret
	cat >policy.yaml <<-END
		version: 1
		credentials:
		  - {type: postgres, env: PGPASSWORD, from: {file: $PWD/secret}, host: ${BOUND:-db.test},
		     port: 1-65535${KEYS:+, $KEYS}}
		  - {env: KEY, from: {file: $PWD/secret}, host: api.test, port: 1-65535}
		rules:
		  - {name: banned, deny: connect, host: banned.test, because: It is not yours.}
		  ${RULES-- $rule}
	END
	launch_gateway "$@"
}
