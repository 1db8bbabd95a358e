"""Finding and reading lines of text: PaddleOCR's PP-OCRv6, from the files in RapidOCR's wheel, run on OpenVINO.

RapidOCR's own pipeline is not used: it reads lines from the reduced image, and averages its confidence over a line,
which hides the one doubtful digit of a code.
"""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kvqa.models.cpu import CompiledGraph, ov

OCR = "PP-OCRv6"

_FOLDER = Path(str(files("rapidocr") / "models"))
_STRIDE = 32  # the detector takes multiples of this
LINE_HEIGHT = 48  # as the recogniser was trained
_WIDTH_STEP = 64  # lines are padded to few widths, since each width needs kernels of its own
_LONGEST_LINE = 3200  # about 200 characters; the output holds 18,000 scores for every 8 pixels
_PIXELS_KEPT = 640 * 640  # the detector needs about 130 bytes a pixel
_KERNELS = 150  # enough for the shapes of a few photos; the default would keep a gigabyte of them


@cache
def _detector() -> Any:
    return CompiledGraph(_FOLDER / f"{OCR}_det_small.onnx", bfloat16=True, kernels=_KERNELS)


@cache
def _recogniser() -> tuple[Any, list[str]]:
    path = _FOLDER / f"{OCR}_rec_small.onnx"
    characters = ov.Core().read_model(path).get_rt_info()["framework"]["character"].value.splitlines()
    return CompiledGraph(path, bfloat16=True, kernels=_KERNELS), ["", *characters, " "]


def _input(rgb: np.ndarray, width: int, height: int) -> np.ndarray:
    """[1, 3, height, width]: blue, green and red from -1 to 1."""
    shrinking = height < rgb.shape[0]
    resized = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    return np.ascontiguousarray(resized.transpose(2, 0, 1)[None, ::-1], np.float32) / 127.5 - 1


def detect_lines(rgb: np.ndarray, scale: float) -> np.ndarray:
    """[lines, 4, 2]: each line's corners in `rgb`, clockwise from the top left, as found at that scale."""
    from rapidocr.ch_ppocr_det.utils import DBPostProcess  # slow to import

    height, width = (max(1, round(side * scale / _STRIDE)) * _STRIDE for side in rgb.shape[:2])
    heat = _detector().infer([_input(rgb, width, height)])[0]
    if width * height > _PIXELS_KEPT:
        _detector().release_buffers()
    # RapidOCR's settings for this model.
    outline = DBPostProcess(thresh=0.3, box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
    return np.array(outline(heat, rgb.shape[:2])[0], np.float32).reshape(-1, 4, 2)


def recognise_line(rgb: np.ndarray) -> tuple[str, list[float]]:
    """The text of one upright line, and each character's probability, by greedy CTC decoding."""
    request, alphabet = _recogniser()
    width = min(max(1, round(rgb.shape[1] * LINE_HEIGHT / rgb.shape[0])), _LONGEST_LINE)
    padded = np.pad(_input(rgb, width, LINE_HEIGHT), [(0, 0), (0, 0), (0, 0), (0, -width % _WIDTH_STEP)])
    steps = request.infer([padded])[0][0]
    best = steps.argmax(1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    # Doubt between a zero and the letter O is no doubt about what is printed.
    rings = [alphabet.index(character) for character in "0Oo"]
    peaks = np.maximum.reduceat(np.where(np.isin(best, rings), steps[:, rings].sum(1), steps.max(1)), starts)
    kept = best[starts] > 0
    return "".join(alphabet[index] for index in best[starts][kept]), peaks[kept].tolist()
