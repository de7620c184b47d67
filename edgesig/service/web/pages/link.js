// A page's connection to the daemon, which comes back by itself.

import { loadTexts, t } from "./common.js";

const RETRY_MS = 1000;
const SILENCE_MS = 16000; // The daemon speaks at least every five seconds.
const REPLACED = 4000;

const hex = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

export async function api(token, path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// While the daemon is down, any local user can listen on its port. So whoever answers must show
// that they know the token before they are sent it.
async function serverKnows(role, token) {
  const challenge = hex(crypto.getRandomValues(new Uint8Array(16)));
  const response = await fetch(`/pages/proof/${role}/${challenge}`);
  if (!token || !response.ok) return false;
  const bytes = (text) => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey("raw", bytes(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return (await response.text()) === hex(await crypto.subtle.sign("HMAC", key, bytes(challenge)));
}

export class Link {
  #token = null; // Null until the server has proved itself.
  #socket = null;
  #timer = null;
  #run = 0;

  // `prepare` runs before each connection. `onDown` gets "offline", "refused" or "replaced".
  constructor(role, { prepare, onEvent, onDown }) {
    Object.assign(this, { role, prepare, onEvent, onDown });
  }

  async open(token) {
    this.close();
    const run = this.#run;
    const down = (why) => {
      if (run !== this.#run) return;
      this.close();
      if (why !== "replaced") this.#timer = setTimeout(() => this.open(token), RETRY_MS);
      this.onDown(why);
    };
    const listen = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => down("offline"), SILENCE_MS);
    };
    listen();
    try {
      await loadTexts();
      if (!(await serverKnows(this.role, token))) return down("refused");
      if (run !== this.#run) return;
      this.#token = token;
      await this.prepare();
    } catch {
      return down("offline");
    }
    if (run !== this.#run) return;
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/${this.role}/events`, ["edgesig", token]);
    this.#socket.onclose = ({ code }) => down(code === REPLACED ? "replaced" : "offline");
    this.#socket.onmessage = ({ data }) => {
      listen();
      this.onEvent(JSON.parse(data));
    };
  }

  async call(path, body) {
    if (this.#token === null) throw new Error(t("health.offline"));
    return api(this.#token, path, body);
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  close() {
    this.#run += 1;
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#socket = this.#token = null;
  }
}
