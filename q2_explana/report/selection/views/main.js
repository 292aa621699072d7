// Puts the tabs together.
"use strict";

Report.page(async () => {
  openStudy(await Report.load("main"));
  const samples = format.plural(study.n_samples, "sample");
  return {
    kicker: "q2-explana · feature selection",
    title: `Features related to ${study.outcome.name}`,
    subtitle: `${samples}${study.repeated ? ` from ${format.plural(study.n_subjects, "subject")}` : ""} · ${study.settings.method.method} method · exploratory: associations, not causes`,
    tabs: [
      { id: "overview", label: "Overview", draw: overviewTab },
      ...study.models.map((model) => ({
        id: model.model,
        label: model.name,
        badge: model.ran ? format.count(model.n_accepted) : "not run",
        draw: () => modelTab(model),
      })),
      study.has_changes && { id: "changes", label: "Ordered changes", draw: changesTab },
      { id: "data", label: "Data", draw: dataTab },
      { id: "methods", label: "Methods", draw: methodsTab },
    ].filter(Boolean),
  };
});
