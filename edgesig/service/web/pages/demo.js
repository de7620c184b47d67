// The demo's till and relay. The till is an ordinary client of the HTTP API.

import { $, badge, element, loadTexts, note, picture, t, tokenFromAddress } from "./common.js";
import { api } from "./link.js";

const LAMP_MS = 100;
const COACHING = {
  accepted: ["good", "Accepted. Now let a friend copy it: the shape is easier to copy than the rhythm."],
  rejected: ["bad", "Rejected. The till is told only that, never a score or a reason."],
  locked: ["warn", "Too many rejections in a row have locked this signer."],
};

const operator = tokenFromAddress() || sessionStorage.getItem("operator");
const coach = (tone, text) => note($("coach"), tone, text);
let tokens;
let signer = null;
let sales = 1000;

async function whileBusy(work) {
  $("start").disabled = $("charge").disabled = true;
  try {
    await work();
  } catch (error) {
    coach("bad", error.message);
  }
  $("start").disabled = false;
  $("charge").disabled = signer === null;
}

async function enrol() {
  coach("calm", "Write the same signature each time, at your natural speed. A mouse, a finger or a pen will do.");
  const ended = await api(operator, "/v1/enrol", { signer: $("name").value, replace: true });
  if (ended.outcome !== "enrolled") return coach("warn", t(`enrol.${ended.outcome}`));
  signer = ended.signer;
  $("model").replaceChildren();
  coach("good", `${signer} is enrolled. Now ask for a signature at the till.`);
}

async function charge() {
  const sale = { signer, amount: $("amount").value, reference: `Sale ${++sales}` };
  const outcome = element("span", {}, badge("busy", "Waiting"));
  $("roll").prepend(element("li", {}, element("code", {}, `${sale.reference}  ${sale.amount}`), outcome));
  coach("calm", `The till is waiting for ${signer}'s signature.`);
  const verdict = await api(tokens.till, "/v1/verify", sale);
  outcome.replaceChildren(badge(verdict.outcome, t(`outcome.${verdict.outcome}`)));
  coach(...(COACHING[verdict.outcome] ?? ["calm", "Ask for another signature when you are ready."]));
  $("unlock").hidden = verdict.outcome !== "locked";
  if (verdict.outcome === "accepted") await showTheForger(sale);
}

// The kiosk wipes its ink, but a friend needs something to copy.
async function showTheForger({ reference }) {
  const { attempts } = await api(operator, "/v1/operations/attempts", { reference, limit: 1 });
  const { data } = await api(operator, "/v1/operations/receipt", { entry: attempts[0].entry, kind: "svg" });
  $("model").replaceChildren(picture(atob(data), "Your last accepted signature"));
}

async function unlock() {
  await api(operator, "/v1/operations/unlock", { signer });
  $("unlock").hidden = true;
  coach("calm", `${signer} may sign again.`);
}

async function watchRelay() {
  for (;;) {
    const lines = await api(operator, "/demo/relay");
    for (const lamp of $("lamps").children) lamp.classList.toggle("on", lines[lamp.id]);
    await new Promise((resume) => setTimeout(resume, LAMP_MS));
  }
}

for (const [form, work] of [["enrol", enrol], ["sale", charge]]) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    whileBusy(work);
  };
}
$("unlock").onclick = () => whileBusy(unlock);
addEventListener("hashchange", () => location.reload());

try {
  await loadTexts();
  tokens = await api(operator, "/demo/tokens");
  sessionStorage.setItem("operator", operator);
  $("kiosk").src = `/#${tokens.kiosk}`;
  $("operator").href = `/operator#${operator}`;
  coach("calm", "Type your name and press Enrol. The screen above is the pad.");
  await watchRelay();
} catch {
  coach("warn", "This demo is not running. Start edgesig demo --web, and open the link that it prints.");
}
