"""Root may write anywhere, so under root these commands run without the capability that lets it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants

import tingchao
from commands import COMMAND
from streams import demo_posts, in_order, write_json_lines
from tingchao.models.encoders import STATIC_MODEL, load_encoder

CACHE_VARIABLES = (
    "NUMBA_CACHE_DIR",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_XET_CACHE",
    "HUGGINGFACE_HUB_CACHE",
)


@pytest.fixture
def confined(needs, tmp_path):
    """Runs a command from a read-only copy of the package, with a read-only home."""
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
    needs(*as_user[:1])
    install, home, temporary = tmp_path / "install", tmp_path / "home", tmp_path / "temporary"
    shutil.copytree(Path(tingchao.__file__).parent, install / "tingchao", ignore=shutil.ignore_patterns("__pycache__"))
    home.mkdir()
    temporary.mkdir()
    environment = {name: value for name, value in os.environ.items() if name not in CACHE_VARIABLES}
    environment |= {"HOME": str(home), "TMPDIR": str(temporary), "PYTHONPATH": str(install)}

    def run(*command):
        subprocess.run(["chmod", "-R", "a-w", install, home], check=True)
        assert subprocess.run([*as_user, "touch", home / "proof"], capture_output=True).returncode
        done = subprocess.run([*as_user, *command], env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done

    yield run
    subprocess.run(["chmod", "-R", "u+w", install, home], check=True)


def test_run_works_with_the_model_that_the_home_holds(confined):
    load_encoder("static")
    name, hub = f"models--{STATIC_MODEL.replace('/', '--')}", Path("home/.cache/huggingface/hub")
    hub.mkdir(parents=True)
    (hub / name).symlink_to(Path(constants.HF_HUB_CACHE, name))
    file = write_json_lines(Path("posts.jsonl"), in_order(demo_posts())[:700])  # enough for a refit
    assert "700 new posts" in confined("env", "HF_HUB_OFFLINE=1", *COMMAND, "run", file).stderr
    (cache,) = Path("temporary").iterdir()
    assert {"text", "placement", "umap", "pynndescent"} <= {f.name.split("_")[0] for f in (cache / "numba").iterdir()}


def test_cache_is_private_reused_and_never_one_that_another_user_could_fill(confined):
    planted = [Path("temporary", f"tingchao-cache-{name}") for name in ("0open", "0link", "0foreign")]
    planted[0].mkdir()
    planted[0].chmod(0o777)
    Path("elsewhere").mkdir(mode=0o700)
    planted[1].symlink_to(Path("elsewhere").resolve())
    if os.geteuid() == 0:
        planted[2].mkdir(mode=0o700)
        os.chown(planted[2], 65534, 65534)
    script = """from tingchao.core.caches import place_caches; place_caches()
import numba; from huggingface_hub import constants as c
print(numba.config.CACHE_DIR, c.HF_HUB_CACHE, c.HF_XET_CACHE, sep="\\n")"""
    first, second = (confined(sys.executable, "-c", script).stdout.splitlines() for _ in range(2))
    (folder,) = {Path(path).parent for path in first + second}
    assert folder.parent == Path("temporary").absolute()
    assert folder.name not in {path.name for path in planted}
    assert folder.stat().st_mode & 0o777 == 0o700


def test_python_api_works_too(confined):
    script = """import os, tingchao
with tingchao.Tracker(encoder="none") as tracker:
    print(*tracker.learn_many([{"created_at": "2026-05-11 07:15", "text": "地铁3号线进水了"}]))
print("NUMBA_CACHE_DIR" in os.environ)"""
    assert confined(sys.executable, "-c", script).stdout.split() == ["1", "False"]
    (cache,) = Path("temporary").iterdir()
    assert any((cache / "numba").iterdir())
