// The browser's half of actions.py. Every key, click and tap on a button passes through here before
// Streamlit sees it. A page can refuse one by cancelling the button's "press" event.
const DOUBLE_CLICK_MS = 350;
const ASKING_MS = 250;
const PATIENCE_MS = 2500; // for an answer, before the wait is mentioned
const MOST_RESENDS = 3;
const BUTTONS = ":is(.stButton, .stFormSubmitButton, .stDownloadButton) button";
const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=file], [type=range])";
const ARROWS = { ArrowLeft: "←", ArrowRight: "→" };
const FAILURES = {
  unseen: (name) => `“${name}” was not done, because the page had changed. Look again, then repeat it.`,
  forgotten: (name) => `The server was restarted, and “${name}” may not have been done. Check the page.`,
  "cut short": (name) => `“${name}” was interrupted, and may not have been done. Check the page.`,
  "signed out": (name) => `You are signed out, so “${name}” may not have been done.`,
};

const app = () => document.querySelector("[data-testid=stApp]").dataset;
const isConnected = () => app().testConnectionState === "CONNECTED";
const isIdle = () => isConnected() && app().testScriptState === "notRunning";
const dialog = () => document.querySelector(".stDialog [role=dialog]");
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const swallow = (event) => (event.preventDefault(), event.stopImmediatePropagation());
const nameOf = (button) => (button.querySelector("p") ?? button).textContent;
const ticketOf = (button) => button.closest(".stElementContainer").className.match(/st-key-(\S+--\w+--\w+)/)?.[1];
const actionOf = (ticket) => ticket.replace(/\w+$/, "");

let receipts, redraw; // from the page
let latest = null; // the last press, until its fate is known
let drawings = 0; // how often the page has been drawn to its end
let typedAt = -1; // which drawing the last typed text was sent after
let passing = false;

// --- What the person is told

const notice = Object.assign(document.createElement("div"), { className: "press-notice", role: "alert" });
const notes = { failure: "", wait: "", offline: "" };

function say(changes) {
  Object.assign(notes, changes);
  const text = notes.failure || notes.wait || notes.offline;
  if (!text) return notice.remove();
  const ok = Object.assign(document.createElement("button"), { textContent: "OK" });
  ok.onclick = () => say({ failure: "" });
  notice.replaceChildren(text, ...(notes.failure ? [ok] : []));
  (dialog() ?? document.body).append(notice); // a dialog makes all else inert
}

// --- From a key or a click to one press

function click(button) {
  passing = true;
  button?.click();
  passing = false;
}

async function press(button, at) {
  const ticket = ticketOf(button), name = nameOf(button);
  const wanted = button.dispatchEvent(new CustomEvent("press", { bubbles: true, cancelable: true, detail: at }));
  if (!wanted || (ticket && isUnderWay(ticket))) return;
  if (document.activeElement.matches(TEXT_FIELDS)) {
    document.activeElement.blur(); // which hands Streamlit the text
    await sleep(0);
  }
  if (button.closest(".stDownloadButton")) return download(name, button);
  if (ticket && hasRefusedField(button)) {
    return say({ failure: `“${name}” was not done. Correct the field that is marked in red.` });
  }
  if (ticket) follow((latest = { ticket, name, drawings }));
  click(button);
}

function isUnderWay(ticket) {
  if (!latest || actionOf(latest.ticket) !== actionOf(ticket)) return false;
  return latest.drawings === drawings || latest.fate === "working";
}

function hasRefusedField(button) {
  const scopeOf = (element) => element.closest(".stForm, .stDialog");
  return [...document.querySelectorAll("input[aria-invalid=true]")].some((field) => scopeOf(field) === scopeOf(button));
}

// The file on offer was made before the server had the typed text.
async function download(name, button) {
  while (typedAt === drawings) await sleep(50);
  const offered = [...document.querySelectorAll(".stDownloadButton button")];
  click(button.isConnected ? button : offered.find((other) => nameOf(other) === name));
}

// --- From a press to its receipt

async function ask(ticket) {
  try {
    const reply = await fetch(receipts + ticket, { method: "POST", signal: AbortSignal.timeout(5000) });
    return reply.ok ? await reply.text() : reply.status === 401 ? "signed out" : null;
  } catch {
    return null; // no connection
  }
}

