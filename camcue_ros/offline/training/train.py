"""A whole run: from a curated folder to weights that the node can use."""

import logging
from importlib.util import find_spec
from pathlib import Path

import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import DistributedDataParallelKwargs

from camcue_ros.errors import OutOfMemoryError, SettingError, TrainingError
from camcue_ros.models.runtime import any_length_attention, choose_device, plain_dtype
from camcue_ros.offline.training.data import read_training_data
from camcue_ros.offline.training.loop import Loop
from camcue_ros.offline.training.networks import camcue_trainee, lvsm_trainee
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.run import LOGS, Run
from camcue_ros.progress import Progress, silent

_log = logging.getLogger(__name__)


def train(
    folder: Path,
    out: Path,
    recipe: Recipe,
    unposed: Path | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Starts the run in `out`, or carries it on. `unposed` is a MindCube file."""
    _check(recipe, unposed)
    data = read_training_data(folder, unposed, recipe)
    run = Run(out, recipe, data.digest)
    accelerator = _accelerator(recipe, out)
    _check_batches(recipe, accelerator.num_processes)
    if not accelerator.is_main_process:
        progress = silent
    try:
        if recipe.model == "lvsm":
            trainee = lvsm_trainee(recipe, data, accelerator)
        else:
            trainee = camcue_trainee(recipe, data, accelerator, cache, progress)
        run.follow(trainee.parameters, trainee.export)
        # What was logged after the last save is about to be logged again.
        accelerator.init_trackers(LOGS, init_kwargs={"tensorboard": {"purge_step": run.step + 1}})
        first = 0
        for stage in trainee.stages:
            if run.step < first + stage.schedule.steps:
                with any_length_attention():
                    Loop(stage, first, recipe, accelerator).run(run, progress)
            first += stage.schedule.steps
    except torch.cuda.OutOfMemoryError as error:
        raise OutOfMemoryError(
            "The GPU is out of memory. Run the same command with a smaller device_batch, or a smaller model."
        ) from error
    if accelerator.is_main_process:
        run.export()  # the last save may have been cut short after its state
        settings = " ".join(f"--set {name}={value}" for name, value in trainee.settings(out).items())
        shared = f" on {accelerator.num_processes} processes" * (accelerator.num_processes > 1)
        _log.info("Trained for %d steps%s. Use it with: %s", run.step, shared, settings)
    accelerator.end_training()


def _check(recipe: Recipe, unposed: Path | None) -> None:
    if not find_spec("tensorboard"):
        raise TrainingError(
            'Training needs TensorBoard. Run `pip install ".[train]"` in the project\'s folder.'
        )
    try:
        recipe.shape.check()
    except ValueError as error:
        raise SettingError(f"shape.{error}. Change one of them.") from None
    if recipe.model == "lvsm" and (unposed or recipe.head_start.steps):
        raise SettingError("LVSM takes neither --unposed nor a head start. Leave them out.")
    if recipe.head_start.steps and (recipe.start or not recipe.poses):
        raise SettingError("A head start is for new pose parts. With start or poses=false, leave it out.")
    if recipe.head_start.steps and not hasattr(torch.optim, "Muon"):
        raise TrainingError("A head start needs torch 2.9 or newer, for its optimiser. Upgrade torch.")
    if not recipe.steps + recipe.head_start.steps:
        raise SettingError("steps is 0, so nothing would be trained. Give at least 1.")


def _check_batches(recipe: Recipe, processes: int) -> None:
    for prefix, stage in (("", recipe), ("head_start.", recipe.head_start)):
        if stage.steps and stage.batch_size % processes:
            raise SettingError(
                f"{prefix}batch_size is {stage.batch_size}, which {processes} processes cannot share evenly. "
                f"Give a multiple of {processes}."
            )


def _accelerator(recipe: Recipe, out: Path) -> Accelerator:
    on_cpu = choose_device("auto").type == "cpu"
    device = PartialState(cpu=on_cpu).device
    has_bfloat16 = device.type == "cuda" and plain_dtype(device) == torch.bfloat16
    in_bfloat16 = recipe.precision == "bfloat16" or (recipe.precision == "auto" and has_bfloat16)
    return Accelerator(
        cpu=on_cpu,
        mixed_precision="bf16" if in_bfloat16 else "no",
        gradient_accumulation_steps=1,  # the loop accumulates, so a launcher's value must not scale the loss
        log_with="tensorboard",
        project_dir=out,
        # A pass without poses leaves the pose parts without gradients.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )
