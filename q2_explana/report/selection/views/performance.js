// How well a model predicts subjects that its trees never saw.
"use strict";

function predictionFigure(model, { points }) {
  const values = points.map((point) => ({ ...point, x: point.observed, y: point.predicted }));
  const [low, high] = extent(values.map((point) => point.x));
  return Report.figure({
    title: "Observed against predicted",
    name: `${model.model}-predictions`,
    caption: [
      `Each ${model.rows} is predicted by trees that never saw ${study.repeated ? "its subject" : "it"}, from all the features. A perfect model would follow the dashed line.`,
      points.length < model.n_rows &&
        ` ${format.count(points.length)} of ${format.count(model.n_rows)} are drawn.`,
    ],
    spec: (width) => {
      const x = numberAxis("x", fitted(`Observed ${target(model)}`, width - 70), { padding: 6 });
      const y = numberAxis("y", "Predicted", { padding: 6 });
      const mark = {
        type: "circle",
        size: values.length > 600 ? 14 : 30,
        opacity: values.length > 600 ? 0.35 : 0.55,
      };
      return {
        height: 295,
        layer: [guideLine(low, high, x, y), { data: { values }, mark, encoding: { x, y } }],
      };
    },
    tip: (point) =>
      point.sample_id && [
        rowName(point),
        ["Subject", point.individual_id],
        ["Observed", format.number(point.x)],
        ["Predicted", format.number(point.y)],
      ],
  });
}

function confusionFigure(model, { confusion }) {
  const { classes } = model;
  const values = confusion.flatMap((counts, row) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    return counts.map((count, column) => ({
      observed: classes[row],
      predicted: classes[column],
      count,
      share: count / (total || 1),
    }));
  });
  const side = (field, title, axis) => ({
    field,
    type: "nominal",
    scale: { domain: classes, paddingInner: 0.04 },
    axis: { title, ticks: false, domain: false, labelPadding: 6, ...axis },
  });
  return Report.figure({
    title: "Confusion matrix",
    name: `${model.model}-confusion`,
    caption: `How the ${model.rows}s of each class were classified in ${study.unseen}. The diagonal is correct; the shade is the share of the row.`,
    spec: (width) => ({
      height: Math.max(285, 24 * classes.length),
      data: { values },
      encoding: {
        x: side(
          "predicted",
          "Predicted",
          classes.length > 4
            ? { labelAngle: -40, labelLimit: 110 }
            : { labelAngle: 0, labelLimit: (0.7 * width) / classes.length },
        ),
        y: side("observed", "Observed", { labelLimit: 0.25 * width }),
      },
      layer: [
        {
          mark: { type: "rect", cornerRadius: 3 },
          encoding: {
            color: {
              field: "share",
              type: "quantitative",
              scale: { domain: [0, 1], range: ["#f1f6f8", palette.accent] },
              legend: null,
            },
          },
        },
        {
          mark: "text",
          encoding: {
            text: { field: "count" },
            color: {
              condition: { test: "datum.share > 0.68", value: "white" },
              value: palette.ink,
            },
          },
        },
      ],
    }),
    tip: (cell) => [
      format.plural(cell.count, model.rows),
      ["Observed", cell.observed],
      ["Predicted", cell.predicted],
      ["Share of the row", format.percent(cell.share)],
    ],
  });
}

function performanceFigures(model, data) {
  if (model.score == null) return [];
  return model.classes.length
    ? [rocFigure(model, data), confusionFigure(model, data)]
    : [predictionFigure(model, data)];
}
