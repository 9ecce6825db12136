// The session in words: its state, the recording, notices, and what to do when there is nothing to see.

import { byId, clockText, element, plural, setText } from "./dom.js";

function say(id, text, alarming = false) {
  setText(byId(id), text);
  byId(id).title = text;
  byId(id).classList.toggle("alarm", alarming);
}

export function showStatus(session, connected, scene, pictureFailed) {
  const end = session?.end;
  const failed = end ? ["error", "too_slow"].includes(end.reason) : !connected;
  say("status", stateOf(session, connected), failed);
  setText(byId("advice"), adviceFor(session, connected, scene, pictureFailed));
  if (!session) return;
  showRecording(session, connected);
  showLog(session.log);
  const { clusters } = scene;
  const count = clusters && `${plural(clusters.clusters.length, "cluster")} of ${plural(clusters.saccades, "saccade")}`;
  setText(byId("cluster-count"), count ?? "No clusters yet");
}

function stateOf(session, connected) {
  if (session?.end) return `Ended. ${session.end.text}`;
  if (!connected || !session) return "Not connected";
  return session.offer.live ? "Live" : session.replay?.playing === false ? "Replay, paused" : "Replay";
}

function adviceFor(session, connected, scene, pictureFailed) {
  if (session?.end) return "";
  if (!connected || !session) {
    const secret = new URLSearchParams(location.search).has("token");
    const remedy = secret ? "If it was restarted, open the new address that it printed." : "Check that it is running.";
    return `No connection to streamgaze. ${remedy} This page keeps trying.`;
  }
  const viewers = [...session.viewers.values()];
  const players = session.offer.live && session.media.kind;
  if (!viewers.some((viewer) => viewer.latest)) {
    if (session.replay?.playing === false) return "Press Play to see the gaze from here on.";
    if (!session.offer.live) return "Waiting for the first sample.";
    if (session.offer.pointer) return "No gaze yet. Copy a participant's link below, open it, and move the pointer.";
    return "No gaze yet. Start the tracker and its streaming, and check the notices. Viewers appear by themselves.";
  }
  if (!viewers.some((viewer) => viewer.latest && viewer.view?.stimulus) && !scene.looks.length && !session.end) {
    return `Gaze is arriving, but no stimulus has started. ${players ? "Press Play below, or start" : "Start"} your own player.`;
  }
  return pictureFailed ? "The stimulus could not be loaded. Reload this page." : "";
}

function showRecording({ recording, offer, end }, connected) {
  if (!recording) say("recording", "Not recording", offer.live && !end);
  else if (recording.problem) say("recording", `⚠ ${recording.problem}`, true);
  else say("recording", `${connected && !end ? "● Recording to" : end ? "Recorded to" : "Was recording to"} ${recording.path}`);
}

export function showCaption({ stimulus, framed, time, frame, isolated, over }) {
  const parts = [stimulus];
  if (framed) parts.push(clockText(time));
  if (frame) parts.push(`frame ${frame.frame}`, `${frame.viewers} of ${plural(frame.enrolled, "viewer")}`);
  if (frame && !frame.accepted) parts.push("under quorum");
  if (over) parts.push("the video is over");
  if (isolated !== null) parts.unshift(`Only ${isolated}`);
  setText(byId("caption"), parts.join(" · "));
}

let newestLogged;

function showLog(log) {
  if (log.at(-1) === newestLogged) return;
  newestLogged = log.at(-1);
  // What many viewers have in common is said once.
  const lines = [...Map.groupBy(log, ({ type, text }) => `${type} ${text}`).values()];
  lines.sort((a, b) => log.indexOf(b.at(-1)) - log.indexOf(a.at(-1)));
  byId("log").replaceChildren(...lines.map(logLine));
}

function logLine(alike) {
  const { type, text, level = "" } = alike.at(-1);
  const names = [...new Set(alike.map(({ viewer }) => viewer).filter(Boolean))];
  const who = names.length > 2 ? plural(names.length, "viewer") : names.join(", ");
  const times = alike.length > Math.max(names.length, 1) ? ` (${alike.length}×)` : "";
  const line = `${type === "marker" ? "⚑ " : ""}${who && `${who}: `}${text}${times}`;
  return element("li", { className: level, title: names.join(", ") }, line);
}
