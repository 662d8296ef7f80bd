"""`--config` files."""

import pytest

from spotter import Settings
from spotter.cli.commands import COMMANDS, parser_for
from spotter.cli.config import parse
from spotter.errors import UsageError
from tests.store.samples import ROOT


@pytest.fixture
def parsed(tmp_path):
    def run(text, command="index", *flags, encoding="utf-8"):
        (tmp_path / "my.toml").write_text(text, encoding)
        return parse(command, ["library", "input", "--config", str(tmp_path / "my.toml"), *flags])

    return run


def test_tables_set_flags_settings_and_method_options(parsed):
    text = "[index]\njobs = 3\nreplace = true\n[recognition]\nmax-pages = 2\nhold = 1\n[method]\nk = 7\n"
    args = parsed(text.replace("\n", "\r\n"), encoding="utf-8-sig")
    assert (args.jobs, args.replace, args.ocr) == (3, True, None)
    assert (args.settings, args.method_options) == (Settings(max_pages=2, hold=1.0), {"k": 7})


def test_a_flag_wins_even_when_it_repeats_or_gives_the_default(parsed):
    text = "[watch]\nname = ['a', 'b']\nhost = '::1'\nsize = '640x480'\n[index]\njobs = 3\n"
    args = parsed(text, "watch")
    assert (args.name, args.host, args.size) == (["a", "b"], "::1", (640, 480))
    args = parsed(text, "watch", "--name", "c", "--host", "127.0.0.1")
    assert (args.name, args.host, args.size) == (["c"], "127.0.0.1", (640, 480))


def test_the_file_can_give_a_required_flag(parsed):
    assert str(parsed("[eval]\nreport = 'out'", "eval").report) == "out"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[recognition]\nmax_page = 2", r"max_page in \[recognition\] \(did you mean max_pages in"),
        ("[recogniton]\nhold = 2", r"\[recogniton\] \(did you mean recognition\?"),
        ("[watch]\nmqqt = 'embedded'", r"mqqt in \[watch\] \(did you mean mqtt in"),
        ("[index]\nhold = 2", r"did you mean hold in \[recognition\]"),
        ("jobs = 2", r"jobs is outside any table \(did you mean jobs in \[index\]"),
        ("[recognition]\nhold = 99", "hold is 99.0, but must be from 0.0 to 10.0"),
        ("[recognition]\nhold = nan", "hold is nan"),
        ("[recognition]\nmax_pages = 1.5", "max_pages is 1.5, but must be a whole number"),
        ("[recognition]\nsmooth = 'no'", "smooth is 'no', but must be true or false"),
        ("[index]\nreplace = 'false'", "replace is 'false', but must be true or false"),
        ("[index]\njobs = 0", "jobs: '0' is not a number from 1"),
        ("[index]\nocr = true", "ocr must be text"),
        ("[index]\nocr = eng", r"not valid TOML: .*line 2"),
    ],
)
def test_a_slip_is_named(parsed, text, complaint):
    with pytest.raises(UsageError, match=f"my.toml: .*{complaint}"):
        parsed(text)


def test_another_encoding_is_named(parsed):
    with pytest.raises(UsageError, match="save it as UTF-8"):
        parsed("[index]", encoding="utf-16")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_switch_of_every_command_can_be_set(parsed, command):
    switches = [a.option_strings[-1][2:] for a in parser_for(command)._actions if a.nargs == 0]
    assert parsed(f"[{command}]\n" + "".join(f"{name} = true\n" for name in switches if name != "help"))


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_files_are_valid(parsed, path):
    assert parsed(path.read_text("utf-8"), "watch")
