# shellcheck shell=bash
# The gateway on this machine, as tests/tools/gateway.c runs it. tests/host/dialogue.py plays both
# of its peers. api.test has a credential, open.test has only rules, and other.test is not taken.

# shellcheck disable=SC2034 # the tests use it
SECRET=real-secret-0123456789 PLACEHOLDER=reins-placeholder-KEY
GATEWAY='' DESTINATION=127.0.0.1

# start_gateway [SETTING...]: there may be more in RULES and CREDENTIALS, and more hosts for KEY in BOUND.
start_gateway() {
	mkdir -p etc
	echo "$DESTINATION api.test open.test other.test banned.test" >>etc/hosts
	echo "$SECRET" >secret
	[[ -e server.pem ]] || certify server "DNS:api.test,DNS:open.test,DNS:other.test,IP:$DESTINATION"
	[[ -e system.pem ]] || cp ca.pem system.pem
	cat >policy.yaml <<-END
		version: 1
		credentials:
		  - {env: KEY, from: {file: $PWD/secret}, host: [api.test${BOUND:+, $BOUND}], port: 1-65535${CA:+, ca: $PWD/$CA}}
		  ${CREDENTIALS-}
		rules:
		  - {name: banned, deny: connect, host: banned.test}
		  - {name: no-admin, deny: request, host: [api.test, open.test], port: 1-65535, url: /admin/**, because: It is not yours.}
		  - {name: no-mail, deny: request, url: /mail, params: {to: boss}}
		  - {name: careful, ask: request, url: /careful}
		  ${RULES-}
	END
	launch_gateway "$@"
}

# launch_gateway [SETTING...]: with the file policy.yaml.
launch_gateway() {
	: >events
	rm -f gateway.port
	gateway policy.yaml "$DESTINATION" "$@" >>events &
	GATEWAY=$!
	export GATEWAY
	at_exit stop_gateway
	eventually test -e gateway.port
}

# One that ends in good order is also checked for leaks.
stop_gateway() {
	[[ $GATEWAY ]] || return 0
	kill "$GATEWAY"
	wait "$GATEWAY"
	GATEWAY=''
}

dialogue() {
	"$TOP/tests/host/dialogue.py" "$DESTINATION"
}

# curl_to NAME PATH [OPTION...]: in TLS, through the gateway.
curl_to() {
	curl -sS -m 20 --noproxy '*' --connect-to "::127.0.0.1:$(<gateway.port)" "${@:3}" "https://$1$2"
}

# refusals: each line of standard input is `STATUS PART OF THE CAUSE <- REQUEST`. The server must
# get nothing, and each refusal must be an event.
refusals() {
	local line told
	while read -r line; do
		told=${line%% <- *}
		echo "run : >events
			client connects ${1-}
			client sends ${line#* <- }
			client is_told $told
			event ${told%% *} deny
			event ${told#* }
			server has_no_caller"
	done | dialogue
}
