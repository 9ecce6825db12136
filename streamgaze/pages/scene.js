// Which moment of which stimulus is shown, and what belongs to it.

const BEHIND_S = 0.36; // this long after a frame ends, its result has come, and so have its fixations

/** The viewer whom the picture follows. It stays the same one while they track. */
export function chooseLead(session, choices, former) {
  if (session.viewers.has(choices.isolated)) return session.viewers.get(choices.isolated);
  const merit = ({ view, tracking, latest }) =>
    view?.stimulus
      ? 1 + 8 * (view.stimulus === choices.stimulus) + 4 * tracking + 2 * !view.stimulus.startsWith("scene of ") + !!latest
      : 0;
  let best = session.viewers.get(former?.name) ?? null;
  for (const viewer of session.viewers.values()) {
    const gain = best ? merit(viewer) - merit(best) : 1;
    if (gain > 0 || (gain === 0 && !best.tracking && videoTime(viewer) > videoTime(best))) best = viewer;
  }
  return best;
}

const videoTime = (viewer) => viewer.view?.videoTime(viewer.now) ?? -Infinity;

/** What the picture should show. A `framed` stimulus has a timeline of frames, and any other shows the present. */
export function aimOf(session, choices, lead) {
  const { media, replay } = session;
  const wanted = choices.isolated === null ? choices.stimulus : null;
  const view = lead?.views.items.findLast((v) => v.stimulus && v.stimulus === (wanted ?? v.stimulus));
  const stimulus = view?.stimulus ?? media.name;
  const kind = stimulus === media.name ? media.kind : null;
  const fps = view ? view.fps : media.fps;
  const aim = { stimulus, kind, fps, size: view?.size ?? media.size ?? [16, 9], framed: !!fps, rate: 0 };
  if (!view || lead.now === -Infinity) return { ...aim, time: Math.max(replay?.position ?? 0, 0) };

  const speed = replay ? (replay.speed ?? Infinity) : 1;
  const until = lead.views.items[lead.views.countUpTo(view.t)]?.t ?? lead.now;
  const behind = view.playing ? BEHIND_S + (fps ? Math.min(1 / fps, 1) : 0) : 0;
  const time = Math.max(view.videoTime(until) - behind, 0);
  const moving = view === lead.view && view.playing && lead.tracking && replay?.playing !== false && !session.end;
  const last = kind === "video" ? media.duration_s - 0.5 / fps : Infinity;
  return { ...aim, time: Math.min(time, last), over: time > last, rate: moving && time > 0 && time < last ? speed : 0 };
}

/** What the layers draw. `time` is that of the picture really shown, which may differ from the aim. */
export function sceneOf(session, choices, aim, time) {
  const moment = { ...aim, time };
  const results = session.stimuli.get(aim.stimulus);
  const frame = aim.framed ? results?.frames.at(time) : null;
  const share = results?.shares.at(aim.framed ? time : Infinity);
  const looks = [];
  for (const viewer of session.viewers.values()) {
    const clock = viewer.clockAt(moment);
    if (clock === null) continue;
    const gone = clock >= viewer.now && !viewer.tracking;
    looks.push({ viewer, clock, point: gone ? null : viewer.pointAt(clock, aim.stimulus) });
  }
  const chosen = (look) => choices.isolated === null || look.viewer.name === choices.isolated;
  return {
    ...moment,
    settings: session.settings,
    trail: choices.trail ?? (aim.framed && aim.kind !== "image" ? 1 : 30),
    isolated: choices.isolated,
    everyone: looks,
    looks: looks.filter(chosen),
    frames: results?.frames.items ?? [],
    frame: frame && time - frame.t < 1.2 / aim.fps ? frame : null,
    shares: share && (!aim.framed || time - share.t < 2 / aim.fps) ? share.shares : {},
    moments: results?.moments ?? new Map(),
    clusters: results?.clusters ?? null,
  };
}

/** The merged saccades of the clustering window. */
export function recentSaccades({ looks, settings, stimulus }) {
  const { window_s } = settings.clusters;
  return looks.flatMap(({ viewer, clock }) => viewer.saccadesBetween(clock - window_s, clock, stimulus));
}
