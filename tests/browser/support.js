// Runs studies with the binary of `cargo build --release`, and opens their reports in the Chromium on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 390, height: 844 };

const scratch = mkdtempSync(join(tmpdir(), "tdlab-"));
const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
);
const browser = await chromium.launch({ executablePath: candidates.find(existsSync), args: ["--disable-gpu"] });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** `scenario` is an object, or the name of a bundled one. Returns the results folder. */
export function run(scenario, ...changes) {
  const folder = mkdtempSync(join(scratch, "study-"));
  const file = typeof scenario === "string" ? join(ROOT, "scenarios", `${scenario}.yaml`) : join(folder, "study.yaml");
  if (typeof scenario !== "string") writeFileSync(file, JSON.stringify(scenario));
  const options = changes.flatMap((change) => ["--set", change]);
  execFileSync(join(ROOT, "target/release/tdlab"), ["run", file, "--out", folder, ...options], { stdio: "pipe" });
  return folder;
}

export const bundledText = (name) => readFileSync(join(ROOT, "scenarios", `${name}.yaml`), "utf8");

/** A page that fails its test if it has an error, or asks for anything but `file`. */
export async function openFile(test, file, options = {}) {
  const page = await browser.newPage({ viewport: WIDE, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

/** The report alone, as if it had been sent. */
export function open(test, folder, options) {
  const file = join(mkdtempSync(join(scratch, "sent-")), "report.html");
  copyFileSync(join(folder, "report.html"), file);
  return openFile(test, file, options);
}

export const panel = (page, section) => page.locator(`.panel[data-section="${section}"]`);

/** The places on the screen through which a series' line goes. */
export async function placesOf(panel, label) {
  await panel.locator(".plot").scrollIntoViewIfNeeded();
  return panel.locator(".plot").evaluate((plot, label) => {
    const { left, top } = plot.getBoundingClientRect();
    const lines = [...plot.querySelectorAll(".line")].filter((line) => line.parentElement.dataset.series === label);
    const pairs = lines.flatMap((line) => line.getAttribute("d").slice(1).split("L"));
    return pairs.map((pair) => pair.split(" ").map(Number)).map(([x, y]) => ({ x: left + x, y: top + y }));
  }, label);
}

/** The edges on the screen of the area in which lines are drawn. */
export async function frameOf(panel) {
  await panel.locator(".plot").scrollIntoViewIfNeeded();
  return panel.locator(".plot svg svg").evaluate((frame) => {
    const { left, top } = frame.closest(".plot").getBoundingClientRect();
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(frame.getAttribute(name)));
    return { left: left + x, top: top + y, right: left + x + width, bottom: top + y + height, width, height };
  });
}

/** Clicks a button that saves a file, and returns that file's path. */
export async function save(panel, button) {
  const downloading = panel.page().waitForEvent("download");
  await panel.getByRole("button", { name: button }).click();
  const download = await downloading;
  const file = join(mkdtempSync(join(scratch, "saved-")), download.suggestedFilename());
  await download.saveAs(file);
  return file;
}

/** For files whose cells hold no commas. Numbers are read as numbers. */
export function readCsv(file) {
  const [header, ...rows] = readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
  const value = (cell) => (cell !== "" && !Number.isNaN(Number(cell)) ? Number(cell) : cell);
  return rows.map((row) => Object.fromEntries(header.map((name, column) => [name, value(row[column])])));
}

/** Runs in the page. Describes each label of a drawing that overlaps another, is clipped, or is too small. */
export function faultsOfLabels(root) {
  const LEAST_PIXELS = 9.5;
  const faults = [];
  const drawings = root.tagName === "svg" ? [root] : root.querySelectorAll(".plot > svg, .picture > svg");
  for (const drawing of drawings) {
    const sheet = drawing.getBoundingClientRect();
    const labels = [...drawing.querySelectorAll("text")].map((text) => ({ text, box: text.getBoundingClientRect() }));
    labels.forEach(({ text, box }, index) => {
      const words = text.textContent;
      const outside = Math.max(
        sheet.left - box.left,
        box.right - sheet.right,
        sheet.top - box.top,
        box.bottom - sheet.bottom,
      );
      if (outside > 0.5) faults.push(`${words} is clipped`);
      const { a, b } = text.getScreenCTM();
      if (parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b) < LEAST_PIXELS)
        faults.push(`${words} is small`);
      for (const other of labels.slice(0, index)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (across > 1 && down > 1) faults.push(`${words} overlaps ${other.text.textContent}`);
      }
    });
  }
  return faults;
}
