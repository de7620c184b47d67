// Draws a signature. Points are [x, y, contact], in units of the box's width.

export class InkCanvas {
  #strokes = [];
  #down = false;
  #due = false;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  add(points) {
    for (const [x, y, contact] of points) {
      if (contact && !this.#down) this.#strokes.push([]);
      if (contact) this.#strokes.at(-1).push([x, y]);
      this.#down = contact;
    }
    if (!this.#due) requestAnimationFrame(() => this.#draw());
    this.#due = true;
  }

  wipe() {
    this.#strokes = [];
    this.#down = false;
    this.#draw();
  }

  #draw() {
    this.#due = false;
    const { canvas } = this;
    canvas.classList.toggle("inked", this.#strokes.length > 0);
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.lineWidth = Math.max(2.5 * devicePixelRatio, width / 230);
    pen.lineCap = pen.lineJoin = "round";
    pen.strokeStyle = getComputedStyle(canvas).color;
    pen.beginPath();
    for (const stroke of this.#strokes) {
      let [x, y] = stroke[0].map((value) => value * width);
      pen.moveTo(x - 0.1, y); // The offset makes a dot visible.
      for (const point of stroke.slice(1)) {
        const [nextX, nextY] = point.map((value) => value * width);
        pen.quadraticCurveTo(x, y, (x + nextX) / 2, (y + nextY) / 2);
        [x, y] = [nextX, nextY];
      }
      pen.lineTo(x, y);
    }
    pen.stroke();
  }
}
