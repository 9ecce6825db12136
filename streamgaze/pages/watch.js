// The participant's player. docs/video-sessions.md describes it.

import { Connection } from "./connection.js";
import { SessionClock } from "./watch-clock.js";
import { ImagePlayer, VideoPlayer } from "./watch-players.js";
import { PointerGaze } from "./watch-pointer.js";
import { Reports } from "./watch-reports.js";
import { boxOnScreen } from "./watch-screen.js";

const TICK_MS = 5;
const PING_MS = 1000; // the session takes a page that falls silent for closed

const [stage, cover, words, enter] = ["stage", "cover", "words", "enter"].map((id) => document.getElementById(id));
const connection = new Connection("/feed/watch", {
  onMessages: (messages) => messages.forEach(receive),
  onState: () => (reports = null),
});
const clock = new SessionClock(connection);
const pointer = new PointerGaze();

let session = null;
let player = null;
let loaded = null; // which stimulus the player has
let reports = null; // only while connected, with the clock set
let programmes = []; // the one in force, then those still to come
let entered = false;
let obstacle = "Connecting…";

function receive(message) {
  if (message.type === "session") {
    begin(message);
  } else if (message.type === "programme") {
    // A seek starts at once, so that its frame is ready in time. A pause waits for its moment.
    const last = programmes.at(-1);
    const moved = last?.take !== message.take;
    programmes = moved ? [message] : [...programmes, message];
    if (moved && reports) reports.sought = true;
  } else if (message.type === "end") {
    [programmes, reports, obstacle] = [[], null, "The session has ended."];
  }
}

async function begin(message) {
  session = message;
  const { stimulus, offer, state } = session;
  programmes = state.slice(-1); // their own comes after the one for all
  document.body.classList.toggle("pointing", offer.pointer);
  obstacle = null;
  if (!offer.live) obstacle = "This session replays files. The player needs a live source, such as pointer://.";
  else if (!stimulus.kind && !offer.pointer) obstacle = "There is nothing to show: start with --video or --image.";
  else if (!programmes.length || loaded !== JSON.stringify(stimulus)) load(stimulus);
  if (await clock.set()) reports = new Reports(connection, stimulus.fps);
}

function load(stimulus) {
  loaded = JSON.stringify(stimulus);
  player = stimulus.kind && (stimulus.kind === "video" ? new VideoPlayer(clock) : new ImagePlayer());
  stage.replaceChildren(...(player ? [player.element] : []));
  if (!player) return;
  stage.style.setProperty("--aspect", stimulus.size[0] / stimulus.size[1]);
  player.element.onerror = () => {
    loaded = null;
    obstacle = "The stimulus could not be loaded. Reload this page, or use Chrome or Edge.";
  };
  // A browser would play the last session's video from memory if the address were the same.
  player.element.src = `/stimulus${location.search || "?"}&load=${Date.now()}`;
}

function tick() {
  const now = clock.at();
  while (programmes[1]?.t <= now) programmes.shift();
  const active = entered && !obstacle;
  // Without a connection it plays on. With a new one it waits for the clock, which may be another.
  if (reports || !active || connection.state !== "open") player?.follow(active ? programmes[0] : null, now);
  cover.hidden = active && Boolean(player?.visible);
  enter.hidden = entered || Boolean(obstacle);
  if (words.textContent !== (obstacle ?? "")) words.textContent = obstacle ?? "";
  if (!entered || !reports || !session.offer.live) return;
  if (player?.seen) reports.update(player.seen, boxOnScreen(stage));
  if (session.offer.pointer) pointer.sendDue(connection, clock);
}

// Any later click goes back to full screen.
addEventListener("click", () => {
  if (obstacle) return;
  entered = true;
  document.documentElement.requestFullscreen?.().catch(() => {});
  navigator.wakeLock?.request().catch(() => {});
});
document.addEventListener("visibilitychange", tick); // a hidden tab's timers are slow
setInterval(tick, TICK_MS);
setInterval(() => reports && clock.ping(), PING_MS);
