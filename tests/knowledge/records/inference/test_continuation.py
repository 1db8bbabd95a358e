def names(table):
    return [table.name(row) for row in range(len(table))]


def test_a_blank_name_continues_the_row_above(table_of):
    table = table_of("name,vendor,size,price\nCup,Kiln Row,small,7\n,,large,\nLamp,Wick,,48\n")
    assert names(table) == ["Cup", "Cup", "Lamp"] and "row 3" in table.notes[0]
    assert [(table.fact(1, n).tail, table.fact(1, n).origin) for n in (1, 2)] == [
        ("Kiln Row", "table.csv:2"),
        ("large", "table.csv:3"),
    ]
    assert table.facts(1, 3) == []


def test_a_variant_may_have_its_own_code(table_of):
    assert names(table_of("name,sku,size\nCup,C-1,small\n,C-2,large\n")) == ["Cup", "Cup"]


def test_a_row_that_begins_with_its_own_id_is_another_thing(table_of):
    table = table_of("id,title,artist\nA1,Harbour,Vell\nA2,,Maro\nA3,Weir,Lenz\n")
    assert names(table) == ["Harbour", "A2", "Weir"] and "row 3" in table.notes[0]


def test_a_log_may_name_its_subject_once(table_of):
    table = table_of("name,date,weight\nBiscuit,2022-01-01,3 kg\n,2023-01-01,4 kg\nRex,2023-02-01,9 kg\n")
    assert table.is_log and names(table) == ["Biscuit", "Biscuit", "Rex"]


def test_a_row_of_nothing_but_a_photo_adds_it_to_the_row_above(table_of, tmp_path):
    table = table_of("Handle,Title,Price,Image\nhat,Hat,9,a.jpg\nhat,,,b.jpg\ncap,Cap,5,c.jpg\n")
    assert names(table) == ["Hat", "Cap"] and "row 3" in table.notes[0]
    assert table.photos(0) == [tmp_path / "a.jpg", tmp_path / "b.jpg"] and table.origin(1) == "table.csv:4"
