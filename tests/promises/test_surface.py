"""No route, field, flag, variable or public name that was ever recorded may disappear."""

from tests.promises.pinned import read_facts
from tests.promises.surface import SNAPSHOT, current_surface


def test_every_recorded_name_is_still_there():
    recorded, current = read_facts(SNAPSHOT), current_surface()
    assert {"routes", "variables", "command translate", "crossgaze"} <= set(recorded)
    gone = [
        f"{name}: {member}"
        for name, members in recorded.items()
        for member in members
        if member not in current.get(name, [])
    ]
    assert gone == []
