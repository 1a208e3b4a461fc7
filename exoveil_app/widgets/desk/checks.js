// One row for each check. Eighteen of Streamlit's buttons would take longer to draw than the plot.
export default function ({ data, parentElement, setTriggerValue }) {
  const choose = (name) => {
    parentElement.wanted = name;
    setTriggerValue("chosen", name);
  };
  // On a phone the plot opens far above its row.
  if (data.open && data.open === parentElement.wanted) {
    parentElement.wanted = null;
    requestAnimationFrame(() => document.querySelector(".st-key-check")?.scrollIntoView({ block: "nearest" }));
  }
  const rows = data.checks.map((check) => {
    const row = document.createElement("button");
    row.dataset.outcome = check.outcome;
    row.ariaLabel = `${check.name}: ${check.outcome}. ${check.sentence}`;
    row.ariaPressed = check.name === data.open;
    row.onclick = () => choose(check.name);
    for (const part of ["mark", "name", "sentence"]) {
      row.append(Object.assign(document.createElement("span"), { className: part, textContent: check[part] }));
    }
    return row;
  });
  parentElement.querySelector("h2").textContent = data.heading;
  parentElement.querySelector(".rows").replaceChildren(...rows);

  const board = parentElement.querySelector(".rows");
  document.removeEventListener("keydown", board.onArrow);
  board.onArrow = (event) => {
    if (event.target.matches("input[type=text]") || document.querySelector("[role=dialog], [role=menu]")) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const open = data.checks.findIndex((check) => check.name === data.open);
    if (event.key === "Escape" && data.open) choose(data.open);
    if (!step) return;
    event.preventDefault();
    choose(data.checks.at((open === -1 ? Math.min(step, 0) : open + step) % data.checks.length).name);
  };
  document.addEventListener("keydown", board.onArrow);
  return () => document.removeEventListener("keydown", board.onArrow);
}
