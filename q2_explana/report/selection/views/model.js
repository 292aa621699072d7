// One model's tab.
"use strict";

function modelFacts(model) {
  const variance = model.subject_variance + model.residual_variance;
  const range = interval(model.score_low, model.score_high);
  return Report.facts([
    ["Data", `${format.plural(model.n_rows, model.rows)}${study.repeated ? `, ${format.plural(model.n_subjects, "subject")}` : ""}`],
    ["Selected", `${format.count(model.n_accepted)} of ${format.count(model.n_features)}${model.n_tentative ? `, and ${model.n_tentative} tentative` : ""}`],
    [`${metricName(model)} on ${study.unseen}`, `${format.fixed(model.score)}${range && ` (95% CI ${range})`}`],
    model.r2_all != null && ["Out-of-bag R², all features", format.fixed(model.r2_all)],
    model.r2_selected != null && ["After selection (optimistic)", format.fixed(model.r2_selected)],
    model.subject_variance != null && variance > 0 && ["Unexplained variance", `${format.percent(model.subject_variance / variance)} between subjects`],
  ]);
}

async function modelTab(model) {
  if (!model.ran) {
    return Report.card({ title: question(model) }, Report.notice([h("strong", {}, "This model was not run. "), sentence(model.status)], "info"));
  }
  const [features, data] = await Promise.all([allFeatures(), Report.load(`model-${model.model}`)]);
  const results = features.results.filter((result) => result.model === model.model).sort(byRank);
  const decided = (decision) => (result) => result.decision === decision;
  return [
    Report.card({ title: question(model) }, h("p", {}, model.verdict), modelFacts(model)),
    warningsOf([model]),
    beeswarmFigure(model, data, results),
    h("div", { class: model.classes.length ? "columns thirds" : "columns" }, evidenceFigure(model, data, results), performanceFigures(model, data)),
    Report.table({
      title: `All features of ${model.name}`,
      name: `${model.model}-features`,
      caption: "Point at a heading for its meaning, and click it to sort. The download adds full IDs, lineages and further statistics.",
      columns: resultColumns(["rank", "label", "decision", evidenceColumn(), "direction", "pattern", "importance", "slope", "stability", "prevalence"]),
      rows: results,
      filters: [["All", () => true], ...distinct(results.map((result) => result.decision)).map((decision) => [capitalised(DECISIONS[decision].text), decided(decision)])],
    }),
  ];
}
