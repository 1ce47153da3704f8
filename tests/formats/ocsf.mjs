// Checks the OCSF of a state folder.
//
//   ocsf.mjs required|mapping STATE_DIR
import assert from "node:assert/strict";
import * as read from "./exports.mjs";

// What OCSF 1.8.0 requires. "a|b" is a constraint: at least one of them.
const BASE = "activity_id category_uid class_uid metadata severity_id time type_uid";
const CLASSES = {
  0: BASE,
  1001: `${BASE} actor device file`,
  1007: `${BASE} actor device process`,
  2004: `${BASE} finding_info`,
  4001: `${BASE} dst_endpoint|src_endpoint`,
  4002: `${BASE} dst_endpoint|src_endpoint http_request|http_response`,
  4003: `${BASE} dst_endpoint|src_endpoint`,
  6002: `${BASE} app`,
  6005: `${BASE} actor src_endpoint database|databucket|table`,
  6008: BASE,
};
const HOST = "ip|uid|name|hostname|instance_uid|interface_uid|interface_name";
const OBJECTS = {
  actor: "process|user|invoked_by|session|app_name|app_uid",
  answers: "rdata",
  api: "operation",
  app: "name|uid",
  cloud: "provider",
  connection_info: "direction_id",
  database: "type_id name|uid",
  device: `type_id ${HOST}`,
  dst_endpoint: `${HOST}|svc_name|domain`,
  evidences: "actor|connection_info|data|device|dst_endpoint|file|process|query|src_endpoint",
  file: "name type_id",
  file_result: "name type_id",
  finding_info: "uid",
  http_request: "",
  http_response: "code",
  metadata: "product version",
  parent_process: "pid|uid|cpid",
  policy: "name|type|uid",
  process: "pid|uid|cpid",
  product: "name|uid",
  query: "hostname",
  query_info: "query_string name|uid",
  service: "name|uid",
  session: "",
  src_endpoint: `${HOST}|svc_name|domain`,
  table: "name|uid",
  traffic: "",
  url: "url_string|path",
  user: "account|name|uid",
};

// The values of http_request.http_method, in the order of the activities of class 4002.
const METHODS = ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "POST", "PUT", "TRACE", "PATCH"];

function assertRequired(object, needs, place) {
  assert.notEqual(needs, undefined, `nothing is known of ${place}`);
  for (const need of needs.split(" ").filter(Boolean))
    assert.ok(need.split("|").some((name) => name in object), `${place} lacks ${need}`);
  for (const [name, value] of Object.entries(object))
    for (const inner of [value].flat())
      if (typeof inner === "object" && name !== "unmapped")
        assertRequired(inner, OBJECTS[name], `${place}.${name}`);
}

function required(state) {
  for (const record of read.objects(state, "ocsf")) {
    assertRequired(record, CLASSES[record.class_uid], `event ${record.unmapped.seq}`);
    assert.equal(record.category_uid, Math.floor(record.class_uid / 1000));
    assert.equal(record.type_uid, record.class_uid * 100 + record.activity_id);
    assert.equal(record.metadata.version, "1.8.0");
    assert.equal(record.metadata.profiles.includes("cloud"), "cloud" in record);
    assert.equal("api" in record, "cloud" in record);
    assert.ok([undefined, ...METHODS].includes(record.http_request?.http_method));
  }
}

// The rest follows the tables of docs/events.md.
const TYPES = {
  read: 100102, write: 100103, truncate: 100103, delete: 100104, rename: 100105, setattr: 100106,
  create: 100101, mkdir: 100101, link: 100101, symlink: 100101,
  fork: 100701, exec: 100701, exit: 100702,
  connect: 400101, accept: 400101, close: 400102, listen: 400107, dns: 400301,
  guard: 200401, start: 600203, end: 600204, policy: 600208, loss: 600801, checkpoint: 99,
  label: 600208, release: 600208, answer: 600299,
};

