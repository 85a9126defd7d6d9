// Brings the page to life. `mod.rs` joins these modules into one by dropping their imports, so each import
// must be one line, and no two modules may give one name to different things.

import { Choices, showPanel } from "./panel.js";
import { showTable } from "./table.js";

const readData = (name) => JSON.parse(document.getElementById(`${name}-data`).textContent);
const pageChoices = new Choices();

function showProblems(menu) {
  const parts = [...document.querySelectorAll("[data-problem]")];
  const names = [...new Set(parts.map((part) => part.dataset.problem))];
  menu.append(pageChoices.menu("problem", names));
  pageChoices.follow(() => {
    const chosen = pageChoices.among("problem", names);
    menu.querySelector("select").value = chosen;
    parts.forEach((part) => (part.hidden = part.dataset.problem !== chosen));
  });
}

const allFigures = readData("figures");
for (const panel of document.querySelectorAll(".panel")) {
  showPanel(
    panel,
    allFigures.filter(({ section }) => section === panel.dataset.section),
    pageChoices,
  );
}
const problemMenu = document.getElementById("problems");
if (problemMenu) showProblems(problemMenu);
const configurations = document.getElementById("configurations");
if (configurations) showTable(configurations, readData("rows"));
