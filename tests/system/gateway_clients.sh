# shellcheck shell=bash
# Real clients behind the gateway, with no proxy settings.
# kernels: 6.12
# shellcheck disable=SC2016 # the agent's shell expands these

# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

export GIT_{AUTHOR,COMMITTER}_{NAME=Dev,EMAIL=dev@example.org}
PLACEHOLDER=reins-placeholder-API_KEY

# does JOB [ARGUMENT...]: the function runs in a child of the agent, so what it starts is a grandchild.
does() {
	API_KEY=$REAL_KEY exits 0 governed -- \
		bash -c 'bash -euc "$@" && :' agent "$(declare -f fetch_with_each "$1"); $1 \"\$@\"" child "${@:2}"
}

# credential_without_ca HOST: the gateway must find the company's CA in the user's settings.
credential_without_ca() {
	set_top "credentials: [{env: API_KEY, from: {env: API_KEY}, host: $1}]"
}

# fetch_with_each URL...
fetch_with_each() {
	curl -sS -H "Authorization: Bearer $API_KEY" "$@"
	node "$TOP/tests/gateway/fetch.mjs" "$@"
	python3 -IS "$TOP/tests/gateway/fetch.py" "$@"
}

# each_client COMMAND...: adds the program's name.
each_client() {
	local program
	for program in curl node python3; do
		"$@" "exe=$(realpath "$(command -v "$program")")"
	done
}

test_g1_curl_node_and_python_go_through_the_gateway() {
	local host
	start_mock
	policy '{include: default}' '{name: no-admin, deny: request, url: /admin}'
	credential API_KEY '[api.test, six.test]'
	does fetch_with_each https://{api,six}.test/echo
	lacks "$OUT" "$REAL_KEY"
	same "$(grep -ci "^authorization: Bearer $PLACEHOLDER" <<<"$OUT")" 6
	received_times 6
	load_events job --op request
	for host in api.test six.test; do
		received_times 3 host=$host tls=true "authorization=Bearer $REAL_KEY"
		each_client recorded_times 1 host=$host method=GET url=/echo status=200 credential=API_KEY
	done
	was_unhindered job
}

# Serves $MOCK/git to those who have the key as their password.
start_git_server() {
	local basic
	name_servers
	basic=$(printf %s "dev:$REAL_KEY" | base64)
	git init -q --bare -b main --template= "$MOCK/git/shop.git"
	serve_for_test "$CACHE/nginx/usr/sbin/fcgiwrap" -s "unix:$MOCK/cgi"
	start_nginx git-server <<-NGINX
		add_header WWW-Authenticate 'Basic realm="git"' always;
		if (\$http_authorization != "Basic $basic") { return 401; }
		location / {
		  fastcgi_pass unix:$MOCK/cgi;
		  fastcgi_param SCRIPT_FILENAME $(git --exec-path)/git-http-backend;
		  fastcgi_param GIT_PROJECT_ROOT $MOCK/git;
		  fastcgi_param GIT_HTTP_EXPORT_ALL 1;
		  fastcgi_param REMOTE_USER dev;
		  fastcgi_param PATH_INFO \$uri;
		  fastcgi_param QUERY_STRING \$query_string;
		  fastcgi_param REQUEST_METHOD \$request_method;
		  fastcgi_param CONTENT_TYPE \$content_type;
		  fastcgi_param CONTENT_LENGTH \$content_length;
		}
	NGINX
	eventually test -S "$MOCK/cgi"
}

# Git sends a pack that outgrows its buffer in chunks.
push_and_clone() {
	local url=https://dev:$API_KEY@git.test/shop.git
	git init -q -b main --template= first
	head -c 100K /dev/urandom >first/data
	git -C first add data
	git -C first commit -qm one
	git -C first -c http.postBuffer=65536 push -q "$url" main
	git clone -q --template= "$url" second
}

