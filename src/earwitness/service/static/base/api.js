// The server's HTTP routes. Addresses are relative, so that a proxy may add a prefix.

import { Problem } from "./problems.js";
import { token } from "./token.js";

/** The server's limits, networks and examples, once connected. */
export const service = {};

export async function connect() {
  Object.assign(service, await request("GET", "v1/service"));
}

// A `recording` is {file, choices}. A `job` is {signal, progress}, from `Status.run`.

export function verify(first, second, job) {
  return request("POST", "v1/verify", { ...pair(first, second), words: true }, job);
}

export function report(first, second, job) {
  return request("POST", "v1/report", pair(first, second), { ...job, asFile: true });
}

export function diarize({ file, choices }, job) {
  const asFile = Boolean(choices.format);
  return request("POST", "v1/diarize", { audio: file, ...choices }, { ...job, asFile });
}

export function measureSpeech({ file, choices }, job) {
  return request("POST", "v1/speech", { audio: file, ...choices }, job);
}

export function enrol(name, files, choices, job) {
  return request("POST", `${personPath(name)}/recordings`, { audio: files, ...choices }, job);
}

export function people(job) {
  return request("GET", "v1/speakers", null, job);
}

export function person(name, job) {
  return request("GET", personPath(name), null, job);
}

export function removePerson(name, job) {
  return request("DELETE", personPath(name), null, job);
}

export function removeRecording(name, id, job) {
  return request("DELETE", `${personPath(name)}/recordings/${id}`, null, job);
}

export async function example(name, job) {
  return new File([await request("GET", `examples/${name}`, null, { ...job, asFile: true })], name);
}

function personPath(name) {
  // Browsers fold "." and ".." out of a path. The server trims the space that prevents it.
  return `v1/speakers/${encodeURIComponent(/^\.\.?$/.test(name) ? ` ${name}` : name)}`;
}

function pair(first, second) {
  const side = (key, { file, choices }) => [
    [key, file],
    ...Object.entries(choices).map(([name, value]) => [`${key}_${name}`, value]),
  ];
  return Object.fromEntries([...side("a", first), ...side("b", second)]);
}

function form(fields) {
  const body = new FormData();
  let bytes = 0;
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      body.append(name, value);
      bytes += value.size ?? 0;
    }
  }
  const most = service.limits.upload_bytes;
  if (bytes > most) {
    throw new Problem("too_large", `It takes ${Number((most / 1e6).toPrecision(3))} MB at a time.`);
  }
  return body;
}

async function request(method, path, fields, { signal, progress, asFile } = {}) {
  signal?.throwIfAborted();
  const body = fields && form(fields);
  const sent = new XMLHttpRequest(); // Unlike fetch, it says how far an upload has come.
  sent.open(method, path);
  sent.responseType = "blob";
  sent.setRequestHeader("Authorization", `Bearer ${token().replace(/[^ -~]/g, "?")}`);
  sent.upload.onprogress = ({ loaded, total }) => progress?.(loaded / total);
  signal?.addEventListener("abort", () => sent.abort());
  await new Promise((resolve) => {
    sent.onloadend = resolve;
    sent.send(body);
  });
  const ok = sent.status >= 200 && sent.status < 300;
  const answer = ok && asFile ? sent.response : await json(sent.response);
  signal?.throwIfAborted();
  if (ok) return answer;
  if (sent.status === 401) dispatchEvent(new Event("locked"));
  if (answer?.error) throw new Problem(answer.error.code, answer.error.message, answer);
  throw new Problem(sent.status === 413 ? "too_large" : "unreachable"); // A proxy may have answered.
}

async function json(blob) {
  return blob?.type.startsWith("application/json") ? JSON.parse(await blob.text()) : null;
}
