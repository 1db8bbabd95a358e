import pytest

from kvqa.evaluation.statistics import bootstrap_interval, calibration_error, confident_half


def test_the_interval_is_near_the_normal_one_and_repeats_on_a_photo_do_not_narrow_it():
    scores, photos = [0, 1] * 200, [str(n) for n in range(400)]
    expected = pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.005)
    assert bootstrap_interval(scores, photos) == expected
    assert bootstrap_interval(scores * 4, photos * 4) == expected


def test_errors_cancel_within_a_bin_only():
    assert calibration_error([0.5, 0.5], [0, 1]) == 0
    assert calibration_error([0.45, 0.55], [0, 1]) == pytest.approx(0.45)
    assert calibration_error([1.0, 0.9], [1, 0.9]) == 0


def test_ties_in_confidence_do_not_favour_the_first_rows():
    assert confident_half([0.9, 0.5, 0.5, 0.1], [1, 1, 0, 0]) == 0.75
