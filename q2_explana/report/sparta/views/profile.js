// The tab of one profile: every feature, how the runs agree, and the linear test.
"use strict";

const byTier = (tiers) => ({
  field: "tier",
  type: "nominal",
  scale: {
    domain: tiers.map((tier) => TIERS[tier].text),
    range: tiers.map((tier) => TIERS[tier].colour),
  },
  legend: { title: null, symbolType: "circle" },
});
const tiersAmong = (features) =>
  Object.keys(TIERS).filter((tier) => features.some((feature) => feature.tier === tier));

function agreementFigure(profile) {
  const values = [...groupBy(profile.kept, (feature) => feature.runs_selected)].map(
    ([runs, alike]) => ({ runs, count: alike.length, tier: TIERS[alike[0].tier].text }),
  );
  const domain = Array.from({ length: study.settings.n_runs }, (_, i) => i + 1);
  const x = {
    field: "runs",
    type: "ordinal",
    scale: { domain },
    axis: { title: "Runs that kept it", labelAngle: 0, labelOverlap: true },
  };
  const y = numberAxis("count", profile.title, { zero: true }, { tickMinStep: 1 });
  return Report.figure({
    title: "How far the runs agree",
    name: `${profile.many}-agreement`,
    caption: `Each run sets aside different ${study.repeated ? "subjects" : "samples"}, so ${profile.many} that few runs keep depend on who was sampled.`,
    spec: () => ({
      height: 260,
      data: { values },
      layer: [
        {
          mark: { type: "bar", cornerRadiusEnd: 2 },
          encoding: { x, y, color: byTier(tiersAmong(profile.kept)) },
        },
        ...(domain.length <= 20
          ? [
              {
                mark: { type: "text", dy: -7, fontSize: 11 },
                encoding: { x, y, text: { field: "count" } },
              },
            ]
          : []),
      ],
    }),
    tip: ({ runs, count }) => [counted(count, profile), ["Kept in", format.plural(runs, "run")]],
  });
}

function linearFigure(profile) {
  const tested = profile.kept.filter((feature) => feature.linear_q_value != null);
  const { tier, members } = shortlistOf(profile);
  const agreed = members.filter(
    (feature) => feature.linear_q_value != null && feature.linear_q_value <= FDR,
  ).length;
  const evidence = (q) => -Math.log10(Math.max(q, 1e-300));
  const values = tested
    .map((feature) => ({
      key: feature.key,
      x: evidence(feature.linear_q_value),
      y: feature.importance,
      tier: TIERS[feature.tier].text,
    }))
    .reverse();
  const x = numberAxis("x", "Linear test, −log₁₀ q", { zero: true, nice: false, padding: 10 });
  const y = numberAxis(
    "y",
    "Share of importance",
    { zero: true, nice: false, padding: 8 },
    { format: "~%" },
  );
  return (
    tested.length > 0 &&
    Report.figure({
      title: "Forests against a linear test",
      name: `${profile.many}-linear-test`,
      caption:
        `A linear test passes ${counted(profile.n_linear, profile)} at q ≤ ${FDR}, right of the dashed line` +
        `${profile.n_linear ? `, among them ${agreed} of the ${counted(members.length, profile, tier)}` : ""}. Forests can also see differences that are not shifts of the mean.`,
      spec: () => ({
        height: 260,
        layer: [
          {
            data: { values: [{ x: evidence(FDR) }] },
            mark: { type: "rule", color: palette.soft, strokeDash: [4, 3] },
            encoding: { x },
          },
          {
            data: { values },
            mark: { type: "circle", size: 42, opacity: 0.75, cursor: "pointer" },
            encoding: { x, y, color: byTier(tiersAmong(tested)) },
          },
        ],
      }),
      tip: ({ key }) =>
        key != null && [
          ...featureTip(study.features[key]),
          ["Linear q", format.p(study.features[key].linear_q_value)],
        ],
      onPick: ({ key }) => openDetails(key),
      canvas: values.length > 3000,
    })
  );
}

async function profileTab(profile) {
  const rows = (await everyRow()).filter((feature) => feature.profile === profile.profile);
  const kept = `Of ${counted(profile.n_features, profile)}, ${format.count(profile.kept.length)} ${profile.kept.length === 1 ? "was" : "were"} kept by at least one run ${afterSelections(profile.iteration)}`;
  const shown = [
    "rank",
    "label",
    "tier",
    "runs_selected",
    "importance",
    "q_value",
    "higher_in",
    "ratio",
    "prevalence",
    "linear_q_value",
    "n_linked",
    profile.n_robust && "function_class",
  ];
  const only = (tier) => [
    `${capitalised(tier)} (${format.count(profile[`n_${tier}`])})`,
    (feature) => feature.tier === tier,
  ];
  return [
    h(
      "p",
      { class: "lead" },
      kept,
      profile.signal
        ? [", and ", h("strong", {}, `${format.count(profile.n_robust)} by every run`), "."]
        : ".",
    ),
    !profile.signal &&
      Report.notice(
        `The ${profile.many} show no signal. Some always come first by chance, so do not report these candidates as findings.`,
      ),
    Report.table({
      title: `All ${profile.many}`,
      name: profile.many,
      caption: [
        "Click a name for details, or a heading to sort. The download also has each class's mean.",
        rows.length < profile.n_features &&
          ` The weakest ${format.count(profile.n_features - rows.length)} are only in the exported selection.`,
      ],
      columns: featureColumns(profile.profile, shown),
      rows,
      filters: [
        [`All (${format.count(rows.length)})`, () => true],
        ...tiersAmong(profile.kept).map(only),
        [`q ≤ ${FDR} (${format.count(rows.filter(isBeyondChance).length)})`, isBeyondChance],
      ],
    }),
    h("div", { class: "columns" }, agreementFigure(profile), linearFigure(profile)),
  ];
}
