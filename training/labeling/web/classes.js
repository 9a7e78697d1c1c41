// Each class's label count, estimates and seed words.
import { $, createButton, createElement } from "../dom.js";
import { getString } from "../language.js";
import { BACKGROUND_NAME, drawIfChanged, getColorClass, isBackground, listClasses } from "./drawing.js";
import { sendAction, view } from "./session.js";
import { formatString } from "./strings.js";

export function drawClasses() {
  const classes = listClasses();
  // The rows outlive updates, so that retraining never clears a seed word that is being typed.
  drawIfChanged($("class-list"), classes.map((item) => item.name), () => classes.map(createRow));
  classes.forEach((item, index) => updateRow($("class-list").children[index], item));
  $("add-background").hidden = classes.some((item) => isBackground(item) || item.name === BACKGROUND_NAME);
  $("status").textContent = classes.length > 1 ? getString(view.is_training ? "training" : "upToDate") : "";
  $("status").classList.toggle("busy", view.is_training);
  $("estimate-note").textContent = classes.some((item) => item.estimate)
    ? getString("estimatesHelp")
    : formatString("estimatesLater", view.min_labels_to_estimate);
}

function createRow(item) {
  const placeholder = getString("newSeed");
  const input = createElement("input", { placeholder, ariaLabel: `${item.name} ${placeholder}`, required: true, maxLength: 200 });
  async function addSeeds(event) {
    event.preventDefault();
    if (!(await sendAction("add-seeds", { name: item.name, words: input.value }))) return;
    input.value = "";
    input.blur(); // the keys label texts again
  }
  return createElement(
    "li",
    { className: getColorClass(item.name) },
    createElement("div", { className: "class-name" }),
    createElement("div", { className: "estimates" }),
    createElement(
      "form",
      { className: "seeds", onsubmit: addSeeds, autocomplete: "off" },
      createElement("span", { className: "words" }),
      isBackground(item) ? createElement("span", { className: "note" }, getString("background")) : input,
    ),
  );
}

function updateRow(row, { name, words, file_words: fileWords, label_count: labelCount, estimate }) {
  const isRemovable = !labelCount && !fileWords && view.classes.length > 1;
  drawIfChanged(row.querySelector(".class-name"), [labelCount, isRemovable], () => [
    createElement("strong", {}, name),
    createElement("span", { className: "note count" }, formatString("labelCount", labelCount)),
    isRemovable && createRemoveButton(name, "remove-class", { name }),
  ]);
  drawIfChanged(row.querySelector(".estimates"), estimate, () =>
    Object.entries(estimate ?? {}).map(([metric, interval]) => createInterval(metric, interval)),
  );
  drawIfChanged(row.querySelector(".words"), words, () =>
    words.map((word) => {
      const canRemove = words.length > 1 && !fileWords?.includes(word);
      return createElement("span", { className: "tag" }, word, canRemove && createRemoveButton(word, "remove-seed", { name, word }));
    }),
  );
}

function createRemoveButton(entry, action, body) {
  const label = formatString("removeEntry", entry);
  return createButton({ className: "remove", title: label, ariaLabel: label, onclick: () => sendAction(action, body) }, "×");
}

function createInterval(metric, [lower, median, upper]) {
  const band = createElement("div", { className: "band" });
  for (const [name, value] of Object.entries({ lower, median, upper })) band.style.setProperty(`--${name}`, `${100 * value}%`);
  return createElement(
    "div",
    { className: `interval ${metric}` },
    createElement("span", { className: "note" }, getString(metric)),
    createElement("b", {}, `${Math.floor(100 * median)}%`),
    createElement("small", {}, `${Math.floor(100 * lower)}–${Math.ceil(100 * upper)}`),
    band,
  );
}
