// The browser's half of actions.py. Every key, click and tap on a button passes through here before
// Streamlit sees it. A page can refuse one by cancelling the button's "press" event.
const DOUBLE_CLICK_MS = 350;
const ASKING_MS = 250;
const PATIENCE_MS = 2500; // for an answer, before the wait is mentioned
const BUTTONS = ":is(.stButton, .stFormSubmitButton, .stDownloadButton) button";
const TEXT_FIELDS = "textarea, [contenteditable=true], input:not([type=checkbox], [type=radio], [type=file], [type=range])";
const WITH_SHORTCUTS = ".stButton button:has(kbd), input[placeholder$=')']"; // as "Note (N)"
const ARROWS = { ArrowLeft: "←", ArrowRight: "→" };
const TYPING = /^(.|Arrow.+|Enter|Escape|Backspace)$/u; // keys, as against F5 or Tab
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
const buttonOf = (ticketOrAction) => document.querySelector(`[class*="st-key-${ticketOrAction}"] button:enabled`);
const shortcutOf = (element) => element.querySelector("kbd")?.textContent ?? element.placeholder?.match(/\((\w)\)$/)?.[1];

let receipts, redraw; // from the page
let latest = null; // the last press, until its fate is known
let ahead = null; // the keys that wait for the page which a shortcut has asked for
let drawings = 0; // how often the page has been drawn to its end
let typedAt = -1; // which drawing the last typed text was sent after
let hasTyped = false; // since the last press
let passing = false;

// --- What the person is told

const notice = Object.assign(document.createElement("div"), { className: "press-notice", role: "alert" });
const ok = Object.assign(document.createElement("button"), { textContent: "OK", onclick: () => say({ failure: "" }) });
const notes = { failure: "", wait: "", offline: "" };

function say(changes = {}) {
  Object.assign(notes, changes);
  const text = notes.failure || notes.wait || notes.offline;
  const parent = dialog() ?? document.body; // a dialog makes all else inert
  if (!text) return notice.remove();
  if (notice.parentNode === parent && notice.firstChild.data === text) return;
  notice.replaceChildren(text, ...(notes.failure ? [ok] : []));
  parent.append(notice);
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
  const sent = { ticket, name, drawings, shortcut: ticket && shortcutOf(button) };
  if (sent.shortcut) ahead = { sent, keys: [] };
  if (document.activeElement.matches(TEXT_FIELDS)) document.activeElement.blur(); // which commits it
  // Streamlit sends a field a frame later. After the press, that would cut its work short.
  if (hasTyped) await new Promise(requestAnimationFrame).then(() => sleep(0));
  hasTyped = false;
  if (button.closest(".stDownloadButton")) return download(name, button);
  if (!ticket) return click(button);
  const failure = refusal(button) ?? (await send(button, sent));
  if (failure) say({ failure });
  if (sent.shortcut) catchUp(!failure);
}

function isUnderWay(ticket) {
  if (!latest || actionOf(latest.ticket) !== actionOf(ticket)) return false;
  return (latest.drawings === drawings && !hasTyped) || latest.fate === "working";
}

