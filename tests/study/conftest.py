import pytest

from corpora import share_the_encoder


@pytest.fixture(autouse=True)
def one_encoder(monkeypatch):
    share_the_encoder(monkeypatch)
