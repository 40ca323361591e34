from booktools import chapters
from booktools.faults import FAULTS, planted


def test_every_fault_can_still_be_planted_and_every_chapter_has_one():
    for fault in FAULTS:
        compile(planted(fault), fault["file"], "exec")
    assert {fault["chapter"] for fault in FAULTS} == {path.name[:2] for path in chapters()}
