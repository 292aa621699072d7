// What the whole report knows about the analysis, and the words that it uses for it.
"use strict";

const PROFILES = {
  taxa: { title: "Taxa", one: "taxon", many: "taxa", other: "functions", colour: "#0b8468" },
  functions: {
    title: "Functions",
    one: "function",
    many: "functions",
    other: "taxa",
    colour: "#7a52a8",
  },
};

// The level at which q-values are counted.
const FDR = 0.05;

const TIERS = {
  robust: { text: "robust", tone: "good", colour: "#0f5e73" },
  confident: { text: "confident", tone: "near", colour: "#4fb0c6" },
  candidate: { text: "candidate", tone: "none", colour: "#9aa4af" },
  "": { text: "not kept", tone: "none", colour: "#d9dde2" },
};

const FUNCTION_CLASSES = {
  Ubiquitous: { colour: "#7a52a8", shape: "square", meaning: "among the most widespread" },
  "In-between": { colour: "#5b6470", shape: "circle", meaning: "neither widespread nor rare" },
  Specific: { colour: "#0b8468", shape: "triangle-up", meaning: "among the least widespread" },
  Cumulative: { colour: "#c4510a", shape: "diamond", meaning: "carried by no robust taxon" },
};

// Adds the data file "main" to `study`, before anything is drawn.
function openCohort(main) {
  const features = main.features.map(withRatio);
  const profiles = main.profiles.map((row) => ({
    ...PROFILES[row.profile],
    ...row,
    signal: row.verdict === "signal",
    kept: features.filter((feature) => feature.profile === row.profile),
  }));
  const repeated = main.n_subjects < main.n_samples;
  const { settings, outcome } = main.info;
  Object.assign(study, main, {
    features,
    profiles,
    repeated,
    settings,
    outcome,
    classes: outcome.classes,
    unseen: repeated ? "unseen subjects" : "unseen samples",
  });
}

// JSON cannot carry the infinite ratio of a feature that one class lacks.
function withRatio(feature) {
  const lacking =
    feature.ratio == null &&
    feature.higher_in &&
    Object.keys(feature).some((name) => name.startsWith("mean_") && feature[name] === 0);
  return lacking ? Object.assign(feature, { ratio: Infinity }) : feature;
}

// Every feature, at the position of its key.
const everyRow = async () => [
  ...study.features,
  ...(await Report.load("unselected")).map(withRatio),
];

const profileNamed = (name) => study.profiles.find((profile) => profile.profile === name);
const isBeyondChance = (feature) => feature.q_value != null && feature.q_value <= FDR;
const isRobust = (feature) => feature.tier === "robust";
const counted = (n, profile, adjective = "") =>
  format.plural(n, `${adjective} ${profile.one}`.trim(), `${adjective} ${profile.many}`.trim());
const afterSelections = (n) =>
  n ? `after ${format.plural(n, "selection")}` : "before any selection";
const ratioText = (ratio) =>
  ratio === Infinity
    ? "∞"
    : ratio == null
      ? "–"
      : `${ratio < 10 ? format.fixed(ratio, ratio < 2 ? 2 : 1) : format.number(ratio)}×`;
const finePercent = (share) =>
  share == null ? "–" : `${Number((100 * share).toPrecision(share < 0.1 ? 2 : 3))}%`;
const hasLinks = () => study.info.annotation != null;

// The best tier that a profile has members of, and those members.
function shortlistOf(profile) {
  const { tier } = profile.kept[0];
  return { tier, members: profile.kept.filter((feature) => feature.tier === tier) };
}

// What class means and plotted values are. Taxa are shares unless nothing was normalized.
function amountOf(profile) {
  const raw = study.settings.normalization === "none";
  if (profile === "taxa" && !raw)
    return { name: "relative abundance", percent: true, show: finePercent, ticks: "~%" };
  const name =
    profile === "taxa"
      ? "abundance"
      : study.info.function_source === "function counts"
        ? "score"
        : "value";
  return { name, show: format.number, ticks: "~g" };
}

const classColour = (name) => classScale().range[study.classes.indexOf(name)] ?? palette.muted;
const classScale = () => ({
  domain: study.classes,
  range: study.classes.map((_, i) => palette.categories[i % palette.categories.length]),
});
const byClass = (field, title) => ({
  ...colourBy(field, title, study.classes),
  scale: classScale(),
});

function byProfile(field = "title") {
  const scale = {
    domain: study.profiles.map((profile) => profile.title),
    range: study.profiles.map((profile) => profile.colour),
  };
  return {
    field,
    type: "nominal",
    scale,
    legend: study.profiles.length > 1 ? { title: null } : null,
  };
}
