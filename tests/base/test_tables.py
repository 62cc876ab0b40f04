from hexzero.base.tables import table


def test_cells_stay_text_and_whole_in_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    name = "[bold]runs[/oops] :smile: " + "long " * 100 + "name"
    assert table([["player", "Elo", ""], [name, 7, "note"], ["日本", -120, ""]], (0, 2)).split(
        "\n"
    ) == [
        f"{'player':{len(name)}}   Elo",
        f"{name}     7  note",
        f"{'日本':{len(name) - 2}}  -120",  # each of those takes two columns
    ]
