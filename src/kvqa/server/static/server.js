// Calling the API, with the token if the server has one.

import { complain, element } from "./dom.js";

const TRIES_WHEN_BUSY = 4;

/** A token in the link stays out of every request's address, and is taken out of the history. */
export function takeToken() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  element("token").value = linked ?? sessionStorage.getItem("kvqa-token") ?? "";
  if (linked) history.replaceState(null, "", location.pathname);
}

/** `fields` are [name, value] pairs: the form of a POST, or else the query. Throws errors that have a `status`. */
export async function call(method, path, fields = [], { signal, onBusy } = {}) {
  for (let tries = 1; ; tries++) {
    const response = await send(method, path, fields, signal);
    if (response.status !== 429 || tries === TRIES_WHEN_BUSY) return read(response);
    const seconds = Number(response.headers.get("Retry-After"));
    onBusy?.(seconds);
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  }
}

async function send(method, path, fields, signal) {
  const token = element("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}` } : {};
  const body = method === "POST" ? new FormData() : undefined;
  for (const [name, value] of body ? fields : []) body.append(name, value);
  const address = body ? `v1/${path}` : `v1/${path}?${new URLSearchParams(fields)}`;
  const response = await fetch(address, { method, headers, body, signal }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, then try again.");
  });
  element("token-form").hidden = response.status !== 401;
  if (response.status === 401) {
    complain("token", token ? "That access token is not right." : "Enter this server's access token.");
    element("token").focus();
  } else {
    sessionStorage.setItem("kvqa-token", token);
  }
  return response;
}

async function read(response) {
  const body = await (response.headers.get("Content-Type") === "application/json" && response.status !== 204
    ? response.json()
    : response.blob());
  if (response.ok) return body;
  const cause = response.status === 401 ? "The server needs its access token." : body.error;
  throw Object.assign(new Error(cause ?? `The server failed (HTTP ${response.status}).`), { status: response.status });
}
