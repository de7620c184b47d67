// The operator's tables of signers and attempts, and the dialogs that they open.

import { $, badge, element, picture, t } from "./common.js";

const MAX_SIGNERS = 100;

const text = (value) => (value ? element("bdi", {}, value) : "");
const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));

function time(iso) {
  if (!iso) return "";
  const shown = new Date(iso).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
  return element("time", { dateTime: iso }, shown);
}

export class Records {
  #asked = 0;
  #shown = "";

  constructor(operate, attempt) {
    Object.assign(this, { operate, attempt });
    $("search").oninput = () => attempt(() => this.refresh());
    for (const dialog of document.querySelectorAll("dialog")) {
      dialog.querySelector(".close").onclick = () => dialog.close();
    }
    $("comparison").onclose = () => ["signature", "references"].forEach((id) => $(id).replaceChildren());
  }

  async refresh() {
    const asked = ++this.#asked;
    const [{ total, signers }, { attempts }] = await Promise.all([
      this.operate("signers", { search: $("search").value, limit: MAX_SIGNERS }),
      this.operate("attempts", {}),
    ]);
    const fresh = JSON.stringify([t("language"), total, signers, attempts], (key, value) => (key === "retry_after" ? 0 : value));
    // Rebuilding a table that has not changed would swallow a click, and lose the keyboard's place.
    if (asked !== this.#asked || fresh === this.#shown) return;
    this.#shown = fresh;
    $("signers").replaceChildren(...signers.map((signer) => this.#signerRow(signer)));
    $("signers-count").textContent =
      signers.length === 0 ? t("signers.none") : total > signers.length ? t("signers.more", { shown: signers.length, total }) : "";
    $("attempts").replaceChildren(...attempts.map((entry) => this.#attemptRow(entry)));
    $("no-attempts").hidden = attempts.length > 0;
  }

  clear() {
    this.#shown = "";
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    for (const body of document.querySelectorAll("tbody")) body.replaceChildren();
  }

  #button(key, about, work) {
    return element("button", { onclick: () => this.attempt(work), ariaLabel: `${t(key)}: ${about}` }, t(key));
  }

  #signerRow({ name, kind, locked, failures, references, last_accepted }) {
    const state = locked
      ? badge("locked", t("outcome.locked"))
      : failures ? badge("fault", t("signers.failures", { failures }))
      : kind === "pen" ? badge("accepted", t("signers.active")) : badge("cancelled", t(`signers.${kind}`));
    const buttons = [];
    if (locked) buttons.push(this.#button("unlock", name, () => this.#change("unlock", name)));
    if (kind !== "list") buttons.push(this.#button("erase", name, () => this.#confirmErasure(name)));
    return row(text(name), state, references || "", time(last_accepted), buttons);
  }

  #attemptRow(entry) {
    const outcome = [badge(entry.outcome, t(`outcome.${entry.outcome}`))];
    if (entry.source === "file") outcome.push(" ", element("span", { className: "quiet" }, t("attempts.file")));
    if (entry.outcome === "fault") outcome.push(element("p", { className: "quiet" }, entry.note));
    if (entry.shadow) outcome.push(" ", badge("shadow", t("outcome.shadow")));
    const buttons = !entry.receipt ? [] : [
      this.#button("compare", entry.signer, () => this.#compare(entry)),
      this.#button("receipt", entry.signer, () => this.#saveReceipt(entry)),
    ];
    return row(time(entry.time), text(entry.signer || "–"), outcome, text(entry.reference), text(entry.amount), buttons);
  }

  async #change(operation, signer) {
    await this.operate(operation, { signer });
    await this.refresh();
  }

  #confirmErasure(signer) {
    $("confirm-title").textContent = t("erase.question", { signer });
    $("erase").onclick = () => {
      $("confirm").close();
      this.attempt(() => this.#change("erase", signer));
    };
    $("confirm").showModal();
  }

  async #compare({ entry, signer, time: when }) {
    const { signature, references } = await this.operate("compare", { entry });
    $("compared").replaceChildren(text(signer), " · ", time(when));
    $("signature").replaceChildren(picture(signature, t("compare.signature")));
    $("references").replaceChildren(...references.map((svg, n) => picture(svg, `${t("signers.references")} ${n + 1}`)));
    $("comparison").showModal();
  }

  async #saveReceipt({ entry }) {
    const { data } = await this.operate("receipt", { entry, kind: "png" });
    element("a", { href: `data:image/png;base64,${data}`, download: `receipt-${entry}.png` }).click();
  }
}
