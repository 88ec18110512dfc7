"""The camcue node: its lifecycle, and the parts that it is made of."""

from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.timer import Timer

from camcue_ros.errors import SettingError
from camcue_ros.ros.diagnostics import Diagnostics
from camcue_ros.ros.dispatcher import Dispatcher
from camcue_ros.ros.object_server import ObjectServer
from camcue_ros.ros.parameters import check_change, declare_settings, read_settings
from camcue_ros.ros.servers import MemoryServer, QueryServer
from camcue_ros.ros.session import Session
from camcue_ros.ros.viewer_server import ViewerServer
from camcue_ros.ros.worker import Worker

_POLL_PERIOD, _DIAGNOSTICS_PERIOD = 0.2, 1.0


class CamCueNode(LifecycleNode):
    """Give it a single-threaded executor. That thread takes frames and requests; a worker does the rest."""

    def __init__(self, **node_options: Any) -> None:
        """Raises SettingError for a parameter whose value is not allowed."""
        super().__init__("camcue", **node_options)
        self._closing: Session | None = None  # cleaned up, and perhaps not yet saved by the worker
        self._autosave_timer: Timer | None = None
        declare_settings(self)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._dispatcher = Dispatcher(self)
        self._saver = Worker(lambda: False, on_error=self.log_failure)  # a full memory takes many seconds
        self._queries = QueryServer(self, self._dispatcher)
        self._memories = MemoryServer(self, self._dispatcher)
        self._objects = ObjectServer(self, self._dispatcher)
        self._viewers = ViewerServer(self, self._dispatcher)
        self._diagnostics = Diagnostics(self)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # runs even if /clock does not
        self.create_timer(_POLL_PERIOD, self._poll, clock=self._steady_clock)
        self.create_timer(_DIAGNOSTICS_PERIOD, self._diagnose, clock=self._steady_clock)

    def start(self) -> bool:
        """Configure and activate, unless `node.autostart` is off. False if that failed; the log says why."""
        if not read_settings(self).node.autostart:
            return True
        success = TransitionCallbackReturn.SUCCESS
        return self.trigger_configure() == success and self.trigger_activate() == success

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            session = self._dispatcher.current = Session(self, read_settings(self))
        except Exception as error:
            self.get_logger().error(self._dispatcher.explain(error)[1])
            return TransitionCallbackReturn.FAILURE
        self._dispatcher.worker.add_chore(session.archive.restore)
        self._autosave_timer = self.create_timer(  # without node.autosave, only an edited memory is saved
            session.settings.node.autosave_period,
            lambda: self._saver.add_chore(session.archive.autosave),
            clock=self._steady_clock,
        )
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._dispatcher.active = True
        self.get_logger().info(f"Active. Ask with {self.resolve_service_name('~/query')}.")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop taking frames and queries. The memory and the models stay."""
        self._stop_serving("The node was deactivated.")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Let go of the memory and the models."""
        self._stop_serving("The node was cleaned up or shut down.")
        if self._dispatcher.current is not None:
            self._closing, self._dispatcher.current = self._dispatcher.current, None
            self._closing.outputs.close()
            self._closing.room.close()
            self._dispatcher.worker.add_chore(partial(self._close, self._closing))
        if self._autosave_timer is not None:
            self.destroy_timer(self._autosave_timer)
            self._autosave_timer = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def begin_exit(self) -> None:
        """Cancel every request. Spin briefly afterwards, so that their callers hear."""
        self._stop_serving("The node is shutting down.")

    def finish_exit(self, timeout: float) -> bool:
        """Save, and stop the worker. False if it is still inside a model, which cannot be interrupted."""
        for session in filter(None, [self._closing, self._dispatcher.current]):
            if session.settings.node.autosave:
                self.get_logger().info("Saving any changes to the memory before the exit.")
            session.archive.autosave()
            if session.archive.problem:
                self.get_logger().error(session.archive.problem)
        self._queries.close()
        return self._saver.stop(timeout) & self._dispatcher.worker.stop(timeout)

    def destroy_node(self) -> None:
        # rclpy leaves the lifecycle's services on the graph until the garbage collector runs.
        # Beside those, a client may never find the services of a new node with the same name.
        super().destroy_node()
        self._state_machine.destroy_when_not_in_use()

    def session(self) -> Session:
        """Raises BusyError unless the node is configured."""
        return self._dispatcher.session()

    def log_failure(self, error: Exception) -> None:
        self._dispatcher.log_failure(error)

    def _stop_serving(self, reason: str) -> None:
        self._dispatcher.active = False
        self._dispatcher.worker.cancel_jobs(reason)
        if self._dispatcher.current is not None:
            self._dispatcher.current.inputs.close()
            self._dispatcher.current.grids.close()

    def _close(self, session: Session) -> None:
        session.close()
        if self._closing is session:
            self._closing = None

    def _poll(self) -> None:
        session = self._dispatcher.current
        if session is not None and self._dispatcher.active and session.archive.restored:
            session.inputs.poll()
            session.grids.poll()

    def _diagnose(self) -> None:
        session = self._dispatcher.current
        keyframes = len(session.memory) if session else 0
        values = {
            "keyframes": keyframes,
            **(
                {"state": session.readiness, "indexed": f"{session.indexed} of {keyframes}"}
                if session
                else {}
            ),
            **(session.intake.status().counts if session else {}),
            "requests in hand": len(self._dispatcher.worker),
            **{f"replies: {code.name}": count for code, count in self._queries.reply_counts.items()},
        }
        summary = (
            f"{keyframes} keyframes are remembered." if self._dispatcher.active else "The node is not active."
        )
        self._diagnostics.report(summary, self._dispatcher.problems(), usable=keyframes > 0, values=values)

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            check_change(parameters, in_use=self._dispatcher.current is not None)
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
