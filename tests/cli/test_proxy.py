"""The hub behind a TLS proxy, as docs/deploying.md sets it up."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from django.test import RequestFactory

from projects.web.middleware import address_behind_proxy
from tests.server import PASSWORD, add_admin, serving
from tests.world import form_fields

TOP = Path(__file__).parents[2]
BEHIND_PROXY = {"MEMORYHUB_BEHIND_TLS_PROXY": "true"}
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@contextmanager
def documented_proxy(folder, upstream):
    subject = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "hub.key",
        "-out",
        "hub.pem",
    ]
    subprocess.run([*request, *subject], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    block = re.search(r"```nginx\n(.*?)```", (TOP / "docs/deploying.md").read_text(), re.DOTALL)[1]
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    block = block.replace("http://127.0.0.1:8000", upstream)
    spools = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {spools} {block} }}")
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # It is written once the port is open.
                assert process.poll() is None
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_the_deployment_check_is_clean(world):
    command = [sys.executable, TOP / "manage.py", "check", "--deploy"]
    printed = subprocess.check_output(command, env=world.environment | BEHIND_PROXY, text=True)
    assert printed == "System check identified no issues (0 silenced).\n"


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed")
def test_the_documented_proxy_works(world):
    add_admin(world)
    with (
        serving(world, **BEHIND_PROXY) as server,
        documented_proxy(world.top, server.url) as url,
        requests.Session() as browser,
    ):
        browser.trust_env, browser.verify = False, str(world.top / "hub.pem")
        assert browser.get(f"{server.url}/healthz", allow_redirects=False).text == "ok\n"
        plain = browser.get(f"{server.url}/login/", allow_redirects=False)
        assert plain.headers["Location"].startswith("https://")
        form = form_fields(browser.get(f"{url}/login/")) | {"username": "lead", "password": PASSWORD}
        long_as_a_draft = {"padding": "x" * 12_000_000}
        home = browser.post(f"{url}/login/", form | long_as_a_draft, headers={"Origin": url})
        assert (home.status_code, home.url) == (200, f"{url}/")
        assert "max-age" in home.headers["Strict-Transport-Security"]
        assert {cookie.secure for cookie in browser.cookies} == {True}
        assert {browser.get(url + path).status_code for path in ("/healthz", "/static/site.css")} == {200}


@pytest.mark.parametrize(("header", "address"), [("192.0.2.1, 192.0.2.2", "192.0.2.2"), ("x", "127.0.0.1")])
def test_sign_ins_are_counted_by_the_address_that_the_proxy_saw(header, address):
    assert address_behind_proxy(RequestFactory().get("/", headers={"X-Forwarded-For": header})) == address