const STATEMENTS = { select: 4, insert: 5, update: 2, alter: 2, create: 6, delete: 7, drop: 7, truncate: 7 };

function typeOf({ op, addrs, method, sql, statement }) {
  if (op === "query") return 600500 + (!sql ? 3 : !statement ? 0 : (STATEMENTS[statement] ?? 99));
  if (op === "request") return 400200 + (METHODS.indexOf(method) + 1 || (method ? 99 : 0));
  return op === "dns" && addrs ? 400302 : TYPES[op];
}

function outcomeOf({ op, verdict, would }) {
  const refuses = (word) => word === "deny" || word === "kill";
  const alert = refuses(verdict) || refuses(would) || undefined;
  if (op === "answer") return [3, verdict === "allow" ? 8 : 25, undefined];
  if (refuses(verdict)) return [2, 2, alert];
  if (verdict === "ask") return [99, 14, undefined];
  if (refuses(would)) return [1, 15, alert];
  return verdict === "allow" ? [1, 1, alert] : [3, 17, alert];
}

function eventIn(record) {
  const { actor, api, unmapped } = record;
  const self = unmapped.op === "fork" ? record.process : actor.process;
  const program = unmapped.op === "exec" ? record.process : undefined;
  const evidence = record.evidences?.[0];
  const ends = { accept: record.src_endpoint, guard: evidence?.dst_endpoint };
  const peer = unmapped.op in ends ? ends[unmapped.op] : record.dst_endpoint;
  const url = record.http_request?.url;
  const fields = {
    hostname: record.device.hostname,
    host_id: record.device.uid,
    agent: actor.app_name,
    run: actor.session?.uid,
    uid: actor.user && Number(actor.user.uid),
    pid: self?.pid || undefined,
    process: self?.uid,
    exe: self?.file?.path,
    ppid: self?.parent_process?.pid,
    parent: self?.parent_process?.uid,
    path:
      (record.file ?? program?.file ?? evidence?.file)?.path ??
      (peer?.name === "unknown" ? undefined : peer?.name),
    to: record.file_result?.path,
    cwd: program?.working_directory,
    exit_code: record.exit_code,
    proto: record.connection_info?.protocol_name,
    addr: peer?.ip,
    port: peer?.port,
    host: record.query?.hostname || peer?.hostname,
    addrs: record.answers?.map(({ rdata }) => rdata),
    sent: record.traffic?.bytes_out,
    received: record.traffic?.bytes_in,
    method: record.http_request?.http_method,
    url: url && ("query_string" in url ? `${url.path}?${url.query_string}` : url.path),
    status: record.http_response?.code,
    aws: api && (api.service ? `${api.service.name}:${api.operation}` : api.operation),
    database: record.database?.name,
    sql: record.query_info?.query_string,
    what: record.finding_info?.title,
    rule: record.policy?.name,
    because: record.policy?.desc,
    truncated: record.metadata.is_truncated,
    labels: record.metadata.labels,
    tool_call: record.metadata.correlation_uid,
  };
  return { ...JSON.parse(JSON.stringify(fields)), ...unmapped };
}

function mapping(state) {
  const events = read.objects(state, "json");
  const records = read.objects(state, "ocsf");
  assert.equal(records.length, events.length);
  records.forEach((record, i) => {
    const event = events[i];
    assert.deepEqual(eventIn(record), event);
    assert.equal(record.type_uid, typeOf(event));
    assert.deepEqual([record.action_id, record.disposition_id, record.is_alert], outcomeOf(event));
    assert.equal(record.table?.name, event.op === "query" ? event.tables?.[0] : undefined);
    assert.equal("api" in record, event.op === "request" && "aws" in event);
    assert.equal(record.policy?.name, event.rule);
    assert.equal(record.time, Date.parse(event.time));
    assert.equal(record.metadata.uid, [event.host_id, event.seq].filter(Boolean).join(":"));
  });
}

read.dispatch({ required, mapping });
