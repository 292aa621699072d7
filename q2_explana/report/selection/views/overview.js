// The first screen: the answer in words, what qualifies it, and each model at a glance.
"use strict";

const FEW_ACCEPTED = 3;

function headline() {
  const { fitted: models, outcome, settings } = study;
  if (!models.length) return [h("strong", {}, "No model could be run."), " The reasons are below."];
  const found = study.leading.predictors.filter(timesAccepted).length;
  const several = models.length > 1;
  const adjusters = settings.study.adjust_columns;
  const beyond = adjusters.length ? ` beyond ${format.list(adjusters)}` : "";
  const promised = models.filter((model) => model.n_accepted || !found).every(promisesRate);
  const rate = promised
    ? `, at a false discovery rate of ${Number((100 * settings.method.fdr).toPrecision(6))}%${several ? " per model" : ""}`
    : "";
  const total = format.plural(study.n_predictors, "feature");
  const answer = found
    ? [
        h(
          "strong",
          {},
          `${format.count(found)} of ${total} ${found === 1 ? "was" : "were"} accepted`,
        ),
        ` as related to ${outcome.name}${beyond}`,
        several && " in at least one model",
      ]
    : [
        h("strong", {}, `None of the ${total} was accepted`),
        ` as related to ${outcome.name}${beyond}`,
      ];
  return [
    answer,
    study.calibrated ? rate : ", by Boruta's rule, which promises no error rate",
    ". ",
    predictionSentence(models),
  ];
}

function bestOf(models) {
  const skill = (model) => (model.score - chanceScore(model)) / (1 - chanceScore(model));
  return models.filter(beatsChance).sort((a, b) => skill(b) - skill(a))[0];
}

// A good score beside a short list looks like a contradiction, and is none.
function whySoFew() {
  const best = bestOf(study.fitted);
  if (!best?.more_to_find) return null;
  const units = format.plural(best.n_subjects, study.repeated ? "subject" : "sample");
  const where = study.fitted.length > 1 ? ` in ${best.name}` : "";
  return Report.notice(
    [
      h("strong", {}, `Why ${best.n_accepted ? "so few" : "none"}${where}, with such a score? `),
      `The forest adds up weak hints from many features, whereas each accepted one must stand out among ${format.count(best.n_features)}, on the evidence of ${units}. `,
      best.n_accepted > 0 &&
        `Without what was accepted, the forest still reaches ${metricName(best)} ${format.fixed(best.score_unaccepted)}. `,
      "So more features are probably involved than this study can name. The strongest candidates are listed below.",
    ],
    "info",
  );
}

function predictionSentence(models) {
  const best = bestOf(models);
  const several = models.length > 1;
  if (!best)
    return `${several ? "No model predicts" : "The model does not predict"} ${study.unseen} clearly better than chance.`;
  const subject = several ? `The best model, ${best.name},` : "The model";
  const where =
    target(best) === study.outcome.name ? study.unseen : `the changes of ${study.unseen}`;
  const alone =
    best.score_adjusters == null
      ? ""
      : `; the adjustment columns alone reach ${(best.metric === "auc" ? format.fixed : format.percent)(Math.max(0, best.score_adjusters))}`;
  return best.metric === "auc"
    ? `${subject} tells the classes apart in ${study.unseen} with an AUC of ${format.fixed(best.score)} (chance is 0.5)${alone}.`
    : `${subject} explains ${format.percent(best.score)} of the variation in ${where}${alone}.`;
}

// The study's warnings, and the caveats of the given models.
function warningsOf(models, general = []) {
  const caveats = [
    ...groupBy(
      models.filter((model) => model.caveat),
      (model) => model.caveat,
    ),
  ].map(([caveat, same]) =>
    models.length > 1 ? `${format.list(same.map((model) => model.name))}: ${caveat}` : caveat,
  );
  return warningsNotice([...general, ...caveats]);
}

function modelTile(model) {
  const head = h(
    "div",
    {},
    h(
      "h2",
      {},
      Report.link(model.name, () => Report.showTab(model.model)),
    ),
    h("p", { class: "hint" }, model.gist),
  );
  if (!model.ran)
    return h(
      "div",
      { class: "sheet tile idle" },
      head,
      h("p", { class: "why" }, h("strong", {}, "Not run. "), sentence(model.status)),
    );
  return h(
    "div",
    { class: "sheet tile" },
    head,
    h(
      "div",
      { class: "stats" },
      tileStat(
        [format.count(model.n_accepted), h("small", {}, " accepted")],
        model.n_tentative
          ? `and ${format.count(model.n_tentative)} tentative`
          : `of ${format.count(model.n_features)}`,
      ),
      tileStat(
        [h("small", {}, `${metricName(model)} `), format.fixed(model.score)],
        model.score_low != null && `95% CI ${interval(model.score_low, model.score_high)}`,
      ),
    ),
    model.score != null && scoreGauge(model),
  );
}

function scoreNote() {
  const meanings = {
    r2: `R² is the share of the variation explained in ${study.unseen}: 1 is perfect, and 0 or less is no better than chance.`,
    auc: `AUC is how well the classes are told apart in ${study.unseen}: 1 is perfect, and 0.5 is chance.`,
  };
  return h(
    "p",
    { class: "hint score-note" },
    distinct(study.fitted.map((model) => meanings[model.metric])).join(" "),
  );
}

function nearestCandidates(anyAccepted) {
  const rows = study.leading.results
    .filter((result) => result.evidence != null && !isAccepted(result))
    .sort((a, b) => b.evidence - a.evidence)
    .slice(0, 10);
  return Report.table({
    title: "The strongest candidates that were not accepted",
    name: "candidates",
    caption: [
      !anyAccepted &&
        "Finding nothing is a valid result, though it does not show that nothing is there: a weak effect needs more subjects. ",
      "Some features always come first by chance, so do not report these as findings.",
    ],
    columns: resultColumns([
      "model",
      "label",
      "decision",
      rows.some((row) => row.q_value != null) ? "q_value" : "evidence",
      "direction",
      "stability",
      "prevalence",
    ]),
    rows,
    empty: "No feature was tested.",
  });
}

function overviewTab() {
  const kept = study.leading.results.filter(isAccepted).sort(byRank);
  const explanation = whySoFew();
  return [
    h("p", { class: "lead" }, headline()),
    warningsOf(study.fitted, study.info.warnings),
    explanation,
    h("div", {}, h("div", { class: "tiles" }, study.models.map(modelTile)), scoreNote()),
    kept.length > 0 && occurrenceFigure(),
    kept.length > 0 &&
      Report.table({
        title: "Accepted features, in numbers",
        name: "accepted-features",
        caption:
          "One row for each model that accepted a feature. Each model's own tab lists all of its features.",
        columns: resultColumns([
          "model",
          "rank",
          "label",
          evidenceColumn(),
          "direction",
          "pattern",
          "importance",
          "stability",
          "prevalence",
        ]),
        rows: kept,
        pageSize: 10,
      }),
    study.fitted.length > 0 &&
      (explanation || distinct(kept.map((result) => result.key)).length < FEW_ACCEPTED) &&
      nearestCandidates(kept.length > 0),
  ];
}
