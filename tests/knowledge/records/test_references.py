import pytest


def joins(catalogue):
    return {
        f"{j.source.title}.{j.source.columns[j.source_column].header} {'=' if j.same_thing else '>'} "
        f"{j.target.title}.{j.target.columns[j.target_column].header}"
        for j in catalogue.joins
    }


@pytest.mark.parametrize(
    ("tables", "expected", "things"),
    [
        (
            {"makers": "id,name\n1,Acme\n2,Bolt\n", "toys": "id,name,maker_id,stock\n1,Kite,2,1\n2,Drum,1,2\n"},
            {"toys.maker_id > makers.id"},
            ["toys"],
        ),
        (
            {"firms": "Code,Name\nS1,Acme\nS2,Bolt\n", "toys": "Name,Size,Made by\nKite,3,S1\nDrum,4,S2\n"},
            {"toys.Made by > firms.Code"},
            ["toys"],
        ),
        (
            {"toys": "name,maker\nKite,ACME Ltd\n", "firms": "name,aka\nAcme,Acme Ltd\n"},
            {"toys.maker > firms.name"},
            ["toys"],
        ),
        (
            {
                "toys": "SKU,name\nK-1,Kite\nD-2,Drum\n",
                "stock": "SKU,depot,qty\nK-1,North,3\nK-1,South,4\nD-2,North,1\n",
            },
            {"stock.SKU > toys.SKU"},
            ["toys"],
        ),
        (
            {"toys": "SKU,name\nK-1,Kite\nD-2,Drum\n", "prices": "SKU,price\nK-1,3\nD-2,4\n"},
            {"toys.SKU = prices.SKU"},
            ["toys", "prices"],
        ),
        (
            {"staff": "id,name,manager_id\n1,Ann,\n2,Bo,1\n3,Cy,1\n"},
            {"staff.manager_id > staff.id"},
            ["staff"],
        ),
        (
            {"toys": "id,name\n10001,Kite\n10002,Drum\n", "pets": "id,name,age\n10001,Rex,1\n10002,Tom,2\n"},
            set(),
            ["toys", "pets"],
        ),
        ({"north": "name,qty\nKite,1\n", "south": "name,qty\nKite,2\n"}, set(), ["north", "south"]),
        ({"fruit": "name,slug,category\nBanana,banana,Banana\nGala,gala,Apple\n"}, set(), ["fruit"]),
    ],
)
def test_joins_and_thing_tables(catalogue_of, tables, expected, things):
    catalogue = catalogue_of(**tables)
    assert (joins(catalogue), [table.title for table in catalogue.thing_tables]) == (expected, things)


def test_a_join_goes_both_ways_through_lists_and_links(catalogue_of):
    [join] = catalogue_of(
        items='Name,Rooms\nCup,"Study (https://x.example/s), Galley (https://x.example/g)"\nRug,\nLamp,Study (S.md)\n',
        rooms="Name,Floor\nGalley,ground\nStudy,second\n",
    ).joins
    assert [join.forward(row).tolist() for row in range(3)] == [[0, 1], [], [1]]
    assert [join.backward(row).tolist() for row in range(2)] == [[0], [0, 2]]
    assert join.targets.tolist() == [1, -1, 1]


def test_a_code_finds_the_thing_and_not_the_entries_about_it(catalogue_of):
    catalogue = catalogue_of(
        buses="Asset ID,Name\n612,Bertha\n613,Doris\n",
        work="Date,Asset ID,Cost\n2025-01-01,613,5\n2025-02-01,613,7\n2025-03-01,999,9\n",
    )
    buses, work = catalogue.tables
    assert (catalogue.named("613"), catalogue.named("999")) == (((buses, 1),), ((work, 2),))
    assert catalogue.joins[0].backward(1).tolist() == [0, 1] and catalogue.thing_tables == (buses,)


@pytest.mark.parametrize(
    ("workplace", "things", "expected"),
    [
        ("bakery", "menu", {"menu.Supplier > suppliers.Sup ID", "menu.Stored In > storage.Name"}),
        ("fleet", "vehicles", {"service_log.Unit > vehicles.Unit", "vehicles.Vendor > vendors.Vendor ID"}),
        ("it", "assets", {"tickets.Tag > assets.Tag", "tickets.Tech > staff.Name", "assets.Owner > staff.Name"}),
        ("rental", "equipment", {"loans.SKU > equipment.SKU", "equipment.Kiosk > kiosks.Name"}),
        ("zoo", "species", {"species.Encl > enclosures.Encl", "species.Keeper > keepers.Name"}),
    ],
)
def test_the_workplaces(catalogue_of, data, workplace, things, expected):
    catalogue = catalogue_of(*(data / "workplaces" / workplace).glob("*.csv"))
    assert (joins(catalogue), [table.title for table in catalogue.thing_tables]) == (expected, [things])
