#!/usr/bin/python3 -I
"""A little of EC2, STS, DynamoDB, Lambda and S3, for whoever signs with the right key.

    aws_mock.py KEY_FILE ADDRESS PORT [CERTIFICATE_AND_KEY]

KEY_FILE is JSON, as from a credential_process, and is read for each call. botocore checks the
signatures. In the current folder, `aws.port` appears once it listens (PORT may be 0), and each call
adds a line to `aws.log` before it is answered:

    OUTCOME SERVICE:ACTION METHOD TARGET PAYLOAD SIGNED_HEADERS [FORM]

OUTCOME is `accepted` or the error's code. PAYLOAD is x-amz-content-sha256, `hashed` or `-`. Buckets
are named in the path, and all exist.
"""

import base64
import hashlib
import hmac
import json
import os
import re
import socket
import ssl
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler
from io import BufferedIOBase, BytesIO
from typing import Any, BinaryIO
from urllib.parse import parse_qsl, unquote

AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d{8}/([^/]+)/([^/]+)/"
                           r"aws4_request, ?SignedHeaders=([^,]+), ?Signature=(\w+)")
ACCOUNT, DAY = "123456789012", "2026-01-01T00:00:00.000Z"

Headers = dict[str, str]
objects: dict[str, tuple[bytes, Headers]] = {}
uploads: dict[str, dict[int, bytes]] = {}
items: list[Any] = []


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str = "", details: str = "") -> None:
        self.status, self.code, self.message, self.details = status, code, message or code, details


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def crc32(data: bytes) -> str:
    return base64.b64encode(zlib.crc32(data).to_bytes(4, "big")).decode()


def etag(data: bytes) -> str:
    return f'"{hashlib.md5(data).hexdigest()}"'


def xml(name: str, *inside: str, **fields: object) -> str:
    content = "".join(xml(key, str(value)) for key, value in fields.items()) + "".join(inside)
    return f"<{name}>{content}</{name}>"


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def load_botocore() -> Any:
    """It takes long in the guest, so it comes after the port is open."""
    os.environ["BOTO_DISABLE_CRT"] = "true"
    return __import__("botocore", fromlist=["auth", "awsrequest", "credentials"])


def read_chunks(source: BinaryIO | BufferedIOBase) -> tuple[list[tuple[bytes, str]], Headers]:
    """Of HTTP, or of S3: each with its signature, and then the trailers."""
    chunks: list[tuple[bytes, str]] = []
    while not chunks or chunks[-1][0]:
        size, _, signature = source.readline().decode().strip().partition(";chunk-signature=")
        data = source.read(int(size, 16))
        if data and source.readline() != b"\r\n":
            raise ValueError("a chunk does not end where its size says")
        chunks.append((data, signature))
    trailers = {}
    while line := source.readline().decode().strip():
        name, _, value = line.partition(":")
        trailers[name] = value
    return chunks, trailers


