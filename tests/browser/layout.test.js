// No label overlaps another or is clipped, in any figure of any bundled scenario.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { NARROW, ROOT, WIDE, bundledText, faultsOfLabels, open, openFile, run, save } from "./support.js";

/** Runs in the page. Makes every choice of every panel, and checks what each shows. */
function faultsOfEveryFigure(source) {
  const check = new Function(`return ${source}`)();
  const figures = JSON.parse(document.getElementById("figures-data").textContent);
  const faults = [];
  for (const figure of figures) {
    const panel = document.querySelector(`.panel[data-section="${figure.section}"]`);
    for (const [name, value] of figure.choices) {
      const menu = panel.querySelector(`select[name="${name}"]`);
      if (!menu || menu.value === value) continue;
      menu.value = value;
      menu.dispatchEvent(new Event("change"));
    }
    if (panel.querySelector("[role=img]").ariaLabel !== figure.title) faults.push(`${figure.name} cannot be chosen`);
    if (document.documentElement.scrollWidth > innerWidth) faults.push(`${figure.name} makes the page too wide`);
    faults.push(...check(panel).map((fault) => `${figure.name}: ${fault}`));
  }
  return faults;
}

async function assertLegible(context, folder) {
  for (const viewport of [WIDE, NARROW]) {
    const page = await open(context, folder, { viewport });
    const lead = await page.locator("#answer [role=img]").boundingBox();
    // On a phone the figure comes after the answer, however long that is.
    if (viewport === WIDE) assert.ok(lead.y + lead.height < viewport.height, "the first screen has a figure");
    assert.deepEqual(await page.evaluate(faultsOfEveryFigure, faultsOfLabels.toString()), []);
  }
  const page = await open(context, folder);
  const figures = join(folder, "figures");
  const files = readdirSync(figures)
    .filter((name) => name.endsWith(".svg"))
    .map((name) => join(figures, name));
  for (const panel of await page.locator(".panel").all()) files.push(await save(panel, "Save SVG"));
  const viewer = await openFile(context, files[0]);
  for (const file of files) {
    await viewer.goto(pathToFileURL(file).href);
    const drawing = viewer.locator("svg").first();
    assert.equal(await drawing.getAttribute("width"), "3.4in");
    assert.deepEqual(await drawing.evaluate(faultsOfLabels), [], file);
  }
}

for (const name of readdirSync(join(ROOT, "scenarios")).map((file) => file.replace(".yaml", ""))) {
  test(name, (context) => {
    const search = bundledText(name).includes("budget:") ? ["select.reference_runs=3"] : [];
    return assertLegible(context, run(name, "runs=3", ...search));
  });
}

test("long names, many entries and a random search", (context) => {
  const label = (number) => `${"Wide-WWW_名前 ".repeat(4)}${"m".repeat(50)} ${number}`;
  const random = { samples: 40, alpha: { from: 1e-7, to: 30, scale: "log" }, lambda: { from: 0, to: 1 } };
  const entry = (_, number) => ({ use: "td-lambda", label: label(number), ...random });
  const problem = { label: label("problem"), environment: "random-walk" };
  return assertLegible(
    context,
    run({ runs: 2, episodes: 3, problems: [problem], learner: Array.from({ length: 14 }, entry) }),
  );
});

test("the check itself finds labels that overlap, are clipped or are small", async (context) => {
  const page = await open(context, run("baird", "runs=2"));
  const faults = await page.locator("#answer").evaluate((answer, source) => {
    const [first, second, third, fourth] = answer.querySelectorAll(".plot text");
    second.setAttribute("y", first.getAttribute("y"));
    third.setAttribute("x", -5);
    fourth.setAttribute("font-size", 6);
    return new Function(`return ${source}`)()(answer);
  }, faultsOfLabels.toString());
  assert.deepEqual(
    faults.map((fault) => fault.match(/overlaps|clipped|small/)[0]),
    ["overlaps", "clipped", "small"],
  );
});
