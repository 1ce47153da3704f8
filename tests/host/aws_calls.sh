# shellcheck shell=bash
# `aws` rules at the gateway, with botocore and the aws command as its clients.
# shellcheck source=tests/host/aws_signing.sh
source "$TOP/tests/host/aws_signing.sh"

# refusing SCENE: nothing listens behind the gateway.
refusing() {
	RULES="- {deny: request, host: 127.0.0.1, port: 1-65535, aws: '*', because: 'Not <this> & \"that\", señor.'}" \
		start_gateway
	cp gateway.port port
	echo 'version: 1' >empty.yaml
	"$TOP/tests/host/aws_models.py" "$1"
}

test_every_operation_of_s3_is_told_as_botocore_sends_it() {
	refusing s3_operations
	stop_gateway
	same "$(grep -o 's3:.*' events)" "$(<expected)"
}

test_every_service_is_told_and_reads_its_refusal() {
	refusing other_services
}

test_botocore_shows_the_reason_and_does_not_retry() {
	refusing no_retries
	same "$(grep -c '403 deny' events)" 22
}

test_the_hundred_gpus_never_arrive() {
	RULES='- include: aws-safe' start_aws https
	contains "$(client cli ec2 describe-instances)" t3.micro
	exits 254 client cli ec2 run-instances --image-id ami-1 --count 100 --instance-type p4d.24xlarge
	contains "$ERR" '(UnauthorizedOperation) when calling the RunInstances operation'
	contains "$ERR" 'This instance type is very expensive'
	exits 254 client cli sts get-session-token
	contains "$ERR" 'This hands out a credential'
	exits 1 client cli s3 rb s3://data
	contains "$ERR" 'may not come back'
	same "$(wc -l <aws.log) $(grep -c '403 deny' events)" '1 3'
	client cli ec2 run-instances --image-id ami-1 --count 2 --instance-type t3.micro
	file_has aws.log RunInstances
}

# call ACTION [CURL-OPTION...]: prints the status.
call() {
	curl -sS -m 20 -o answer -w '%{http_code}' --connect-to "::127.0.0.1:$(<gateway.port)" \
		--aws-sigv4 aws:amz:us-east-1:ec2 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		-d "Action=$1&Version=2016-11-15" "${@:2}" "$ENDPOINT/"
}

test_a_call_counts_once_against_its_limit_and_sets_its_label() {
	RULES="- {label: launched, after: request, aws: ec2:RunInstances}
  - {name: blind, deny: request, aws: ec2:DescribeInstances, when: launched}
  - {allow: request, aws: ec2:RunInstances, limit: 2/hour}
  - {name: enough, deny: request, aws: ec2:RunInstances}" start_aws http
	same "$(call DescribeInstances)" 200
	local launch='RunInstances&MaxCount=1&MinCount=1&ImageId=ami-1&InstanceType=t3.micro'
	same "$(call "$launch") $(call "$launch") $(call "$launch")" '200 200 403'
	file_has answer enough
	same "$(call DescribeInstances)" 403
	file_has answer blind
	same "$(wc -l <aws.log)" 3
}

test_a_call_that_is_asked_about_waits_for_its_answer() {
	local caller
	RULES="- {ask: request, aws: 'ec2:Describe*'}" start_aws http
	for answer in USR2:403 USR1:200; do
		: >events
		call DescribeInstances >status &
		caller=$!
		eventually file_has events ec2:DescribeInstances
		not file_has aws.log DescribeInstances
		kill -"${answer%:*}" "$GATEWAY"
		wait "$caller"
		same "$(<status)" "${answer#*:}"
	done
	same "$(wc -l <aws.log)" 1
}
