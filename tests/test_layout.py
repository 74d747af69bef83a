from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_modules_share_a_name():
    modules = [
        path for top in ("service", "export", "models") for path in (ROOT / top).rglob("*.py")
    ]
    names = Counter(path.name for path in modules if not path.name.startswith("__"))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