test_git_pushes_and_clones_with_basic_authentication() {
	start_git_server
	policy '{include: default}'
	credential API_KEY git.test
	does push_and_clone
	cmp first/data second/data
	contains "$(<second/.git/config)" "dev:$PLACEHOLDER@"
	received method=POST target=/shop.git/git-receive-pack status=200
	load_events job --op request
	recorded url=/shop.git/git-receive-pack status=200 credential=API_KEY
	recorded url=/shop.git/git-upload-pack status=200 credential=API_KEY
}

# The mock's "ok" is no list of references, but git has been through TLS by then.
use_both_hosts() {
	git ls-remote https://api.test/status/404 2>&1 || true
	git ls-remote https://other.test/status/404 2>&1 || true
	fetch_with_each https://{api,other}.test/
}

# other.test is not taken, so there the clients see the company's own certificate.
test_g2_grandchildren_trust_the_gateway_and_the_company_s_ca() {
	start_mock
	export {SSL_CERT_FILE,NODE_EXTRA_CA_CERTS,CURL_CA_BUNDLE}="$COMPANY_CA"
	git config --global http.sslCAInfo "$COMPANY_CA"
	policy '{include: default}'
	credential_without_ca api.test
	does use_both_hosts
	received_times 3 host=api.test target=/ "authorization=Bearer $REAL_KEY"
	received_times 3 host=other.test target=/ "authorization=Bearer $PLACEHOLDER"
	received_times 2 'target=/status/404/info/refs?service=git-upload-pack'
	load_events job --op request
	each_client recorded_times 1 host=api.test status=200
	recorded_times 1 host=api.test status=404
	not_recorded host=other.test
}

start_registry() {
	local shelf=$MOCK/packages
	name_servers
	mkdir "$shelf" "$MOCK/package"
	echo '{"name": "greet", "version": "1.0.0"}' >"$MOCK/package/package.json"
	echo hello >"$MOCK/package/greeting"
	tar czf "$shelf/greet-1.0.0.tgz" -C "$MOCK" package
	echo '{"name": "greet", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "greet",
		"version": "1.0.0", "dist": {"tarball": "https://registry.test/greet-1.0.0.tgz"}}}}' >"$shelf/greet"
	start_nginx registry <<-NGINX
		if (\$http_authorization != "Bearer $REAL_KEY") { return 401; }
		root $shelf; default_type application/json; gzip on; gzip_types application/json;
	NGINX
}

install_package() {
	npm install --no-audit --no-fund --no-update-notifier --fetch-retries 0 greet
}

test_npm_installs_from_a_private_registry() {
	start_registry
	echo '{"private": true}' >package.json
	printf '%s\n' registry=https://registry.test/ '//registry.test/:_authToken=${API_KEY}' >.npmrc
	policy '{include: default}' '{allow: request, method: GET}' '{deny: request}'
	echo "cafile=$COMPANY_CA" >"$HOME/.npmrc"
	credential_without_ca registry.test
	does install_package
	same "$(<node_modules/greet/greeting)" hello
	load_events job --op request
	recorded url=/greet status=200 credential=API_KEY
	recorded url=/greet-1.0.0.tgz status=200 credential=API_KEY
}

chat() {
	node --experimental-websocket --no-warnings "$TOP/tests/gateway/websocket.mjs" wss://api.test/socket one two
	curl -sS -w '%{http_code}' -H 'Connection: Upgrade' -H 'Upgrade: tcp' https://api.test/attach
}

test_g3_a_websocket_gets_the_key_and_another_upgrade_fails_at_once() {
	start_mock
	policy '{include: default}'
	credential API_KEY api.test
	does chat
	contains "$OUT" "welcome, Bearer ${PLACEHOLDER:0:${#REAL_KEY}}"
	contains "$OUT" $'\nyou said one\nyou said two\nclosed with 1000\n'
	same "${OUT##*$'\n'}" 501
	received_times 1 target=/socket "authorization=Bearer $REAL_KEY"
	never_received target=/attach
	load_events job --op request
	recorded url=/socket status=101 credential=API_KEY
	recorded url=/attach verdict=deny rule=reins:gateway
}
