"""Drive a simulated robot past the real node, ask it questions, and compare with the truth."""

import argparse
import math
import shlex
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from camcue_ros.cli.node import require_ros
from camcue_ros.cli.options import add_setting_arguments, settings_from
from camcue_ros.errors import (
    CamCueError,
    CannotTellError,
    InvalidQueryError,
    NotFoundError,
    NotUnderstoodError,
)

if TYPE_CHECKING:
    from camcue_ros.cli.output import OutputFolder
    from camcue_ros.geometry.arrays import Pose
    from camcue_ros.ros.client import Client
    from camcue_ros.sim.cases import Case

_CAMERA_HEIGHT = 1.0
_QUESTIONS = 5  # one of each type
_PATIENT_TF = "input.tf_timeout=10"  # drawing and detecting can starve a small machine's DDS threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path("out/demo"), metavar="DIR", help="for the pictures (%(default)s)")
    add("--seed", type=int, default=8, help="each gives another room and other questions (%(default)s)")
    add("--frames", type=int, default=48, help="how many the robot takes (%(default)s)")
    add_setting_arguments(parser)
    parser.set_defaults(set=[_PATIENT_TF])


def run(args: argparse.Namespace) -> int:
    require_ros()
    from camcue_ros.cli.bars import progress_bar
    from camcue_ros.cli.output import OutputFolder
    from camcue_ros.cli.private_node import private_node
    from camcue_ros.geometry.camera import Intrinsics
    from camcue_ros.ros.client import REPLY_TIMEOUT, Client
    from camcue_ros.ros.player import play
    from camcue_ros.sim.cases import absent_cases, posed_cases
    from camcue_ros.sim.drive import drive
    from camcue_ros.sim.room import furnish

    if args.seed < 0 or args.frames < 1:
        raise CamCueError("--seed starts at 0, and --frames at 1.")
    settings, folder = settings_from(args), OutputFolder(args.out)
    (log,) = folder.write("node", {".log": b""})
    node = replace(settings.node, memory_folder=str(log.parent), max_wait=REPLY_TIMEOUT)
    settings = replace(settings, node=node)
    with private_node(settings, log) as domain_id:
        _note(f"The node runs on ROS_DOMAIN_ID={domain_id}, on this machine only. Its log is {log}.")
        room, camera = furnish(args.seed), Intrinsics.from_field_of_view(640, 480, math.radians(70))
        posed = islice(posed_cases(room, camera, _CAMERA_HEIGHT, args.seed), _QUESTIONS)
        cases = [*posed, next(absent_cases(room, args.seed))]
        frames = progress_bar(drive(room, camera, _CAMERA_HEIGHT, args.frames), "Driving", args.frames)
        play(frames, world_frame=settings.world_frame, base_frame=settings.base_frame, speed=1)
        _note("The first reply waits for the detector to finish, and on a first run for its download.")
        with Client() as client:
            right = sum(_try_case(client, number, case, folder) for number, case in enumerate(cases, 1))
            (saved,) = folder.write("room", {".camcue": b""})  # a name that no earlier demo has
            client.save_memory(saved.name)
    print(f"\n{right} of {len(cases)} replies agree with the simulator. The pictures are in {args.out}.")
    print(f"To look around this room and ask your own questions:\n\n  {_view_command(args, saved.name)}")
    return 0


def _view_command(args: argparse.Namespace, name: str) -> str:
    program = [sys.argv[0]] if Path(sys.argv[0]).name == "camcue" else [sys.executable, "-m", "camcue_ros"]
    files = [word for path in args.params for word in ("--params", str(path))]
    values = [word for each in args.set if each != _PATIENT_TF for word in ("--set", each)]
    return shlex.join([*program, "view", str(args.out.expanduser() / name), *files, *values])


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def _row(name: str, text: str) -> None:
    print(f"   {name:<8} {text}", flush=True)


def _try_case(client: "Client", number: int, case: "Case", folder: "OutputFolder") -> bool:
    """Ask the case's first question, and print the reply beside the truth. True if they agree."""
    from camcue_ros.report.picture import encode

    asked = case.questions[0] if case.questions else None
    question, options, answer = (asked.question, asked.options, asked.answer) if asked else ("", (), "")
    truth = "no such object" if case.camera_pose is None else answer
    print(f"\n{number}. {case.viewpoint} {question}".rstrip(), flush=True)
    try:
        reply = client.query(case.viewpoint, question, options)
    except (CannotTellError, InvalidQueryError, NotFoundError, NotUnderstoodError) as refusal:
        right = case.camera_pose is None and isinstance(refusal, NotFoundError)
        _row("refused", str(refusal))
    else:
        right = case.camera_pose is not None and reply.answer == answer
        _row("pose", _compare(reply.camera_pose, case.camera_pose))
        if reply.picture is not None:
            _row("picture", str(folder.write(f"demo {number}", {".jpg": encode(reply.picture, "JPEG")})[0]))
        _row("answer", f"{reply.answer or 'a pose'}  (confidence {reply.confidence:.2f})")
    _row("truth", f"{truth}  ({'agrees' if right else 'DIFFERS'})")
    return right


def _compare(found: "Pose", true: "Pose | None") -> str:
    from camcue_ros.geometry.poses import distance_between, wrap_angle, yaw_of

    def brief(pose: "Pose") -> str:
        return (
            f"({pose[0, 3]:.2f}, {pose[1, 3]:.2f}, {pose[2, 3]:.2f}) m, {math.degrees(yaw_of(pose)):.0f} deg"
        )

    if true is None:
        return brief(found)
    turn = math.degrees(abs(wrap_angle(yaw_of(found) - yaw_of(true))))
    return (
        f"{brief(found)}; truly {brief(true)}; off by {distance_between(found, true):.2f} m, {turn:.0f} deg"
    )
