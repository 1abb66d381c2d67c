// Follows the document, and keeps the panels on one revision: the latest, or that of the chosen entry.

import { Refusal, json, token } from "./api.js";
import { entityOf, reviewOf } from "./details.js";
import { byId, element, say, show } from "./dom.js";
import { Scene } from "./scene.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { Tree } from "./tree.js";

/** In milliseconds. */
const POLL = 300;
const RETRY = 1500;

let head = null;
/** The chosen entry, with its evidence. */
let review = null;
let choice = null;
let route = null;
let isLoading = false;
let isConnected = false;
/** The revisions that were last asked for, and what went wrong with them. */
let shown = "";
let trouble = "";

const stage = new Stage({ onPick: chooseEntity, onReset: reload, onError: fail });
const tree = new Tree(chooseEntity);
const timeline = new Timeline(chooseEntry);

const wanted = () =>
  review && !review.lost
    ? { revision: review.entry.revision, from: review.from }
    : { revision: head.revision, from: null };

function reload() {
  shown = "";
  return showScene();
}

/** One scene loads at a time, so a burst of commits costs no more than its last. */
async function showScene() {
  if (isLoading || !head) return;
  isLoading = true;
  while (shown !== JSON.stringify(wanted())) {
    [shown, trouble] = [JSON.stringify(wanted()), ""];
    try {
      const scene = await Scene.load(wanted());
      await stage.present(scene, () => route);
      tree.update(scene.entities);
      if (route && tree.has(route)) describeEntity();
      else if (route) chooseEntity(null);
      describeScene();
    } catch (error) {
      fail(error);
    }
  }
  isLoading = false;
}

function fail(error) {
  trouble = `This revision cannot be shown: ${error.message}`;
  // If the server is gone, its return loads everything again.
  if (!(error instanceof Refusal)) isConnected = false;
}

function describeScene() {
  const { revision, from } = stage.scene?.asked ?? wanted();
  byId("past").hidden = !review;
  byId("past-title").textContent = from === null ? `Revision ${revision}` : `Revision ${from} → ${revision}`;
}

/** Takes the promise of an entry, or null for the latest revision. */
async function chooseEntry(entry) {
  choice = entry;
  try {
    const found = entry && (await json("review", { seq: (await entry).seq }));
    if (choice !== entry) return;
    review = found;
    show(byId("review"), review && reviewOf(review));
  } catch (error) {
    if (choice !== entry) return;
    review = null;
    show(byId("review"), element("p.quiet", `This entry cannot be read: ${error.message}`));
  }
  byId("review").scrollTop = 0;
  timeline.keep(Boolean(entry));
  await showScene();
  if (head) describeScene();
}

function chooseEntity(chosen) {
  route = chosen;
  stage.select(route);
  tree.reveal(route);
  describeEntity().then(() => tree.reveal(route));
}

async function describeEntity() {
  const asked = route;
  const unread = (error) => element("p.quiet", `This entity cannot be read: ${error.message}`);
  const content = asked && (await json("entity", { ...stage.scene.asked, id: asked.at(-1) }).then(entityOf, unread));
  if (asked === route) show(byId("entity"), content);
}

function report(state, status, alert) {
  byId("status").dataset.state = state;
  say(byId("status"), status);
  say(byId("alert"), alert);
}

function reportLoss(error) {
  if (!(error instanceof Refusal)) {
    report(
      "lost",
      "Disconnected",
      "“semloop view” does not answer, so this page may be out of date. If it was stopped, start it again and open the new address.",
    );
  } else if (error.status === 401) {
    const why = token() ? "This address is from an earlier run." : "This address lacks its token.";
    report("lost", "No access", `${why} Open the whole address that “semloop view” printed.`);
  } else {
    report("lost", "Unreadable", error.message);
  }
}

async function follow() {
  try {
    const found = await json("head");
    const [isNew, isBack] = [found.seq !== head?.seq, !isConnected];
    [head, isConnected] = [found, true];
    if (isNew || isBack) {
      document.title = `${head.name} · semloop`;
      byId("name").textContent = head.name;
      byId("facts").textContent = `${head.provider}, revision ${head.revision}`;
      timeline.update(head);
      if (isBack) reload();
      else showScene();
    }
    const quarantine = head.quarantine && `Writes are refused until “recover” is called, because ${head.quarantine}.`;
    report("live", "Following", quarantine || trouble);
  } catch (error) {
    isConnected = false;
    reportLoss(error);
  }
  setTimeout(follow, isConnected ? POLL : RETRY);
}

byId("to-latest").addEventListener("click", () => {
  chooseEntry(null);
  byId("timeline").focus();
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || target.matches("input")) return;
  if (choice && !(route && target.closest("#model"))) chooseEntry(null);
  else chooseEntity(null);
});
// Another token is another run, perhaps of another document.
addEventListener("hashchange", () => location.reload());
follow();
