// Makes the signing box a pad: follows one pen, finger or mouse, and sends what it writes.

const MAX_BATCH = 1000;
const ERASER = 32;

export class PointerPad {
  #turn = null; // Null while nobody is asked to sign.
  #pointer = null;
  #frame = null; // Where the box was when this turn's ink began.
  #penNear = false;

  constructor(box, ink, send) {
    Object.assign(this, { box, ink, send });
    box.addEventListener("pointerdown", (event) => this.#down(event));
    box.addEventListener("pointermove", (event) => this.#move(event));
    box.addEventListener("pointerup", (event) => this.#up(event));
    box.addEventListener("pointercancel", (event) => {
      if (event.pointerId === this.#pointer) this.#lose();
    });
    new ResizeObserver(() => {
      if (this.#frame && this.#frame.width !== box.getBoundingClientRect().width) this.#lose();
    }).observe(box);
  }

  // A stroke belongs to the turn in which it began, so a new turn abandons it.
  begin(turn) {
    if (turn === this.#turn) return;
    this.#turn = turn;
    this.#pointer = this.#frame = null;
    this.#penNear = false;
    this.tellTime();
  }

  tellTime() {
    if (this.#turn !== null) this.#post([]);
  }

  #down(event) {
    this.#penNear ||= event.pointerType === "pen";
    const palm = this.#penNear && event.pointerType === "touch";
    if (this.#turn === null || this.#pointer !== null || palm) return;
    if (event.button !== 0 || event.buttons & ERASER) return;
    this.#pointer = event.pointerId;
    this.#frame ??= this.box.getBoundingClientRect();
    this.box.setPointerCapture(event.pointerId);
    this.#write([event], true);
  }

  #move(event) {
    this.#penNear ||= event.pointerType === "pen";
    if (event.pointerId !== this.#pointer) return;
    // The browser sends one event a frame. The digitizer's own reports, with their times, are inside.
    const reports = event.getCoalescedEvents?.();
    this.#write(reports?.length ? reports.slice(-MAX_BATCH) : [event], true);
  }

  #up(event) {
    if (event.pointerId !== this.#pointer) return;
    this.#pointer = null;
    this.#write([event], false);
  }

  #lose() {
    this.#pointer = this.#frame = null;
    this.#post([], true);
  }

  #write(events, contact) {
    const { left, top, width } = this.#frame;
    const points = events.map((event) => {
      const point = [event.timeStamp / 1000, (event.clientX - left) / width, (event.clientY - top) / width, contact];
      // For a mouse, and for most fingers, the browser makes the pressure up.
      return event.pointerType === "pen" ? [...point, event.pressure, [event.tiltX, event.tiltY]] : point;
    });
    this.ink.add(points.map((point) => point.slice(1)));
    this.#post(points);
  }

  #post(points, lost = false) {
    this.send({ event: "ink", turn: this.#turn, sent: performance.now() / 1000, points, lost });
  }
}
