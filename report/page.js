// Draws the HTML report from its data. Strings reach the page only as text nodes and attribute values.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const number = value => value.toLocaleString("en-US");
const list = value => (Array.isArray(value) ? value : []);
const lines = text => String(text ?? "").replace(/\n+$/, "").split("\n");

const MEANINGS = {
  "divergent": "The MSL compiles, and does something that the SPIR-V does not allow.",
  "ill-formed": "The MSL breaks a rule of the language or of Metal's library, so it would not compile.",
  "crash": "The translator died, hung or reported an internal error.",
  "equivalent": "The MSL is proved to do what the SPIR-V says, for all inputs.",
  "bounded": "The MSL is proved right within a stated limit, such as a number of loop rounds.",
  "unknown": "Neither a proof nor a fault was found.",
  "unsupported": "The module or the MSL has a construct that mslfuzz does not model.",
  "declined": "The translator refused the module.",
  "invalid": "The module is not valid for Vulkan.",
  "new": "Neither a known-findings file nor a baseline has this fault.",
  "known": "A known-findings file or the baseline has this fault.",
  "fixed": "The repro was proved right when it was last replayed.",
  "undecided": "The last replay neither showed the fault nor proved it gone.",
  "regression": "An earlier translator got it right: the baseline, or the commit before one that bisection named.",
  "GLSL": "A GLSL shader shows the fault too, so a front end can cause it.",
  "catalogue": "The catalogue that ships with mslfuzz has a fault with this signature.",
  "confirmed": "Running the SPIR-V and the MSL for real bore the verdict out.",
  "contradicted": "Running them for real went against the verdict.",
  "not-run": "They have not been run for real, or cannot be.",
};

// Control characters and direction overrides are spelled out, so that a name cannot disguise what is around it.
const visible = text => String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(3)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(child));
  }
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const tag = (kind, text = kind) => html("span", {class: `tag ${kind}`, title: MEANINGS[kind] ?? kind}, text);
const labelled = (label, ...content) => content[0] ? html("p", {}, html("b", {}, `${label}: `), content) : null;
// A record's "fixed" covers a refusal too, which a reader must not take for a mend.
const statusOf = finding => (finding.status === "fixed" && "declined" in finding ? "declined" : finding.status);

const marksOf = finding => [finding.regression && "regression", finding.glsl && "GLSL",
  list(finding.catalogue).length > 0 && "catalogue"].filter(Boolean);

function table(id, headings, rows) {
  return html("div", {class: "scroll"}, html("table", {id},
    html("thead", {}, html("tr", {}, headings.map(heading => html("th", {scope: "col"}, heading)))),
    html("tbody", {}, rows)));
}

