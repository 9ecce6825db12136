// A bounded list in order of time.

export class Series {
  items = [];

  /** Each item has a time `t`. Past `limit` items, the tenth farthest from the newest arrival is dropped. */
  constructor(limit) {
    this.limit = limit;
  }

  /** An item replaces one of the same time: a revision, or a message that `history` sent again. */
  add(item) {
    const place = this.countUpTo(item.t);
    if (this.items[place - 1]?.t === item.t) this.items[place - 1] = item;
    else this.items.splice(place, 0, item);
    if (this.items.length <= this.limit) return;
    const surplus = Math.ceil(this.limit / 10);
    this.items.splice(place > this.limit / 2 ? 0 : -surplus, surplus);
  }

  /** The last item at or before `t`. */
  at(t) {
    return this.items[this.countUpTo(t) - 1];
  }

  between(from, to) {
    return this.items.slice(this.countUpTo(from), this.countUpTo(to));
  }

  dropAfter(t) {
    this.items.length = this.countUpTo(t);
  }

  countUpTo(t) {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.items[middle].t <= t) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
