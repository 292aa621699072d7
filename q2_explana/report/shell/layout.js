// The parts of a page: heading, tabs, cards, notices, controls and the side panel.
// Other classes in the style sheets: lead, hint, columns (cards side by side), tiles.
"use strict";

(() => {
  const { h, fill } = Report;
  let nextId = 0;

  // Fill an element with what draw() returns or promises. It is busy until then.
  Report.render = async (element, draw) => {
    const turn = (element.turn = Symbol());
    element.setAttribute("aria-busy", "true");
    try {
      const content = await draw();
      if (element.turn === turn) fill(element, content);
    } catch (error) {
      fill(element, Report.notice(`This part could not be drawn. ${error.message}`));
      throw error;
    } finally {
      if (element.turn === turn) element.removeAttribute("aria-busy");
    }
  };

  // Start the report. describe() returns or promises {kicker, title, subtitle, tabs}.
  Report.page = (describe) =>
    Report.render(document.getElementById("report"), async () => {
      const { kicker, title, subtitle, tabs } = await describe();
      const heading = h(
        "header",
        { class: "masthead" },
        h("p", { class: "kicker" }, kicker),
        h("h1", {}, title),
        h("p", { class: "hint" }, subtitle),
      );
      return [heading, tabSet(tabs)];
    });

  // Tabs are [{id, label, badge, draw}]. Each is drawn when it is first shown.
  function tabSet(tabs) {
    const panels = tabs.map(({ id }) =>
      h("section", { role: "tabpanel", id: `panel-${id}`, "aria-labelledby": `tab-${id}` }),
    );
    const buttons = tabs.map(({ id, label, badge }, i) =>
      h(
        "button",
        { role: "tab", id: `tab-${id}`, "aria-controls": `panel-${id}`, onclick: () => show(i) },
        label,
        badge != null && h("span", { class: "tally" }, badge),
      ),
    );

    function show(chosen) {
      buttons.forEach((button, i) => {
        button.setAttribute("aria-selected", i === chosen);
        button.tabIndex = i === chosen ? 0 : -1;
        panels[i].hidden = i !== chosen;
      });
      if (!panels[chosen].turn) Report.render(panels[chosen], tabs[chosen].draw);
    }

    function onkeydown(event) {
      const at = buttons.indexOf(event.target);
      const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      Report.showTab(tabs.at(to % tabs.length).id);
    }

    Report.showTab = (id) => {
      const chosen = tabs.findIndex((tab) => tab.id === id);
      show(chosen);
      buttons[chosen].focus();
    };
    show(0);
    return [h("div", { role: "tablist", "aria-label": "Sections", onkeydown }, buttons), panels];
  }

  // {title, caption, tools} and the content. Tables and figures make their own card.
  Report.card = ({ title, caption, tools }, ...content) =>
    h(
      "section",
      { class: "sheet", "aria-label": title },
      h("div", { class: "sheet-head" }, h("h2", {}, title), h("div", { class: "tools" }, tools)),
      caption && h("p", { class: "hint" }, caption),
      content,
    );

  // kind is "warning" or "info".
  Report.notice = (content, kind = "warning") =>
    h("div", { class: `notice ${kind}`, role: "note" }, content);

  // tone is "good", "weak", "none", "positive", "negative" or "mixed".
  Report.pill = (text, tone) => h("span", { class: `pill ${tone}` }, text);

  // [[name, value], ...] as a definition list, without the missing values.
  Report.facts = (pairs) =>
    h(
      "dl",
      { class: "facts" },
      pairs
        .filter((pair) => pair && pair[1] != null && pair[1] !== "")
        .map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    );

  Report.button = (text, onclick, label) =>
    h("button", { class: "tool", "aria-label": label, onclick }, text);

  Report.link = (text, onclick, title) => h("button", { class: "link", title, onclick }, text);

  // A labelled menu of [[value, text], ...]; onChange gets the value.
  Report.select = (label, options, onChange, chosen = options[0][0]) => {
    const id = `select-${nextId++}`;
    const onchange = (event) => onChange(options[event.target.selectedIndex][0]);
    return h(
      "span",
      { class: "menu" },
      h("label", { for: id }, label),
      h(
        "select",
        { id, onchange },
        options.map(([value, text]) => h("option", { selected: value === chosen }, text)),
      ),
    );
  };

  // A card of paragraphs and numbered references, with a button that copies them.
  Report.methodsText = ({ title, caption, paragraphs, references }) => {
    const text = h(
      "div",
      { class: "prose" },
      paragraphs.map((paragraph) => h("p", {}, paragraph)),
      h("h3", {}, "References"),
      h(
        "ul",
        {},
        references.map((reference) => h("li", {}, reference)),
      ),
    );
    const plain = [...paragraphs, "References", ...references].join("\n\n");
    const copy = Report.button("Copy", () => {
      // The clipboard API is refused inside QIIME 2 View's frame.
      getSelection().selectAllChildren(text);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    });
    const save = Report.button(
      "TXT",
      () => Report.download("methods.txt", `${plain}\n`, "text/plain"),
      "Download as text",
    );
    return Report.card({ title, caption, tools: [copy, save] }, text);
  };

  // Show details in a panel over the page. Escape closes it and gives the focus back.
  Report.openPanel = (title, draw) => {
    let panel = document.querySelector("dialog.side-panel");
    if (!panel) {
      const onclick = (event) => event.target === panel && panel.close();
      panel = h("dialog", { class: "side-panel", "aria-labelledby": "side-title", onclick });
      document.getElementById("report").append(panel);
    }
    const body = h("div", { class: "side-body" });
    const close = Report.button("Close", () => panel.close());
    fill(panel, h("header", {}, h("h1", { id: "side-title" }, title), close), body);
    if (!panel.open) panel.showModal();
    close.focus();
    Report.render(body, draw);
  };
})();
