// The table of configurations.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { open, panel, readCsv, run, save } from "./support.js";

const folder = run("differential-td-lambda", "runs=2", "steps=1000");
const summary = readCsv(join(folder, "summary.csv")).filter(({ metric }) => metric === "rmsve-tvr");

async function filtered(page, filter) {
  await page.getByLabel("Filter").fill(filter);
  return page.locator("output").innerText();
}

const cellsOf = (page, column) => page.locator(`#configurations td:nth-child(${column})`).allInnerTexts();

test("a filter is read however it is typed", async (context) => {
  const page = await open(context, folder);
  const both = (row) => row.alpha < 0.5 && row.lambda === 0.9;
  for (const [filter, holds] of [
    ["alpha<0.5, lambda=0.9", both],
    ["  Alpha < .5 and lambda == 0.90; ", both],
    ["alpha<2^-1 && lambda=9/10", both],
    ["alpha < 0.5", (row) => row.alpha < 0.5],
    ["eta ≥ 1e-1 lambda != 0", (row) => row.eta >= 0.1 && row.lambda !== 0],
    ["rmsve-tvr<0.3", (row) => row.mean < 0.3],
    ["rmsve-tvr=inf", (row) => row.diverged > 0],
    ["diverged label=differential-td-lambda", (row) => row.diverged > 0],
  ]) {
    const count = summary.filter(holds).length;
    assert.ok(count > 0 && count < 880, filter);
    assert.match(await filtered(page, filter), new RegExp(`^${count} of 880`), filter);
  }
});

test("a filter that cannot be read says why, and shows no rows", async (context) => {
  const page = await open(context, folder);
  for (const [filter, message] of [
    ["alpha<abc", /“abc” is not a number/],
    ["alpha=abc", /“abc” is not a number/],
    ["alfa<1", /No column is called “alfa”. There are: .*alpha/],
    ["alpha<", /needs a value/],
    ["alpha<0,5", /with a point/],
    ["alpha=>1", /and not “=>”/],
    ["0.1<alpha<0.5", /No column/],
    ["alpha<1<2", /cannot be read/],
    ["alpha=1 or eta=1", /no “or”/],
    ["label<3", /holds text/],
  ]) {
    assert.match(await filtered(page, filter), message);
    assert.deepEqual(await cellsOf(page, 1), []);
  }
});

test("sorting goes by the numbers, and not by how they are shown", async (context) => {
  const learner = { use: "td-lambda", alpha: { from: 0.1, to: 0.1000009, points: 10 } };
  const page = await open(context, run({ runs: 2, episodes: 3, environment: "random-walk", learner }));
  const bestFirst = await cellsOf(page, 3);
  assert.equal(new Set(await cellsOf(page, 4)).size, 1);
  const sortBy = (name) => page.locator("#configurations").getByRole("button", { name }).click();
  await sortBy("alpha");
  assert.deepEqual(await cellsOf(page, 3), bestFirst.toReversed());
  await sortBy("rmsve");
  assert.deepEqual(await cellsOf(page, 3), bestFirst);
  await sortBy("rmsve");
  assert.deepEqual(await cellsOf(page, 3), bestFirst.toReversed());
});

test("the table is as it was left, after saving a figure and after coming back", async (context) => {
  const page = await open(context, folder);
  const count = await filtered(page, "alpha=0.1 eta=1");
  await page.locator("#configurations").getByRole("button", { name: "lambda" }).click();
  const rows = await cellsOf(page, 5);
  await save(panel(page, "Sensitivity"), "Save SVG");
  await page.goto("about:blank");
  await page.goBack();
  const found = [await page.getByLabel("Filter").inputValue(), await page.locator("output").innerText()];
  assert.deepEqual([...found, await cellsOf(page, 5)], ["alpha=0.1 eta=1", count, rows]);
});

test("all of 100,000 configurations can be found, a page at a time", async (context) => {
  const learner = {
    use: "td-lambda",
    alpha: { from: 0.001, to: 1, step: 0.001 },
    lambda: { from: 0, to: 0.99, step: 0.01 },
  };
  const page = await open(context, run({ runs: 1, episodes: 1, environment: "random-walk", learner }));
  assert.equal(await filtered(page, ""), "100,000 of 100,000; the first 200 are shown");
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal((await cellsOf(page, 1)).length, 400);
  assert.equal(await filtered(page, "alpha=0.001 lambda=0"), "1 of 100,000");
});