class Signature:
    """That of a request's head, checked, and those that are chained to it."""

    def __init__(self, call: "Call", given: re.Match[str], key: Headers) -> None:
        botocore = load_botocore()
        _, region, service, names, self.latest = given.groups()
        kind = botocore.auth.S3SigV4Auth if service == "s3" else botocore.auth.SigV4Auth
        self.signer = kind(
            botocore.credentials.Credentials(key["AccessKeyId"], key["SecretAccessKey"]),
            service, region)
        self.request = botocore.awsrequest.AWSRequest(call.command, "https://host" + call.path,
                                                      data=call.body)
        for name, value in call.headers.items():
            if name.lower() in names.split(";"):
                self.request.headers[name.lower()] = value
            elif name.lower().startswith("x-amz-") or name.lower() == "host":
                raise Refusal(403, "AccessDenied", f"{name} is not signed")
        self.request.context["timestamp"] = call.headers["X-Amz-Date"]
        self.signer.headers_to_sign = lambda request: request.headers
        canonical = self.signer.canonical_request(self.request)
        if not self.fits(self.signer.string_to_sign(self.request, canonical), self.latest):
            raise Refusal(403 if service != "dynamodb" else 400, "SignatureDoesNotMatch",
                          f"The canonical request is '{canonical}'",
                          xml("SignatureProvided", self.latest)
                          + xml("CanonicalRequestBytes", canonical.encode().hex(" ")))

    def fits(self, lines: str, signature: str) -> bool:
        return hmac.compare_digest(self.signer.signature(lines, self.request), signature)

    def check_next(self, kind: str, signature: str, *hashed: bytes) -> None:
        lines = [f"AWS4-HMAC-SHA256-{kind}", self.request.context["timestamp"],
                 self.signer.credential_scope(self.request), self.latest, *map(sha256, hashed)]
        if not self.fits("\n".join(lines), signature):
            raise Refusal(403, "SignatureDoesNotMatch", f"in the {kind}")
        self.latest = signature


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"]:
            return b"".join(data for data, _ in read_chunks(self.rfile)[0])
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def serve(self) -> None:
        self.body = self.read_body()
        given = AUTHORIZATION.fullmatch(self.headers.get("Authorization", ""))
        self.service = given[3] if given else "s3"
        self.payload = self.headers.get("X-Amz-Content-SHA256", "-")
        is_form = self.service in ("ec2", "sts")
        self.place, _, query = self.path.partition("?")
        self.fields = dict(parse_qsl(query + "&" + self.body.decode() if is_form else query,
                                     keep_blank_values=True))
        self.action = self.fields.get("Action") or self.headers.get(
            "X-Amz-Target", self.command).split(".")[-1]
        try:
            self.authenticate(given)
            outcome, answer = "accepted", self.perform()
        except Refusal as refusal:
            outcome, answer = refusal.code, self.explain(refusal)
        words = [outcome, f"{self.service}:{self.action}", self.command, self.path,
                 "hashed" if len(self.payload) == 64 else self.payload, given[4] if given else "-"]
        with open("aws.log", "a") as log:
            log.write(" ".join(words + ([self.body.decode()] if is_form else [])) + "\n")
        self.answer(*answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def answer(self, status: int, body: bytes, headers: Headers) -> None:
        self.send_response(status)
        if self.service == "dynamodb":
            self.send_header("x-amz-crc32", str(zlib.crc32(body)))
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def explain(self, refusal: Refusal) -> tuple[int, bytes, Headers]:
        text = xml("Error", refusal.details, Code=refusal.code, Message=escape(refusal.message))
        if self.service == "ec2":
            text = xml("Response", xml("Errors", text))
        elif self.service == "sts":
            text = xml("ErrorResponse", text)
        elif self.service != "s3":
            text = json.dumps({"__type": f"com.amazon.coral.service#{refusal.code}",
                               "message": refusal.message})
        return refusal.status, text.encode(), {}

    def authenticate(self, given: re.Match[str] | None) -> None:
        with open(sys.argv[1]) as file:
            key = json.load(file)
        if not given:
            raise Refusal(403, "AccessDenied", "There is no signature in a header")
        if given[1] != key["AccessKeyId"]:
            raise Refusal(403, "InvalidAccessKeyId", f"{given[1]} does not exist")
        if self.headers.get_all("X-Amz-Security-Token", [None]) != [key.get("SessionToken")]:
            raise Refusal(400, "ExpiredToken", "The provided token has expired")
        signature = Signature(self, given, key)
        if self.payload.startswith("STREAMING-"):
            self.body = self.decode(signature)
        elif self.payload not in ("-", "UNSIGNED-PAYLOAD", sha256(self.body)):
            raise Refusal(400, "XAmzContentSHA256Mismatch")

    def decode(self, signature: Signature) -> bytes:
        chunks, trailers = read_chunks(BytesIO(self.body))
        last = trailers.pop("x-amz-trailer-signature", "")
        if "HMAC" in self.payload:
            for data, given in chunks:
                signature.check_next("PAYLOAD", given, b"", data)
            if self.payload.endswith("-TRAILER"):
                lines = "".join(f"{name}:{value}\n" for name, value in trailers.items())
                signature.check_next("TRAILER", last, lines.encode())
        body = b"".join(data for data, _ in chunks)
        if len(body) != int(self.headers["X-Amz-Decoded-Content-Length"]):
            raise Refusal(400, "IncompleteBody")
        if trailers.get("x-amz-checksum-crc32", crc32(body)) != crc32(body):
            raise Refusal(400, "BadDigest")
        return body

    def perform(self) -> tuple[int, bytes, Headers]:
        if self.service == "s3":
            return self.s3()
        services = {"ec2": self.ec2, "sts": self.sts, "dynamodb": self.dynamodb}
        return 200, services.get(self.service, self.any_other)().encode(), {}

    def ec2(self) -> str:
        def instances(count: int, kind: str) -> str:
            return xml("instancesSet", *(xml("item", instanceId=f"i-{n:017x}", instanceType=kind)
                                         for n in range(1, count + 1)))

        inside = xml("return", "true")
        if self.action == "DescribeInstances":
            inside = xml("reservationSet", xml("item", instances(1, "t3.micro")))
        elif self.action == "RunInstances":
            inside = instances(int(self.fields["MaxCount"]), self.fields.get("InstanceType", ""))
        return xml(f"{self.action}Response", inside)

    def sts(self) -> str:
        user = f"arn:aws:iam::{ACCOUNT}:user/dev"
        return xml(f"{self.action}Response", xml(f"{self.action}Result", Account=ACCOUNT, Arn=user))

    def dynamodb(self) -> str:
        if self.action == "PutItem":
            items.append(json.loads(self.body)["Item"])
        answers = {"ListTables": {"TableNames": ["orders"]}, "Scan": {"Items": items}}
        return json.dumps(answers.get(self.action, {}))

    def any_other(self) -> str:
        return json.dumps({"size": len(self.body), "sha256": sha256(self.body)})

    def s3(self) -> tuple[int, bytes, Headers]:
        bucket, _, name = unquote(self.place)[1:].partition("/")
        path = f"{bucket}/{name}"
        if not name:
            return 200, self.listing(bucket).encode(), {}
        if "uploads" in self.fields or "uploadId" in self.fields:
            return self.multipart(path)
        if self.command == "PUT":
            self.store(path, self.body)
            return 200, b"", {"ETag": etag(self.body)}
        if self.command == "DELETE":
            objects.pop(path, None)
            return 204, b"", {}
        if path not in objects:
            raise Refusal(404, "NoSuchKey")
        data, headers = objects[path]
        if asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
            return 206, data[first:last + 1], {
                **headers, "Content-Range": f"bytes {first}-{last}/{len(data)}"}
        return 200, data, {**headers, "x-amz-checksum-crc32": crc32(data)}

    def store(self, path: str, data: bytes) -> None:
        headers = {"ETag": etag(data), "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        coding = self.headers.get("Content-Encoding", "").replace("aws-chunked", "").strip(", ")
        if coding:
            headers["Content-Encoding"] = coding
        objects[path] = data, headers

    def listing(self, bucket: str) -> str:
        if not bucket:
            names = sorted({"data"} | {path.split("/")[0] for path in objects})
            return xml("ListAllMyBucketsResult", xml(
                "Buckets", *(xml("Bucket", Name=name, CreationDate=DAY) for name in names)))
        return xml("ListBucketResult", *(
            xml("Contents", Key=escape(path.partition("/")[2]), Size=len(data), LastModified=DAY)
            for path, (data, _) in sorted(objects.items())
            if path.startswith(f"{bucket}/{self.fields.get('prefix', '')}")))

    def multipart(self, path: str) -> tuple[int, bytes, Headers]:
        if "uploads" in self.fields:
            uploads[path] = {}
            return 200, xml("InitiateMultipartUploadResult", UploadId="a+b/c=").encode(), {}
        if self.command == "PUT":
            uploads[path][int(self.fields["partNumber"])] = self.body
            return 200, b"", {"ETag": etag(self.body)}
        parts = uploads.pop(path)
        if self.command == "POST":
            self.store(path, b"".join(data for _, data in sorted(parts.items())))
        return 200, xml("CompleteMultipartUploadResult").encode(), {}


def converse(connection: socket.socket, tls: ssl.SSLContext | None) -> None:
    try:
        with tls.wrap_socket(connection, server_side=True) if tls else connection as peer:
            Call(peer, ("", 0), None)  # type: ignore[arg-type]
    except (ConnectionError, ssl.SSLError):
        pass  # the gateway resets a connection whose body it refuses


def main() -> None:
    _, address, port, *certificate = sys.argv[1:]
    tls = None
    if certificate:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate[0])
    listener = socket.create_server((address, int(port)))
    with open("aws.log", "a"), open("aws.port.new", "w") as file:
        file.write(f"{listener.getsockname()[1]}\n")
    os.rename("aws.port.new", "aws.port")
    load_botocore()
    while True:
        threading.Thread(target=converse, args=(listener.accept()[0], tls), daemon=True).start()


main()
