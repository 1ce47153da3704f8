#!/usr/bin/python3 -I
"""Has botocore's models say what each call is: aws_models.py SCENE, for aws_calls.sh.

All goes to the gateway on loopback, which refuses it. Names in AWS's domains go only to
`reins why`, which connects to nothing.
"""

import http.client
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

botocore: Any = __import__("botocore", fromlist=[
    "auth", "awsrequest", "config", "exceptions", "parsers", "serialize", "session", "utils"])
session = botocore.session.get_session()
PLACE = "127.0.0.1:" + Path("gateway.port").read_text().strip()
REASON = 'Not <this> & "that", señor.'
IAM_NAMES = {"monitoring": "cloudwatch", "cloudcontrolapi": "cloudformation", "tagging": "tag",
             "mturk-requester": "mechanicalturk", "iotsecuredtunneling": "iot"}


def same(actual: object, expected: object) -> None:
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def client(service: str, **config: Any) -> Any:
    return session.create_client(service, endpoint_url=f"http://{PLACE}", config=(
        botocore.config.Config(parameter_validation=False, inject_host_prefix=False, **config)))


def without_none(value: Any) -> Any:
    """A skeleton has None for a blob."""
    if isinstance(value, dict):
        return {name: without_none(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [without_none(inner) for inner in value]
    return "blob" if value is None else value


def arguments(operation: Any, whole: bool = False) -> dict[str, Any]:
    """Its required ones, or if `whole` also all that go into the query."""
    shape = operation.input_shape
    if not shape:
        return {}
    skeleton = without_none(
        botocore.utils.ArgumentGenerator(use_member_names=True).generate_skeleton(shape))
    return {name: value for name, value in skeleton.items() if name in shape.required_members or
            (whole and shape.members[name].serialization.get("location") == "querystring")}


def why(method: str, url: str, headers: Any, body: bytes) -> Any:
    options = [word for name, value in headers.items() for word in (
        "-H", f"{name}: {value.decode() if isinstance(value, bytes) else value}")]
    return json.loads(subprocess.run(
        ["reins", "why", "--json", "-p", "empty.yaml", "-d", "@-", *options, "request", method,
         url], input=body, stdout=subprocess.PIPE, check=True).stdout)


def refusal(call: Any, **values: Any) -> Any:
    try:
        call(**values)
    except botocore.exceptions.ClientError as error:
        same(error.response["ResponseMetadata"]["HTTPStatusCode"], 403)
        same(error.response["ResponseMetadata"]["RetryAttempts"], 0)
        return error.response["Error"]
    raise AssertionError(f"{call} was not refused")


def s3_operations() -> None:
    older = {"GetBucketLifecycle", "PutBucketLifecycle", "GetBucketNotification",
             "PutBucketNotification"}
    s3, sent, expected = client("s3"), [], []
    s3.meta.events.register("before-send", lambda request, **_: sent.append(request))
    for method, name in s3.meta.method_to_api_mapping.items():
        operation = s3.meta.service_model.operation_model(name)
        if name == "WriteGetObjectResponse":  # it goes to a host of Object Lambda's
            continue
        action = f"s3:{name}" + "Configuration" * (name in older)
        place = {field: value for field, value in {
            "Bucket": "data", "Key": "a/b c", "CopySource": "data/old"}.items()
            if operation.input_shape and field in operation.input_shape.members}
        for whole in False, True:
            error = refusal(getattr(s3, method), **{**arguments(operation, whole), **place})
            assert sent[-1].method == "HEAD" or REASON in error["Message"], (name, error)
            expected.append(action)
        url = re.sub(f"http://{PLACE}/data/?", "https://data.s3.amazonaws.com/", sent[-1].url)
        told = why(sent[-1].method, url, sent[-1].headers, b"")
        same(told.get("aws") or told, action)
    assert len(expected) > 180, expected
    Path("expected").write_text("\n".join(expected))


def serialised(operation: Any) -> Any:
    model = operation.service_model
    parts = botocore.serialize.create_serializer(model.protocol, False).serialize_to_request(
        arguments(operation), operation)
    request = botocore.awsrequest.AWSRequest(
        parts["method"], f"http://{PLACE}{parts['url_path']}", parts["headers"], parts["body"])
    botocore.auth.SigV4Auth(session.get_credentials(), model.signing_name, "us-east-1").add_auth(
        request)
    request = request.prepare()
    request.body = request.body.encode() if isinstance(request.body, str) else request.body or b""
    return request


def error_for(request: Any, operation: Any) -> Any:
    connection = http.client.HTTPConnection(PLACE, timeout=20)
    connection.request(request.method, request.url.removeprefix(f"http://{PLACE}"), request.body,
                       dict(request.headers))
    response = connection.getresponse()
    return botocore.parsers.create_parser(operation.service_model.protocol).parse(
        {"status_code": response.status, "headers": response.headers, "body": response.read()},
        operation.output_shape)["Error"]


def other_services() -> None:
    """One operation of each. In the REST protocols, none may be taken for another's."""
    hosts, count = session._get_internal_component("endpoint_resolver"), 0
    for service in session.get_available_services():
        model = session.get_service_model(service)
        if service == "s3":
            continue
        operation = model.operation_model(model.operation_names[len(model.operation_names) // 2])
        request = serialised(operation)
        place = hosts.construct_endpoint(model.endpoint_prefix, "us-east-1")
        told = why(request.method, request.url.replace(
            f"http://{PLACE}", f"https://{place['hostname']}"), request.headers, request.body)
        if model.protocol.startswith("rest"):
            assert "aws_unknown" in told, (service, told)
        else:
            prefix = model.signing_name.lower()
            same(told.get("aws") or told, f"{IAM_NAMES.get(prefix, prefix)}:{operation.name}")
            count += 1
        error = error_for(request, operation)
        assert REASON in error["Message"], (service, error)
    assert count > 130, count
    print(count, "services")


def no_retries() -> None:
    calls = [("ec2", "describe_instances", "UnauthorizedOperation"),
             ("sts", "get_caller_identity", "AccessDenied"),
             ("dynamodb", "list_tables", "AccessDeniedException"),
             ("kms", "list_keys", "AccessDeniedException"),
             ("s3", "list_buckets", "AccessDenied"),
             ("route53", "list_hosted_zones", "AccessDenied"),
             ("lambda", "list_functions", "AccessDeniedException")]
    for mode in "legacy", "standard", "adaptive":
        for service, method, code in calls:
            error = refusal(getattr(client(service, retries={"mode": mode}), method))
            same((error["Code"], REASON in error["Message"]), (code, True))
            same("cannot be told" in error["Message"], service in ("route53", "lambda"))
    error = refusal(client("s3").put_object, Bucket="data", Key="large", Body=bytes(16 << 20))
    assert REASON in error["Message"], error


globals()[sys.argv[1]]()
