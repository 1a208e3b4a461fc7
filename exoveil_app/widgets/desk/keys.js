// A label counts only for a candidate that the vetter has had time to see, which only the
// browser knows. Keys and clicks come here as the "press" events of actions.js.
if (!window.exoveilKeys) {
  window.exoveilKeys = true;
  const GLANCE_MS = 300; // longer than a double press, and shorter than any judgement
  const labelsOf = (candidate) => document.querySelector(`[class*=UNSURE-${candidate}--] button`);
  let drawn, drawnAt, lastDrawn;

  new MutationObserver(() => {
    const plotted = document.querySelector(".st-key-desk-plot .desk-chart")?.dataset.drawn;
    // From a busy server the buttons come well after the plot, and until then are the last one's.
    const candidate = labelsOf(plotted) ? plotted : undefined;
    // A small screen scrolls, and each candidate begins with its light curve and its numbers.
    if (plotted && plotted !== lastDrawn) {
      for (const part of document.querySelectorAll(".stMain, .st-key-facts, .st-key-opinions")) part.scrollTo(0, 0);
    }
    lastDrawn = plotted ?? lastDrawn;
    if (candidate === drawn) return;
    [drawn, drawnAt] = [candidate, Infinity];
    delete document.body.dataset.seen;
    if (candidate === undefined) return;
    requestAnimationFrame(() => {
      if (drawn !== candidate) return;
      const at = (drawnAt = performance.now());
      setTimeout(() => drawnAt === at && (document.body.dataset.seen = candidate), GLANCE_MS + 1);
    });
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-drawn"] });

  addEventListener("press", (event) => {
    const isSeen = event.detail - drawnAt >= GLANCE_MS && event.target.closest(`[class*="-${drawn}--"]`);
    if (event.target.closest(".st-key-labels") && !isSeen) event.preventDefault();
  });

  addEventListener("keydown", (event) => {
    const note = document.querySelector("input[aria-label=Note]");
    if (event.target === note && ["Enter", "Escape"].includes(event.key)) note.blur();
  }, true);
}
