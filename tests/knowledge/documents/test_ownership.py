import pytest

from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.documents.ownership import Ownership

THINGS = """Tag,Name,Make,Model
K-1,Kettle,Brisk,Duo 2
T-1,Toaster,Brisk,Slot 4
V-1,Fire truck,Corvane,F9
V-2,Pickup truck,Corvane,P3
M-1,Mug,Potts,Tall
M-2,Mug,Potts,Short
"""


@pytest.fixture
def search(write, home):
    """A thing's own sentences and the general ones, among these files."""

    def search(files, thing, question="What now?"):
        knowledge = Knowledge.open([write("things.csv", THINGS), *(write(*file) for file in files.items())])
        record = knowledge.catalogue.named(thing)[0] if thing else None
        found = Ownership(knowledge.documents, knowledge.catalogue).search(question, record)
        return [[text for each in found if each.is_own == own for text, _ in each.passage.sentences] for own in (1, 0)]

    return search


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kettle_care.md", "Rinse well."),
        ("K-1.md", "Rinse well."),
        ("Kettle/manual.md", "Rinse well."),
        ("a.md", "# Looking after kettles\n\n## Inside\n\nRinse well."),
        ("a.md", "# Brisk Duo 2 user guide\n\nRinse well."),
        ("a.md", "# Kettle and toaster\n\n## Kettle\n\nRinse well."),
    ],
)
def test_passage_belongs_to_what_its_headings_or_its_file_name(search, name, text):
    assert search({name: text}, "Kettle") == [["Rinse well."], []]
    assert search({name: text}, "Toaster") == [[], []]
    assert search({name: text}, None) == [[], []]


def test_sentences_follow_the_last_thing_named(search):
    files = {"a.md": "The kettle is new. It leaks. The toaster is old.\n\nIt smokes.\n\nLock up at six."}
    assert search(files, "Kettle") == [["The kettle is new.", "It leaks."], ["Lock up at six."]]
    assert search(files, "Toaster") == [["The toaster is old.", "It smokes."], ["Lock up at six."]]


def test_another_thing_under_a_heading_counts_unless_named_in_passing(search):
    files = {"a.md": "# Kettle\n\nKeep it beside the toaster. The toaster takes 900 W. Rinse well."}
    assert search(files, "Kettle")[0] == ["Keep it beside the toaster.", "Rinse well."]
    assert search(files, "Toaster")[0] == ["The toaster takes 900 W."]


def test_kind_covers_its_things_but_not_under_the_heading_of_one(search):
    files = {
        "a.md": "## Trucks\n\nCheck the oil.\n\n## Fire truck\n\nThe truck is red.\n\n## Tow truck\n\nMind the hook."
    }
    assert search(files, "Pickup truck") == [["Check the oil."], []]
    assert search(files, "Fire truck") == [["Check the oil.", "The truck is red."], []]


def test_id_tells_things_of_one_name_apart(search):
    files = {"a.md": "## Mug (M-1)\n\nThe mug is chipped.\n\n## Mugs\n\nWash by hand."}
    assert search(files, "M-1")[0] == ["The mug is chipped.", "Wash by hand."]
    assert search(files, "M-2") == [["Wash by hand."], []]


def test_unlisted_thing_is_read_only_when_the_question_names_it(search):
    files = {"a.md": "# Dishwasher\n\nAdd salt.", "b.md": "# Kitchen rules\n\nNo dogs."}
    assert search(files, "Kettle") == [[], ["No dogs."]]
    assert "Add salt." in search(files, "Kettle", "What goes in the dishwasher?")[1]


def test_right_passage_is_found_among_many(search):
    sections = "".join(f"## Step {number}\n\nTurn screw {number}.\n\n" for number in range(1200))
    files = {"kettle.md": f"{sections}## End\n\nDescale yearly.", "toaster.md": "Descale? Never descale."}
    for _ in ("worked out", "from the cache"):
        own, general = search(files, "Kettle", "When is descaling due?")
        assert (own[0], general) == ("Descale yearly.", [])
        assert len(own) < 50
