#!/usr/bin/python3 -I
"""Clients of AWS for aws_signing.sh: aws_client.py SCENE..., or aws_client.py cli ARGUMENT...

Whatever they connect to, they reach the loopback port in the file that VIA names, as the kernel
would have it. They call ENDPOINT.
"""

import functools
import gzip
import hashlib
import http.client
import json
import os
import runpy
import socket
import ssl
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ENDPOINT, MIB = os.environ["ENDPOINT"], 1 << 20
PLACE = "127.0.0.1", int(Path(os.environ["VIA"]).read_text())
socket.getaddrinfo = lambda *_, **__: [(socket.AF_INET, socket.SOCK_STREAM, 0, "", PLACE)]

if sys.argv[1] == "cli":
    sys.argv[:2] = ["aws", "--endpoint-url", ENDPOINT]
    runpy.run_path("/usr/bin/aws", run_name="__main__")

Headers = dict[str, str]


@functools.cache
def client(service: str, **config: Any) -> Any:
    botocore = __import__("botocore", fromlist=["config", "session"])
    session = botocore.session.get_session()
    config = {"signature_version": "s3v4" if service == "s3" else "v4", **config}
    return session.create_client(service, endpoint_url=ENDPOINT, config=botocore.config.Config(
        retries={"total_max_attempts": 1}, **config))


def calls() -> list[str]:
    return Path("aws.log").read_text().splitlines()


def same(actual: object, expected: object) -> None:
    assert actual == expected, f"expected {expected!r:.500}, got {actual!r:.500}"


def connect() -> http.client.HTTPConnection:
    url = urlsplit(ENDPOINT)
    if url.scheme == "http":
        return http.client.HTTPConnection(url.netloc, timeout=20)
    return http.client.HTTPSConnection(url.netloc, timeout=20, context=ssl.create_default_context(
        cafile=os.environ["AWS_CA_BUNDLE"]))


def signed(service: str, payload: str = "", **more: str) -> Headers:
    """The gateway does not check the placeholder's signature, nor go by its date."""
    more = {name.replace("_", "-"): value for name, value in more.items()}
    return {"Authorization": f"AWS4-HMAC-SHA256 Credential={os.environ['AWS_ACCESS_KEY_ID']}/"
            f"20010101/eu-west-1/{service}/aws4_request, SignedHeaders=host, Signature=0",
            "X-Amz-Date": "20010101T000000Z",
            **({"X-Amz-Content-SHA256": payload} if payload else {}), **more}


