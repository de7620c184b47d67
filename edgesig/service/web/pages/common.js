// What every page needs: texts, safe DOM building, and the connection to the daemon.

import { LOOKS, icon } from "./icons.js";

const RETRY_MS = 1000;
const SILENCE_MS = 16000; // The daemon speaks at least every five seconds.
const REPLACED = 4000;

let texts = {};

export const $ = (id) => document.getElementById(id);
export const has = (key) => Object.hasOwn(texts, key);

export function t(key, values = {}) {
  return (texts[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export async function loadTexts() {
  texts = await (await fetch("/pages/texts.json")).json();
  document.documentElement.lang = texts.language;
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = t(node.dataset.text);
  for (const node of document.querySelectorAll("[data-label]")) {
    node.ariaLabel = node.placeholder = t(node.dataset.label);
  }
}

// Strings among the children become text nodes, so nobody's name is ever parsed as markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function badge(look, text) {
  const [shape, tone] = LOOKS[look] ?? LOOKS.fault;
  return element("span", { className: `badge ${tone}` }, icon(shape), text);
}

export function note(node, tone, text) {
  node.classList.remove("good", "bad", "warn", "calm");
  node.classList.add(tone);
  node.textContent = text;
}

// Why the signer is asked again, in the page's language if it knows the reason.
export function noticeOf(prompt) {
  const key = `notice.${prompt.notice}`;
  return prompt.notice ? (has(key) ? t(key) : prompt.notice_text) : "";
}

export function progressDots(prompt) {
  return Array.from({ length: prompt.needed }, (_, n) =>
    element("i", { className: n < prompt.collected ? "dot full" : "dot" }));
}

export const tidyToken = (typed) => typed.replace(/[^\w-]/g, "");

// The token that came in the address, which is then wiped from the address bar and the history.
export function tokenFromAddress() {
  const token = tidyToken(location.hash);
  history.replaceState(null, "", location.pathname);
  return token;
}

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.refused = status === 401 || status === 403;
  }
}

export async function api(token, path, body, signal) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal,
  });
  const answer = await response.json();
  if (!response.ok) throw new ApiError(response.status, answer.error);
  return answer;
}

// A WebSocket that comes back by itself. `prepare` runs before each try, and tells a wrong
// token from a daemon that is down, which a failed WebSocket does not.
export class Link {
  #socket = null;
  #timer = null;
  #run = 0;

  constructor(path, { prepare, onEvent, onDown }) {
    Object.assign(this, { path, prepare, onEvent, onDown });
  }

  async open(token) {
    this.close();
    const run = this.#run;
    const down = (why, error) => {
      if (run !== this.#run) return;
      this.close();
      this.onDown(why, error);
      if (why === "offline") this.#timer = setTimeout(() => this.open(token), RETRY_MS);
    };
    const listen = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => down("offline"), SILENCE_MS);
    };
    listen();
    try {
      await loadTexts();
      await this.prepare();
    } catch (error) {
      return down(error.refused ? "refused" : "offline", error);
    }
    if (run !== this.#run) return;
    this.#socket = new WebSocket(location.origin.replace("http", "ws") + this.path, ["edgesig", token]);
    this.#socket.onclose = ({ code }) => down(code === REPLACED ? "replaced" : "offline");
    this.#socket.onmessage = ({ data }) => {
      listen();
      this.onEvent(JSON.parse(data));
    };
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  close() {
    this.#run += 1;
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#socket = null;
  }
}