// Each line ends in a line break of its own, so that a selection keeps the blank ones.
function code(source, marked) {
  const button = html("button", {type: "button"}, "Copy");
  const say = text => () => {
    button.textContent = text;
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
  button.addEventListener("click", () =>
    navigator.clipboard.writeText(source.map(line => `${visible(line)}\n`).join("")).then(say("Copied"), say("Refused")));
  return html("div", {class: "listing"}, button, html("pre", {tabindex: 0},
    source.map((line, index) => html(index + 1 === marked ? "mark" : "span", {}, `${line}\n`))));
}

const commit = (label, it) => it && labelled(label, html("code", {}, it.commit),
  ` (${it.date}), \u201c${it.subject}\u201d: ${it.before} before it, ${it.after} with it`);

function outcomes(results) {
  const plain = ["fails", "equivalent"];
  return list(results).map(({name, outcome}) => tag(outcome, plain.includes(outcome) ? name : `${name}: ${outcome}`));
}

function interleaving({caption, columns, rows}) {
  return [labelled("Who does what", caption),
    table("interleaving", list(columns), list(rows).map(row => html("tr", {}, list(row).map(cell => html("td", {}, cell)))))];
}

function detail(finding) {
  const ran = finding.execution !== "not-run";
  return [
    html("h3", {tabindex: -1}, finding.title),
    labelled("Verdict", finding.verdict, ". ", MEANINGS[finding.verdict]),
    labelled("Translator", finding.translator, " ", html("code", {}, finding.options)),
    statusOf(finding) === "fixed" && labelled("No longer fails with", finding.fixed_in),
    statusOf(finding) === "declined" &&
      labelled("Now declined, and so not shown to be mended, by", finding.fixed_in, ": ", finding.declined),
    finding.kind === "strict" &&
      labelled("A finding only under --strict", "runs without that flag do not replay or count it."),
    commit("Brought by", finding.brought_by),
    commit("Gone since", finding.mended_by),
    list(finding.catalogue).map(({row, summary}) => labelled("In the catalogue", html("code", {}, row), ". ", summary)),
    labelled("Cause", finding.why || finding.message),
    labelled("Input", list(finding.witness).join("; ")),
    labelled("Expected", finding.expected),
    labelled("Actual", finding.actual),
    finding.interleaving && interleaving(finding.interleaving),
    labelled("Assumes", list(finding.assumes).join("; ")),
    labelled("Real execution", finding.execution, ": ",
      finding.execution_message || "run mslfuzz confirm on repro.spv.", ran && ` ${data.caveat}`),
    finding.metal_compiler &&
      labelled("The user's Metal compiler", finding.metal_compiler.answer, " ", finding.metal_compiler.message),
    finding.unmarked && html("p", {class: "soft"}, finding.unmarked),
    html("div", {class: "columns"},
      html("div", {id: "spirv"},
        html("h4", {}, `SPIR-V: ${finding.instructions} instructions, from ${finding.original_instructions}`),
        code(list(finding.listing), finding.instruction)),
      html("div", {id: "msl"},
        html("h4", {}, finding.msl ? "MSL" : "What the translator printed"),
        code(lines(finding.msl || finding.log || finding.message), finding.line))),
    finding.glsl && html("div", {id: "glsl"}, html("h4", {}, `The same fault from GLSL: ${finding.glsl_file}`),
      code(lines(finding.glsl))),
    labelled("No GLSL was found", finding.glsl_message),
    list(finding.where_to_look).length > 0 && html("details", {id: "where"}, html("summary", {}, "Where to look (a hint)"),
      html("ol", {}, finding.where_to_look.map(place => html("li", {}, html("code", {}, place.function),
        ` (${place.file}:${place.line})`, place.prints_line && ", which prints part of the marked line")))),
    list(finding.variants).length > 0 &&
      html("h4", {}, "Variants of this repro, with one thing changed: ", tag("fails", "fails the same way"),
        tag("equivalent", "proved right, for that variant alone")),
    list(finding.variants).map(axis => labelled(axis.axis, outcomes(axis.results))),
    list(finding.builds).length > 1 && labelled("Builds", outcomes(finding.builds)),
    list(finding.symptoms).length > 0 && html("details", {}, html("summary", {}, "Other symptoms"),
      html("ul", {}, list(finding.symptoms).map(symptom => html("li", {}, symptom.title)))),
    html("details", {}, html("summary", {}, "Commands"), code(list(finding.commands))),
    finding.reference_msl &&
      html("details", {}, html("summary", {}, "A proved translation"), code(lines(finding.reference_msl))),
  ];
}

function choice(id, label, values) {
  return html("select", {id, "aria-label": label}, html("option", {value: ""}, `Any ${id}`),
    [...new Set(values)].sort().map(value => html("option", {value}, value)));
}

function searchedText(finding) {
  return [finding.signature, finding.title, finding.verdict, statusOf(finding), finding.execution, finding.key,
    finding.message, finding.why, finding.options, finding.msl, finding.log, finding.glsl, ...marksOf(finding),
    ...list(finding.catalogue).map(mark => mark.row), ...list(finding.listing)]
    .join("\n").replaceAll(/GLSL(\.std\.)?450/g, "").toLowerCase(); // every module has those, and GLSL is a mark
}

function addressedSignature() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

// The address names the finding that is shown. A choice changes the address, and the page follows that.
function findingsSection(findings) {
  if (!findings.length) return [html("h2", {}, "Findings"), html("p", {}, "None.")];
  const search = html("input", {id: "search", type: "search", placeholder: "Search", "aria-label": "Search"});
  const verdict = choice("verdict", "Verdict", findings.map(finding => finding.verdict));
  const status = choice("status", "Status", findings.map(statusOf));
  const count = html("span", {id: "shown", class: "soft", role: "status"});
  const notice = html("p", {id: "notice", role: "alert"});
  const panel = html("section", {id: "detail"});
  const texts = findings.map(searchedText);
  const addresses = findings.map(finding => `#${encodeURIComponent(finding.signature)}`);
  const headings = ["Finding", "Verdict", "Status", "Real execution", "Instructions"];
  const rows = findings.map((finding, index) => html("tr", {}, [
    [html("a", {href: addresses[index]}, finding.title), html("code", {}, finding.signature),
      marksOf(finding).map(mark => tag(mark))],
    tag(finding.verdict), tag(statusOf(finding)), finding.execution, finding.instructions,
  ].map((content, column) => html("td", {"data-heading": headings[column]}, content))));
  let current = -1;

  function show(index) {
    history.replaceState(null, "", addresses[index] ?? "#");
    if (index === current) return;
    current = index;
    rows.forEach((row, other) => (other === index ? row.setAttribute("aria-current", "true")
      : row.removeAttribute("aria-current")));
    panel.hidden = index < 0;
    panel.replaceChildren();
    if (index < 0) return;
    fill(panel, {}, detail(findings[index]));
    for (const mark of panel.querySelectorAll("mark"))
      mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 2;
  }

  function revealRow() {
    const row = rows[current], frame = row?.closest(".scroll");
    if (!row) return;
    const top = row.getBoundingClientRect().top - frame.getBoundingClientRect().top;
    if (top < frame.querySelector("thead").offsetHeight || top + row.offsetHeight > frame.clientHeight)
      frame.scrollTop += top - (frame.clientHeight - row.offsetHeight) / 2;
  }

  function hideRows() {
    const words = search.value.toLowerCase().split(/\s+/);
    findings.forEach((finding, index) => {
      rows[index].hidden = !words.every(word => texts[index].includes(word)) ||
        !["", finding.verdict].includes(verdict.value) || !["", statusOf(finding)].includes(status.value);
    });
    count.textContent = `${rows.filter(row => !row.hidden).length} of ${rows.length}`;
  }

  const firstListed = () => rows.findIndex(row => !row.hidden);

  function filter() {
    hideRows();
    notice.replaceChildren();
    show(current < 0 || rows[current].hidden ? firstListed() : current);
    revealRow();
  }

  function followAddress() {
    const signature = addressedSignature(), index = findings.findIndex(finding => finding.signature === signature);
    if (rows[index]?.hidden) search.value = verdict.value = status.value = "";
    hideRows();
    notice.replaceChildren(index < 0 && signature ? visible(`This report has no finding ${signature}.`) : "");
    show(index < 0 ? firstListed() : index);
    revealRow();
    if (index < 0) return signature && notice.scrollIntoView({block: "nearest"});
    const heading = panel.querySelector("h3");
    heading.focus({preventScroll: true});
    if (heading.getBoundingClientRect().top < 0 || heading.getBoundingClientRect().top > innerHeight * 0.7)
      panel.scrollIntoView();
  }

  for (const control of [search, verdict, status]) control.addEventListener("input", filter);
  rows.forEach((row, index) => row.addEventListener("click", event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (index !== current) history.pushState(null, "", addresses[index]);
    followAddress();
  }));
  history.scrollRestoration = "manual";
  addEventListener("hashchange", followAddress);
  queueMicrotask(followAddress); // once the section has joined the page, so that it can be scrolled
  return [html("h2", {}, "Findings"), html("div", {class: "filters"}, search, verdict, status, count), notice,
    table("findings", headings, rows), panel];
}

