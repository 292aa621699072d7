// The methods tab: text to paste, the user's notes, settings and versions.
"use strict";

async function methodsTab() {
  const { paragraphs, references, options } = await Report.load("methods");
  const { notes } = study.settings;
  const versions = Object.entries(study.info.versions).map(([software, version]) => ({ software, version }));
  return [
    Report.methodsText({ title: "Methods", caption: "Written from the settings of this run, ready to paste into a manuscript.", paragraphs, references }),
    notes !== "" && Report.card({ title: "Your notes" }, h("div", { class: "prose" }, h("p", {}, notes))),
    h("div", { class: "columns" },
      Report.table({ title: "Settings", name: "settings", columns: [textColumn("option", "Option"), textColumn("value", "Value")], rows: options, pageSize: 40 }),
      Report.table({ title: "Versions", name: "versions", columns: [textColumn("software", "Software"), textColumn("version", "Version")], rows: versions })),
  ];
}
