// What a reader can see and do in a figure.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";

import { NARROW, frameOf, open, panel, placesOf, readCsv, run, save } from "./support.js";

const WALK = { runs: 5, episodes: 10, environment: "random-walk", measure: { metrics: ["rmse", "rmsve"] } };
const collision = run("collision");

const legendOf = (section) => section.locator(".legend .name").allInnerTexts();
const ticksOf = (section) => section.locator(".plot text").allTextContents();
const spread = (numbers) => Math.max(...numbers) - Math.min(...numbers);
const isIn = (frame, { y }) => y >= frame.top && y <= frame.bottom;

/** The share of the plot's height that these lines take, where they are in view. */
async function heightShare(section, labels, part = (places) => places) {
  const frame = await frameOf(section);
  const places = [];
  for (const label of labels) places.push(...part(await placesOf(section, label)));
  return spread(places.filter((place) => isIn(frame, place)).map(({ y }) => y)) / frame.height;
}

test("a pointer picks the line that it is on, and reads out every line there", async (context) => {
  const page = await open(context, collision);
  const curves = panel(page, "Learning curves");
  const stored = readCsv(join(collision, "figures/curves-rmsve.csv"));
  const frame = await frameOf(curves);
  for (const label of ["emphatic-td", "gtd2"]) {
    const places = await placesOf(curves, label);
    let tried = 0;
    let picked = 0;
    for (const [index, place] of places.entries()) {
      if (!isIn(frame, place)) continue;
      await page.mouse.move(place.x, place.y);
      const [heading, ...rows] = (await curves.locator(".readout").innerText()).split("\n");
      const expected = stored.filter(({ steps }) => steps === 200 * (index + 1));
      assert.equal(heading, `steps = ${expected[0].steps}`);
      const values = rows.map((row) => Number(row.split("\t").at(-2)));
      assert.deepEqual(
        values,
        expected.map(({ rmsve }) => Number(rmsve.toPrecision(4))),
      );
      tried += 1;
      picked += (await curves.locator(".is-picked").innerText()).includes(label);
    }
    // Where two lines cross within a rounding of a pixel, the better one is picked.
    assert.ok(tried >= 95 && picked >= tried - 3, `${label}: ${picked} of ${tried}`);
  }
});

test("the first point does not set the scale, and no two lines look alike", async (context) => {
  const curves = panel(await open(context, collision), "Learning curves");
  const labels = (await legendOf(curves)).map((legend) => legend.split(" ")[0]);
  assert.ok((await heightShare(curves, labels, (places) => places.slice(10))) > 0.3);
  assert.match(await curves.innerText(), /above the scale/);
  const colours = await curves
    .locator(".legend .line")
    .evaluateAll((lines) => lines.map((line) => getComputedStyle(line).stroke));
  assert.equal(new Set(colours).size, 5);
});

test("a learner that diverges is marked, and does not flatten the others", async (context) => {
  for (const steps of [1000, 20000]) {
    const page = await open(context, run("baird", `steps=${steps}`, "runs=10"));
    for (const section of [panel(page, "Learning curves"), panel(page, "Learned values")]) {
      const stable = ["tdc", "gtd2", "tdrc", "true values"];
      assert.ok((await heightShare(section, stable)) > 0.5);
      assert.match((await legendOf(section)).at(-1), /td-lambda/);
    }
    assert.match(await panel(page, "Learning curves").innerText(), /above the scale/);
  }
});

test("regret shows which strategy falls sooner", async (context) => {
  const page = await open(context, run("optimal-n", "runs=20"));
  const regret = panel(page, "Regret");
  assert.equal(await page.locator("#answer .panel").getAttribute("data-section"), "Regret");
  for (const problem of await regret.locator("select[name=problem] option").allInnerTexts()) {
    await regret.locator("select[name=problem]").selectOption(problem);
    assert.ok((await heightShare(regret, ["ocba", "race", "sdpsa"])) > 0.3, problem);
    assert.ok((await ticksOf(regret)).includes("trials (log scale)"));
    assert.match(await page.locator("#ranking [data-problem]:visible").innerText(), new RegExp(`^On ${problem},`));
  }
});

test("a choice in one figure does not undo that of another", async (context) => {
  const page = await open(context, run("optimal-n", "runs=2", "select.reference_runs=2"));
  const view = (section) => panel(page, section).locator("select[name=view]");
  await view("Regret").selectOption("score");
  await view("Searches").selectOption("budget for each n");
  assert.equal(await view("Regret").inputValue(), "score");
});

