// The first screen: the answer in words, each profile at a glance, and the shortlists.
"use strict";

const SHORTLIST_LENGTH = 25;

function answerSentence() {
  const { profiles, outcome } = study;
  const found = profiles.filter((profile) => profile.signal);
  const everything = format.list(profiles.map((profile) => counted(profile.n_features, profile)));
  if (!found.length) {
    return [
      h("strong", {}, `No signal of ${outcome.name} was found`),
      ` in ${everything}: they do not clearly predict it better than they predict shuffled labels. Nothing is called robust.`,
    ];
  }
  const related = `${format.list(found.map((profile) => profile.many))} are related to ${outcome.name}`;
  const [first, second] = found;
  const skill =
    `In ${study.unseen}, ${first.many} tell the classes apart with an AUC of ${format.fixed(first.test_auc)}` +
    `${second ? ` and ${second.many} with ${format.fixed(second.test_auc)}` : ""} (chance is 0.5).`;
  const silent = profiles.find((profile) => !profile.signal);
  return [
    h("strong", {}, `The ${related}.`),
    " ",
    shortlistSentence(found),
    " ",
    skill,
    silent ? ` The ${silent.many} show no signal.` : second && ` ${comparisonSentence()}`,
  ];
}

// Runs share samples, so they also agree on chance. The q-values say how much is more than that.
function shortlistSentence(found) {
  const robust = found.filter((profile) => profile.n_robust);
  if (!robust.length) return "None is robust: the runs agree on no single one.";
  const { n_runs: runs } = study.settings;
  const tally = (profiles, size) =>
    format.list(profiles.map((profile) => counted(size(profile), profile)));
  const total = robust.reduce((sum, profile) => sum + profile.n_robust, 0);
  const kept = `${runs > 1 ? `All ${runs} runs` : "A single run"} kept ${tally(robust, (profile) => profile.n_robust)} (“robust”)`;
  const sure = robust.filter(nSure);
  const n = sure.reduce((sum, profile) => sum + nSure(profile), 0);
  const beyond = `${n > 1 ? "stand" : "stands"} out from chance (q ≤ ${FDR})`;
  if (!n) return `${kept}, but none of them ${beyond}: treat them as leads.`;
  if (n === total) return `${kept}, and ${n > 1 ? "all" : "it"} ${beyond}.`;
  return [
    `${kept}. Of these, `,
    h("strong", {}, `${tally(sure, nSure)} ${beyond}`),
    "; treat the rest as leads.",
  ];
}

const nSure = (profile) => profile.kept.filter(isRobust).filter(isBeyondChance).length;

function comparisonSentence() {
  const { corrected_p_value: p, difference } = study.info.comparison;
  if (p == null) return "One run cannot show which predicts better.";
  return p > 0.05
    ? "Neither is clearly the better."
    : `${difference > 0 ? "Taxa" : "Functions"} predict clearly better.`;
}

function profileTile(profile) {
  const verdict = Report.pill(
    `${profile.verdict}, p = ${format.p(profile.p_value)}`,
    profile.signal ? "good" : "weak",
  );
  const candidates = format.plural(profile.n_candidate, "candidate");
  const rest = [
    profile.n_robust > 0 && h("div", {}, `${format.count(nSure(profile))} of them with q ≤ ${FDR}`),
    h(
      "div",
      {},
      profile.signal
        ? `also ${format.count(profile.n_confident)} confident, ${candidates}`
        : `${candidates}, perhaps by chance`,
    ),
  ];
  return h(
    "div",
    { class: "sheet tile profile" },
    h(
      "div",
      { class: "sheet-head" },
      h(
        "h2",
        {},
        Report.link(profile.title, () => Report.showTab(profile.profile)),
      ),
      h("span", { title: "From the shuffled-label test" }, verdict),
    ),
    h(
      "div",
      { class: "stats" },
      tileStat(
        [
          format.count(profile.n_robust),
          h("small", {}, ` robust of ${format.count(profile.n_features)}`),
        ],
        rest,
      ),
      tileStat(
        [h("small", {}, "Test AUC "), format.fixed(profile.test_auc)],
        profile.test_auc_low != null &&
          h("div", {}, `95% CI ${interval(profile.test_auc_low, profile.test_auc_high)}`),
        h("div", {}, `${format.fixed(profile.test_auc_all)} with all ${profile.many}`),
      ),
    ),
    scoreGauge({
      metric: "auc",
      score: profile.test_auc,
      score_low: profile.test_auc_low,
      score_high: profile.test_auc_high,
    }),
  );
}

function shortlistFigure(profile) {
  const { tier, members } = shortlistOf(profile);
  const shown = members.slice(0, SHORTLIST_LENGTH);
  const rows = shown.map((feature) => ({
    key: feature.key,
    label: feature.label,
    value: feature.importance,
    note: ratioText(feature.ratio),
    higher_in: feature.higher_in,
    pale: !isBeyondChance(feature),
  }));
  return Report.figure({
    title: `${capitalised(tier)} ${profile.many}`,
    name: `${tier}-${profile.many}`,
    caption: [
      tier !== "robust" && `No ${profile.one} was kept in every run. `,
      members.length > shown.length && [
        `The first ${shown.length} of `,
        Report.link(format.count(members.length), () => Report.showTab(profile.profile)),
        ". ",
      ],
      rows.some((row) => row.pale) && `Pale bars have q > ${FDR}, and may be chance. `,
      "The number beside a bar is the highest class mean over the lowest. Click a name for details.",
      members.every((feature) => !feature.name) &&
        profile.profile === "functions" &&
        " To show names for these IDs, give --i-function-names to sparta-report.",
    ],
    spec: (width) =>
      labelledBars(rows, width, {
        title: "Share of importance",
        ticks: "~%",
        colour: byClass("higher_in", "Higher in"),
      }),
    tip: ({ key }) => featureTip(study.features[key]),
    onPick: ({ key }) => openDetails(key),
  });
}

function howToRead() {
  const { n_runs: runs, n_shuffles: shuffles } = study.settings;
  const held = study.repeated ? "subjects" : "samples";
  return Report.card(
    { title: "How to read this" },
    h(
      "div",
      { class: "terms" },
      Report.facts([
        [
          "Run",
          `Sets some ${held} aside for testing, ranks the features on the rest with random forests, and keeps the top of the list.`,
        ],
        [
          "Robust, confident, candidate",
          `Kept in ${runs > 1 ? `all ${runs} runs` : "every run"}, in three quarters or more, or in at least one. Runs share most ${held}, so they also agree on some chance differences.`,
        ],
        [
          "q-value",
          `The error rate: of the features with q ≤ ${FDR}, about ${format.percent(FDR)} at most are expected to be chance. A larger q-value does not rule a feature out, as similar features share their importance.`,
        ],
        [
          "Signal",
          `Even noise yields a list. So the real labels must beat ${format.count(shuffles)} shuffles of them before anything is called robust.`,
        ],
        [
          "AUC",
          "The chance that a sample of a class scores higher for that class than a sample of another. 0.5 is a coin toss and 1 is perfect.",
        ],
      ]),
    ),
  );
}

function answerTab() {
  const found = study.profiles.filter((profile) => profile.signal);
  return [
    h("p", { class: "lead" }, answerSentence()),
    warningsNotice(study.info.warnings),
    h("div", { class: "columns" }, study.profiles.map(profileTile)),
    found.length > 0
      ? h("div", { class: "columns" }, found.map(shortlistFigure))
      : Report.notice(
          "Finding nothing is a valid result, though it does not show that nothing is there: a weak difference needs more subjects.",
          "info",
        ),
    howToRead(),
  ];
}
