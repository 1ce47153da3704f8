# shellcheck shell=bash
# Calls that are signed with the placeholder, through the gateway, to a mock that checks signatures.
# shellcheck source=tests/harness/relay.sh
source "$TOP/tests/harness/relay.sh"

export AWS_ACCESS_KEY_ID=AKIAREINSPLACEHOLDER AWS_SECRET_ACCESS_KEY=reins-placeholder-AWS_SECRET_ACCESS_KEY
export AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true AWS_PAGER='' NO_PROXY='*' no_proxy='*'
export VIA=gateway.port AWS_CA_BUNDLE=run-ca.pem ENDPOINT
unset AWS_PROFILE AWS_SESSION_TOKEN AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
KEY_SECRET=wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY TOKEN=IQoJb3JpZ2luX2Vj/the+token==

# start_aws SCHEME [SETTING...]: the key is bound to other.test and looked-up.test, and to api.test
# beside KEY.
start_aws() {
	local certificate=()
	echo "{\"Version\": 1, \"AccessKeyId\": \"ASIAIOSFODNN7EXAMPLE\", \"SecretAccessKey\": \"$KEY_SECRET\"
		${TOKEN:+, \"SessionToken\": \"$TOKEN\"}}" | tee key.json >mock.json
	CREDENTIALS="- {type: aws, from: {file: $PWD/key.json}, host: [api.test, other.test, looked-up.test], port: 1-65535}" \
		start_gateway "${@:2}"
	[[ $1 == http ]] || certificate=(server.pem)
	serve_for_test "$TOP/tests/gateway/aws_mock.py" mock.json 127.0.0.1 0 "${certificate[@]}"
	eventually test -e aws.port
	cp aws.port port
	ENDPOINT=$1://other.test:$(<port)
}

client() {
	"$TOP/tests/host/aws_client.py" "$@"
}

events_hold_no_secret() {
	file_has events AWS_ACCESS_KEY_ID
	not file_has events "${KEY_SECRET%%/*}"
	not file_has events "${TOKEN%%/*}"
}

test_the_cli_works_with_the_placeholder_and_only_through_the_gateway() {
	RULES="- {deny: request, host: other.test, port: 1-65535, aws: 'ec2:RunInstances', because: No GPUs.}" \
		TOKEN='' start_aws https
	contains "$(client cli ec2 describe-instances)" t3.micro
	exits 254 client cli ec2 run-instances --image-id ami-1 --count 100 --instance-type p4d.24xlarge
	contains "$ERR" 'No GPUs.'
	not file_has aws.log RunInstances
	file_has events "200 allow other.test POST / "
	events_hold_no_secret
	head -c 9M /dev/urandom >large
	client cli s3 cp --quiet large s3://data/large
	client cli s3 cp --quiet s3://data/large copy
	cmp large copy
	file_has aws.log 'partNumber=2'
	same "$(grep -vc ^accepted aws.log)" 0
	VIA=aws.port AWS_CA_BUNDLE=ca.pem exits 254 client cli sts get-caller-identity
	contains "$ERR" 'AKIAREINSPLACEHOLDER does not exist'
}

test_the_key_signs_only_for_its_hosts_and_never_unprotected() {
	local call=(curl -sS -m 20 --aws-sigv4 aws:amz:us-east-1:lambda -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY")
	start_aws http names=looked-up.test
	call+=(--connect-to "::127.0.0.1:$(<gateway.port)")
	contains "$("${call[@]}" "http://other.test:$(<port)/")" '"size": 0'
	contains "$("${call[@]}" "http://open.test:$(<port)/")" 'AKIAREINSPLACEHOLDER does not exist'
	contains "$("${call[@]}" "http://looked-up.test:$(<port)/")" 'in plain HTTP only'
	same "$(cut -d' ' -f1 aws.log)" $'accepted\nInvalidAccessKeyId'
}

test_what_is_signed_is_what_leaves() {
	start_aws https
	ENDPOINT=${ENDPOINT/other/api} client ordinary_calls
	file_has events KEY,AWS_ACCESS_KEY_ID
}

test_a_body_that_a_rule_could_read_is_signed_by_its_own_hash() {
	start_aws http
	client payloads
}

test_streamed_payloads_pass_and_each_chunk_is_signed_again() {
	start_aws https
	client streamed_payloads
}

test_only_an_allowed_body_is_invited() {
	RULES="- {deny: request, host: other.test, port: 1-65535, url: /mine/**}" start_aws http
	client invitations
	not file_has aws.log /mine
}

test_an_upload_needs_less_room_than_its_size() {
	start_aws http held_bytes=$((2 << 20))
	client little_room
}

test_a_body_that_does_not_come_is_never_signed() {
	start_aws http body_time=100
	client slow_body
}

test_a_presigned_url_leaves_signed_in_a_header_and_other_schemes_are_refused() {
	start_aws http
	client presigned_urls other_signatures
	events_hold_no_secret
}

test_objects_come_back_as_stored_and_errors_without_the_token_or_the_signature() {
	start_aws http
	client stored_objects echoes
	events_hold_no_secret
}

test_an_expired_token_has_the_source_read_again() {
	start_aws http
	client expired_tokens
}
