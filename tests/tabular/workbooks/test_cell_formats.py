import pytest

from kvqa.tabular.workbooks.cell_formats import displayed

DAY = 31840  # 4 March 1987


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (7310865004703, "General", "7310865004703"),
        (1e-7, "General", "0.0000001"),
        (2.675, "0.00", "2.68"),
        (-1234.5, "#,##0.00\\ [$€-407];(#,##0)", "(1,235)"),
        (-5, "0;[Red]0", "-5"),
        (12, 'General" kg"', "12 kg"),
        (1.5, "0.0 m", "1.5 m"),
        (5550123, "000-0000", "555-0123"),
        (1, '"Yes";;"No"', "Yes"),
        (0, '"Yes";;"No"', "No"),
        (0, '[=1]"Yes";[=0]"No"', "No"),
        (DAY, "mm-dd-yy", "1987-03-04"),
        (DAY + 0.63, "d mmm yyyy h:mm AM/PM", "4 Mar 1987 3:07 PM"),
        (0.378472222222, "hh:mm", "09:05"),
    ],
)
def test_a_cell_is_read_as_displayed(value, pattern, text):
    assert displayed(value, pattern) == text


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (2, '[=1]"Yes";[=0]"No"', "2"),
        (-3, '[<0]0" short";0', "-3"),
        (0, '0;-0;"-"', "0"),
        (2500, '0,"k"', "2500"),
        (0.75, "?/4", "0.75"),
        (12345, "0.00E+00", "12345"),
        (-1, "dd/mm/yyyy", "-1"),
        (DAY, "[$-40C]d mmmm yyyy", "1987-03-04"),
        (DAY, "[$-1070000]d/m/yyyy", "1987-03-04"),
    ],
)
def test_what_cannot_be_shown_exactly_is_its_plain_value(value, pattern, text):
    assert displayed(value, pattern) == text


def test_old_mac_workbooks_count_days_from_1904():
    assert displayed(DAY - 1462, "yyyy-mm-dd", from_1904=True) == "1987-03-04"
