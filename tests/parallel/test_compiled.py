import importlib.util

import numba

from iriskit.parallel.compiled import kernel


def load_function(folder):
    source = folder / "double.py"
    source.write_text("def double(x):\n    return 2 * x\n")
    spec = importlib.util.spec_from_file_location("double", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.double


def test_a_kernel_is_cached_where_that_is_possible(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert kernel(load_function(tmp_path)).stats.cache_path == str(tmp_path / "__pycache__")


def test_a_kernel_runs_uncached_where_no_folder_can_be_written(tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # not even root can make a folder here
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(
        "numba.misc.appdirs.user_cache_dir", lambda *_, **__: str(blocked / "numba")
    )
    double = kernel(load_function(tmp_path))
    assert double(21) == 42
    assert double.stats.cache_path is None
