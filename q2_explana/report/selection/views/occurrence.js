// The occurrence figure: which model accepted which feature, at what rank and which way.
"use strict";

const OCCURRENCE_ROW = 23;

// High for a good rank, and higher if several models agree.
const standing = (predictor) =>
  Object.values(predictor.results)
    .filter(isAccepted)
    .reduce((sum, { rank }) => sum + 1 / (rank + 2), 0);
const timesAccepted = (predictor) => Object.values(predictor.results).filter(isAccepted).length;

const isCategory = (predictor) => ["level", "change"].includes(predictor.kind);
const labelInGroup = (predictor) =>
  isCategory(predictor)
    ? [predictor.reference_level, predictor.level].filter(Boolean).join(" → ")
    : predictor.label;

// Rows of the figure: a heading for each table or variable, then its predictors.
function occurrenceRows(predictors) {
  const groupName = (predictor) => {
    if (predictor.in_table)
      return study.tables.length > 1 ? `Table: ${predictor.source}` : "Feature table";
    if (isCategory(predictor)) return predictor.variable;
    return (
      { interval: "Time intervals", distance: "Distances" }[predictor.kind] ?? "Numeric variables"
    );
  };
  const intervalsLast = [...predictors].sort(
    (a, b) => (a.kind === "interval") - (b.kind === "interval"),
  );
  return [...groupBy(intervalsLast, groupName)].flatMap(([heading, members]) => [
    { heading },
    ...members
      .sort((a, b) => (a.kind === "change") - (b.kind === "change"))
      .map((predictor) => ({ predictor })),
  ]);
}

// The key, wrapped to the width. It is drawn in the figure so that downloads have it.
function occurrenceKey(predictors, width) {
  const results = predictors.flatMap((predictor) =>
    study.fitted.map(({ model }) => predictor.results[model]),
  );
  const entries = [
    ...Object.entries(DIRECTIONS).map(([name, { symbol, text, colour }]) => [
      `${symbol} ${text}`,
      colour,
      (result) => result && isKept(result) && result.direction === name,
    ]),
    ["(in brackets) tentative", palette.soft, (result) => result?.decision === "tentative"],
    ["○ rejected", palette.soft, (result) => result?.decision === "rejected"],
    ["n/a: not offered to that model", palette.soft, (result) => !result],
  ].filter(([, , applies]) => results.some(applies));
  let [x, y] = [0, 8];
  return entries.map(([text, colour]) => {
    const room = Report.textWidth(text) + 22;
    if (x + room > width + 22) [x, y] = [0, y + 18];
    x += room;
    return { text, colour, x: x - room, y };
  });
}

function occurrenceCell(result, box, largest) {
  const middle = (box.x + box.x2) / 2;
  if (!result) return { ...box, state: "absent", text: "n/a", at: middle };
  if (!isKept(result))
    return {
      ...box,
      state: "rejected",
      text: "○",
      at: middle,
      key: result.key,
      model: result.model,
    };
  const { symbol, colour } = DIRECTIONS[result.direction];
  const room = box.x2 - box.x;
  const tentative = result.decision === "tentative";
  const notes = [
    room > 84 && result.level_shap != null && format.signed(result.level_shap),
    room > 280 && result.q_value != null && `q = ${format.p(result.q_value)}`,
  ].filter(Boolean);
  const spare = room - 66 - Report.textWidth(notes.join(" · "), 11);
  if (modelNamed(result.model).classes.length > 2 && spare > 50)
    notes.unshift(fitted(`for ${result.class}`, spare, 11));
  return {
    ...box,
    state: result.decision,
    colour,
    key: result.key,
    model: result.model,
    text: `${symbol} ${tentative ? `(${result.rank})` : result.rank}`,
    at: box.x + 5,
    note: notes.join(" · "),
    noteAt: box.x2 - 4,
    bar: box.x + room * (result.importance / largest || 0),
  };
}

