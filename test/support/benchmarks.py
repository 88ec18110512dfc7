"""Small files in the formats of MindCube and MMSI-Bench, with pictures of noise."""

import io
import json

import numpy as np
import PIL.Image


def picture(seed):
    buffer = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(0, 256, (48, 64, 3), np.uint8)
    PIL.Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def write_mindcube(folder, records=None):
    """Laid out as its data.zip is. Each record changes the fields of a valid one."""
    names = [f"other_all_image/among/kettle/{side}.png" for side in ("front", "left", "back")]
    (folder / names[0]).parent.mkdir(parents=True, exist_ok=True)
    for seed, name in enumerate(names):
        (folder / name).write_bytes(picture(seed))
    valid = {
        "id": "among_group001_q1_2",
        "type": "2_frame",
        "question": "What is behind the kettle in image 2? A. A red chair B. Window C. Wall D. TV",
        "images": names[:2],
        "gt_answer": "B",
    }
    other = {"id": "rotation_group002_q3", "question": "Did I turn left? A. Yes B. No", "images": names[1:]}
    path = folder / "raw" / "MindCube_tinybench.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(valid | record) + "\n" for record in records or ({}, other)))
    return path


def write_mmsi(folder, records=({},)):
    import pyarrow
    import pyarrow.parquet

    valid = {
        "images": [picture(0), picture(1)],
        "question_type": "Motion (Cam.)",
        "question": "Which way did the camera go?\nOptions: A: Left, then up, B: Right, C: Back, D: Nowhere",
        "answer": "A",
        "thought": "",
    }
    rows = [{"id": number} | valid | record for number, record in enumerate(records)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "MMSI_Bench.parquet")
    return folder / "MMSI_Bench.parquet"
