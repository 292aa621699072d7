// The panel that opens on a click on any feature.
"use strict";

const MAX_NAMED_CORRELATES = 30;

function identityCard(predictor) {
  const topic = predictor.taxon || predictor.variable || predictor.feature;
  const searchable =
    !["time", "interval"].includes(predictor.kind) &&
    !(predictor.in_table && predictor.label.startsWith("Sequence "));
  const origin = predictor.in_table
    ? `ID in ${study.tables.length > 1 ? predictor.source : "the table"}`
    : "Name in the results";
  return h(
    "div",
    { class: "sheet identity" },
    Report.facts([
      ["Lineage", lineageTrail(predictor.lineage ?? "")],
      [origin, h("span", { class: "id" }, predictor.in_table ? predictor.variable : predictor.id)],
    ]),
    searchable && h("p", {}, pubMedSentence(topic)),
  );
}

function levelCounts(predictor, values, samples) {
  const count = (level, outcome) =>
    samples.filter((sample, i) => values[i] === level && sample.outcome === outcome).length;
  const columns = [
    { key: "level", label: predictor.variable, value: (level) => level },
    ...study.outcome.classes.map((name) => ({
      key: name,
      label: name,
      numeric: true,
      value: (level) => count(level, name),
    })),
  ];
  return Report.table({
    title: "Summary statistics",
    name: "summary",
    caption: `Samples of each level and ${study.outcome.name}.`,
    columns,
    rows: levelsOf(values),
  });
}

function sampleSummary(predictor, values, samples) {
  const { name, classes } = study.outcome;
  if (isIndicator(predictor)) {
    if (classes.length) return levelCounts(predictor, values, samples);
    const outcomes = (level) =>
      samples.filter((_, i) => values[i] === level).map((sample) => sample.outcome);
    return summaryTable(
      `Of ${name}, in the samples of each level.`,
      predictor.variable,
      levelsOf(values).map((level) => [level, outcomes(level)]),
    );
  }
  const where = (test) => values.filter((_, i) => test(samples[i].outcome));
  const middle = classes.length || medianOf(samples.map((sample) => sample.outcome));
  const groups = classes.length
    ? classes.map((label) => [label, where((outcome) => outcome === label)])
    : [
        [`${name} ≤ ${format.number(middle)}`, where((outcome) => outcome <= middle)],
        [`${name} > ${format.number(middle)}`, where((outcome) => outcome > middle)],
      ];
  const percent = tableOf(predictor)?.transform === "relative";
  const scaled = ([group, own]) => [group, percent ? own.map((value) => 100 * value) : own];
  return summaryTable(
    `Of ${valueName(predictor)}${percent ? ", in percent" : ""}.`,
    "Samples",
    [["All", values], ...groups].map(scaled),
  );
}

function relatives(result, features) {
  const links = (predictors) =>
    predictors.map((predictor, i) => [i > 0 && " · ", featureLink(predictor, result.model)]);
  const group =
    result.correlated_group == null
      ? []
      : features.results
          .filter(
            (other) =>
              other.model === result.model &&
              other.correlated_group === result.correlated_group &&
              other !== result,
          )
          .sort(byRank)
          .map((other) => other.predictor);
  const { name } = modelNamed(result.model);
  const more = group.length - MAX_NAMED_CORRELATES;
  return Report.card(
    {
      title: "Correlated group",
      caption: group.length
        ? `In the ${name} model these are linked to this feature by strong correlations, so the data can hardly tell them apart. Read them as one finding.`
        : `No other feature is strongly correlated with this one in the ${name} model.`,
    },
    group.length > 0 &&
      h(
        "div",
        {},
        links(group.slice(0, MAX_NAMED_CORRELATES)),
        more > 0 && ` and ${more} more (group ${result.correlated_group} in the model's download)`,
      ),
    result.partner != null &&
      isKept(result) &&
      h(
        "div",
        {},
        "Its evidence comes from an interaction with ",
        links([features.byKey.get(result.partner)]),
        ".",
      ),
  );
}

async function featureInModel(result, features, resultsTable) {
  const { predictor } = result;
  const [data, trajectories, sampling] = await Promise.all(
    [`model-${result.model}`, "trajectories", "samples"].map(Report.load),
  );
  const explained = data.explained[result.key];
  const values = trajectories[result.key];
  const model = modelNamed(result.model);
  return [
    !explained &&
      Report.notice(
        `The ${model.name} model keeps plots only for the features that it accepted or ranked highest.`,
        "info",
      ),
    (explained || values) &&
      h(
        "div",
        { class: "columns" },
        explained && dependenceFigure(result, data, features.byKey),
        values && samplesFigure(predictor, values, sampling),
      ),
    resultsTable,
    values
      ? sampleSummary(predictor, values, sampling.samples)
      : explained &&
        summaryTable(`Of the ${model.rows}s drawn above.`, "Feature", [
          [predictor.label, explained.values],
        ]),
    relatives(result, features),
  ];
}

async function openFeature(key, modelId) {
  const features = await allFeatures();
  const predictor = features.byKey.get(key);
  const results = Object.values(predictor.results);
  const best = [...results].sort((a, b) => isKept(b) - isKept(a) || byRank(a, b))[0];
  const chosen = predictor.results[modelId] ?? best;
  const absent = study.fitted
    .filter(({ model }) => !predictor.results[model])
    .map((model) => model.name);
  const resultsTable = Report.table({
    title: "Result in each model",
    name: `results-${predictor.label}`,
    caption: absent.length > 0 && `Not offered to ${format.list(absent)}.`,
    columns: resultColumns(["model", "rank", ...findingColumns()]),
    rows: results,
  });
  const details = h("div", { class: "stack" });
  const show = (result) =>
    Report.render(details, () => featureInModel(result, features, resultsTable));
  const options = results.map((result) => [
    result,
    `${MODELS[result.model].name}: ${DECISIONS[result.decision].text}, rank ${result.rank}`,
  ]);
  show(chosen);
  Report.openPanel(predictor.label, () => [
    identityCard(predictor),
    options.length > 1 && Report.select("Model", options, show, chosen),
    details,
  ]);
}
