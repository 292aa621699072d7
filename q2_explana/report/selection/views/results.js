// A predictor's result in one model, as table columns and as a note under the pointer.
"use strict";

const DIRECTIONS = {
  positive: { symbol: "▲", text: "positive", tone: "positive", colour: palette.positive },
  negative: { symbol: "▼", text: "negative", tone: "negative", colour: palette.negative },
  "non-monotonic": { symbol: "◆", text: "non-monotonic", tone: "mixed", colour: palette.mixed },
  "": { symbol: "●", text: "no direction", tone: "mixed", colour: palette.mixed },
};
const DECISIONS = {
  accepted: { text: "accepted", tone: "good" },
  tentative: { text: "tentative", tone: "weak" },
  rejected: { text: "rejected", tone: "none" },
};

const featureLink = (predictor, model) =>
  Report.link(
    predictor.label,
    () => openFeature(predictor.key, model),
    predictor.lineage || predictor.feature,
  );

function directionCell(result) {
  if (!result.direction) return "–";
  const { symbol, text, tone } = DIRECTIONS[result.direction];
  const toward = result.class !== "" && h("div", { class: "aside" }, `for ${result.class}`);
  return [
    h("span", { class: `direction ${isKept(result) ? tone : ""}` }, `${symbol} ${text}`),
    toward,
  ];
}

const slopeCell = (result) => [
  format.number(result.slope, 2),
  h(
    "div",
    { class: "aside" },
    interval(result.slope_low, result.slope_high, (x) => format.number(x, 2)),
  ),
];

// The columns of a table of results. Those not named in `shown` are only downloaded.
function resultColumns(shown) {
  const about = (key) => ({ key, value: (result) => result.predictor[key] });
  const columns = [
    { key: "model", label: "Model", format: (id) => MODELS[id].name },
    numberColumn(
      "rank",
      "Rank",
      format.count,
      "Accepted features come first, each group in order of importance",
    ),
    {
      ...about("label"),
      label: "Feature",
      cell: (result) => featureLink(result.predictor, result.model),
    },
    {
      key: "decision",
      label: "Decision",
      help: "Tentative features came close. Rejected means too little evidence, not that there is no effect",
      format: (decision) => Report.pill(DECISIONS[decision].text, DECISIONS[decision].tone),
      order: (result) => Object.keys(DECISIONS).indexOf(result.decision),
    },
    study.calibrated &&
      numberColumn(
        "q_value",
        "q-value",
        format.p,
        "The lowest false discovery rate at which this feature is accepted",
      ),
    numberColumn("evidence", "Evidence", format.fixed, evidenceName()),
    {
      key: "direction",
      label: "Direction",
      cell: directionCell,
      help: "Whether higher values raise or lower the prediction. Non-monotonic: both, or it depends on other features",
    },
    study.calibrated && {
      key: "pattern",
      label: "Shape",
      format: (text) => text || "–",
      help: "The shape of relation that gave the evidence",
    },
    numberColumn(
      "importance",
      "Importance",
      (x) => format.number(x, 2),
      "Mean absolute SHAP value: how far the feature moves a typical prediction",
    ),
    {
      ...numberColumn(
        "slope",
        "Slope, 95% CI",
        null,
        "A linear mixed model's slope per standard deviation of the feature (of its logarithm, for a relative abundance), or for having the level",
      ),
      cell: slopeCell,
    },
    numberColumn(
      "stability",
      "Stability",
      format.percent,
      study.calibrated
        ? "The share of resamples of the subjects in which it passed"
        : "The share of trials in which it beat the shadows",
    ),
    numberColumn(
      "prevalence",
      "Prevalence",
      format.percent,
      "The share of samples that hold the feature, or of rows that have the level",
    ),
    numberColumn(
      "level_shap",
      "Mean SHAP",
      format.signed,
      "The mean SHAP value of the rows that have this level",
    ),
    numberColumn("level_rows", "Pairs", format.count),
    ...["p_value", "slope_low", "slope_high", "correlated_group"].map((key) => numberColumn(key)),
    { key: "class" },
    ...["id", "source", "variable", "level", "reference_level", "lineage"].map(about),
  ].filter(Boolean);
  return columns.map((column) => ({ ...column, hidden: !shown.includes(column.key) }));
}

const evidenceName = () => (study.calibrated ? "−log₁₀ p" : "mean standardised importance");
const evidenceColumn = () => (study.calibrated ? "q_value" : "evidence");
const findingColumns = () => [
  "decision",
  evidenceColumn(),
  "direction",
  "pattern",
  "importance",
  "slope",
  "stability",
  "prevalence",
];

function resultTip(result) {
  return [
    result.predictor.label,
    ["Model", MODELS[result.model].name],
    ["Decision", DECISIONS[result.decision].text],
    ["Rank", result.rank],
    result.q_value != null && ["q-value", format.p(result.q_value)],
    result.direction && ["Direction", `${result.direction}, for ${effectOn(result)}`],
    ["Importance", format.number(result.importance, 2)],
    result.level_shap != null && ["Mean SHAP with this level", format.signed(result.level_shap)],
    result.stability != null && ["Stability", format.percent(result.stability)],
  ];
}
