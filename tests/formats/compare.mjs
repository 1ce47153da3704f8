// Compares the formats of one state folder with each other, and with what was put in.
//
//   compare.mjs protobuf|otlp|complete STATE_DIR
//   compare.mjs text STATE_DIR TEXTS      as tests/tools/specimens prints them
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as read from "./exports.mjs";

const ENUM_PREFIXES = { Op: "OP_", Verdict: "VERDICT_", Protocol: "PROTOCOL_" };

function asString(text) {
  const bytes = read.unescape(text);
  return bytes.includes(0) || !Buffer.from(bytes.toString()).equals(bytes) ? text : bytes.toString();
}

function asProtobuf(field, value) {
  if (Array.isArray(value)) return value.map((element) => asProtobuf(field, element));
  if (field.type in ENUM_PREFIXES) return ENUM_PREFIXES[field.type] + value.toUpperCase();
  if (field.type === "bytes") return read.unescape(value);
  if (field.type === "string") return asString(value);
  if (field.type === "fixed64") return String(read.nanoseconds(value));
  return field.type === "uint64" ? String(value) : value;
}

function protobuf(state) {
  const { fields } = read.eventType();
  const isSent = ([name, value]) => fields[name].partOf || (value !== 0 && value.length !== 0);
  const events = read.objects(state, "json").map((event) =>
    Object.fromEntries(
      Object.entries(event)
        .filter(isSent)
        .map(([name, value]) => [name, asProtobuf(fields[name], value)]),
    ),
  );
  for (const framing of ["varint", "be32"]) {
    const messages = read.messages(state, framing);
    assert.equal(messages.length, events.length);
    messages.forEach((message, i) => assert.deepEqual(message, events[i]));
  }
}

function plain(value) {
  if (value.array_value) return (value.array_value.values ?? []).map(plain);
  return value.int_value ? Number(value.int_value) : (value.string_value ?? value.bool_value);
}

function attributesOf({ attributes }) {
  const all = Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));
  assert.equal(Object.keys(all).length, attributes.length);
  return all;
}

function severityOf({ op, verdict, would }) {
  if (["label", "release", "answer"].includes(op)) return [10, "INFO2"];
  if (verdict === "kill" || op === "loss") return [17, "ERROR"];
  if (verdict === "deny") return [13, "WARN"];
  return verdict === "ask" || (would && would !== "allow") ? [10, "INFO2"] : [9, "INFO"];
}

function otlp(state) {
  const schema = new URL("../../proto/reins/internal/otlp_logs.proto", import.meta.url);
  const events = read.objects(state, "json");
  const { hostname, host_id } = events[0];
  const records = read.resourceLogs(state, read.parse(readFileSync(schema))).flatMap((logs) => {
    const resource = attributesOf(logs.resource);
    assert.deepEqual(
      [resource["service.name"], resource["host.name"], resource["host.id"]],
      ["reins", hostname, host_id],
    );
    assert.equal(logs.scope_logs[0].scope.name, "reins");
    return logs.scope_logs.flatMap((scope) => scope.log_records);
  });
  assert.equal(records.length, events.length);
  records.forEach((record, i) => {
    const { time, ...event } = events[i];
    assert.deepEqual(attributesOf(record), event);
    assert.equal(record.time_unix_nano, String(read.nanoseconds(time)));
    assert.equal(record.event_name, `reins.${event.op}`);
    assert.deepEqual([record.severity_number, record.severity_text], severityOf(event));
    assert.match(record.body.string_value, new RegExp(`^([a-z ]+: )?${event.op}( [^\\0-\\x1f]*)?$`));
    assert.equal(
      record.body.string_value.startsWith("denied: "),
      event.verdict === "deny" && event.op !== "answer",
    );
  });
}

// A field or an op that joins the schema fails here until the specimens have it.
function complete(state) {
  const type = read.eventType();
  const events = read.objects(state, "json");
  const sorted = (words) => [...new Set(words)].sort();
  assert.deepEqual(sorted(events.flatMap(Object.keys)), sorted(Object.keys(type.fields)));
  assert.deepEqual(
    sorted(events.map(({ op }) => `OP_${op.toUpperCase()}`)),
    sorted(Object.keys(type.lookupEnum("Op").values).slice(1)),
  );
}

// The other checks show that every format says what the JSON does.
function text(state, texts) {
  const events = read.objects(state, "json");
  const lines = readFileSync(texts, "utf8").trimEnd().split("\n");
  assert.ok(lines.length > 10000);
  events.forEach(({ seq }, i) => assert.equal(seq, i + 1));
  for (const [seq, field, hex] of lines.map((line) => line.split(" "))) {
    const value = events[seq - 1][field];
    // Each argument ends in a NUL, but for the last of a shortened list.
    const isList = Array.isArray(value);
    const got = read.unescape(isList ? value.join("\\x00") : value).toString("hex");
    assert.equal(got, isList ? hex.replace(/00$/, "") : hex, `${field} of ${seq}`);
  }
}

read.dispatch({ protobuf, otlp, complete, text });
