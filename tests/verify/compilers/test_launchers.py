import json
import socket
import subprocess
import time

from tests.support import FAMILY, execute, succeed
from tests.verify.builds.test_database import USER, VERIFY, with_database


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def verify_through(project, launcher, variables):
    options = ("--dry-run", "--launcher", launcher)
    run = project.run("apply", *FAMILY, *VERIFY, *options, variables=variables)
    assert (run.status, "a.cc: still builds" in run.err) == (0, True), run.text


def test_the_server_of_sccache_outlives_a_run(project, need, tmp_path):
    sccache = need("sccache")
    own = {"SCCACHE_DIR": str(tmp_path / "cache"), "SCCACHE_SERVER_PORT": str(free_port())}
    with_database(project, {"a.cc": USER})
    try:
        verify_through(project, sccache, own)
        verify_through(project, sccache, own)
        # Meeting a new compiler takes a temporary folder.
        succeed([sccache, need("clang++"), "-Iinc", "-c", "a.cc"], project.root, own)
        stats = succeed([sccache, "--show-stats", "--stats-format=json"], tmp_path, own).out
    finally:
        execute([sccache, "--stop-server"], tmp_path, own)
    assert json.loads(stats)["stats"]["compile_requests"] == 3


def test_distcc_compiles_on_its_server(project, need, tmp_path):
    port = free_port()
    daemon = [need("distccd"), "--daemon", "--no-detach", "--log-stderr", "--log-level=info"]
    daemon += ["--listen=127.0.0.1", "--allow=127.0.0.1", f"--port={port}", "--jobs=1"]
    own = {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": "0", "DISTCC_DIR": str(tmp_path)}
    with_database(project, {"a.cc": USER})
    with subprocess.Popen(daemon, stderr=subprocess.PIPE, env={"PATH": "/usr/bin"}) as server:
        try:
            assert any(b"listening on" in line for line in server.stderr)
            time.sleep(0.5)
            verify_through(project, need("distcc"), own)
        finally:
            server.terminate()
        assert b"COMPILE_OK" in server.stderr.read()
