"""The one progress display, in each place where it can appear."""

import pytest

from linkmix.api.progress import ProgressDisplay


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def shown(seconds):
        display = ProgressDisplay(lambda: now)
        for now in range(seconds):
            if display.due:
                display.show(f"[/bold] {now}", now / seconds)
        display.close()
        out, err = capsys.readouterr()
        assert not out
        return err

    return shown


def test_a_log_gets_ever_fewer_lines(shown):
    assert shown(1) == ""
    assert shown(10).splitlines() == ["[/bold] 1 (10%)", "[/bold] 3 (30%)", "[/bold] 9 (90%)"]


def test_a_terminal_shows_a_users_text_as_text(shown, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "[/bold] 2" in shown(4)


def test_a_notebook_needs_no_widgets(shown, monkeypatch):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    assert shown(3).split("\r") == ["", "[/bold] 1 (33%)", "[/bold] 2 (67%)", " " * 15]
