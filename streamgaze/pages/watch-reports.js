// Tell the session what is on the screen, whenever it could not work that out from the last report.

const REFRESH_S = 0.018; // frames come up to one screen refresh early or late, which is no news
const SAME_PLACE = 1e-4;

export class Reports {
  #connection;
  #tolerance;
  #last = null;
  sought = false;

  constructor(connection, fps) {
    this.#connection = connection;
    this.#tolerance = Math.max(0.5 / (fps ?? 25), REFRESH_S);
  }

  async update(seen, picture) {
    if (!(picture[2] > 0 && picture[3] > 0) || !this.#isNews(seen, picture)) return;
    const report = { type: "shown", ...seen, picture, sought: this.sought };
    [this.#last, this.sought] = [report, false];
    const { ok } = await this.#connection.ask(report);
    if (!ok) setTimeout(() => ([this.#last, this.sought] = [null, this.sought || report.sought]), 100);
  }

  #isNews({ t, position, playing }, picture) {
    const last = this.#last;
    if (!last || this.sought || playing !== last.playing) return true;
    if (picture.some((share, n) => Math.abs(share - last.picture[n]) > SAME_PLACE)) return true;
    if (!playing) return position !== last.position;
    return Math.abs(position - last.position - (t - last.t)) > this.#tolerance;
  }
}
