// A taxon or a function as table columns, and as a note under the pointer.
"use strict";

const MIN_ROOM_FOR_ID = 190;

const panelLink = (feature) =>
  Report.link(feature.label, () => openDetails(feature.key), feature.name || feature.feature);
const tierPill = (tier) => Report.pill(TIERS[tier].text, TIERS[tier].tone);
const swatch = (colour) => h("span", { class: "swatch", style: `background: ${colour}` });
const classCell = (name) => (name ? [swatch(classColour(name)), name] : "–");

// The columns of a table of features. Those not named in `shown` are only downloaded.
function featureColumns(name, shown) {
  const profile = profileNamed(name);
  const other = PROFILES[profile.other];
  const columns = [
    numberColumn("rank", "Rank", format.count, "By the number of runs that kept it, then by importance"),
    { key: "label", label: capitalised(profile.one), cell: panelLink },
    {
      key: "tier",
      label: "Tier",
      format: tierPill,
      order: (feature) => Object.keys(TIERS).indexOf(feature.tier),
      help: "Robust: kept in every run. Confident: in three quarters or more. Candidate: in at least one",
    },
    numberColumn(
      "runs_selected",
      "Runs",
      (n) => `${n} of ${study.settings.n_runs}`,
      "How many runs kept it",
    ),
    numberColumn(
      "importance",
      "Importance",
      finePercent,
      "Its share of the forests' importance, averaged over the runs",
    ),
    numberColumn(
      "q_value",
      "q-value",
      format.p,
      "The false discovery rate at which its importance stands out from those under shuffled labels",
    ),
    {
      key: "higher_in",
      label: "Higher in",
      format: classCell,
      help: "The class with the highest mean",
    },
    numberColumn(
      "ratio",
      "Ratio",
      ratioText,
      "The highest class mean over the lowest. ∞: one class lacks it altogether",
    ),
    numberColumn("prevalence", "Prevalence", format.percent, "The share of samples that hold it"),
    numberColumn(
      "linear_q_value",
      "Linear q",
      format.p,
      "The q-value of a moderated linear test of the class means, as in limma",
    ),
    hasLinks() &&
      numberColumn("n_linked", other.title, format.count, `How many ${other.many} it is linked to`),
    hasLinks() &&
      numberColumn(
        "n_linked_robust",
        `Robust ${other.many}`,
        format.count,
        `How many of its ${other.many} are robust`,
      ),
    hasLinks() &&
      name === "functions" && {
        key: "function_class",
        label: "Class",
        format: (text) => h("span", { class: "unbroken" }, text || "–"),
        help: "How a robust function relates to the taxa: see the Links tab",
      },
    hasLinks() && name === "taxa" && numberColumn("identical_group"),
    ...study.classes.map((name, code) => ({
      key: `mean_${name}`,
      numeric: true,
      value: (feature) => feature[`mean_${code}`],
    })),
    numberColumn("p_value"),
    { key: "feature" },
    { key: "name" },
  ].filter(Boolean);
  return columns.map((column) => ({ ...column, hidden: !shown.includes(column.key) }));
}

const featureTip = (feature) => [
  feature.label,
  [
    "Tier",
    `${TIERS[feature.tier].text} (${feature.runs_selected} of ${format.plural(study.settings.n_runs, "run")})`,
  ],
  feature.tier && ["Importance", finePercent(feature.importance)],
  ["q-value", format.p(feature.q_value)],
  feature.higher_in && ["Higher in", `${feature.higher_in}, ${ratioText(feature.ratio)}`],
  ["Prevalence", format.percent(feature.prevalence)],
  hasLinks() && [
    PROFILES[PROFILES[feature.profile].other].title,
    `${format.count(feature.n_linked)}, of which ${format.count(feature.n_linked_robust)} robust`,
  ],
  ["Class", feature.function_class],
];

// Fit "name (ID)" into a width. The name gives way first, and in a small space the ID goes.
function fittedLabel(label, width) {
  const [, name, id] = label.match(/^(.+)( \([^()]+\))$/) ?? [];
  if (!name) return fitted(label, width);
  const left = width - Report.textWidth(id);
  return width < MIN_ROOM_FOR_ID || left < 60 ? fitted(name, width) : fitted(name, left) + id;
}

// Bars with a label that opens the feature. A row is {key, label, value, note, pale, ...}.
function labelledBars(rows, width, { title, ticks, colour }) {
  const room = Math.min(0.52 * width, 340);
  const values = rows.map((row, place) => ({ ...row, place, label: fittedLabel(row.label, room) }));
  const y = {
    field: "place",
    type: "ordinal",
    axis: null,
    scale: { paddingInner: 0.28, paddingOuter: 0.1 },
  };
  const indent = Math.max(...values.map((row) => Report.textWidth(row.label))) + 8;
  // The longest bar leaves room for its note, and the legend starts above the labels.
  const reach =
    (Math.max(...rows.map((row) => row.value)) * (width - indent)) / (width - indent - 52);
  const names = colour.legend.values ?? colour.scale.domain;
  const columns = Math.max(
    1,
    Math.floor(
      (width - 70) /
        (24 + Math.max(...names.map((name) => Math.min(140, Report.textWidth(name, 11))))),
    ),
  );
  const top = 12 + 15 * Math.ceil(names.length / columns);
  const legend = {
    ...colour.legend,
    columns,
    symbolOpacity: 1,
    orient: "none",
    direction: "horizontal",
    titleOrient: "left",
    titleAnchor: "start",
    legendX: -indent,
    legendY: -top,
  };
  const x = numberAxis(
    "value",
    title,
    { domain: [0, reach], nice: false },
    { format: ticks, tickCount: width < 400 ? 2 : 4 },
  );
  const label = (opens, mark) => ({
    transform: [{ filter: `isValid(datum.key) == ${opens}` }],
    mark: { type: "text", align: "right", ...mark },
    encoding: { y, x: { value: -8 }, text: { field: "label" } },
  });
  return {
    height: 22 * rows.length,
    padding: { top: top + 4, left: 5, right: 5, bottom: 5 },
    data: { values },
    layer: [
      {
        mark: { type: "bar", cornerRadiusEnd: 2, fillOpacity: { expr: "datum.pale ? 0.3 : 1" } },
        encoding: { x, y, color: { ...colour, legend } },
      },
      label(true, { cursor: "pointer", color: palette.accent }),
      label(false, { color: palette.soft }),
      {
        mark: { type: "text", align: "left", dx: 4, fontSize: 11, color: palette.soft },
        encoding: { x, y, text: { field: "note" } },
      },
    ],
  };
}
