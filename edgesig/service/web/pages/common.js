// What every page needs: texts, and safe ways to build its parts.

import { LOOKS, icon } from "./icons.js";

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

// As an image, an SVG can run no script.
export const picture = (svg, alt) => element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt });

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
