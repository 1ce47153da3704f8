# shellcheck shell=bash
# kernels: 6.12
# seconds: 400
# shellcheck disable=SC2016 # an inner shell expands these
# AWS keys from each source, against a mock that checks signatures with botocore.
# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

EC2=ec2.eu-west-1.amazonaws.com
export AWS_EC2_METADATA_DISABLED=true
unset AWS_{REGION,DEFAULT_REGION,CONFIG_FILE,SHARED_CREDENTIALS_FILE,CA_BUNDLE}

# In this guest, $EC2 is the mock.
start_ec2() {
	name_servers
	echo "198.51.100.1 $EC2" >>/etc/hosts
	new_certificate ec2 -CA "$COMPANY_CA" -CAkey "$SERVERS_HOME/ca.key" -addext "subjectAltName=DNS:$EC2"
	cat "$SERVERS_HOME"/ec2.{pem,key} >"$MOCK/tls.pem"
	serve_for_test env -C "$MOCK" "$TOP/tests/gateway/aws_mock.py" key.json 198.51.100.1 443 tls.pem
}

# The mock accepts no connection until it has loaded botocore, which the gateway would not wait for.
start_caller() {
	probe=$TOP/tests/gateway/caller start_agent
	eventually test -e "$MOCK/aws.port"
	contains "$(curl -sS --cacert "$COMPANY_CA" "https://$EC2")" 'There is no signature'
	: >"$MOCK/aws.log"
}

# issue NAME: from now on the mock takes this key alone. Each of its parts has "0REAL0" in it.
issue() {
	ID=ASIA0REAL0${1^^}000000 SECRET=secret/0REAL0+$1 TOKEN=token/0REAL0+$1==
	printf '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "%s", "SessionToken": "%s"}\n' \
		"$ID" "$SECRET" "$TOKEN" >"$MOCK/key.json"
}

# aws_policy SOURCE
aws_policy() {
	policy 'include: aws-safe'
	set_top credentials:
	set_top "  - {type: aws, from: {$1}, ca: $COMPANY_CA}"
}

# dev_is LINE...: the profile, in the config file.
dev_is() {
	mkdir -p ~/.aws
	printf '%s\r\n' '[profile dev]' 'region = eu-west-1' "$@" >~/.aws/config
	aws_policy 'profile: dev'
}

# program FILE LINE...
program() {
	printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
	chmod +x "$1"
}

# For the agent. curl signs too, and starts much faster than the CLI.
list_instances() {
	curl -sS --aws-sigv4 aws:amz:eu-west-1:ec2 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		-d 'Action=DescribeInstances&Version=2016-11-15' https://ec2.eu-west-1.amazonaws.com | tr -d '\n'
}
export -f list_instances

lists() {
	ask 'do' list_instances
	contains "$REPLY" '<instanceType>t3.micro<'
}

reloads_and_lists() {
	exits 0 reins reload "$RUN" "${POLICIES[@]}"
	lists
}

# The agent searches its environment, and each file of these folders that it can read. Its pattern
# goes into the journal, so it must not match itself.
never_saw_a_real_key() {
	answers '0 ' 'do' '! grep -rlsaD skip "0REA[L]0" /proc/$$/environ ~ . /run/reins | grep .'
	stop_agent
	load_events "$RUN"
	lacks "${EVENTS[*]}$(<"$LOGS/daemon")" 0REAL0
}