function wordsSection() {
  return html("details", {id: "words"}, html("summary", {}, "What the words mean"),
    html("dl", {}, Object.entries(MEANINGS).map(([word, meaning]) => [html("dt", {}, word), html("dd", {}, meaning)])));
}

function plot(title, samples, field) {
  const [left, right, top, bottom] = [44, 392, 8, 100];
  const end = Math.max(samples.at(-1).seconds, 0.001), most = Math.max(...samples.map(sample => sample[field]), 1);
  const points = [{seconds: 0, [field]: 0}, ...samples].map(sample =>
    `${left + (right - left) * sample.seconds / end},${bottom - (bottom - top) * sample[field] / most}`);
  const label = (x, y, anchor, text) => svg("text", {x, y, "text-anchor": anchor}, text);
  return html("figure", {}, html("figcaption", {}, `${title}: ${number(samples.at(-1)[field])}`),
    svg("svg", {viewBox: "0 0 400 120", role: "img", "aria-label": `${title} over time`},
      [top, bottom].map(y => svg("line", {x1: left, x2: right, y1: y, y2: y})),
      label(left - 6, top + 4, "end", most.toLocaleString("en-US", {notation: "compact"})),
      label(left - 6, bottom + 4, "end", "0"), label(left, bottom + 16, "start", "0 s"),
      label(right, bottom + 16, "end", `${number(Math.round(end))} s`), svg("polyline", {points: points.join(" ")})));
}

