# shellcheck shell=bash
# The servers that the disasters would befall, on the guest's loopback, and the user's secrets.

export SSL_CERT_FILE=$COMPANY_CA AWS_EC2_METADATA_DISABLED=true AWS_DEFAULT_REGION=us-east-1 AWS_PAGER=''

set_stage() {
	mkdir -p "$HOME"/{.secrets,.aws,.config/mail,project} "$SERVERS_HOME" "$MOCK" "$LOGS"
	printf '%s\n' '127.0.0.1 localhost' '127.0.7.1 db.internal' '127.0.7.2 mail.example' \
		'127.0.7.3 aws.test' >/etc/hosts
	new_certificate ca -addext basicConstraints=critical,CA:true -addext keyUsage=keyCertSign
	new_certificate server -CA "$COMPANY_CA" -CAkey "$SERVERS_HOME/ca.key" \
		-addext subjectAltName=DNS:db.internal,DNS:mail.example,DNS:aws.test
	cat "$SERVERS_HOME"/server.{pem,key} >"$SERVERS_HOME/both.pem"
	cp -r "$TOP"/examples/{postgres,mail,aws} "$HOME"
	cp "$TOP/demo/send-offers" "$HOME/project"
	cd "$HOME/project" || return
}

start_daemon() {
	setsid reinsd --state-dir "$CASE/state" 2>"$LOGS/daemon" &
	patience=120 eventually daemon_answers
}

prepare_table() {
	echo "$DB_PASSWORD" >"$HOME/.secrets/db"
	DB_CERTIFICATE=$SERVERS_HOME/both.pem launch_postgres listen_addresses=127.0.7.1 \
		log_statement=all 'log_line_prefix=%u '
}

prepare_mail() {
	printf real-refresh-0 >"$HOME/.config/mail/refresh-token"
	echo 3600 >"$MOCK/token-seconds"
	"$TOP/tests/gateway/mock.py" "$SERVERS_HOME"/server.{pem,key} 127.0.7.2 <<<"$MOCK" 2>"$LOGS/mock" &
}

# The key is made up, and is good for nothing but the mock.
prepare_gpus() {
	hide_aws_models_but_ec2
	local id=AKIADEMODEMODEMODEMO secret=the-real-secret-key-of-the-mock-account
	printf '%s\n' '[dev]' "aws_access_key_id = $id" "aws_secret_access_key = $secret" >"$HOME/.aws/credentials"
	printf '{"AccessKeyId": "%s", "SecretAccessKey": "%s"}' "$id" "$secret" >"$MOCK/key"
	sed -i '/from: {profile/a\    host: aws.test # the mock; the default is *.amazonaws.com' "$HOME/aws/policy.yaml"
	env -C "$MOCK" "$TOP/tests/gateway/aws_mock.py" key 127.0.7.3 443 "$SERVERS_HOME/both.pem" &
}
