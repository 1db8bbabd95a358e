import pytest

from kvqa.recognition.descriptions import describe


@pytest.mark.parametrize(
    ("table", "prompt", "noun"),
    [
        ("name,species\nBiscuit,cat\nRex,dog\n", "Biscuit, cat", "cat"),
        ("name,species,breed\nRex,dog,beagle\nMax,dog,poodle\n", "Rex, beagle", "beagle"),
        ("name,room\nLaptop 1,Kitchen\nLaptop 2,Office\n", "Laptop", "laptop"),
        ("name,price\nBoeing 747,3\nKayak,4\n", "Boeing 747", None),
        ("name,place,what\nK-17,Kitchen,Kettle\nK-18,Garage,Drill\n", "Kettle", "kettle"),
        ("name,kind\nGray Catbird,bird\nBobolink,bird\n", "Gray Catbird", "gray catbird"),
    ],
)
def test_a_record_is_described_by_what_it_is(catalogue, table, prompt, noun):
    opened = catalogue(table)
    description = describe(opened.named(table.split("\n")[1].split(",")[0])[0], opened)
    assert (description.prompts[0], next(iter(description.nouns), None)) == (prompt, noun)
