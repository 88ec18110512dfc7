"""An object's best frame, and the ways to correct it."""

from collections.abc import Callable

import viser

from camcue_ros.backend.interface import Objects
from camcue_ros.geometry.arrays import Image
from camcue_ros.object_map.objects import MapObject
from camcue_ros.page import cards

Edit = Callable[[Objects], object]


class ObjectDialog:
    def __init__(
        self,
        gui: viser.GuiApi,
        item: MapObject,
        frame: Image | None,
        apply: Callable[[Edit, Callable[[str], None]], None],
    ) -> None:
        """`apply` takes an edit, and calls back with its refusal's words, or with none once it is made."""
        self._apply, self._item, self._is_warned = apply, item, False
        with gui.add_modal(f"{item.summary().name} ({item.id})") as self._modal:
            gui.add_html(cards.entry(item, frame))
            name = gui.add_text("Name", item.name)
            self._problem = gui.add_html("")
            rename = gui.add_button("Rename: that is what it really is")
            call = gui.add_button("Add that as my own name for it")
            self._remove = gui.add_button("Remove", color="red")
            close = gui.add_button("Close", color="gray")
        rename.on_click(
            lambda _: apply(lambda objects: objects.rename(item.id, name.value), self._on_outcome)
        )
        call.on_click(lambda _: apply(lambda objects: objects.name(item.id, name.value), self._on_outcome))
        self._remove.on_click(self._on_remove)
        close.on_click(lambda _: self._on_outcome(""))

    def _on_remove(self, _: object) -> None:
        if self._is_warned:
            self._apply(lambda objects: objects.remove(self._item.id), self._on_outcome)
        else:
            self._is_warned, self._remove.label = True, "Really remove it?"

    def _on_outcome(self, refusal: str) -> None:
        if self._modal.closed:
            return
        if refusal:
            self._problem.content = cards.note(problems=[refusal])
        else:
            self._modal.close()
