"""The tuned path beside the plain recipe. docs/results.md describes both cases.

Each path gets its own copy of the models. The tuned ones go first, since a process's peak memory only rises.
"""

import gc
import platform
import re
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from camcue_ros.config import Settings, override
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.models.backbones.loading import load_backbone
from camcue_ros.models.lvsm.model import Lvsm
from camcue_ros.models.runtime import choose_device, model_errors, plain_dtype
from camcue_ros.models.vlm import Vlm
from camcue_ros.offline.benchmark import plain
from camcue_ros.offline.benchmark.random_models import random_camcue, random_lvsm, saved_qwen
from camcue_ros.offline.benchmark.timing import PLAIN, Comparison, Stopwatch, Timer, Timing
from camcue_ros.offline.benchmark.workload import CAMERA, Workload, make_workload, never_seen
from camcue_ros.progress import Progress, silent

_LVSM_SIZE = 256


def compare_question(settings: Settings, runs: int = 0, progress: Progress = silent) -> Comparison:
    """A question that the real VLM answers, with no checkpoint. The imagined view is given."""
    timer, work = _timer(settings, runs, progress), make_workload()
    vlm = Vlm(override(settings, {"grounding.checkpoint": ""}))
    name, conditions = vlm.load().name, _conditions(timer, vlm)
    tuned = timer.time("tuned", partial(_tuned_question, vlm, work))
    del vlm
    gc.collect()  # with CUDA graphs a backbone refers to itself, and a GPU may not hold two
    with model_errors(f"run {name}", "vlm.model"):
        backbone = load_backbone(name, timer.device)

        def recipe(watch: Stopwatch) -> dict[str, Any]:
            with watch.stage("first pass"):
                plain.stock_pass(backbone, work.sample, work.images)
            with watch.stage("second pass"):
                return {"answer": plain.stock_pass(backbone, work.sample, [*work.images, work.target])}

        def one_view(watch: Stopwatch) -> dict[str, Any]:
            with watch.stage("answer"):
                return {"answer": plain.stock_pass(backbone, work.sample, [work.target])}

        paths = {PLAIN: recipe, "plain, one view": one_view}
        timings = {label: timer.time(label, path) for label, path in paths.items()}
    return Comparison({"model": name, **conditions}, {**timings, "tuned": tuned})


def compare_paper(settings: Settings, size: str, runs: int = 0, progress: Progress = silent) -> Comparison:
    """The pose pass, LVSM and the second pass, on random weights of a size that `random_models` knows."""
    timer, work = _timer(settings, runs, progress), make_workload()
    settings = override(settings, {"synthesis.lvsm_resolution": _LVSM_SIZE})
    conditions = {"model": f"Qwen2.5-VL {size} and LVSM, random weights", **_conditions(timer, Vlm(settings))}
    words = work.sample.viewpoint_text + work.sample.question_text
    with (
        model_errors("run the benchmark", "--random-weights"),
        saved_qwen(size, timer.device, words) as folder,
    ):
        vlm = Vlm(override(settings, {"vlm.model": folder, "grounding.checkpoint": ""}))
        conditions |= _load(vlm, timer.device)
        tuned = _time_tuned_paper(vlm, Lvsm(settings, random_lvsm(size)), timer, work)
        del vlm
        gc.collect()
        network = random_camcue(load_backbone(folder, timer.device))
        lvsm = random_lvsm(size).to(timer.device)

        def recipe(watch: Stopwatch) -> dict[str, Any]:
            with watch.stage("first pass"):
                camera_pose, first = plain.first_pass(network, work.sample, work.images)
            with watch.stage("view"):
                view = never_seen(plain.draw(lvsm, work.frames, camera_pose, _LVSM_SIZE), watch.run)
            with watch.stage("second pass"):
                second = plain.second_pass(network, work.sample, work.images, view)
            return _outcome(camera_pose, first, second)

        timing = timer.time(PLAIN, recipe)
        conditions["prompt tokens"] = len(network.backbone.join(network.prompt(work.sample))[0])
    return Comparison(conditions, {PLAIN: timing, **tuned})


def _tuned_question(vlm: Vlm, work: Workload, watch: Stopwatch) -> dict[str, Any]:
    with watch.stage("answer"):
        weights = vlm.choose(work.sample.question, work.sample.options, [never_seen(work.target, watch.run)])
    return {"answer": (work.sample.options[int(weights.argmax())], float(weights.max()))}


def _load(vlm: Vlm, device: torch.device) -> dict[str, str]:
    """As the node loads a model. On a GPU, returns what that took at its peak."""
    gc.collect()
    if not vlm.on_gpu:
        vlm.load()
        return {}
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats(device)
    weights = sum(each.nbytes for each in vlm.load().parameters()) / 2**30
    peak = torch.cuda.max_memory_reserved(device) / 2**30
    return {"loading": f"{peak:.1f} GiB at the peak, for {weights:.1f} GiB of weights"}


def _time_tuned_paper(vlm: Vlm, lvsm: Lvsm, timer: Timer, work: Workload) -> dict[str, Timing]:
    network = random_camcue(vlm.load())
    vlm.adopt(network.backbone, network)

    def known_views(watch: Stopwatch) -> dict[str, Any]:
        with watch.stage("first pass"):
            first_pass = vlm.first_pass(work.sample)
        with watch.stage("view"):
            view = never_seen(lvsm.render(work.frames, first_pass.camera_pose, CAMERA)[0], watch.run)
        with watch.stage("second pass"):
            first, second = first_pass.answers([None, view])
        return _outcome(first_pass.camera_pose, first, second)

    def new_views(watch: Stopwatch) -> dict[str, Any]:
        vlm.forget_images()
        lvsm.forget_images()
        return known_views(watch)

    known = timer.time("tuned", known_views)
    return {"tuned, new keyframes": timer.time("tuned, new keyframes", new_views), "tuned": known}


def _outcome(camera_pose: Pose, first: plain.Reply, second: plain.Reply) -> dict[str, Any]:
    return {"camera_pose": pose_to_values(camera_pose), "first_answer": first, "answer": second}


def _timer(settings: Settings, runs: int, progress: Progress) -> Timer:
    device = choose_device(settings.device)
    return Timer(device, runs or (20 if device.type == "cuda" else 3), progress)


def _conditions(timer: Timer, vlm: Vlm) -> dict[str, Any]:
    if vlm.on_gpu:
        hardware = torch.cuda.get_device_name(timer.device)
    else:
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        hardware = named[1] if named else platform.machine()
    return {
        "hardware": hardware,
        "threads": torch.get_num_threads(),
        "software": f"torch {torch.__version__}, transformers {transformers.__version__}",
        "precision": f"plain {plain_dtype(timer.device)}, tuned {vlm.dtype}".replace("torch.", ""),
        "CUDA graphs": vlm.uses_graphs,
        "runs": timer.runs,
    }
