import pytest


@pytest.mark.parametrize(
    "text",
    [
        "name,serial,purchased\nMug,SN-1,2024-01-01\nMug,SN-2,2025-01-01\n",
        "id,title,date\n1,Untitled,1912-01-01\n2,Untitled,1913-01-01\n",
        "name,size,expires\nMilk,1 l,2024-01-01\nMilk,2 l,2024-01-09\n",
        "name,type,date\nKite,toy,2024-01-01\nDrum,toy,2024-02-01\n",
        "Service Tag,Model,Order No,Inspection date\n7XK2LM3,Slate,PO-1,2024-01-01\n8YL3MN4,Slate,PO-2,2024-02-01\n",
        "date,name,price\n2024-01-01,Kite,4\n2024-02-01,Drum,9\n",
    ],
)
def test_things_with_dates_are_no_log(table_of, text):
    assert not table_of(text).is_log


def test_dated_amounts_are_a_log_and_stay_numbers(table_of):
    table = table_of("Date,Weight (kg)\n2024-01-01,5.2\n2024-02-01,5.4\n")
    assert (table.is_log, table.name(0), table.columns[1].values.tolist()) == (True, "2024-01-01", [5.2, 5.4])


def test_a_log_keeps_each_value_with_its_date(catalogue_of, cases):
    catalogue = catalogue_of(cases / "layouts" / "log.csv")
    [table] = catalogue.thing_tables
    [row] = {record.row for record in catalogue.named("Biscuit")} & {*table.columns[1].rows_with("2024-01-01")}
    assert table.is_log and table.columns[2].text(row) == "5.2 kg" and table.date_column == 1