def send(method: str, target: str, headers: Headers, body: Any = None) -> tuple[int, bytes]:
    connection = connect()
    connection.request(method, target.removeprefix(ENDPOINT), body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def refused(status: int, cause: str, *request: Any) -> None:
    before = calls()
    got, text = send(*request)
    assert (got, cause.encode() in text) == (status, True), (got, text)
    same(calls(), before)


def in_chunks(data: bytes, size: int, trailers: bytes = b"") -> bytes:
    parts = [data[at:at + size] for at in range(0, len(data), size)]
    line = b"%x;chunk-signature=" + b"0" * 64 + b"\r\n"
    end = line % 0 + trailers + b"\r\n"
    return b"".join(line % len(part) + part + b"\r\n" for part in parts) + end


def ordinary_calls() -> None:
    same(client("sts").get_caller_identity()["Account"], "123456789012")
    same(client("dynamodb").list_tables()["TableNames"], ["orders"])
    s3 = client("s3")
    for key in "a b+c", "ü/../x//y/.", "100%&=?~*'()":
        s3.put_object(Bucket="data", Key=key, Body=key.encode(), Metadata={"a": "two  blanks"})
        same(s3.get_object(Bucket="data", Key=key)["Body"].read(), key.encode())
    same(s3.list_objects_v2(Bucket="data", Prefix="a b+")["Contents"][0]["Key"], "a b+c")
    for target in "/", "/a%20b/c:d/", "/a/../b/./c//d", "/a/..", "/?b=2&a-b&a=%7e+/&&a=1&=":
        same(send("GET", target, signed("lambda"))[0], 200)
    assert " /?b=2&a-b&a=~%20%2F&a=1&= " in calls()[-1], calls()[-1]
    same(send("GET", "/?X-Amz-Security-Token=mine", signed(
        "lambda", X_Amz_Security_Token="mine", Key="reins-placeholder-KEY", Twice="b", twice="a",
        Content_Type="text/plain", User_Agent="me"))[0], 200)
    same(calls()[-1],
         "accepted lambda:GET GET / - content-type;host;key;twice;x-amz-date;x-amz-security-token")


def payloads() -> None:
    small, large = b"small", os.urandom(MIB + 1)
    digest = hashlib.sha256(large).hexdigest()
    for service, given, body, expected in [
            ("s3", "UNSIGNED-PAYLOAD", small, "hashed"), ("s3", "", small, "hashed"),
            ("s3", "UNSIGNED-PAYLOAD", large[:MIB], "hashed"), ("s3", digest, large, "hashed"),
            ("s3", "UNSIGNED-PAYLOAD", large, "UNSIGNED-PAYLOAD"), ("lambda", "", large, "-"),
            ("lambda", "UNSIGNED-PAYLOAD", large, "hashed")]:
        for pieces in body, iter([body[:3], body[3:]]):
            same(send("PUT", "/b/k", signed(service, given, Expect="100-continue"), pieces)[0], 200)
            same(calls()[-1].split()[4], expected)
    assert digest.encode() in send("POST", "/", signed("bedrock"), large)[1]
    assert "content-length;" in calls()[-1]
    for service in "s3", "ec2":
        refused(400, "not the hash of the body", "POST", "/", signed(service, digest), small)
    refused(413, "at most 32 MiB", "POST", "/", signed("lambda", Content_Length=str(32 * MIB + 1)))
    huge = bytes(32 * MIB + 1)
    same(send("POST", "/", signed("glacier", hashlib.sha256(huge).hexdigest()), huge)[0], 200)


def slow_body() -> None:
    refused(408, "must read this body to sign it", "PUT", "/b/k", signed("s3", Content_Length="5"))


def streamed_payloads() -> None:
    s3, data = client("s3"), os.urandom(2 * MIB + 5)
    s3.put_object(Bucket="b", Key="k", Body=data, ChecksumAlgorithm="CRC32")
    same(calls()[-1].split()[4], "STREAMING-UNSIGNED-PAYLOAD-TRAILER")
    same(s3.get_object(Bucket="b", Key="k")["Body"].read(), data)
    word = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"
    trailers = b"x-amz-checksum-sha1:AAAA\r\nx-amz-trailer-signature:" + b"0" * 64 + b"\r\n"
    for given, part, size, end in [(word, data, 8192, b""), (word, b"", 1, b""),
                                   (word + "-TRAILER", data[1:], MIB + 1, trailers)]:
        headers = signed("s3", given, X_Amz_Decoded_Content_Length=str(len(part)))
        body = in_chunks(part, size, end)
        for pieces in body, iter([body[:70], body[70:]]):
            same(send("PUT", "/b/k", headers, pieces), (200, b""))
            same(send("GET", "/b/k", signed("s3")), (200, part))
    status, text = send("PUT", "/b/k", signed("s3", word), b"5\r\nhello\r\n0\r\n\r\n")
    assert status == 400 and b"its size and signature" in text, text
    refused(403, "only for S3", "POST", "/", signed("ec2", word), in_chunks(b"Action=X", 8))


def first_answer(target: str, headers: Headers) -> bytes:
    """To a head whose body waits to be invited."""
    connection = connect()
    connection.request("PUT", target, None, {**headers, "Expect": "100-continue"})
    assert connection.sock
    with connection.sock.makefile("rb") as answer:
        return answer.readline().split()[1]


def invitations() -> None:
    for size in 5, 2 * MIB:
        headers = signed("s3", "UNSIGNED-PAYLOAD", Content_Length=str(size))
        same(first_answer("/mine/k", headers), b"403")
        same(first_answer("/b/k", headers), b"100")


def little_room() -> None:
    """The gateway may hold 2 MiB in all."""
    data, word = os.urandom(6 * MIB), "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"
    chunked = signed("s3", word, X_Amz_Decoded_Content_Length=str(len(data)))
    for name, headers, body in [("unsigned", signed("s3", "UNSIGNED-PAYLOAD"), data),
                                ("hashed", signed("s3", hashlib.sha256(data).hexdigest()), data),
                                ("chunked", chunked, in_chunks(data, 65536))]:
        same(send("PUT", f"/b/{name}", headers, body), (200, b""))
        same(send("GET", f"/b/{name}", signed("s3")), (200, data))
    refused(503, "send fewer at once", "POST", "/", signed("lambda"), data[:2 * MIB + 1])
    same(send("POST", "/", signed("lambda"), data[:2 * MIB])[0], 200)


def presigned_urls() -> None:
    s3, place = client("s3"), {"Bucket": "b", "Key": "a b"}
    same(send("PUT", s3.generate_presigned_url("put_object", place), {}, b"data")[0], 200)
    url = s3.generate_presigned_url("get_object", {**place, "ResponseContentType": "a/b"})
    same(send("GET", url, {}), (200, b"data"))
    same(calls()[-1].split()[3], "/b/a%20b?response-content-type=a%2Fb")
    same(send("GET", client("sts").generate_presigned_url("get_caller_identity", HttpMethod="GET"),
              {})[0], 200)
    refused(403, "has expired", "GET", url.replace("X-Amz-Date=20", "X-Amz-Date=19"), {})
    refused(400, "at most a week", "GET", url.replace("Expires=3600", "Expires=604801"), {})
    old = client("s3", signature_version="s3").generate_presigned_url("get_object", place)
    refused(403, "only with Signature Version 4", "GET", old, {})


def other_signatures() -> None:
    key, header = os.environ["AWS_ACCESS_KEY_ID"], signed("s3")["Authorization"]
    for status, cause, headers in [
            (403, "Signature Version 4", {"Authorization": f"AWS {key}:c2ln"}),
            (403, "SigV4a", {"Authorization": header.replace("HMAC", "ECDSA-P256").replace(
                "eu-west-1/", "")}),
            (400, "cannot be signed", {"Authorization": header.replace("/s3", "")}),
            (400, "must be one SHA-256", signed("s3", "nonsense")),
            (403, "stream of events", signed("transcribe", "STREAMING-AWS4-HMAC-SHA256-EVENTS"))]:
        refused(status, cause, "GET", "/", headers)
    assert b"AKIAOTHER does not exist" in send(
        "GET", "/", {"Authorization": header.replace(key, "AKIAOTHER")})[1]
    assert b"no signature" in send("GET", "/", {})[1]


def stored_objects() -> None:
    s3 = client("s3")
    for coding, data in ("gzip", gzip.compress(os.urandom(MIB))), ("br", b"opaque"):
        tag = s3.put_object(Bucket="b", Key="k", Body=data, ContentEncoding=coding)["ETag"]
        got = s3.get_object(Bucket="b", Key="k", ChecksumMode="ENABLED")
        same((got["ContentEncoding"], got["ContentLength"], got["ETag"]), (coding, len(data), tag))
        assert got["ChecksumCRC32"]
        same(got["Body"].read(), data)
        same(s3.get_object(Bucket="b", Key="k", Range="bytes=2-4")["Body"].read(), data[2:5])
        same(s3.head_object(Bucket="b", Key="k")["ContentLength"], len(data))
    secret = json.loads(Path("key.json").read_text())["SecretAccessKey"]
    s3.put_object(Bucket="b", Key="k", Body=secret.encode())
    same(send("GET", "/b/k", signed("s3"))[1],  # newer clients would find its checksum wrong
         os.environ["AWS_SECRET_ACCESS_KEY"].encode().ljust(len(secret), b"-"))
    dynamodb = client("dynamodb")
    dynamodb.put_item(TableName="orders", Item={"a": {"S": "plain"}})
    assert "x-amz-crc32" in dynamodb.scan(TableName="orders")["ResponseMetadata"]["HTTPHeaders"]
    dynamodb.put_item(TableName="orders", Item={"a": {"S": secret}})
    same(dynamodb.scan(TableName="orders")["Items"][1]["a"]["S"],
         os.environ["AWS_SECRET_ACCESS_KEY"])


def change_key(*files: str, **parts: str) -> None:
    for file in map(Path, files):
        file.write_text(json.dumps({**json.loads(file.read_text()), **parts}))


def echoes() -> None:
    token = json.loads(Path("key.json").read_text())["SessionToken"].encode()
    change_key("mock.json", SecretAccessKey="another secret")
    status, text = send("GET", "/b/k", signed("s3"))
    same(status, 403)
    assert token[:12] not in text and token[:12].hex(" ").encode() not in text, text
    same(text.count(b"reins-placeholder-AWS_SESSION_TOKEN"), 2)
    assert b"<SignatureProvided>reins-placeholder-SIGNATURE<" in text, text


def expired_tokens() -> None:
    same(send("GET", "/", signed("s3"))[0], 200)
    chunked = signed("s3", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD", X_Amz_Decoded_Content_Length="5")
    for number, request in enumerate([
            ("POST", "/", signed("sts"), b"Action=GetCallerIdentity"),
            ("POST", "/", signed("dynamodb"), b"{}"),
            ("PUT", "/b/k", chunked, in_chunks(b"hello", 2)),
            ("HEAD", "/b/k", signed("s3"), None)]):
        change_key("key.json", "mock.json", SessionToken=f"the-token-number-{number}")
        same(send(*request)[0], 200)
        same([call.split()[0] for call in calls()[-2:]], ["ExpiredToken", "accepted"])
    change_key("key.json", "mock.json", SessionToken="too-late-for-a-long-body")
    upload = "PUT", "/b/k", signed("s3", "UNSIGNED-PAYLOAD"), bytes(2 * MIB)
    assert b"<Code>ExpiredToken<" in send(*upload)[1]
    same(send(*upload)[0], 200)
    change_key("key.json", AccessKeyId="AKIANEVERREAD0000000")
    same(send("GET", "/b/missing", signed("s3"))[0], 404)
    change_key("key.json", AccessKeyId=json.loads(Path("mock.json").read_text())["AccessKeyId"])
    change_key("mock.json", SessionToken="one that the source lacks")
    before = len(calls())
    assert b"<Code>ExpiredToken<" in send("GET", "/", signed("s3"))[1]
    same(len(calls()), before + 1)


for scene in sys.argv[1:]:
    globals()[scene]()
