// The sliders, and the three tables of row_view.hpp.

const panel = byId("row-panel");
const sliders = [...panel.querySelectorAll("input[type=range]")];
const engine = new Engine("view_row", panel, show);

/** In the order in which the stages are to run. */
function settings() {
  const [temperature, ...cuts] = sliders;
  const ordered = byId("temperature-last").checked ? [...cuts, temperature] : sliders;
  const seed = byId("seed").value.trim() ? [byId("seed")] : [];
  return Object.fromEntries([...ordered, ...seed].map((input) => [input.id, input.value.trim()]));
}

function update() {
  for (const slider of sliders) {
    const off = slider.value === slider.dataset.off;
    const reading = off ? "off" : slider.value;
    slider.previousElementSibling.textContent = reading;
    slider.setAttribute("aria-valuetext", reading);
    slider.parentElement.classList.toggle("off", off);
  }
  engine.ask({ row: byId("row").value, settings: settings(), draws: Number(byId("draws").value) });
}

/** The style sheet sizes it, against the table's `--full`. */
function bar(amount) {
  return element("span", { class: "bar", style: `--value: ${amount.value}` });
}

function measure(amount) {
  return element("div", { class: "measure" }, figure(amount), bar(amount));
}

function rowOf(heading, cells, attributes = {}) {
  return element("tr", attributes, element("th", { scope: "row" }, heading), ...cells);
}

function probabilityCell(token, at, stages) {
  const probability = token.probabilities[at];
  if (probability) return element("td", {}, measure(probability));
  // A narrow table has only the first stage and the last, so the last names the cut.
  const cause = token.cutAt === 0 ? "masked" : `cut by ${stages[token.cutAt]?.name}`;
  const verdict = element("span", { class: "cause" }, token.cutAt === null ? "" : cause);
  if (at !== token.cutAt) return element("td", { class: "gone" }, verdict);
  const before = token.probabilities[at - 1];
  const ghost = before ? [element("s", { class: "ghost" }, measure(before))] : [];
  return element("td", { class: "cut", title: cause }, ...ghost, verdict);
}

function showProbabilities({ stages, tokens, largestProbability }) {
  const table = byId("probabilities");
  table.style.setProperty("--full", largestProbability);
  const headings = [{ name: "token", description: "" }, ...stages].map((stage) =>
    element("th", { scope: "col", title: stage.description }, stage.name),
  );
  table.tHead.replaceChildren(element("tr", {}, ...headings));
  table.tBodies[0].replaceChildren(
    ...tokens.map((token) =>
      rowOf(
        element(token.cutAt === null ? "span" : "s", {}, token.label),
        stages.map((_, at) => probabilityCell(token, at, stages)),
      ),
    ),
  );
}

function showHistogram({ tallies, largestCount, draws, seed }) {
  byId("histogram-title").textContent = `${draws} draws, seed ${seed}`;
  const table = byId("histogram");
  table.style.setProperty("--full", largestCount);
  table.tBodies[0].replaceChildren(
    ...tallies.map(({ label, drawn, expected }) =>
      rowOf(label, [
        element("td", { class: "drawn" }, measure(drawn)),
        element("td", { class: "expected" }, measure(expected)),
      ]),
    ),
  );
}

function showStages({ stages }) {
  byId("stages").tBodies[0].replaceChildren(
    ...stages.map(({ name, description, kept, mass, entropy, choices }) =>
      rowOf(
        name,
        [kept, mass, entropy, choices].map((amount) => element("td", {}, figure(amount))),
        { title: description },
      ),
    ),
  );
}

function show(view) {
  showProbabilities(view);
  showHistogram(view);
  showStages(view);
  showNotes(byId("row-notes"), view.notes);
  byId("unlisted").textContent = view.unlisted > 0 ? `and ${view.unlisted} more` : "";
  byId("record").textContent = view.record;
}

panel.querySelector("form").addEventListener("input", update);
update();
