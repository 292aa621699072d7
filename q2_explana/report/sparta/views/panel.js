// The panel that opens on a click on any taxon or function.
"use strict";

const PARTNERS_DRAWN = 12;

// Where a function's code is defined, if it is of a kind that we know.
function definitionLink({ code }) {
  const [site, base] =
    [
      [/^GO:\d{7}$/, "QuickGO", "https://www.ebi.ac.uk/QuickGO/term/"],
      [/^\d(\.(n?\d+|-)){3}$/, "ENZYME", "https://enzyme.expasy.org/EC/"],
      [/^K\d{5}$/, "KEGG", "https://www.kegg.jp/entry/"],
    ]
      .find(([pattern]) => pattern.test(code))
      ?.slice(1) ?? [];
  return (
    site && [
      "Look it up in ",
      h("a", { href: base + code, target: "_blank", rel: "noopener noreferrer" }, site),
      ". ",
    ]
  );
}

function aboutCard(feature, rows) {
  const taxon = feature.profile === "taxa";
  const name = taxon ? lineageTrail(feature.name) : feature.name;
  const twins =
    feature.identical_group == null
      ? []
      : rows.filter(
          (other) => other.identical_group === feature.identical_group && other !== feature,
        );
  const { topic } = feature;
  return h(
    "div",
    { class: "sheet identity" },
    Report.facts([
      [taxon ? "Lineage" : "Name", name],
      ["ID", h("span", { class: "id" }, feature.feature)],
      feature.function_class && [
        "Class",
        `${feature.function_class}: ${FUNCTION_CLASSES[feature.function_class].meaning} ${feature.function_class === "Cumulative" ? "" : "of the robust functions"}`,
      ],
      twins.length > 0 && ["Same functions as", linkList(twins, 12)],
    ]),
    h("p", {}, definitionLink(feature), topic !== "" && pubMedSentence(topic)),
  );
}

function resultCard(feature) {
  const amount = amountOf(feature.profile);
  return Report.card(
    { title: "Result" },
    Report.facts([
      [
        "Tier",
        [
          tierPill(feature.tier),
          ` ${feature.runs_selected} of ${format.plural(study.settings.n_runs, "run")}`,
        ],
      ],
      ["Rank", feature.rank],
      feature.tier && ["Share of importance", finePercent(feature.importance)],
      ["q-value", format.p(feature.q_value)],
      ["Linear test's q-value", format.p(feature.linear_q_value)],
      ["Prevalence", format.percent(feature.prevalence)],
      feature.higher_in && [
        "Higher in",
        [classCell(feature.higher_in), `, ${ratioText(feature.ratio)}`],
      ],
      ...study.classes.map((name, code) => [
        `Mean in ${name}`,
        amount.show(feature[`mean_${code}`]),
      ]),
    ]),
    !profileNamed(feature.profile).signal &&
      h("p", { class: "hint" }, `The ${feature.profile} show no signal, so this may be chance.`),
  );
}

function samplesByClassFigure(feature, values, samples) {
  const amount = amountOf(feature.profile);
  const [low, high] = extent(values);
  // Abundances crowd near zero, so they get more room there.
  const rooted = low >= 0 && medianOf(values) < high / 8;
  const points = samples.map((sample, i) => ({
    ...sample,
    x: study.classes.indexOf(sample.outcome) + 0.55 * jitter(i),
    y: values[i],
  }));
  const means = study.classes.map((_, code) => ({
    x: code - 0.36,
    x2: code + 0.36,
    y: feature[`mean_${code}`],
  }));
  const ticks = rooted
    ? { values: [0, 0.04, 0.16, 0.45, 0.85].map((share) => Number((share * high).toPrecision(1))) }
    : {};
  const x = namesAxis("x", study.outcome.name, study.classes);
  const y = numberAxis(
    "y",
    `${capitalised(amount.name)}${rooted ? " (√ scale)" : ""}`,
    { type: rooted ? "sqrt" : "linear", nice: !rooted, padding: 6 },
    { format: amount.ticks, ...ticks },
  );
  return Report.figure({
    title: "In the samples",
    name: `samples-${feature.label}`,
    caption: "Each dot is a sample, with no model involved. Bars are class means.",
    spec: () => ({
      height: 290,
      params: [namesParameter("x", study.classes)],
      layer: [
        {
          data: { values: points },
          mark: { type: "circle", size: points.length > 400 ? 18 : 34, opacity: 0.65 },
          encoding: { x, y, color: { ...byClass("outcome"), legend: null } },
        },
        {
          data: { values: means },
          mark: { type: "rule", strokeWidth: 2, color: palette.ink },
          encoding: { x, x2: { field: "x2" }, y },
        },
      ],
    }),
    tip: (point) =>
      point.sample_id && [
        point.sample_id,
        study.repeated && ["Subject", point.individual_id],
        [study.outcome.name, point.outcome],
        [capitalised(amount.name), amount.show(point.y)],
      ],
    canvas: points.length > 3000,
  });
}

