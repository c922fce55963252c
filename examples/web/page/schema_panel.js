// The walk of schema_view.hpp.

const DRAW = null;
const MOST_DRAWS_A_PRESS = 200;

const vocabulary = byId("vocabulary");
const engine = new Engine("view_schema", byId("schema-panel"), show);
/** Each is a token's id, or DRAW. */
let steps = [];

function walk(next) {
  steps = next;
  const settings = { seed: byId("walk-seed").value.trim() };
  engine.ask({ schema: byId("schema").value, settings, steps });
}

const withSpacesShown = (text) => text.replaceAll(" ", "␣");

function tokenButton({ text, before, after }, id) {
  const kind = /^[ -~]$/.test(text) ? "letter" : "word";
  const fate = after ? `${after.text}, from ${before.text}` : `vetoed, from ${before.text}`;
  const button = element(
    "button",
    {
      type: "button",
      class: `${after ? "legal" : "vetoed"} ${kind}`,
      title: fate,
      "aria-label": `${withSpacesShown(text)}: ${fate}`,
      tabindex: -1,
    },
    element(after ? "code" : "s", {}, withSpacesShown(text)),
    figure(after ?? before),
  );
  button.addEventListener("click", () => walk([...steps, id]));
  return button;
}

/** The tokens are one stop for the Tab key. */
function makeTabStop(button) {
  vocabulary.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  button.tabIndex = 0;
}

function showVocabulary({ tokens }) {
  const focused = [...vocabulary.children].indexOf(document.activeElement);
  vocabulary.replaceChildren(...tokens.map(tokenButton));
  makeTabStop(vocabulary.children[focused] ?? vocabulary.querySelector(".legal"));
  vocabulary.children[focused]?.focus({ preventScroll: true });
}

function verdict({ tokens, legal, legalMass, forced, complete, stopped }) {
  if (stopped) return ["The text has ended, and fits the schema."];
  return [
    `The mask allows ${legal} of ${tokens.length} tokens, which held `,
    figure(legalMass),
    " of the model's probability.",
    ...(forced ? [" Next must come ", element("code", {}, withSpacesShown(forced))] : []),
    ...(complete ? [" The text fits the schema, and may end."] : []),
  ];
}

function show(view) {
  const { tokens, taken, refusal, stopped } = view;
  const refused = withSpacesShown(tokens[steps[taken.length]]?.text ?? "");
  byId("refusal").textContent = refusal ? `Not taken: ${refused} (${refusal})` : "";
  steps = steps.slice(0, taken.length);

  byId("written").replaceChildren(...taken.map((id) => element("span", {}, tokens[id].text)));
  byId("written").classList.toggle("stopped", stopped);
  byId("verdict").replaceChildren(...verdict(view));
  showVocabulary(view);
  showNotes(byId("schema-notes"), view.notes);
  // Not `disabled`, which would take the focus from a keyboard.
  for (const id of ["draw", "finish"]) byId(id).setAttribute("aria-disabled", stopped);
  for (const id of ["back", "restart"]) byId(id).setAttribute("aria-disabled", taken.length === 0);
}

/** Left and right go through all tokens; up and down through the legal ones. */
function neighbour(button, key) {
  const all = [...vocabulary.children];
  const before = all.slice(0, all.indexOf(button));
  const after = all.slice(before.length + 1);
  const isLegal = (other) => other.matches(".legal");
  return {
    ArrowLeft: before.at(-1),
    ArrowRight: after.at(0),
    ArrowUp: before.findLast(isLegal) ?? all.findLast(isLegal),
    ArrowDown: after.find(isLegal) ?? all.find(isLegal),
    Home: all.at(0),
    End: all.at(-1),
  }[key];
}

vocabulary.addEventListener("focusin", ({ target }) => makeTabStop(target));
vocabulary.addEventListener("keydown", (event) => {
  const next = neighbour(event.target, event.key);
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
});

const actions = {
  draw: () => [...steps, DRAW],
  finish: () => [...steps, ...Array(MOST_DRAWS_A_PRESS).fill(DRAW)],
  back: () => steps.slice(0, -1),
  restart: () => [],
};
for (const [id, next] of Object.entries(actions)) {
  byId(id).addEventListener("click", () => walk(next()));
}
byId("schema").addEventListener("input", () => walk([]));
byId("walk-seed").addEventListener("input", () => walk(steps));
walk([]);
