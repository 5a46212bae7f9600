from pathlib import Path

import pytest

from tingchao.core.settings import load_settings
from tingchao.errors import InputError


def test_flag_beats_environment_beats_file_beats_default(monkeypatch):
    assert load_settings().data == Path("tingchao-data")
    Path("tingchao.toml").write_text('data = "from-file"\nmin_authors = 7')
    assert load_settings(data=None).data == Path("from-file")
    monkeypatch.setenv("TINGCHAO_DATA", "from-environment")
    assert load_settings().data == Path("from-environment")
    settings = load_settings(data="from-flag")
    assert (settings.data, settings.min_authors) == (Path("from-flag"), 7)


def test_file_saved_by_notepad_is_read():
    Path("tingchao.toml").write_bytes('data = "数据"\r\n'.encode("utf-8-sig"))
    assert load_settings().data == Path("数据")


@pytest.mark.parametrize(
    ("content", "named"),
    [('encodr = "none"', "encodr"), ('timezone = "Mars/Base"', "Mars/Base"), ("data = ", "tingchao.toml")],
)
def test_bad_setting_is_named(content, named):
    Path("tingchao.toml").write_text(content)
    with pytest.raises(InputError, match=named):
        load_settings()


def test_unknown_field_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"channels\.desk\.fields.*'society', 'entertainment', 'sport'"):
        load_settings(channels={"desk": {"kind": "wecom", "url": "http://bot.example", "fields": ["sports"]}})
