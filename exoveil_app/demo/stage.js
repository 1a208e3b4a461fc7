// Shows the server's scene, and tells it of keys and clicks.
const KEYS = {
  PageDown: ["next"], ArrowRight: ["next"], ArrowDown: ["next"], " ": ["next"],
  PageUp: ["back"], ArrowLeft: ["back"], ArrowUp: ["back"], Backspace: ["back"],
  p: ["vote", "planet"], n: ["vote", "other"], f: ["screen"], t: ["theme"],
  F5: ["screen"], // what a clicker's "start" button sends
};
const TAB = crypto.randomUUID();
const GLANCE = 300; // ms: a view that is newer has not been seen, and a second click is a double one
const PATIENCE = 3000; // ms for the server to answer a press
let waiting = []; // number, name, value, and the view that was seen
let counted = 0;
let shown, seen, lastClick, overdue, isStalled;

export default function ({ data, parentElement, setStateValue }) {
  const [main, notice, dialog] = ["main", "#notice", "dialog"].map((part) => parentElement.querySelector(part));
  const markBusy = () => (main.ariaBusy = waiting.length > 0 || seen !== shown);
  const send = () => setStateValue("sent", { tab: TAB, presses: waiting });
  const expectAnswer = () => {
    clearTimeout(overdue);
    overdue = setTimeout(() => {
      isStalled = waiting.length > 0;
      if (isStalled) notice.textContent = "No answer yet. If the demo was started again, open the link that it printed.";
    }, PATIENCE);
  };

  if (waiting.some(([number]) => number <= data.done)) {
    const wasRefused = waiting.some(([number]) => number === data.refused);
    if (wasRefused || isStalled) notice.textContent = wasRefused ? data.reason : "";
    waiting = waiting.filter(([number]) => number > data.done);
    isStalled = false;
    expectAnswer();
  }
  paint(main.querySelector("article"), data.html);
  if (!shown) {
    shown = seen = data.view;
    send();
  } else if (String(shown) !== String(data.view)) {
    shown = data.view;
    setTimeout(() => ((seen = data.view), markBusy()), GLANCE);
  }
  markBusy();

  const act = (name, value = null, view = seen) => {
    if (name === "screen") return document.fullscreenElement ? document.exitFullscreen() : document.body.requestFullscreen();
    if (name === "theme") return main.classList.toggle("inverse");
    if (isStalled) return; // or they would all happen at once, later
    if (!waiting.length) expectAnswer();
    waiting = [...waiting, [++counted, name, value, view]];
    notice.textContent = "";
    markBusy();
    send();
  };
  const askFirst = ({ name, value, title, dataset }, view) => {
    dialog.querySelector("#asked").textContent = dataset.ask;
    Object.assign(dialog.querySelector("#confirm"), { textContent: title, onclick: () => act(name, value, view) });
    dialog.showModal();
  };

  main.oninput = ({ target }) => act(target.name, target.value);
  // A slider that kept the focus would take a clicker's arrow keys.
  main.onpointerup = ({ target }) => target.type === "range" && target.blur();
  // While capturing, so that the second half of a double click cannot confirm what the first asked.
  if (!main.onclick) main.addEventListener("click", dropDoubleClick, true);
  main.onclick = ({ target }) => {
    const button = target.closest("article button");
    if (button?.dataset.ask) askFirst(button, seen);
    else if (button) act(button.name, button.value);
  };
  document.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    if (dialog.open) return;
    const slides = event.composedPath()[0].type === "range" && event.key.startsWith("Arrow");
    const meaning = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    if (!meaning || slides || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) act(...meaning);
  };
}

function dropDoubleClick(event) {
  const last = lastClick;
  lastClick = event;
  // A touch screen does not always count its taps in `detail`.
  const isSameSpot = last && event.detail && Math.hypot(event.x - last.x, event.y - last.y) < 10;
  if (event.detail > 1 || (isSameSpot && event.timeStamp - last.timeStamp < GLANCE)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

// Within a scene only the parts that changed are replaced, so that a slider stays in the hand
// and an animation runs on.
function paint(article, html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const parts = [...fresh.querySelectorAll("[data-part]")];
  for (const part of parts) part.source = part.outerHTML;
  if (article.dataset.key !== fresh.firstElementChild.dataset.key) {
    return article.replaceWith(fresh);
  }
  for (const part of parts) {
    const old = article.querySelector(`[data-part=${part.dataset.part}]`);
    if (old.source !== part.source) old.replaceWith(part);
  }
}
