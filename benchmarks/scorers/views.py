"""Imagined views against real frames that the product never saw."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr

from benchmarks.figures import Tally, Unit
from benchmarks.product import Product
from benchmarks.records import read_lines
from benchmarks.scorers.withholding import rows_of, without_frames
from camcue_ros.geometry.arrays import Array, Image, Mask

_TARGETS = 10  # in a room
_WITHHELD_METRES = 0.5
_LEAST_SEEN = 0.7  # share of a target that the remaining frames must have seen
_SAME_DEPTH = 0.08  # metres
_PIXEL_STEP = 16
_DEPTH_UNITS = 5000  # in a metre


@dataclass(frozen=True)
class Target:
    stamp: str
    pose: list[float]
    withheld: list[str]  # stamps


def score_near_views(product: Product, room: Path) -> Tally:
    """The view at each case's true pose, with only the cases' own frames withheld."""
    cases, tally = [case for case in read_lines(room / "cases.jsonl") if case["target_frame"]], Tally()
    with without_frames(room, {case["target_frame"] for case in cases}) as recording:
        replies = product.views(recording, [case["position"] + case["orientation"] for case in cases])
    for case, reply in zip(cases, replies, strict=True):
        psnr = 0.0
        if reply and reply.view is not None:
            psnr = cv2.PSNR(*_comparable(reply.view, _frame(room, case["target_frame"])))
        tally.measure("psnr", Unit.DECIBELS, psnr)
    return tally


def score_far_views(product: Product, room: Path) -> Tally:
    """Views from where the camera never was: every frame within half a metre of a target is withheld.

    `trust.rank` is Spearman's correlation between `view_trust` and SSIM.
    """
    tally, trusts, similarities = Tally(), [], []
    for target in _targets(room):
        with without_frames(room, target.withheld) as recording:
            (reply,) = product.views(recording, [target.pose])
        true = _frame(room, target.stamp)
        view, trust = np.zeros_like(true), 0.0
        if reply and reply.view is not None:
            (view, true), trust = _comparable(reply.view, true), reply.evidence.view_trust
        view = _exposed_like(view, true)
        psnr, similarity = cv2.PSNR(view, true), _ssim(view, true)
        tally.measure("psnr", Unit.DECIBELS, psnr)
        tally.measure("ssim", Unit.SSIM, similarity)
        tally.notes.append(f"{target.stamp}: {psnr:.1f} dB, SSIM {similarity:.2f}, trust {trust:.2f}")
        trusts.append(trust)
        similarities.append(similarity)
    rank = np.nan_to_num(spearmanr(trusts, similarities)[0])  # a constant trust ranks nothing
    for _ in trusts:  # so that its n is the number of views
        tally.measure("trust.rank", Unit.CORRELATION, rank)
    return tally


def _frame(room: Path, stamp: str) -> Image:
    return cv2.cvtColor(cv2.imread(str(room / "rgb" / f"{stamp}.jpg")), cv2.COLOR_BGR2RGB)


def _comparable(view: Image, true: Image) -> tuple[Image, Image]:
    if view.shape[0] == view.shape[1]:  # LVSM may draw only the central square
        margin = (true.shape[1] - true.shape[0]) // 2
        true = true[:, margin : margin + true.shape[0]]
    return cv2.resize(view, true.shape[1::-1]), true


def _exposed_like(view: Image, true: Image) -> Image:
    """One gain for each channel: nobody can know the exposure of a picture that was never taken."""
    return (view * true.mean((0, 1)) / view.mean((0, 1)).clip(min=1)).clip(0, 255).astype(np.uint8)


def _ssim(first: Image, second: Image) -> float:
    """SSIM in grey and up to the borders, so it differs a little from that of `camcue eval`."""
    a, b = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) / 255 for image in (first, second))
    mean_a, mean_b, aa, bb, ab = (gaussian_filter(each, 1.5) for each in (a, b, a * a, b * b, a * b))
    light = (2 * mean_a * mean_b + 1e-4) / (mean_a**2 + mean_b**2 + 1e-4)
    structure = (2 * (ab - mean_a * mean_b) + 9e-4) / (aa + bb - mean_a**2 - mean_b**2 + 9e-4)
    return float(np.mean(light * structure))


def _targets(room: Path) -> list[Target]:
    """Frames spread over the recording, of those whose surfaces were mostly seen from elsewhere."""
    rows = np.array(rows_of(room / "groundtruth.txt"))
    stamps, poses = rows[:, 0], rows[:, 1:].astype(float)
    places, turns = poses[:, :3], Rotation.from_quat(poses[:, 3:]).as_matrix()
    lens = np.reshape(
        yaml.safe_load((room / "camera_info.yaml").read_text())["camera_matrix"]["data"], (3, 3)
    )
    depths = [
        cv2.imread(str(room / "depth" / f"{s}.png"), cv2.IMREAD_UNCHANGED) / _DEPTH_UNITS for s in stamps
    ]
    found = []
    for index, depth in enumerate(depths):
        is_near = np.linalg.norm(places - places[index], axis=1) < _WITHHELD_METRES
        v, u = (axis * _PIXEL_STEP for axis in np.nonzero(depth[::_PIXEL_STEP, ::_PIXEL_STEP]))
        rays = np.c_[u, v, np.ones_like(u)] @ np.linalg.inv(lens).T
        points = (rays * depth[v, u, None]) @ turns[index].T + places[index]
        is_seen = np.zeros(len(points), bool)
        for other in np.flatnonzero(~is_near):
            is_seen |= _shown_by(depths[other], (points - places[other]) @ turns[other] @ lens.T)
        if is_seen.mean() >= _LEAST_SEEN:
            found.append(Target(str(stamps[index]), poses[index].tolist(), stamps[is_near].tolist()))
    return [found[index] for index in np.unique(np.linspace(0, len(found) - 1, _TARGETS).astype(int))]


def _shown_by(depth: Array, projected: Array) -> Mask:
    """Which of (n, 3) homogeneous pixels lie on the surface that a depth image shows."""
    x, y = np.rint(projected[:, :2] / projected[:, 2:].clip(min=1e-3)).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < depth.shape[1]) & (y < depth.shape[0])
    is_shown = np.zeros(len(projected), bool)
    is_shown[inside] = np.abs(depth[y[inside], x[inside]] - projected[inside, 2]) < _SAME_DEPTH
    return is_shown
