"""The controls beside the 3D view."""

from collections.abc import Sequence

import viser

from camcue_ros.backend.thread import Activity
from camcue_ros.page import cards
from camcue_ros.report.style import LANDMARK

STANDING, SEATED, CHILD = "standing", "seated", "a child's"
CHOOSE = "choose…"
_WIDTH = 400  # pixels; an upright tablet keeps as much for the room
_HELP = (
    "Click the floor to look from there. Drag the red frustum to move it, and its blue arc to turn it. "
    "Click an object to see or correct it. The amber line is the robot's path. Nothing here moves the robot."
)


class Panel:
    def __init__(self, gui: viser.GuiApi, title: str) -> None:
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=LANDMARK)
        gui.set_panel_label(title)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_WIDTH)
        gui.add_html(cards.style())
        self._status = gui.add_html("")
        self._bar = gui.add_progress_bar(100, animated=True)
        with gui.add_form(None) as self.form:
            self.viewpoint = gui.add_text("Viewpoint", "", hint="Such as: sitting on the sofa, facing the TV")
            self.question = gui.add_text("Question", "", hint="Such as: Is the door on my left?")
            self.options = gui.add_text("Options", "", hint="Possible answers, if you like: Yes / No")
            gui.add_button("Ask").on_click(lambda _: self.form.submit())
        self.reply = gui.add_html("")
        self.earlier = gui.add_dropdown("Earlier", [CHOOSE], visible=False)
        self.height = gui.add_dropdown("Eye height", [STANDING, SEATED, CHILD])
        self.objects = gui.add_dropdown("Object", [CHOOSE])
        self.undo = gui.add_button("Undo the last edit", color="gray")
        self.level = gui.add_dropdown("Level", ["1"], visible=False)
        gui.add_html(cards.note(_HELP))

    def show_status(self, activity: Activity | None, summary: str, problems: Sequence[str]) -> None:
        """viser sends only what differs."""
        self._status.content = cards.note(f"{activity}…" if activity else summary, problems)
        self._bar.visible = activity is not None
        if activity is not None:
            self._bar.value = 100 * activity.done / activity.total if activity.total else 100
