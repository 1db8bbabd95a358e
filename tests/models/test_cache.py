import shutil
import subprocess
import sys

import numpy as np
import pytest

from kvqa.models import cache
from kvqa.models.cache import WorkCache

LARGE = np.arange(50_000)


def fill_and_close():
    WorkCache("work").put("small", [1])
    WorkCache("work").put_array("large", LARGE)
    cache._open.popitem()[1].close()


def test_a_folder_is_opened_once_and_only_when_used(bare_home, monkeypatch):
    WorkCache("work")
    assert not bare_home.exists()
    WorkCache("work").put("key", [1])
    monkeypatch.setattr(cache, "Cache", None)
    assert WorkCache("work").get("key") == [1]


@pytest.mark.parametrize("pattern", ["*.db", "*.val"])
@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[: len(old) // 2], lambda old: b"x" * len(old)])
def test_a_damaged_cache_misses_and_then_works_again(bare_home, pattern, damage):
    fill_and_close()
    (file,) = bare_home.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert WorkCache("work").get_array("large") is None
    WorkCache("work").put_array("large", LARGE)
    assert (WorkCache("work").get_array("large") == LARGE).all()


def test_a_cache_may_be_deleted_while_it_is_open(bare_home):
    work = WorkCache("work")
    work.put_array("large", LARGE)
    shutil.rmtree(bare_home)
    assert work.get_array("large") is None
    work.put_array("large", LARGE)
    assert (work.get_array("large") == LARGE).all()


def test_a_cache_that_cannot_be_written_is_skipped_with_one_warning(bare_home, caplog):
    bare_home.write_text("a file in the folder's place stops even the superuser")
    for name in ("work", "more"):
        WorkCache(name).put("key", [1])
        assert WorkCache(name).get("key") is None
    assert len(caplog.records) == 1


def test_a_full_disk_loses_only_the_new_entry(bare_home):
    pytest.importorskip("resource")
    fill_and_close()
    program = """if True:
        import resource
        from kvqa.models.cache import WorkCache
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        WorkCache("work").put("new", "x" * 200_000)
        print(WorkCache("work").get("new"), WorkCache("work").get("small"))"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "None [1]\n"


@pytest.mark.parametrize(
    ("setting", "megabytes"), [("50", 50), ("0.5", 0.5), ("2GB", 2000), ("2 g", 2000), ("lots", 1000), ("-1", 1000)]
)
def test_the_cap_takes_a_unit_and_survives_nonsense(bare_home, monkeypatch, setting, megabytes):
    monkeypatch.setenv("KVQA_CACHE_MB", setting)
    assert WorkCache("work")._store().size_limit == megabytes * 10**6
