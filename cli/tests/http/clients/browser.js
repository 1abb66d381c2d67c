// Drives the viewer's page in Chromium. Each line that it prints asks the test for something, and it waits for a line back.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const { executablePath, address, story, name } = JSON.parse(process.argv[2]);
const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function ask(what) {
  console.log(what);
  await answers.next();
}

// WebGL is drawn in software, so that the test needs no GPU.
const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
const browser = await chromium.launch({ executablePath, args });
const page = await browser.newPage({ viewport: { width: 1100, height: 640 }, locale: "en-GB" });
page.setDefaultTimeout(120_000);
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("dialog", (dialog) => complaints.push(`a dialog: ${dialog.message()}`));
page.on(
  "console",
  (message) => /Security Policy|Trusted|GL_INVALID|WebGL:/.test(message.text()) && complaints.push(message.text()),
);
page.on(
  "request",
  (request) => new URL(request.url()).origin === new URL(address).origin || complaints.push(request.url()),
);

const sees = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
const entry = (text) => page.getByRole("option").filter({ hasText: text }).first();

/** How many pixels of the 3D view have each hue, and where their middle is. */
async function hues() {
  await page.locator('canvas[aria-busy="false"]').waitFor();
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  // Clear of the buttons, the legend and the triad.
  const clip = { x, y: y + 50, width, height: height - 140 };
  return page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(bytes), (it) => it.charCodeAt(0))]));
      const paper = new OffscreenCanvas(image.width, image.height).getContext("2d");
      paper.drawImage(image, 0, 0);
      const { data } = paper.getImageData(0, 0, image.width, image.height);
      const found = { red: { pixels: 0, x: 0 }, green: { pixels: 0, x: 0 } };
      for (let at = 0; at < data.length; at += 4) {
        const hue =
          data[at] > data[at + 1] + 60
            ? found.red
            : data[at + 1] > data[at] + 60 && data[at + 1] > data[at + 2]
              ? found.green
              : null;
        if (hue) hue.x += (((at / 4) % image.width) - hue.x) / ++hue.pixels;
      }
      return found;
    },
    (await page.screenshot({ clip })).toString("base64"),
  );
}

const stories = {
  async follow() {
    await sees("#stage-note", "Nothing to show yet");
    await ask("create");
    await sees("[role=treeitem]", name);
    assert.equal(await page.locator("[role=treeitem] .clip").textContent(), name);

    // A cube of 10 moves 2 along X: seen from the front, a fifth of its face goes on the left and comes on the right.
    await ask("move");
    await sees("#facts", "revision 2");
    assert.deepEqual(
      Object.values(await hues()).map((hue) => hue.pixels),
      [0, 0],
    );
    await page.getByRole("button", { name: "Front" }).click();
    await entry("moved by").click();
    await sees("#past-title", "Revision 1 → 2");
    await sees("#review .modified", "moved by [2, 0, 0] mm");
    await sees("#review .passed", "expect.volume");
    const { red, green } = await hues();
    const side = (green.x - red.x) ** 2;
    assert.ok(green.x > red.x + 200, JSON.stringify({ red, green }));
    for (const { pixels } of [red, green]) assert.ok(Math.abs(pixels / side - 0.2) < 0.02, `${pixels} of ${side}`);

    await ask("refuse");
    await entry("Refused").waitFor();
    assert.equal(await page.locator("#past-title").textContent(), "Revision 1 → 2");
    await page.locator("#timeline").press("ArrowUp");
    await sees("#review .error", "validation_failed");
    await sees("#review .failed", "wanted 999");
    await sees("#review", "Rolled back, and verified");

    await page.keyboard.press("Escape");
    await page.locator("#past").waitFor({ state: "hidden" });
    await page.locator("canvas").click();
    await sees("#entity", "1000 mm³");
    assert.equal(await page.locator("#entity h3").textContent(), name);
    await page.locator("canvas").click({ position: { x: 5, y: 100 } });
    await page.locator("#entity").waitFor({ state: "hidden" });
    assert.equal(await page.locator("body img, body script").count(), 1, "only the icon");

    // The second of two loose faces is in the middle of the view, in front of the cube.
    await ask("draw");
    await sees("#entity-count", "11 entities");
    await hues();
    await page.locator("canvas").click();
    await sees("#entity", "16 mm²");

    await ask("stop");
    await sees("#status", "Disconnected");
    await sees("[role=treeitem]", name);
  },

  async crowd() {
    await sees("#entity-count", "20,000 entities");
    await sees("#entry-count", "252 entries");
    await page.locator("#tree").press("End");
    await sees("#entity", "id 20000");
    await page.locator("#filter").fill("12345");
    await page.getByRole("treeitem").click();
    await sees("#entity", "id 12345");
    await page.locator("#timeline").press("End");
    await sees("#review", "created the document");
    await sees("#entity-count", "0 entities");
    await page.locator("#timeline").press("ArrowUp");
    await sees("#review", "and 19,800 more");
    await sees("#entity-count", "20,000 entities");
    assert.ok((await page.locator(".row").count()) < 100);

    await page.goto(address.split("#")[0]);
    await sees("#alert", "lacks its token");
    assert.equal(await page.locator(".row").count(), 0);
  },
};

try {
  await page.goto(address);
  await stories[story]();
} catch (error) {
  console.error(await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
  process.stdin.destroy();
  assert.deepEqual(complaints, []);
}
