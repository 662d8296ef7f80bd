"""Drawing a sheet into a frame, exactly where the truth says that it is."""

import cv2
import numpy as np

from spotter.core.arrays import Doubles, Image
from spotter.evaluation.simulation.geometry import Truth, frame_grid

PIXEL_SIGMA = 0.5
"""The blur, in frame pixels, that keeps a shrunken page from aliasing. It counts as part of the defocus."""
_FILTERED_SHARE = 0.7  # A tilted page gets one filter, wide enough for this share of what is in view.
_CROP_MARGIN = 32  # Page pixels kept around what is visible, for the filters to read.
_MAP_STEP = 4  # Curl is solved at every fourth pixel; between them it is straight to 0.01 px.
_GUTTER_SHADE = 0.4  # The light lost where paper has turned fully down.


def draw_sheet(frame: Image, truth: Truth) -> None:
    texture, to_texture = _texture(truth)
    if not texture.size:
        return
    if texture.ndim < frame.ndim:
        texture = np.asarray(cv2.cvtColor(texture, cv2.COLOR_GRAY2BGR))
    if truth.planar:
        warp = to_texture @ np.linalg.inv(truth.homography)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpPerspective(texture, warp, truth.size, frame, flags, cv2.BORDER_TRANSPARENT)
        return
    # One more sample all round, because `resize` repeats the outermost ones.
    xs, ys = ((np.arange(-1, side // _MAP_STEP + 2) + 0.5) * _MAP_STEP - 0.5 for side in truth.size)
    coarse = truth.to_page(np.stack(np.meshgrid(xs, ys), -1))
    inside = np.s_[_MAP_STEP : _MAP_STEP + truth.size[1], _MAP_STEP : _MAP_STEP + truth.size[0]]
    x, y = (
        cv2.resize((coarse[..., i] * row[i] + row[2]).astype("f4"), None, fx=_MAP_STEP, fy=_MAP_STEP)[inside]
        for i, row in enumerate(to_texture[:2])
    )
    texture = _shaded(texture, to_texture, truth) if truth.sheet.curl else texture
    cv2.remap(texture, x, y, cv2.INTER_LINEAR, frame, cv2.BORDER_TRANSPARENT)


def covers_frame(truth: Truth) -> bool:
    return bool(np.abs(truth.to_page(frame_grid(truth.size, 8)) - 0.5).max() < 0.49)


def _texture(truth: Truth) -> tuple[Image, Doubles]:
    """The visible part of the page, filtered for the frame's resolution, and the map from fractions to it."""
    page = truth.sheet.page
    pixels = np.array(page.shape[1::-1])
    grid = frame_grid(truth.size, 12)
    seen = truth.to_page(grid)
    low = np.clip(seen.min((0, 1)) * pixels - _CROP_MARGIN, 0, pixels).astype(int)
    high = np.clip(seen.max((0, 1)) * pixels + _CROP_MARGIN, 0, pixels).astype(int)
    texture = page[low[1] : high[1], low[0] : high[0]]

    on_page = np.abs(seen - 0.5).max(-1) <= 0.5
    places = grid[on_page] if on_page.any() else grid.reshape(-1, 2)
    steps = truth.to_page(places[:, None] + np.eye(2)) - truth.to_page(places[:, None])
    footprint = np.quantile(np.linalg.norm(steps, axis=1), _FILTERED_SHARE, axis=0) * pixels
    shrink, variance = 1, 1 / 12
    while footprint.min() >= 2 * shrink and texture.size:
        texture = np.asarray(cv2.pyrDown(texture))  # Keeps the even pixels, after a blur of variance 1.
        shrink, variance = 2 * shrink, (variance + 1) / 4
    sigma = np.sqrt(np.maximum((PIXEL_SIGMA * footprint / shrink) ** 2 - variance, 0.01))
    if texture.size and sigma.max() > 0.3:
        across, down = (2 * int(np.ceil(2 * s)) + 1 for s in sigma)
        texture = np.asarray(cv2.GaussianBlur(texture, (across, down), sigma[0], sigmaY=sigma[1]))
    scale, shift = pixels / shrink, -(low + 0.5) / shrink
    return texture, np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])


def _shaded(texture: Image, to_texture: Doubles, truth: Truth) -> Image:
    along, _, depth = truth.sheet.profile
    columns = (np.arange(texture.shape[1]) - to_texture[0, 2]) / to_texture[0, 0]
    light = 1 - _GUTTER_SHADE * np.sin(np.radians(truth.sheet.curl)) * np.interp(
        columns, along, depth / depth.max()
    )
    row = np.repeat(np.rint(255 * light).astype(np.uint8), texture[0, 0].size)
    shade = cv2.repeat(row[None], len(texture), 1).reshape(texture.shape)
    return np.asarray(cv2.multiply(texture, shade, scale=1 / 255))