async function follow(sent) {
  const began = performance.now();
  let resends = 0, resendAt = began + 2 * ASKING_MS, failure = "";
  say({ failure });
  for (;;) {
    await sleep(ASKING_MS);
    const asks = isIdle() || sent.fate === "working";
    const fate = (sent.fate = asks ? await ask(sent.ticket) : null);
    if (fate === "done") break;
    const isLost = fate === "unseen" || fate === "forgotten";
    const again = document.querySelector(`[class*="st-key-${actionOf(sent.ticket)}"] button:enabled`);
    if (isLost ? isIdle() && !(again && sent === latest) : fate in FAILURES) {
      failure = FAILURES[fate](sent.name);
      break;
    }
    if (isLost && isIdle() && performance.now() > resendAt) {
      resendAt = performance.now() + PATIENCE_MS * ++resends;
      // A dialog that has outlived its session answers nothing.
      if (resends > MOST_RESENDS || (dialog() && fate === "forgotten")) redraw();
      else (sent.ticket = ticketOf(again)), click(again);
    }
    const waits = (isLost || !isConnected() || (asks && !fate)) && performance.now() - began > PATIENCE_MS;
    say({ wait: waits ? `“${sent.name}” has not reached the server yet. Keep this page open.` : "" });
  }
  if (latest === sent) latest = null;
  say({ wait: "", ...(failure && { failure }) });
}

// --- Listening

function onKey(event) {
  const field = event.composedPath()[0];
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  let button;
  if (field.matches?.(TEXT_FIELDS)) {
    if (event.key !== "Enter" || field.matches("textarea, [role=combobox]")) return;
    noteTyping(field);
    button = field.closest(".stForm, .st-key-entry")?.querySelector(BUTTONS);
  } else if (event.key === "Enter" && event.repeat) {
    button = field.closest?.(BUTTONS);
  } else {
    // By its place, where the layout has no Latin letters.
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
    const keys = [...document.querySelectorAll(".stButton kbd")];
    button = keys.find((key) => key.textContent === (ARROWS[event.key] ?? letter))?.closest("button");
    if (!dialog() && !document.querySelector("[role=menu]")) {
      const named = document.querySelector(`input[placeholder$="(${CSS.escape(letter)})"]`); // as "Note (N)"
      if (named) return swallow(event), named.focus();
    } else if (button) {
      return swallow(event);
    }
  }
  if (!button) return;
  swallow(event);
  if (!event.repeat && !button.disabled) press(button, event.timeStamp);
}

let clicked = null;
function onPointer(event) {
  if (passing) return;
  // The second click of two would land on whatever the first has put there.
  const isNear = clicked && Math.hypot(event.x - clicked.x, event.y - clicked.y) < 20;
  if (isNear && event.timeStamp - clicked.timeStamp < DOUBLE_CLICK_MS) return swallow(event);
  const button = event.type === "click" && event.target.closest(BUTTONS);
  if (!button) return;
  if (event.detail) clicked = event;
  swallow(event);
  press(button, event.timeStamp);
}

const sentTexts = new WeakMap();
function noteTyping(field) {
  if (!field.closest(".stTextInput, .stTextArea") || field.closest(".stForm")) return;
  if (sentTexts.get(field) !== field.value) typedAt = drawings;
  sentTexts.set(field, field.value);
}

async function onConnection() {
  if (isConnected()) {
    say({ offline: "" });
    // The server may have forgotten this page, and would spend the next press on drawing it.
    if (!dialog()) redraw();
    return;
  }
  await sleep(1000);
  if (!isConnected()) say({ offline: "There is no connection to the server. Presses count again once it is back." });
}

export default function ({ data, setTriggerValue }) {
  [receipts, redraw] = [data, () => setTriggerValue("reconnected", true)];
  if (window.exoveilActions) return;
  window.exoveilActions = true;
  addEventListener("keydown", onKey, true);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(type, onPointer, true);
  addEventListener("input", () => (clicked = null), true);
  addEventListener("focusin", ({ target }) => sentTexts.set(target, target.value), true);
  addEventListener("focusout", ({ target }) => noteTyping(target), true);
  const element = document.querySelector("[data-testid=stApp]");
  new MutationObserver(() => isIdle() && drawings++).observe(element, { attributeFilter: ["data-test-script-state"] });
  new MutationObserver(onConnection).observe(element, { attributeFilter: ["data-test-connection-state"] });
}
