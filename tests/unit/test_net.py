import pytest

from heartbeat import net
from heartbeat.core.deadline import Deadline
from rig.http import Answer, Server
from rig.programs import free_port


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        pytest.param(Answer(drip=True), "did not answer in time", id="drips-for-ever"),
        pytest.param(Answer(body=b"x" * 1_000_001), "limit of 1 MB", id="one-byte-too-many"),
        pytest.param(Answer(body=b"x", headers={"Content-Length": 9}), "broke off", id="cut-off"),
    ],
)
def test_a_bad_reply_is_explained(answer, reason):
    with Server(answer) as server, pytest.raises(net.NetworkError, match=reason):
        net.request("GET", server.url, Deadline.after(1))


def test_an_error_never_holds_the_url():
    with pytest.raises(net.NetworkError) as caught:
        net.request("GET", f"http://127.0.0.1:{free_port()}/private-token", Deadline.after(5))
    assert str(caught.value) == "refused the connection"
