import pytest

from kvqa.knowledge.base import Knowledge

TOOLS = """Tag,Tool,Mfr,Wt (kg),Price ($),Cordless,Out of Order,Next Insp,Kit,Power,Shop
T-11,Hammer Drill,Voltwerk,2.4,129.50,Y,N,2001-03-01,"case, depth stop, side handle",Battery,W1
T-12,Angle Grinder,Ferrum,1.9,70.50,N,Y,2099-06-30,"guard, spanner",Mains,W2
T-13,Plate Compactor,Ferrum,61,900.00,N,N,2098-01-15,"water tank, jumper cables",Petrol,W1
T-14,Nail Gun,Voltwerk,,310.00,Y,N,,case,Battery,W2
"""
SHOPS = """Shop ID,Name,Tel,Town
W1,Kerf Repairs,555-0161,Aldwick
W2,Spindle & Co,555-0172,Brayford
"""
REPAIRS = """Date,Tag,Fault,Cost ($)
2023-04-02,T-11,Chuck slipping,35
2024-08-19,T-11,Brushes worn,20.25
2024-01-07,T-12,Cable cut,15
2022-11-30,T-11,Switch stuck,12
2024-02-02,T-13,Belt snapped,80
"""
SNACKS = """Snack,Contains Soy,Nut Free,Ingredients,Allergens,Sugar (g)
Sesame Bar,yes,yes,"sesame, honey, soy flour","sesame, soy",21
Fudge,no,no,"sugar, cream, walnuts","milk, nuts",64
Oat Bite,no,yes,"gluten-free oats, oat milk, dates",,30
Fruit Chew,no,yes,"apple, pectin, sugar",none,48
"""


@pytest.fixture(scope="session")
def table_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in {"tools": TOOLS, "shops": SHOPS, "repairs": REPAIRS, "snacks": SNACKS}.items():
        (folder / f"{name}.csv").write_text(text)
    return {
        "workshop": [folder / f"{name}.csv" for name in ("tools", "shops", "repairs")],
        "snacks": [folder / "snacks.csv"],
    }


@pytest.fixture(scope="session")
def workshop(table_files):
    return Knowledge.open(table_files["workshop"]).catalogue


@pytest.fixture(scope="session")
def snacks(table_files):
    return Knowledge.open(table_files["snacks"]).catalogue
