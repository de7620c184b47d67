// The icons are in a script, because they are also needed while the daemon is down.

const PATHS = {
  tick: "m4.5 12.8 5 5L19.5 6.8",
  cross: "m6 6 12 12M18 6 6 18",
  minus: "M6 12h12",
  lock: "M6.5 10.5h11q1.5 0 1.5 1.5v7q0 1.5-1.5 1.5h-11Q5 20.5 5 19v-7q0-1.5 1.5-1.5zM8 10.5V7.5a4 4 0 0 1 8 0v3M12 14.5v2",
  clock: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5.3l3.3 2",
  question: "M7.8 8.3a4.2 4.2 0 1 1 6.3 3.6C12.8 12.7 12 13.4 12 15M12 19.5v.1",
  warning: "M12 2.5 22 19.5H2zM12 9v4.5M12 16.4v.1",
  pen: "m8 16 1-4.3 8.3-8.3a2.3 2.3 0 0 1 3.3 3.3L12.3 15zM3 20.5c2-2.5 3.5 1.3 6 0s3.5 1 6 0 3 .3 5 0",
  wait: "M6 3.5h12M6 20.5h12M7.5 3.5v3l9 11v3M16.5 3.5v3l-9 11v3",
  again: "M4.5 13a7.7 7.7 0 1 0 1.3-5.5M5 3v5h5",
  key: "M3 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0M11 12h10v4M16.5 12v3",
  screens: "M10 9h9q2 0 2 2v6q0 2-2 2h-9q-2 0-2-2v-6q0-2 2-2zM16 5H5a2 2 0 0 0-2 2v8",
};

// Each state and outcome has a shape and a tone. No meaning rests on the tone alone.
export const LOOKS = {
  idle: ["pen", "calm"],
  offline: ["wait", "calm"],
  replaced: ["screens", "calm"],
  unpaired: ["key", "calm"],
  out_of_service: ["warning", "warn"],
  accepted: ["tick", "good"],
  enrolled: ["pen", "calm"], // Staff must not take it for an acceptance.
  rejected: ["cross", "bad"],
  locked: ["lock", "bad"],
  unknown_signer: ["question", "warn"],
  timeout: ["clock", "calm"],
  cancelled: ["minus", "calm"],
  shadow: ["pen", "calm"],
  busy: ["wait", "calm"],
  fault: ["warning", "warn"],
};

export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
