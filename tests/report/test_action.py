import pandas as pd
import qiime2
import qiime2.sdk

from tests.report import studies


def test_taxonomy_names_the_features_in_the_qzv(
    open_report, selection_report, tmp_path
):
    selection, _ = selection_report(studies.several_classes)
    best = selection.features["id"][0]
    lineage = "d__Bacteria; f__Lachnospiraceae; g__Blautia"
    taxonomy = pd.Series([lineage], pd.Index([best], name="Feature ID"), name="Taxon")
    action = qiime2.sdk.PluginManager().plugins["explana"].actions["report"]
    (visualization,) = action(
        qiime2.Artifact.import_data("FeatureSelection", selection),
        qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy),
    )
    visualization.export_data(str(tmp_path / "report"))

    report = open_report(tmp_path / "report", served=True)
    report.card("Accepted features").get_by_text(f"Blautia ({best})").press("Enter")
    panel = report.page.locator("dialog .identity")
    assert "Bacteria › Lachnospiraceae › Blautia" in panel.inner_text()
    assert panel.locator("a").first.get_attribute("href").endswith("?term=(Blautia)")
