// The session's clock, from the ping with the shortest round trip of the last few.

const FIRST_PINGS = 8;
const KEPT_PINGS = 30;

export class SessionClock {
  #connection;
  #pings = [];
  #offset = 0;

  constructor(connection) {
    this.#connection = connection;
  }

  /** Session seconds at a time of `performance.now()`. */
  at(ms = performance.now()) {
    return ms / 1000 + this.#offset;
  }

  /** Start afresh, as a new connection may be to another session. Says whether it worked. */
  async set() {
    this.#pings = [];
    for (let n = 0; n < FIRST_PINGS; n++) if (!(await this.ping())) return false;
    return true;
  }

  async ping() {
    const sent = performance.now();
    const { t } = await this.#connection.ask({ type: "ping" });
    if (t === null) return false;
    const trip = performance.now() - sent;
    this.#pings = [...this.#pings.slice(1 - KEPT_PINGS), { trip, offset: t - (sent + trip / 2) / 1000 }];
    this.#offset = this.#pings.reduce((best, ping) => (ping.trip < best.trip ? ping : best)).offset;
    return true;
  }
}
