"""How long each kind of caller waits for keyframes that are still to be indexed."""

from contextlib import contextmanager

import pytest
from action_msgs.msg import GoalStatus
from camcue_ros.action import Ask
from camcue_ros.srv import Query as QueryService
from geometry_msgs.msg import PoseStamped
from support.ros import frames, pose_request, running_node

from camcue_ros.errors import BusyError, ErrorCode, NotFoundError, StillDownloadingError
from camcue_ros.perception.indexer import Indexer
from camcue_ros.query import Query
from camcue_ros.ros.backend import NodeBackend
from camcue_ros.ros.client import Client
from camcue_ros.ros.qos import latched
from camcue_ros.ros.replies import STILL_INDEXING

pytestmark = pytest.mark.slow
WORDS = "beside the motorcycle"  # which only a whole search can call absent


@contextmanager
def hasty_node(folder):
    with running_node({"node.max_wait": 0.001, "node.memory_folder": str(folder)}) as node:
        node.session().memory.restore(frames())
        yield node


@pytest.fixture
def hasty(script, tmp_path):
    """It indexes nothing in the background."""
    with hasty_node(tmp_path) as node:
        yield node


@pytest.mark.parametrize("service", ["query", "preview"])
def test_a_service_is_busy_while_the_node_indexes_and_publishes_nothing(hasty, peer, service):
    poses = peer.listen(PoseStamped, "target_pose", latched(5))
    reply = peer.call(QueryService, service, pose_request())
    assert reply.error_code == ErrorCode.BUSY
    assert "indexed 0 of 11" in reply.error_msg and "node.max_wait" in reply.error_msg

    outcome = peer.result(peer.ask(pose_request(Ask.Goal), []).get_result_async())
    assert outcome.status == GoalStatus.STATUS_SUCCEEDED
    peer.wait(lambda: poses)
    assert poses == [outcome.result.target_pose]


def test_a_robot_that_is_still_exploring_gets_its_answer(hasty, peer, script):
    memory = hasty.session().memory
    memory.restore(frames()[:-1])
    script.gate.clear()
    waiting = peer.send(QueryService, "query", pose_request())
    peer.wait(script.entered.is_set)
    assert memory.add(frames()[-1])
    script.gate.set()
    assert peer.result(waiting).error_code == ErrorCode.NONE


def test_once_all_is_indexed_a_search_for_a_new_noun_takes_the_time_it_needs(hasty, peer):
    outcome = peer.result(peer.ask(Ask.Goal(viewpoint="beside the harp"), []).get_result_async())
    assert outcome.result.error_code == ErrorCode.NOT_FOUND
    assert peer.query(QueryService.Request(viewpoint=WORDS)).error_code == ErrorCode.NOT_FOUND


def test_the_command_and_the_page_ask_again_until_the_index_is_whole(peer, tmp_path):
    with hasty_node(tmp_path), Client() as client:
        with pytest.raises(NotFoundError, match="motorcycle"):
            NodeBackend(client).ask(Query(WORDS))
        assert int(peer.status()[1]["replies: BUSY"]) > 1


def test_when_their_time_is_up_in_the_middle_of_an_attempt_they_say_why(hasty, peer, script, monkeypatch):
    def refuse_and_hold_the_next(*_):
        script.gate.clear()
        raise BusyError(STILL_INDEXING)

    with Client() as client:
        with pytest.raises(BusyError):  # the client has now found the node, and the pipeline is built
            client.query(WORDS)
        monkeypatch.setattr(Indexer, "scene", refuse_and_hold_the_next)
        with pytest.raises(BusyError, match="still indexing"):
            NodeBackend(client, timeout=5).ask(Query(WORDS))
        peer.status(lambda _, values: values["requests in hand"] == "1")  # the attempt that was held
    script.gate.set()


def test_they_pass_on_any_other_busy_reply_at_once(hasty, peer, script):
    script.error = StillDownloadingError("1 of 4 GB")
    with Client() as client, pytest.raises(BusyError, match="1 of 4 GB"):
        NodeBackend(client, timeout=5).ask(Query(WORDS))
    assert peer.status(lambda _, values: "replies: BUSY" in values)[1]["replies: BUSY"] == "1"
