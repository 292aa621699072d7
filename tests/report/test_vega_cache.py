from q2_explana.report.vega import vega_script


def test_a_damaged_copy_is_rebuilt_and_a_sound_one_kept(monkeypatch, tmp_path):
    expected = vega_script()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    vega_script()
    (copy,) = tmp_path.glob("*/*")
    copy.write_bytes(copy.read_bytes()[:5000])
    assert vega_script() == expected
    rebuilt = copy.stat().st_ino
    assert vega_script() == expected
    assert copy.stat().st_ino == rebuilt


def test_no_place_for_a_copy_is_no_error(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert b"vegaEmbed" in vega_script()