// A function's strongest taxa, or the functions of the shortlist that a taxon gives most to.
function partnersFigure(feature, links, rows) {
  const taxon = feature.profile === "taxa";
  const functions = profileNamed("functions");
  const { tier } = shortlistOf(functions);
  const own = links
    .filter((link) =>
      taxon
        ? link.taxon === feature.key && rows[link.function].tier === tier
        : link.function === feature.key,
    )
    .sort((a, b) => b.share - a.share);
  if (!own.length) return null;
  const bars = own.slice(0, PARTNERS_DRAWN).map((link) => {
    const partner = rows[taxon ? link.function : link.taxon];
    return {
      key: partner.key,
      label: partner.label,
      value: link.share,
      note: format.percent(link.share),
      tier: TIERS[partner.tier].text,
    };
  });
  const others = feature.n_linked - bars.length;
  if (!taxon && others > 0) {
    const value = Math.max(0, 1 - bars.reduce((sum, bar) => sum + bar.value, 0));
    bars.push({
      label: counted(others, PROFILES.taxa, "other"),
      value,
      note: format.percent(value),
      tier: "others",
    });
  }
  const colour = byTier(tiersAmong(bars.flatMap((bar) => rows[bar.key] ?? [])));
  colour.legend.values = [...colour.scale.domain];
  colour.scale.domain.push("others");
  colour.scale.range.push("#e6e9ed");
  return Report.figure({
    title: taxon ? `The ${tier} functions that it supplies` : "The taxa that supply it",
    name: `links-${feature.label}`,
    caption: taxon
      ? `It has ${counted(feature.n_linked, functions)}, of which ${format.count(feature.n_linked_robust)} ${feature.n_linked_robust === 1 ? "is" : "are"} robust.`
      : `${counted(feature.n_linked, PROFILES.taxa)} ${feature.n_linked === 1 ? "has" : "have"} it, of which ${format.count(feature.n_linked_robust)} ${feature.n_linked_robust === 1 ? "is" : "are"} robust.`,
    spec: (width) =>
      labelledBars(bars, width, { title: "Share of the function's score", ticks: "~%", colour }),
    tip: ({ key }) => key != null && featureTip(rows[key]),
    onPick: ({ key }) => openDetails(key),
  });
}

async function openDetails(key) {
  const feature = study.features[key] ?? (await everyRow())[key];
  Report.openPanel(feature.label, async () => {
    const [rows, abundances, samples, links] = await Promise.all([
      everyRow(),
      ...["abundances", "samples", "links"].map(Report.load),
    ]);
    const values = abundances[key];
    const { name: amount, percent } = amountOf(feature.profile);
    const inClass = (name) => [
      name,
      values
        .filter((_, i) => samples[i].outcome === name)
        .map((value) => (percent ? 100 * value : value)),
    ];
    const figures = [
      values && samplesByClassFigure(feature, values, samples),
      hasLinks() && partnersFigure(feature, links, rows),
    ].filter(Boolean);
    return [
      aboutCard(feature, rows),
      resultCard(feature),
      figures.length > 0 && h("div", { class: "columns" }, figures),
      values
        ? summaryTable(
            `${capitalised(amount)}${percent ? " (%)" : ""} in each class.`,
            study.outcome.name,
            study.classes.map(inClass),
          )
        : h(
            "p",
            { class: "hint" },
            `Values in single samples are stored only for the best-ranked ${feature.profile}.`,
          ),
    ];
  });
}
