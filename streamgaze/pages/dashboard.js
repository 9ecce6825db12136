// The dashboard: take in the feed, and redraw.

import { drawAnglestar } from "./anglestar.js";
import { AreaEditor } from "./areas.js";
import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { byId, setOptions } from "./dom.js";
import { Picture } from "./picture.js";
import { Roster } from "./roster.js";
import { aimOf, chooseLead, sceneOf } from "./scene.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { showCaption, showStatus } from "./status.js";
import { drawTimeline } from "./timeline.js";

const PANELS_EVERY_MS = 200;

const choices = { isolated: null, stimulus: null, trail: null };
const connection = new Connection("/feed", { onMessages });
const controls = new Controls(connection, choices);
const areas = new AreaEditor((command) => controls.ask(command), drawStage);
const roster = new Roster(isolate);
const picture = new Picture(drawStage);
const stage = new Stage();
let session = null;
let lead = null;
let scene = null;
let stale = false;

function onMessages(messages) {
  for (const message of messages) {
    if (message.type === "session") begin(message);
    else session.take(message);
  }
  requestStage();
}

function requestStage() {
  if (stale) return;
  stale = true;
  requestAnimationFrame(() => {
    stale = false;
    if (!picture.playing) drawStage(); // a playing video asks for each of its frames
  });
}

function begin(message) {
  session = new Session(message);
  if (!session.viewers.has(choices.isolated)) choices.isolated = null;
  choices.stimulus = null;
  roster.clear();
  picture.load(session.media);
  controls.start();
  connection.send({ type: "history" });
}

function isolate(name) {
  choices.isolated = name;
  redraw();
}

function redraw() {
  drawStage();
  drawPanels();
}

function updateScene() {
  lead = chooseLead(session, choices, lead);
  const aim = aimOf(session, choices, lead);
  scene = sceneOf(session, choices, aim, picture.follow(aim));
  areas.show(scene);
}

export function drawStage() {
  if (!session) return;
  updateScene();
  stage.draw({ ...scene, draft: areas.draft });
  showCaption(scene);
}

export function drawPanels() {
  const connected = connection.state === "open";
  if (session) {
    updateScene();
    requestStage();
    const markers = session.markers
      .map((marker) => ({ text: marker.text, ...session.placeOf(marker, lead) }))
      .filter(({ stimulus }) => stimulus === scene.stimulus);
    const duration = scene.stimulus === session.media.name && scene.kind !== "image" ? session.media.duration_s : null;
    drawTimeline({ ...scene, markers, duration: duration ?? (session.offer.live ? null : session.replay?.end) });
    drawAnglestar(scene);
    roster.show(session, choices.isolated);
    controls.show(session, connected && !session.end);
    showChoices();
  }
  if (connection.state !== "connecting") showStatus(session, connected, scene, picture.failed);
}

/** Viewers who are on different stimuli at once give a choice between them. */
function showChoices() {
  const names = new Set([...session.viewers.values()].map(({ view }) => view?.stimulus).filter(Boolean));
  if (!names.has(choices.stimulus)) choices.stimulus = null;
  const select = byId("stimulus-choice");
  setOptions(select, [...names].map((name) => [name, name]));
  select.hidden = names.size < 2 || choices.isolated !== null;
  if (document.activeElement !== select) select.value = scene.stimulus;
  if (document.activeElement !== byId("trail")) byId("trail").value = scene.trail;
}

byId("stimulus-choice").onchange = ({ target }) => (choices.stimulus = target.value);
byId("trail").onchange = ({ target }) => (choices.trail = Number(target.value));
// The clustering controls wait for the feed, and the others show at once.
for (const id of ["layers", "trail", "audience"]) byId(id).addEventListener("change", redraw);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") isolate(null);
  const typing = event.target.matches("select, input:not([type=checkbox], [type=range])");
  if (!typing && !event.ctrlKey && !event.altKey && !event.metaKey && /^[1-9]$/.test(event.key)) {
    stage.toggle(Number(event.key));
  }
});
setInterval(drawPanels, PANELS_EVERY_MS);