// Of a field that is out of range or no number, Streamlit would send the last good value, or none.
function refusal(button) {
  const scopeOf = (element) => element.closest(".stForm, .stDialog");
  const fields = [...document.querySelectorAll("input")].filter((field) => scopeOf(field) === scopeOf(button));
  const wrong = fields.find((field) => field.ariaInvalid === "true" || field.validity.badInput);
  wrong?.focus();
  return wrong && `“${nameOf(button)}” was not done. Correct “${wrong.ariaLabel}” first.`;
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

// Returns what to tell the person, if it was not done.
async function send(button, sent) {
  latest = sent;
  click(button);
  const began = performance.now();
  let resendAt = began + 2 * ASKING_MS;
  say({ failure: "" });
  try {
    for (;;) {
      await sleep(ASKING_MS);
      const asks = isIdle() || sent.fate === "working";
      const fate = (sent.fate = asks ? await ask(sent.ticket) : null);
      if (fate === "done") return "";
      const isLost = fate === "unseen" || fate === "forgotten";
      if (!isLost && fate in FAILURES) return FAILURES[fate](sent.name);
      if (isLost && isIdle()) {
        const again = sent === latest && buttonOf(actionOf(sent.ticket));
        if (!again) return FAILURES[fate](sent.name);
        if (performance.now() > resendAt) {
          [sent.ticket, resendAt] = [ticketOf(again), performance.now() + PATIENCE_MS];
          click(again);
        }
      }
      const waits = (isLost || !isConnected() || (asks && !fate)) && performance.now() - began > PATIENCE_MS;
      say({ wait: waits ? `“${sent.name}” has not reached the server yet. Keep this page open.` : "" });
    }
  } finally {
    if (latest === sent) latest = null;
    say({ wait: "" });
  }
}

// --- Typing ahead. What follows a shortcut is meant for the page that it brings: Z undoes that
// label, and N begins a note on the next candidate.

function keepForLater(key, timeStamp, shortcut = key) {
  const { sent, keys } = ahead;
  const isImpatience = !keys.length && shortcut === sent.shortcut && buttonOf(sent.ticket);
  if (!isImpatience) keys.push({ key, timeStamp, shortcut });
}

async function catchUp(isDone) {
  const { sent, keys } = ahead;
  while (isDone && (buttonOf(sent.ticket) || !isIdle())) await sleep(20);
  ahead = null;
  for (const { key, timeStamp, shortcut } of isDone ? keys : []) {
    const field = document.activeElement;
    const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
    Object.defineProperties(event, { timeStamp: { value: timeStamp }, shortcut: { value: shortcut } });
    // The browser types nothing for a key that a script has made.
    if (!field.dispatchEvent(event) || !field.matches(TEXT_FIELDS)) continue;
    if (key === "Backspace") document.execCommand("delete");
    if (key.length === 1) document.execCommand("insertText", false, key);
    if (key === "Enter") await sleep(0);
  }
}

// --- Listening

function onKey(event) {
  const field = event.composedPath()[0];
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // By its place, where the layout has no Latin letters.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  const shortcut = event.shortcut ?? ARROWS[event.key] ?? letter;
  if (ahead && TYPING.test(event.key)) {
    swallow(event);
    return event.repeat || keepForLater(event.key, event.timeStamp, shortcut);
  }
  let target;
  if (field.matches?.(TEXT_FIELDS)) {
    if (event.key !== "Enter" || field.matches("textarea, [role=combobox]")) return;
    noteTyping(field);
    target = field.closest(".stForm, .st-key-entry")?.querySelector(BUTTONS);
  } else if (event.key === "Enter" && event.repeat) {
    target = field.closest?.(BUTTONS);
  } else {
    target = [...document.querySelectorAll(WITH_SHORTCUTS)].find((one) => shortcutOf(one) === shortcut);
  }
  if (!target) return;
  swallow(event);
  const cover = dialog() ?? document.querySelector("[role=menu]");
  if (event.repeat || target.disabled || (cover && !cover.contains(target))) return;
  if (target.matches(TEXT_FIELDS)) target.focus();
  else press(target, event.timeStamp);
}

let clicked = null;
function onPointer(event) {
  if (passing) return;
  // The second click of two would land on whatever the first has put there.
  const isNear = clicked && Math.hypot(event.x - clicked.x, event.y - clicked.y) < 20;
  if (isNear && event.timeStamp - clicked.timeStamp < DOUBLE_CLICK_MS) return swallow(event);
  const keyed = ahead && event.target.closest(WITH_SHORTCUTS);
  if (keyed) {
    swallow(event);
    return event.type === "click" && keepForLater(shortcutOf(keyed), event.timeStamp);
  }
  const button = event.type === "click" && event.target.closest(BUTTONS);
  if (!button) return;
  if (event.detail) clicked = event;
  swallow(event);
  press(button, event.timeStamp);
}

// Streamlit disables the fields while there is no connection. Unless this one gets the focus back,
// its text is never sent, and the rest of a note is taken for shortcuts.
let typingIn = null;
const sentTexts = new WeakMap();

function onFocus({ target }) {
  if (target !== typingIn) sentTexts.set(target, target.value);
  if (target.matches?.(TEXT_FIELDS)) typingIn = target;
}

function onBlur({ target }) {
  // Streamlit's own dialog for a lost connection takes the focus, and does not give it back.
  if (target !== typingIn) return setTimeout(() => typingIn?.focus());
  if (target.disabled) return;
  typingIn = null;
  noteTyping(target);
}

function noteTyping(field) {
  if (!field.closest(".stTextInput, .stTextArea") || field.closest(".stForm")) return;
  if (sentTexts.get(field) !== field.value) typedAt = drawings;
  sentTexts.set(field, field.value);
}

function onDrawing() {
  if (isIdle()) drawings++;
  say(); // a dialog may have opened or closed
}

async function onConnection() {
  if (isConnected()) {
    say({ offline: "" });
    typingIn?.focus();
    // The server may have forgotten this page. It would spend the next press on drawing it, and
    // would never answer an open dialog.
    return redraw();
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
  addEventListener("input", () => ([clicked, hasTyped] = [null, true]), true);
  addEventListener("focusin", onFocus, true);
  addEventListener("focusout", onBlur, true);
  const element = document.querySelector("[data-testid=stApp]");
  new MutationObserver(onDrawing).observe(element, { attributeFilter: ["data-test-script-state"] });
  new MutationObserver(onConnection).observe(element, { attributeFilter: ["data-test-connection-state"] });
}