test("the winner is in every figure, in one style, and nothing is left out in silence", async (context) => {
  const entry = (label, alpha) => ({ use: "td-lambda", label, alpha: [alpha, 2 * alpha], lambda: [0.2, 0.8] });
  const poor = Array.from({ length: 13 }, (_, index) => entry(`poor-${index}`, 0.001 * (index + 1)));
  const learner = [entry("wild", 1e99), { use: "n-step-td", n: [1, 2], alpha: 0.01 }, ...poor, entry("winner", 0.2)];
  const folder = run({ ...WALK, learner });
  const page = await open(context, folder);
  const styles = new Set();
  for (const section of ["Learning curves", "Sensitivity", "Learned values"].map((name) => panel(page, name))) {
    const line = section.locator('.plot [data-series="winner"] .line');
    styles.add(
      await line.evaluate((line) => `${getComputedStyle(line).stroke} ${getComputedStyle(line).strokeDasharray}`),
    );
    assert.match(await section.locator("figcaption").innerText(), /Hidden to make room: .*poor/);
    assert.match((await legendOf(section)).at(-1), /^wild .*\(diverged\)$/);
  }
  assert.equal(styles.size, 1);
  assert.match(await panel(page, "Two parameters").locator(".title").innerText(), /^winner on/);
  await panel(page, "Sensitivity").locator("select[name=parameter]").selectOption("n");
  assert.match(
    await panel(page, "Sensitivity").innerText(),
    /winner .*no sweep of n[^]*Left out, having no sweep of n: poor/,
  );
  for (const name of ["curves-rmse", "sensitivity-alpha", "sensitivity-n", "values", "heat-map-alpha-lambda-winner"]) {
    assert.match(readFileSync(join(folder, `figures/${name}.svg`), "utf8"), />winner /);
  }
});

test("all heat maps have one scale, and a pointer reads a cell", async (context) => {
  const page = await open(context, collision);
  const planes = panel(page, "Two parameters");
  await planes.locator("select[name=view]").selectOption("heat map");
  const scales = new Set();
  for (const entry of await planes.locator("select[name=entry] option").allInnerTexts()) {
    await planes.locator("select[name=entry]").selectOption(entry);
    const labels = await planes.locator("text").allTextContents();
    scales.add(labels.slice(labels.indexOf("alpha") + 1, labels.indexOf("mean rmsve")).join(" "));
    await planes.locator("[data-readout]").first().hover();
    const [first] = readCsv(await save(planes, "Save CSV"));
    assert.equal(first.label, entry);
    assert.equal(
      await planes.locator(".readout").innerText(),
      `alpha=0.000244 lambda=0: ${first["mean rmsve"].toPrecision(4)}`,
    );
  }
  assert.equal(scales.size, 1);
  assert.match([...scales][0], /^0\.1 /);
});

test("lines can be hidden and isolated, and axes zoomed and made logarithmic", async (context) => {
  const page = await open(context, collision);
  const curves = panel(page, "Learning curves");
  const click = (name) => curves.getByRole("button", { name }).first().click();
  const drawn = () =>
    curves.locator(".plot .line").evaluateAll((lines) => lines.map((line) => line.parentElement.dataset.series));
  const original = await ticksOf(curves);
  await click(/^gtd2/);
  assert.equal((await drawn()).length, 4);
  await click(/^Only tdc/);
  assert.deepEqual(await drawn(), ["tdc"]);
  assert.match(readFileSync(await save(curves, "Save SVG"), "utf8"), /Hidden: 4 of 5 lines/);
  await click("Reset");
  assert.deepEqual([(await drawn()).length, await ticksOf(curves)], [5, original]);

  await click("Fit all");
  assert.doesNotMatch(await curves.innerText(), /above the scale/);
  await click("Log x");
  await click("Log y");
  assert.deepEqual(
    (await ticksOf(curves)).filter((label) => label.includes("log")),
    ["rmsve (log scale)", "steps (log scale)"],
  );
  await click("Reset");

  const [from, to] = await placesOf(curves, "tdc").then((places) => [places[49], places[74]]);
  const frame = await frameOf(curves);
  await page.mouse.move(from.x - 1, frame.top + 20);
  await page.mouse.down();
  await page.mouse.move(to.x + 1, frame.top + 22);
  await page.mouse.up();
  const steps = (await ticksOf(curves)).map(Number).filter((tick) => tick > 1);
  assert.deepEqual([steps[0], steps.at(-1)], [10000, 15000]);
});

