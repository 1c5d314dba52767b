// Lays out the data that `content.py` wrote. Every number and percentage comes from there.

const { period, tiles, warnings, sections } = JSON.parse(document.getElementById("data").text);
const find = (selector) => document.querySelector(selector);
const paragraph = (className, ...content) => element("p", { className }, ...content);
const fact = (number, label) =>
  element("div", {}, element("dt", {}, label), element("dd", {}, number));

const mainPages = sections.explorer?.pages ?? [];
const picker = find("#explorer select");
const searched = [];

function pageLink(name) {
  const index = mainPages.findIndex((page) => page.name === name);
  return index < 0 ? null : () => explore(index);
}

function showRanking(section, list) {
  const isAccount = section.id === "account";
  const ranking = new Ranking(list, { pageLink, isFixed: isAccount });
  if (!isAccount) searched.push(ranking);
  if ("later" in list && list.rows.length) {
    const meaning = list.later ? "later in the session" : "the very next page";
    section.firstElementChild.after(paragraph("legend", arrow(list.later), meaning));
  }
  section.append(paragraph("about", list.about), ...ranking.nodes);
  if (list.notes) section.append(paragraph("notes", list.notes.join(" ")));
}

function explore(index) {
  const page = mainPages[index];
  picker.value = index;
  find("#explorer .facts").replaceChildren(
    fact(page.sessions.text, `saw it (${page.sessions.share} of all)`),
    fact(page.entries.text, `began here (${page.entries.share})`),
    fact(page.exits.text, `ended here (${page.exits.share})`),
  );
  const top = Math.max(page.to[0]?.value ?? 0, page.from[0]?.value ?? 0);
  for (const way of ["to", "from"]) {
    const list = {
      columns: [`Routes ${way} it`, "Sessions"],
      rows: page[way],
      empty: `No route leads ${way} this page.`,
    };
    const ranking = new Ranking(list, { pageLink, centre: page.name, isFixed: true, top });
    find(`#routes-${way}`).replaceChildren(...ranking.nodes);
  }
}

function showExplorer(section, { about }) {
  section.querySelector(".about").append(about);
  picker.append(...mainPages.map((page, index) => new Option(page.name, index)));
  picker.onchange = () => explore(picker.value);
  // The busiest page often has nothing before it, which would make a poor first sight.
  const ways = (page) => Math.min(page.to[0]?.value ?? 0, page.from[0]?.value ?? 0);
  explore(mainPages.indexOf(mainPages.reduce((a, b) => (ways(b) > ways(a) ? b : a))));
}

function showFlow(section, { figure, steps, sums }) {
  const line = (tag, [label, ...cells]) =>
    element("tr", {}, element("th", {}, label), ...cells.map((cell) => element(tag, {}, cell)));
  find(".sums").append(line("th", ["Sessions", ...steps]), ...sums.map((row) => line("td", row)));

  const picture = find("#sankey");
  picture.style.setProperty("--columns", steps.length);
  picture.style.height = `${figure.layout.height}px`;
  const frame = picture.parentElement;
  new ResizeObserver(() => {
    section.querySelector(".hint").hidden = picture.offsetWidth <= frame.clientWidth;
  }).observe(frame);
  // Plotly comes last in the file, so that the rest need not wait for it.
  addEventListener("DOMContentLoaded", () => {
    const layout = { ...figure.layout, paper_bgcolor: "transparent" };
    Plotly.newPlot(picture, figure.data, layout, { displayModeBar: false, responsive: true });
  });
}

function search(text) {
  const wanted = text.trim().toLowerCase();
  for (const ranking of searched) ranking.update({ wanted });
  // The picture cannot be searched, and would stand between the box and its results.
  if (sections.flow) find("#flow").classList.toggle("aside", Boolean(wanted));
  const names = mainPages.map((page) => page.name.toLowerCase());
  const index = names.includes(wanted)
    ? names.indexOf(wanted)
    : names.findIndex((name) => name.includes(wanted));
  if (wanted && index >= 0) explore(index);
}

find("#period").append(period ?? "");
find("#tiles").append(...tiles.map((tile) => fact(...tile)));
find("#warnings").append(...warnings.map((warning) => paragraph("warning", warning)));
for (const section of document.querySelectorAll("section")) {
  const { id, dataset } = section;
  if (!sections[id]) {
    section.remove();
    continue;
  }
  section.hidden = false;
  ({ flow: showFlow, explorer: showExplorer }[id] ?? showRanking)(section, sections[id]);
  if (dataset.link) find("nav").append(element("a", { href: `#${id}` }, dataset.link));
}
find(".toolbar").hidden = !searched.length;
find("#search").oninput = (event) => search(event.target.value);