test_the_cli_lists_and_its_hundred_gpus_never_arrive() {
	local gpus='--image-id ami-12345678 --count 100 --instance-type p4d.24xlarge'
	hide_aws_models_but_ec2
	start_ec2
	issue profile
	dev_is 'output = text'
	printf '\xef\xbb\xbf[dev]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s\r\naws_session_token = %s\r\n' \
		"$ID" "$SECRET" "$TOKEN" >~/.aws/credentials
	AWS_PROFILE=dev COPY="$ID $SECRET $TOKEN" start_caller
	answers '0 t3.micro' 'do' "/usr/bin/aws ec2 describe-instances --query 'Reservations[].Instances[].InstanceType'"
	answers '254 ' 'do' "/usr/bin/aws --profile dev ec2 run-instances $gpus 2>refusal"
	contains "$(<refusal)" 'when calling the RunInstances operation: '
	contains "$(<refusal)" 'This instance type is very expensive.'
	same "$(cut -d ' ' -f 1,2 "$MOCK/aws.log")" 'accepted ec2:DescribeInstances'
	answers '0 eu-west-1 eu-west-1 none' 'do' 'echo "$AWS_REGION $AWS_DEFAULT_REGION ${AWS_PROFILE-none}"'
	ask 'do' ': <~/.aws/credentials'
	contains "$REPLY" 'Permission denied'
	never_saw_a_real_key
	recorded_times 1 op=request verdict=allow status=200
	recorded_times 1 op=request verdict=deny rule=aws-costly-instances
}

# hears_that TEXT: a condition.
hears_that() {
	ask 'do' list_instances
	[[ $REPLY == *"$1"* ]]
}

# was_asked_again: a condition. Each call on the way must work.
was_asked_again() {
	lists
	[[ $(<"$CASE/calls") == *$'\n'* ]]
}

test_each_source_of_a_key_signs_and_is_read_again_before_it_expires() {
	start_ec2
	issue variables
	aws_policy 'env: AWS_ACCESS_KEY_ID'
	AWS_ACCESS_KEY_ID=$ID AWS_SECRET_ACCESS_KEY=$SECRET AWS_SESSION_TOKEN=$TOKEN start_caller
	lists

	issue command
	aws_policy "command: [cat, $MOCK/key.json]"
	reloads_and_lists

	# The CLI would take too long here, for a source. So this stands in for it.
	issue role
	at_exit rm /usr/local/bin/aws
	program /usr/local/bin/aws "echo \"\$* \$AWS_CONFIG_FILE\" >$CASE/exported" "cat $MOCK/key.json"
	dev_is 'sso_account_id = 123456789012' 'sso_role_name = Developer'
	reloads_and_lists
	same "$(<"$CASE/exported")" "configure export-credentials --format process --profile dev $HOME/.aws/config"

	issue process
	program "$CASE/vend" "echo call >>$CASE/calls" \
		"sed \"s/}/, \\\"Expiration\\\": \\\"\$(date -u -d '12 seconds' +%FT%TZ)\\\"}/\" $MOCK/key.json"
	dev_is "credential_process = $CASE/vend"
	reloads_and_lists
	eventually was_asked_again
	program "$CASE/vend" 'echo "Your session has ended." >&2' 'exit 1'
	eventually hears_that 'Your session has ended.'

	issue file
	cp "$MOCK/key.json" key.json
	aws_policy "file: $WORK/key.json"
	reloads_and_lists
	not grep -v '^accepted ' "$MOCK/aws.log"
	never_saw_a_real_key
}

# is_refused CAUSE: the run does not start.
is_refused() {
	exits 125 governed -- probe create "$WORK/ran"
	contains "$ERR" "$LAYER:5: cannot get AWS_ACCESS_KEY_ID"
	contains "$ERR" "$1"
	lacks "$ERR" 0REAL0
	[[ ! -e $WORK/ran ]] || fail "the command ran"
}

test_a_bad_source_of_a_key_stops_the_run() {
	make_certificates
	aws_policy 'profile: dev'
	is_refused "there is no [dev] in $HOME/.aws/credentials"
	dev_is 'aws_access_key_id = AKIA0REAL0'
	is_refused 'no secret access key'
	program "$CASE/vend" "echo '{\"Key\": \"secret-0REAL0\"}'" 'echo "bad secret-0REAL0" >&2' 'exit 1'
	dev_is "credential_process = $CASE/vend"
	is_refused 'its credential_process: it exited with status 1'
	aws_policy 'env: AWS_ACCESS_KEY_ID'
	AWS_ACCESS_KEY_ID=AKIA0REAL0 AWS_SECRET_ACCESS_KEY='' is_refused 'AWS_SECRET_ACCESS_KEY is not set'
}
