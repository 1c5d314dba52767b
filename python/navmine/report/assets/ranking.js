"use strict";
// A ranked bar list. Page names only ever become text nodes.

const FOLDED_ROWS = 10;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The sign between two steps. The two differ in line, colour and wording. */
function arrow(isLater) {
  const sign = element("span", { className: isLater ? "arrow later" : "arrow" });
  return Object.assign(sign, { role: "img", ariaLabel: isLater ? "and later" : "and next" });
}

/** Text that may wrap before a slash and the like, with `wanted` marked. */
function legible(text, wanted) {
  const breakable = (part) =>
    part.split(/(?=[/?&])/).flatMap((piece, i) => (i ? [element("wbr"), piece] : [piece]));
  const at = wanted ? text.toLowerCase().indexOf(wanted) : -1;
  if (at < 0) return breakable(text);
  const end = at + wanted.length;
  const mark = element("mark", {}, ...breakable(text.slice(at, end)));
  return [...breakable(text.slice(0, at)), mark, ...breakable(text.slice(end))];
}

class Ranking {
  /**
   * `pageLink(name)` gives what a click on that page does, if anything; `centre` is a page to stress.
   * A fixed list is not sorted or folded. A full bar is the highest count, or `top` if that is more.
   */
  constructor(list, { pageLink = () => null, centre = null, isFixed = false, top = 0 } = {}) {
    Object.assign(this, { list, pageLink, centre, isFixed, wanted: "", isOpen: false });
    this.rows = list.rows.map((row, index) => ({ ...row, rank: index + 1 }));
    this.order = { by: "count", isReversed: false };
    this.top = list.rows.reduce((most, row) => Math.max(most, (row.upper ?? row).value), top);
    this.hasBounds = list.rows.some((row) => row.upper);

    this.body = element("tbody");
    this.table = element("table", { className: "ranking" }, this.head(), this.body);
    this.table.classList.toggle("of-later", Boolean(list.later));
    this.message = element("p", { className: "empty", role: "status" });
    this.more = element("button", { className: "more", type: "button" });
    this.more.onclick = () => this.update({ isOpen: !this.isOpen });
    this.nodes = [this.table, this.message, this.more];
    this.update();
  }

  head() {
    const [route, count] = this.list.columns;
    const plain = (title, className) => element("th", { scope: "col", className }, title);
    const sortable = (by, title, className) => {
      if (this.isFixed) return plain(title, className);
      const onclick = () =>
        this.update({ order: { by, isReversed: this.order.by === by && !this.order.isReversed } });
      const button = element("button", { type: "button", title: "Sort", onclick }, title);
      return (this.sorters[by] = plain(button, className));
    };
    this.sorters = {};
    const cells = [
      ...(this.isFixed ? [] : [plain("#", "rank")]),
      sortable("name", route, "route"),
      sortable("count", this.hasBounds ? "At least" : count, "count"),
      ...(this.hasBounds ? [sortable("upper", "At most", "upper")] : []),
      plain("Share", "share"),
    ];
    return element("thead", {}, element("tr", {}, ...cells));
  }

  update(changes = {}) {
    Object.assign(this, changes);
    const has = (page) => typeof page === "string" && page.toLowerCase().includes(this.wanted);
    const found = this.sorted(this.rows.filter((row) => !this.wanted || row.pages.some(has)));
    const canFold = !this.isFixed && found.length > FOLDED_ROWS;
    const shown = canFold && !this.isOpen ? found.slice(0, FOLDED_ROWS) : found;
    const rest = this.list.rest && !this.wanted && shown === found ? [this.list.rest] : [];
    this.body.replaceChildren(...[...shown, ...rest].map((row) => this.line(row)));

    for (const [by, cell] of Object.entries(this.sorters)) {
      const direction = (by === "name") === this.order.isReversed ? "descending" : "ascending";
      cell.ariaSort = by === this.order.by ? direction : null;
    }
    this.table.hidden = !found.length;
    this.message.hidden = Boolean(found.length);
    this.message.textContent = this.rows.length ? "No row here has such a page." : this.list.empty;
    this.more.hidden = !canFold;
    this.more.textContent = this.isOpen ? "Show fewer" : `Show all ${found.length}`;
  }

  sorted(rows) {
    const compare = {
      count: (a, b) => a.rank - b.rank,
      upper: (a, b) => (b.upper ?? b).value - (a.upper ?? a).value,
      name: (a, b) => a.pages.join(" ").localeCompare(b.pages.join(" "), "en", { numeric: true }),
    }[this.order.by];
    rows.sort(compare);
    return this.order.isReversed ? rows.reverse() : rows;
  }

  line(row) {
    const cell = (className, ...content) => element("td", { className }, ...content);
    const label = row.pages ? this.route(row.pages) : element("div", {}, row.label);
    const count = cell("count", row.text);
    count.dataset.share = row.share; // a phone has no room for the last column
    return element(
      "tr",
      { className: row.tone ?? "" },
      ...(this.isFixed ? [] : [cell("rank", row.rank ?? "")]),
      cell("route", label, row.value && row !== this.list.rest ? this.bar(row) : ""),
      count,
      ...(this.hasBounds ? [cell("upper", (row.upper ?? row).text)] : []),
      cell("share", row.share),
    );
  }

  bar(row) {
    const part = (className, value) =>
      element("span", { className, style: `width:${(100 * value) / (this.top || 1)}%` });
    const doubt = row.upper ? [part("doubt", row.upper.value - row.value)] : [];
    return element("div", { className: "bar" }, part("sure", row.value), ...doubt);
  }

  route(pages) {
    const step = (page, index) =>
      element("span", { className: "step" }, index ? arrow(this.list.later) : "", this.page(page));
    return element("div", { className: "steps" }, ...pages.map(step));
  }

  page(name) {
    if (typeof name === "number") {
      return element("span", { className: "skipped" }, `${name.toLocaleString("en")} more pages`);
    }
    const text = legible(name, this.wanted);
    if (name === this.centre) return element("span", { className: "page centre" }, ...text);
    const onclick = this.pageLink(name);
    if (!onclick) return element("span", { className: "page" }, ...text);
    const link = { className: "page", href: "#explorer", title: "Explore this page", onclick };
    return element("a", link, ...text);
  }
}
