// The operator's page: the login, enrolment and health. The tables are in records.js.

import { $, badge, element, has, loadTexts, note, noticeOf, progressDots, t, tidyToken, tokenFromAddress } from "./common.js";
import { InkCanvas } from "./ink.js";
import { Link } from "./link.js";
import { Records } from "./records.js";

const IDLE_MS = 15 * 60 * 1000;
const LOOK_OF_STATE = { idle: "accepted", busy: "idle", fault: "fault" };

// Kept for this tab only. A cookie would be sent to every other local user's port too.
let token = tokenFromAddress() || sessionStorage.getItem("operator") || "";
let prompt = null;
let lastUsed = Date.now();

const ink = new InkCanvas($("ink"));
const link = new Link("operator", { prepare: enter, onEvent, onDown });
const records = new Records((name, args) => link.call(`/v1/operations/${name}`, args), attempt);

// Runs what the operator asked for, and says why if it fails.
async function attempt(work, where = $("problem")) {
  where.textContent = "";
  try {
    await work();
  } catch (error) {
    note(where, "bad", error instanceof TypeError ? t("health.offline") : error.message);
  }
}

async function enter() {
  await showHealth();
  sessionStorage.setItem("operator", token);
  $("login").hidden = true;
  $("work").hidden = $("leave").hidden = false;
  attempt(() => records.refresh());
}

// Loading the page afresh leaves no name or signature in it.
function leave() {
  sessionStorage.removeItem("operator");
  location.reload();
}

function onDown(why) {
  prompt = null;
  showEnrolment();
  if (why === "refused") {
    link.close();
    sessionStorage.removeItem("operator");
    // No reload: the next page might come from whoever has taken the daemon's port.
    $("work").hidden = $("leave").hidden = true;
    $("state").replaceChildren();
    records.clear();
  }
  if ($("work").hidden) {
    $("login").hidden = false;
    note($("login-problem"), "bad", t(why === "refused" ? "login.wrong" : "health.offline"));
  } else {
    $("state").replaceChildren(badge("fault", t("health.offline")));
  }
}

function onEvent(event) {
  if (event.event === "ink") return ink.add(event.points);
  if (Date.now() - lastUsed > IDLE_MS) return leave();
  showHealth().catch(() => {}); // The link notices a daemon that has gone.
  if (event.event !== "prompt") return;
  if (event.turn !== prompt?.turn) ink.wipe();
  prompt = event;
  showEnrolment();
  if (prompt.state === "result") attempt(() => records.refresh());
}

async function showHealth() {
  const health = await link.call("/v1/health");
  const state = badge(LOOK_OF_STATE[health.state], t(`health.${health.state}`));
  if (state.textContent !== $("state").textContent) $("state").replaceChildren(state);
  $("shadow").hidden = !health.shadow;
  $("ink").style.setProperty("--aspect", health.pad_aspect ?? 0.5);
  const minutes = Math.floor(health.uptime / 60);
  const rows = Object.entries(health.devices).map(([name, problem]) => [
    has(`device.${name}`) ? t(`device.${name}`) : name,
    problem === "ok" ? badge("accepted", t("health.ok")) : badge("fault", problem),
  ]);
  rows.push(
    [t("health.uptime"), `${Math.floor(minutes / 60)} h ${minutes % 60} min`],
    [t("health.version"), `${health.version} (${health.models})`],
  );
  $("devices").replaceChildren(...rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

function showEnrolment() {
  const active = prompt?.purpose === "enrol" && ["signing", "checking"].includes(prompt.state);
  const wasActive = !$("enrolling").hidden;
  $("enrol").hidden = active;
  $("enrolling").hidden = !active;
  if (!active) {
    if (wasActive && $("enrolled").classList.contains("warn")) $("enrolled").textContent = "";
    return ink.wipe();
  }
  const step = { n: Math.min(prompt.collected + 1, prompt.needed), of: prompt.needed };
  $("step").replaceChildren(element("bdi", {}, prompt.signer), ` · ${t("kiosk.enrol", step)}`);
  $("progress").replaceChildren(...progressDots(prompt));
  $("redo").disabled = prompt.collected === 0;
  note($("enrolled"), "warn", noticeOf(prompt));
}

$("enrol").onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => {
    const ended = await link.call("/v1/enrol", { signer: $("name").value, replace: $("replace").checked });
    const stored = ended.outcome === "enrolled";
    note($("enrolled"), stored ? "good" : "bad", `${t(`enrol.${ended.outcome}`, ended)} ${ended.detail ?? ""}`);
    if (stored) $("enrol").reset();
  }, $("enrolled"));
};
for (const button of $("steer").children) {
  button.onclick = () => attempt(() => link.call("/v1/enrol/control", { action: button.value }));
}
$("login").onsubmit = (event) => {
  event.preventDefault();
  token = tidyToken($("token").value);
  $("token").value = "";
  link.open(token);
};
$("leave").onclick = leave;
// Commands and other devices change the store without a prompt.
addEventListener("focus", () => prompt && attempt(() => records.refresh()));
for (const use of ["pointerdown", "keydown", "wheel"]) addEventListener(use, () => (lastUsed = Date.now()));

await loadTexts();
if (token) link.open(token);
else $("login").hidden = false;