test("the page alone saves what the files hold, with its learner and settings named", async (context) => {
  const folder = run("differential-td-lambda", "runs=2", "steps=1000");
  const page = await open(context, folder);
  for (const section of await page.locator(".panel").all()) {
    const file = await save(section, "Save CSV");
    assert.deepEqual(readCsv(file), readCsv(join(folder, "figures", basename(file))));
  }
  const planes = panel(page, "Two parameters");
  const [row] = readCsv(await save(planes, "Save CSV"));
  assert.match(`${row.label} ${row.settings}`, /^differential-td-lambda lambda=/);
  for (const file of [await save(planes, "Save SVG"), join(folder, "figures/family-alpha-eta.svg")]) {
    assert.ok(readFileSync(file, "utf8").includes(`${row.label} ${row.settings}`));
  }
});

test("a long curve is whole in its file, and says where it is thinned", async (context) => {
  const folder = run({ runs: 2, steps: 5000, environment: "random-walk", learner: "td-lambda", measure: { every: 1 } });
  assert.equal(readCsv(join(folder, "figures/curves-rmsve.csv")).length, 5000);
  assert.match(readFileSync(join(folder, "figures/curves-rmsve.svg"), "utf8"), /Thinned to one in 5/);
  const curves = panel(await open(context, folder), "Learning curves");
  assert.match(await curves.innerText(), /Thinned to one in 5 .* figures\/curves-rmsve.csv/);
  assert.equal(basename(await save(curves, "Save CSV")), "curves-rmsve-thinned.csv");
});

test("the page is dark in dark mode, and a finger reads it", async (context) => {
  const page = await open(context, collision, { colorScheme: "dark", viewport: NARROW, hasTouch: true });
  const lightness = (colour) =>
    colour
      .match(/\d+/g)
      .slice(0, 3)
      .reduce((sum, part) => sum + part / 3 / 255, 0);
  const styleOf = (selector, name) =>
    page.locator(selector).evaluateAll((all, name) => all.map((it) => getComputedStyle(it)[name]), name);
  assert.ok(lightness((await styleOf("body", "backgroundColor"))[0]) < 0.15);
  assert.ok(
    (await styleOf("#answer .plot text", "fill")).every(
      (colour) => colour === "currentcolor" || lightness(colour) > 0.8,
    ),
  );
  assert.ok((await styleOf(".plot .line", "color")).every((colour) => lightness(colour) > 0.33));
  const curves = panel(page, "Learning curves");
  const { x, y } = (await placesOf(curves, "emphatic-td"))[50];
  await page.touchscreen.tap(x, y);
  const box = await curves.locator(".readout").boundingBox();
  assert.ok(box.x >= 0 && box.x + box.width <= NARROW.width);
});

test("a zoom that would hold no point changes nothing", async (context) => {
  const page = await open(context, run({ ...WALK, episodes: 3, learner: ["td-lambda", "n-step-td"] }));
  const curves = panel(page, "Learning curves");
  const original = await ticksOf(curves);
  const [first, second] = await placesOf(curves, "td-lambda");
  const { top } = await frameOf(curves);
  await page.mouse.move(first.x + 20, top + 20);
  await page.mouse.down();
  await page.mouse.move(second.x - 20, top + 22, { steps: 3 });
  await page.mouse.up();
  assert.deepEqual(await ticksOf(curves), original);
});

test("a user's text stays text", async (context) => {
  const label = "=</script><b>&amp;<img src=x>";
  const learner = [{ use: "td-lambda", label, alpha: [0.1, 0.2], lambda: [0, 0.5] }];
  const page = await open(context, run({ ...WALK, name: label, problems: [{ label }, { label: "other" }], learner }));
  const planes = panel(page, "Two parameters");
  assert.equal(readCsv(await save(planes, "Save CSV"))[0].label, `'${label}`);
  await planes.locator("select[name=view]").selectOption("heat map");
  assert.ok((await planes.locator("text").allTextContents()).join("").includes(label));
  assert.ok((await legendOf(panel(page, "Learning curves")))[0].startsWith(label));
  assert.equal(await page.locator("b, img").count(), 0);
});

test("many problems have one overall figure first, and the page says how many it draws", async (context) => {
  const environment = { use: "random-walk", states: { from: 3, to: 1002, step: 1 } };
  const folder = run({
    runs: 2,
    episodes: 1,
    max_episode_steps: 20,
    environment,
    learner: ["td-lambda", "n-step-td"],
    measure: { metrics: "td-error" },
  });
  const page = await open(context, folder);
  assert.equal(await page.locator("#answer .panel").getAttribute("data-section"), "Overall scores");
  assert.match(await page.locator("#ranking").innerText(), /for the first \d+ of the 1000 problems/);
  assert.ok(readFileSync(join(folder, "report.html")).length < 1.5e6);
});