function occurrenceSpec(predictors, available) {
  const models = study.fitted;
  const rows = occurrenceRows(predictors);
  const longest = Math.max(
    ...rows.map((row) => Report.textWidth(row.heading ?? labelInGroup(row.predictor))),
  );
  const narrowest = 50;
  const tail = available > 700 ? 130 : 0;
  const labelWidth = Math.min(
    Math.max(longest + 30, Math.min(170, available / 5)),
    Math.max(110, available - 4 - tail - narrowest * models.length),
  );
  const step = Math.max(
    narrowest,
    Math.min(models.length > 2 ? 260 : 460, (available - 4 - tail - labelWidth) / models.length),
  );
  const right = labelWidth + step * models.length;
  const key = occurrenceKey(predictors, right + tail);
  const top = key.at(-1).y + 40;
  const largest = models.map(({ model }) =>
    Math.max(
      0,
      ...study.leading.results
        .filter((result) => result.model === model && isKept(result))
        .map((result) => result.importance),
    ),
  );

  const headings = models.map((model, i) => ({
    text: model.name,
    x: labelWidth + step * (i + 0.5) - 2,
    y: top - 12,
  }));
  if (tail) headings.push({ text: "Prevalence", x: right + tail / 2 + 6, y: top - 12 });
  const [groups, labels, cells, shares] = [[], [], [], []];
  rows.forEach(({ heading, predictor }, row) => {
    const y = top + OCCURRENCE_ROW * (row + 0.5);
    if (heading)
      return groups.push({
        text: fitted(heading, right),
        x: 0,
        y,
        x2: right + tail,
        line: y - OCCURRENCE_ROW / 2 + 1,
      });
    labels.push({
      text: fitted(labelInGroup(predictor), labelWidth - 18),
      x: 10,
      y,
      key: predictor.key,
    });
    models.forEach(({ model }, i) => {
      const box = {
        x: labelWidth + step * i,
        x2: labelWidth + step * (i + 1) - 4,
        y,
        top: y - 10,
        bottom: y + 10,
      };
      cells.push(occurrenceCell(predictor.results[model], box, largest[i]));
    });
    const { prevalence } = Object.values(predictor.results).find(isKept);
    if (tail && prevalence != null) {
      shares.push({
        text: format.percent(prevalence),
        at: right + 48,
        x: right + 56,
        x2: right + 56 + 72 * prevalence,
        full: right + 128,
        y,
      });
    }
  });

  const inState = (...states) => cells.filter((cell) => states.includes(cell.state));
  const box = { x: "x", x2: "x2", y: "top", y2: "bottom" };
  const text = (values, mark, channels) =>
    placed(
      values,
      { type: "text", baseline: "middle", align: "left", ...mark },
      { x: "x", y: "y", text: "text", ...channels },
    );
  const cursor = "pointer";
  return {
    width: right + tail,
    height: top + OCCURRENCE_ROW * rows.length,
    autosize: "none",
    padding: 2,
    layer: [
      text(key, {}, { color: "colour" }),
      text(headings, { align: "center", fontWeight: "bold", fontSize: step < 62 ? 10 : 12 }),
      placed(groups, { type: "rule", color: "#dde2e7" }, { x: "x", x2: "x2", y: "line" }),
      text(groups, { color: palette.soft, fontWeight: "bold", fontSize: 11, dy: 2 }),
      text(labels, { cursor }),
      placed(inState("rejected"), { type: "rect", fill: "#f4f6f8", cornerRadius: 3, cursor }, box),
      placed(
        inState("tentative"),
        {
          type: "rect",
          fill: "white",
          strokeDash: [3, 2],
          strokeWidth: 0.7,
          cornerRadius: 3,
          cursor,
        },
        { ...box, stroke: "colour" },
      ),
      placed(
        inState("accepted"),
        { type: "rect", opacity: 0.1, cornerRadius: 3, cursor },
        { ...box, fill: "colour" },
      ),
      placed(
        inState("accepted"),
        { type: "rect", opacity: 0.2, cornerRadius: 3, cursor },
        { ...box, x2: "bar", fill: "colour" },
      ),
      text(
        inState("rejected", "absent"),
        { align: "center", color: "#77828e", fontSize: 11 },
        { x: "at" },
      ),
      text(inState("accepted"), { fontWeight: "bold" }, { x: "at", color: "colour" }),
      text(inState("tentative"), {}, { x: "at", color: "colour" }),
      text(
        inState("accepted", "tentative"),
        { align: "right", fontSize: 11, color: "#3d4854" },
        { x: "noteAt", text: "note" },
      ),
      text(shares, { align: "right", color: palette.soft, fontSize: 11 }, { x: "at" }),
      placed(
        shares,
        { type: "rule", strokeWidth: 5, color: palette.faint },
        { x: "x", x2: "full", y: "y" },
      ),
      placed(
        shares,
        { type: "rule", strokeWidth: 5, color: "#8f9aa6" },
        { x: "x", x2: "x2", y: "y" },
      ),
    ],
  };
}

function occurrenceFigure() {
  const kept = study.leading.predictors
    .filter(timesAccepted)
    .sort((a, b) => standing(b) - standing(a));
  // The best of a long list, and with them every variable: there are few, and they matter.
  const best = (n) =>
    kept.filter(
      (predictor, i) =>
        i < n || (!predictor.in_table && predictor.kind !== "interval" && i < 4 * n),
    );
  const sizes = [25, 50, 100, 500].filter((n) => n + 5 < kept.length);
  const options = [
    ...sizes.map((n) => [n, `${best(n).length} of ${format.count(kept.length)}`]),
    [kept.length, `All ${format.count(kept.length)}`],
  ];
  let size = options[0][0];
  const { classes } = study.outcome;
  const toward = distinct(study.leading.results.map((result) => result.class)).filter(Boolean);
  const rises =
    classes.length > 2
      ? "the class named, which is the one that it tells most about"
      : toward.length
        ? toward[0]
        : `higher ${study.outcome.name}`;
  const figure = Report.figure({
    title: study.fitted.length > 1 ? "Accepted features, by model" : "Accepted features",
    name: "occurrence",
    caption: [
      `Numbers are ranks, and the darker bar is importance. Positive: more of the feature goes with ${rises}. `,
      kept.some(isIndicator) && "A signed number is a category's mean effect (SHAP value). ",
      "Click a feature for its plots.",
    ],
    tools:
      sizes.length > 0 &&
      Report.select("Show", options, (n) => {
        size = n;
        figure.redraw();
      }),
    spec: (width) => occurrenceSpec(best(size), width),
    tip: ({ key, model }) => {
      const predictor = study.leading.byKey.get(key);
      if (predictor)
        return model
          ? resultTip(predictor.results[model])
          : [predictor.label, ["Lineage", predictor.lineage?.replace(/;\s*/g, "; ")]];
    },
    onPick: ({ key, model }) => openFeature(key, model),
  });
  return figure;
}
