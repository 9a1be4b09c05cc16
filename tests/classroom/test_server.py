import signal
import socket
import sys

from praxeme.classroom.server import create_listener


def test_server_rejects_cross_origin_requests_and_second_instance(
    start_server_process, praxeme, directory
):
    server = start_server_process()
    client, port = server.client, server.port
    assert server.url == f"http://127.0.0.1:{port}"
    for host in ("127.0.0.1", "localhost"):
        same_origin_headers = {"host": f"{host}:{port}", "origin": f"http://{host}:{port}"}
        assert client.get("/api/lessons", headers=same_origin_headers).status_code == 200
    for headers in (
        {"host": f"example.org:{port}"},
        {"host": f"localhost.example.org:{port}"},
        {"host": "127.0.0.1"},
        {"origin": "http://example.org"},
        {"origin": f"http://127.0.0.1:{port + 1}"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        assert client.get("/api/lessons/1/table", headers=headers).status_code == 403
        assert client.post("/api/lessons", json={"name": "x"}, headers=headers).status_code == 403
    assert client.post("/api/lessons", json={"name": "x" * 70_000}).status_code == 413
    assert len(client.get("/api/lessons").json()) == 1
    linked_page = client.get("/", headers={"sec-fetch-site": "cross-site"})
    assert linked_page.status_code == 200
    assert "default-src 'self'" in linked_page.headers["content-security-policy"]

    same_port = praxeme("classroom", "--port", port, "--folder", directory / "other")
    assert (same_port.status, f"Port {port} is in use" in same_port.err) == (2, True)
    assert not (directory / "other").exists()
    same_directory = praxeme("classroom", "--port", 0, "--folder", directory)
    assert (same_directory.status, "Another classroom is open" in same_directory.err) == (2, True)

    server.send_signal(signal.SIGINT)
    assert server.wait() == 0


def test_listener_binds_only_loopback():
    with create_listener(0) as listener:
        assert (listener.family, listener.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")


def test_missing_extra_reports_install_command(praxeme, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = praxeme("classroom")
    assert result.status == 2
    assert result.err.count("\n") == 1 and "pip install '.[classroom]'" in result.err
