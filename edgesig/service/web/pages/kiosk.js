// The signer's screen. It shows what the daemon's latest prompt says, and decides nothing.

import { $, has, noticeOf, progressDots, t, tidyToken, tokenFromAddress } from "./common.js";
import { LOOKS, icon } from "./icons.js";
import { InkCanvas } from "./ink.js";
import { Link } from "./link.js";
import { PointerPad } from "./pointer.js";

let token = tokenFromAddress() || localStorage.getItem("kiosk") || "";
let layout = null;
let prompt = null;

const ink = new InkCanvas($("ink"));
const link = new Link("kiosk", { prepare: arrange, onEvent, onDown });
const pad = new PointerPad($("box"), ink, (batch) => link.send(batch));

async function arrange() {
  const fresh = await link.call("/v1/kiosk");
  localStorage.setItem("kiosk", token);
  if (layout && layout.version !== fresh.version) location.reload();
  layout = fresh;
  const { style, dataset } = document.body;
  dataset.pad = layout.area ? "shared" : layout.is_pad ? "page" : "separate";
  style.setProperty("--aspect", layout.aspect ?? 0.5);
  if (layout.area) placeAround(layout.area);
}

// The box lies exactly on the pad's signing area. The rest goes where there is room for it.
function placeAround([left, top, width, height]) {
  const { style, dataset } = document.body;
  for (const [name, value] of Object.entries({ left, top, width, height })) style.setProperty(`--${name}`, value);
  const [above, below] = [top * innerHeight, (1 - top - height) * innerHeight];
  const [before, after] = [left * innerWidth, (1 - left - width) * innerWidth];
  const side = after >= before ? "right" : "left";
  // The room that a row of buttons needs, and a column.
  const [row, column] = [0.12, 0.24].map((share) => share * Math.min(innerWidth, innerHeight));
  if (below >= row) dataset.buttons = "below";
  else if (Math.max(before, after) >= column) dataset.buttons = side;
  else dataset.buttons = above > below ? "above" : "below";
  // Words can lie over the box, for touching them does nothing.
  const free = dataset.buttons === "above" ? above - 1.5 * row : above;
  dataset.words = free >= row ? "above" : "inside";
}

function onEvent(event) {
  if (event.event === "beat") pad.tellTime();
  if (event.event === "ink" && event.turn === prompt?.turn) ink.add(event.points);
  if (event.event !== "prompt") return;
  const writing = event.state === "signing" || event.state === "checking";
  if (!writing || event.turn !== prompt?.turn) ink.wipe();
  // A pad that has just been plugged in may have another shape.
  if (prompt?.state === "out_of_service") arrange().catch(() => {});
  prompt = event;
  pad.begin(layout.is_pad && writing ? prompt.turn : null);
  if (writing) showSigning();
  else showMessage(prompt.state === "result" ? prompt.outcome : prompt.state);
}

function onDown(why) {
  prompt = null;
  pad.begin(null);
  ink.wipe();
  showMessage(why === "refused" ? "unpaired" : why);
}

function showSigning() {
  const enrolling = prompt.purpose === "enrol";
  const checking = prompt.state === "checking";
  const step = { n: Math.min(prompt.collected + 1, prompt.needed), of: prompt.needed };
  document.body.dataset.view = prompt.state;
  $("ask").textContent = checking ? t("kiosk.checking") : enrolling ? t("kiosk.enrol", step) : t("kiosk.sign");
  $("signer").textContent = prompt.signer;
  $("amount").textContent = prompt.amount;
  $("amount").classList.toggle("long", prompt.amount.length > 18);
  $("reference").textContent = prompt.reference;
  $("progress").replaceChildren(...(enrolling ? progressDots(prompt) : []));
  const notice = checking ? "" : noticeOf(prompt);
  $("notice").replaceChildren(...(notice ? [icon("again"), notice] : []));
  for (const button of $("buttons").children) button.disabled = checking;
}

function showMessage(name) {
  if (!Object.hasOwn(LOOKS, name)) name = "fault";
  const [shape, tone] = LOOKS[name];
  const minutes = Math.ceil((prompt?.retry_after ?? 0) / 60);
  const hint = name === "locked" && minutes ? "kiosk.locked.wait" : `kiosk.${name}.hint`;
  if (!prompt && document.body.dataset.view === name) return; // Each retry would be read aloud.
  document.body.dataset.view = name;
  $("message").dataset.tone = tone;
  $("shape").replaceChildren(icon(shape));
  if (has(hint)) {
    $("title").textContent = t(`kiosk.${name}`);
    $("hint").textContent = t(hint, { minutes });
  }
  for (const id of ["signer", "amount", "reference", "notice"]) $(id).replaceChildren();
}

// On a shared touchscreen the browser would move a touch near a button onto it.
function insideBox({ clientX, clientY }) {
  const { left, top, right, bottom } = $("box").getBoundingClientRect();
  return clientX >= left && clientX <= right && clientY >= top && clientY <= bottom;
}

let pressedInBox = false;
addEventListener("pointerdown", (event) => (pressedInBox = insideBox(event)), true);
addEventListener("keydown", () => (pressedInBox = false), true);
for (const button of $("buttons").children) {
  button.onclick = () => {
    if (!pressedInBox) link.send({ event: "button", action: button.id, turn: prompt.turn });
  };
}

function connect(given) {
  token = given || token;
  link.open(token);
}

$("take").onclick = () => connect();
$("pair").onsubmit = (event) => {
  event.preventDefault();
  connect(tidyToken($("token").value));
  $("token").value = "";
};
addEventListener("hashchange", () => connect(tokenFromAddress()));
addEventListener("resize", () => layout?.area && placeAround(layout.area));
addEventListener("contextmenu", (event) => event.target.id === "token" || event.preventDefault());

const stayAwake = () => navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();
connect();
