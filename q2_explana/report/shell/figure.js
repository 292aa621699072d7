// Report.figure({title, caption, name, spec, tip, onPick, tools, minWidth, canvas}): a card
// with a Vega-Lite figure, which downloads as name.svg and name.png.
//
//   spec(width)   the specification. Single and layered views are fitted to the width;
//                 give them a height in pixels, not a step
//   tip(datum)    [heading, [name, value], ...] to show under the pointer, or nothing
//   onPick(datum) called on a click on a mark with cursor "pointer"; such text marks
//                 also take the keyboard's focus
//   minWidth      below this the figure scrolls sideways
//   canvas        draw on a canvas, for thousands of points
// The card's redraw() asks for the specification again.
//
// Users' text belongs in data values and in axis or legend titles. Never put it in a
// field name or an expression, which Vega would parse.
"use strict";

(() => {
  const { h, fill, palette } = Report;
  const FONT = "Helvetica, Arial, sans-serif";
  const MAX_CANVAS_SIDE = 16_000;
  const guide = {
    labelFontSize: 11,
    labelColor: palette.soft,
    titleFontSize: 12,
    titleFontWeight: "normal",
    titleColor: palette.ink,
  };
  const config = {
    font: FONT,
    aria: false,
    background: "white",
    view: { stroke: null },
    axis: {
      ...guide,
      gridColor: palette.faint,
      domainColor: palette.muted,
      tickColor: palette.muted,
      titlePadding: 8,
      labelLimit: 240,
    },
    axisQuantitative: { tickCount: 6 },
    legend: {
      ...guide,
      orient: "top",
      titleLimit: 320,
      labelLimit: 200,
      gradientThickness: 9,
      gradientLength: 140,
      offset: 10,
      symbolOpacity: 1,
      gradientOpacity: 1,
    },
    text: { fontSize: 12, color: palette.ink },
    mark: { color: palette.accent },
    range: {
      category: palette.categories,
      ramp: palette.sequential,
      heatmap: palette.sequential,
      diverging: palette.diverging,
    },
  };

  const tooltip = h("div", { class: "hover-note", hidden: true });

  function showTip(holder, event, lines) {
    tooltip.hidden = !lines;
    if (!lines) return;
    holder.append(fill(tooltip, h("strong", {}, lines[0]), Report.facts(lines.slice(1))));
    const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
    const below = event.clientY + 14 + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${Math.max(4, left)}px`;
    tooltip.style.top = `${below ? event.clientY + 14 : event.clientY - tooltip.offsetHeight - 10}px`;
  }

  function offerToKeyboard(holder, onPick) {
    for (const text of holder.querySelectorAll("text")) {
      const item = text.__data__;
      if (item?.cursor !== "pointer") continue;
      text.setAttribute("tabindex", 0);
      text.setAttribute("role", "button");
      text.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        onPick(item.datum);
      });
    }
  }

  // The width in pixels of a figure's text, to make room for labels.
  const ruler = document.createElement("canvas").getContext("2d");
  Report.textWidth = (text, size = 12) => {
    ruler.font = `${size}px ${FONT}`;
    return ruler.measureText(text).width;
  };

  Report.figure = ({
    title,
    caption,
    name,
    spec,
    tip,
    onPick,
    tools,
    minWidth = 260,
    canvas = false,
  }) => {
    const holder = h("div", {
      class: "plot scroller",
      role: "figure",
      "aria-label": title,
      "aria-busy": "true",
    });
    let view;
    let drawnWidth;

    async function draw() {
      drawnWidth = holder.clientWidth;
      holder.setAttribute("aria-busy", "true");
      const width = Math.max(drawnWidth, minWidth);
      const given = spec(width);
      // Vega warns of the infinite extent of a layer with no data.
      if (given.layer)
        given.layer = given.layer.filter((layer) => layer.data?.values?.length !== 0);
      const fitted =
        given.mark || given.layer
          ? { width, autosize: { type: "fit-x", contains: "padding" } }
          : {};
      const options = {
        mode: "vega-lite",
        config,
        renderer: canvas ? "canvas" : "svg",
        actions: false,
        tooltip: false,
        defaultStyle: false,
      };
      view?.finalize();
      ({ view } = await vegaEmbed(holder, { ...fitted, ...given }, options));
      view.addEventListener("pointermove", (event, item) =>
        showTip(holder, event, item?.datum && item.mark.role === "mark" && tip?.(item.datum)),
      );
      view.addEventListener("click", (_, item) => item?.cursor === "pointer" && onPick(item.datum));
      offerToKeyboard(holder, onPick);
      holder.removeAttribute("aria-busy");
    }

    async function savePng() {
      const { width, height } = holder.firstElementChild.getBoundingClientRect();
      const image = await view.toCanvas(Math.min(4, MAX_CANVAS_SIDE / Math.max(width, height)));
      image.toBlob((blob) => Report.download(`${name}.png`, blob, "image/png"));
    }

    const saveSvg = async () => Report.download(`${name}.svg`, await view.toSVG(), "image/svg+xml");
    holder.addEventListener("pointerleave", () => showTip(holder));
    // Drawing waits until the figure is on the page, and follows the window's width.
    new ResizeObserver(() =>
      requestAnimationFrame(() => {
        if (holder.clientWidth && holder.clientWidth !== drawnWidth) draw();
      }),
    ).observe(holder);

    const downloads = [
      Report.button("SVG", saveSvg, `Download ${title} as SVG`),
      Report.button("PNG", savePng, `Download ${title} as PNG`),
    ];
    return Object.assign(Report.card({ title, caption, tools: [tools, downloads] }, holder), {
      redraw: draw,
    });
  };
})();