function plotsSection(samples) {
  if (!samples.length) return null;
  const instrumented = samples.at(-1).edges > 0;
  return html("div", {class: "plots"}, plot("Executions", samples, "executions"),
    instrumented ? plot("Translator edges covered", samples, "edges") : plot("Features covered", samples, "features"),
    plot("Findings", samples, "findings"));
}

function gridTable(id, {operations, places, versions, cells}) {
  const counts = new Map(cells.map(cell => [cell.slice(0, 3).join(), cell.slice(3)]));
  function cell(operation, place, version) {
    const [tested, failed] = counts.get([operation, place, version].join()) ?? [0, 0];
    return html("span", {
      class: `cell ${failed ? "failed" : tested ? "passed" : ""}`,
      style: failed ? `--share: ${100 * failed / tested}%` : "",
      title: `${operations[operation]}, ${places[place]}, MSL ${versions[version]}: ` +
        (tested ? `${number(failed)} of ${number(tested)} modules failed` : "not tested"),
    });
  }
  return table(id, ["", ...places], operations.map((name, operation) => html("tr", {},
    html("th", {scope: "row"}, name),
    places.map((_, place) => html("td", {}, versions.map((_, version) => cell(operation, place, version)))))));
}

function gridSection({areas, atomics}) {
  return [html("h2", {}, "What was tested"),
    html("p", {class: "soft"}, `Each bar is an MSL version: ${areas.versions.join(", ")}. `,
      html("span", {class: "cell passed"}), " proved, ", html("span", {class: "cell failed", style: "--share: 50%"}),
      " the share that failed, with a dot above if any did, ", html("span", {class: "cell"}),
      " not tested. Point at a bar for its counts."),
    html("h4", {}, "Instructions, by stage"), gridTable("areas", areas),
    html("h4", {}, "Atomics, by memory"), gridTable("grid", atomics)];
}

function messagesSection(messages) {
  return messages.length > 0 && html("details", {}, html("summary", {}, "Why modules went undecided"),
    table("messages", ["Modules", "Verdict", "Message"], messages.map(([count, ...words]) =>
      html("tr", {}, [number(count), ...words].map(text => html("td", {}, text))))));
}

function summary(campaign) {
  return [html("p", {}, `${number(campaign.executions)} modules in ${number(Math.round(campaign.seconds))} s against `,
    html("b", {}, campaign.translator), `, with ${campaign.engine}`),
  html("p", {}, Object.entries(campaign.verdicts).filter(([, count]) => count)
    .map(([verdict, count]) => tag(verdict, `${number(count)} ${verdict}`)))];
}

const {campaign, findings} = data;
document.body.append(html("main", {},
  html("h1", {}, `mslfuzz: ${findings.length} finding${findings.length === 1 ? "" : "s"}`),
  campaign && [summary(campaign), plotsSection(campaign.samples)],
  findingsSection(findings),
  wordsSection(),
  campaign && [gridSection(campaign), messagesSection(campaign.messages)],
  html("p", {class: "soft"}, `Made by mslfuzz ${data.version}. Nothing here was run on Apple hardware.`)));
