"""Behind nginx, with docker/nginx.conf: over HTTPS, under /ner/, and with no request to anywhere else."""

import json
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import keys, mark
from tools.live import ROOT, Api, serving
from tools.rig.services import Process, free_port, running

CONFIGURATION = """
user root root; daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {location} }}
}}
"""


@pytest.fixture
def proxied(tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    port = free_port()
    url = f"https://127.0.0.1:{port}/ner"
    certificate = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    )
    certificate += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    settings = {"QUANDIAN_URL": url, "DATABASE_URL": "", "BROKER_URL": "", "HF_HUB_OFFLINE": "1"}
    with serving(tmp_path / "home", settings) as site:
        location = (ROOT / "docker/nginx.conf").read_text().replace("http://127.0.0.1:8000", site.url)
        (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))
        command = ["nginx", "-p", f"{tmp_path}/", "-c", "nginx.conf", "-e", "stderr"]
        with running(Process(command, tmp_path / "nginx.log", port)) as nginx:
            nginx.ready()
            yield url, site


def test_login_upload_save_and_export_stay_under_the_sub_path(proxied, new_page):
    url, site = proxied
    site.environment.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # Playwright needs it, and the check refuses it
    assert "no issues" in site.command("check", "--deploy", "--fail-level", "WARNING")
    page, asked, failed = new_page(ignore_https_errors=True), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("response", lambda reply: failed.extend([reply.url] * (reply.status >= 400)))
    page.goto(site.command("adduser", "li", "--admin"))
    for box in page.locator("[type=password]").all():
        box.fill("correct horse")
    page.get_by_role("button", name="Save and sign in").click()
    page.get_by_role("button", name="Sign out").click()
    api = Api(url, site.command("token", "li"))
    api.http.verify = str(site.log.parent.parent / "cert.pem")
    api.post("projects/", {"name": "p", "mode": "solo", "labels": ["ORG"]})

    page.goto(f"{url}/projects/1/import/")
    (
        page.fill("[name=username]", "li"),
        page.fill("[name=password]", "correct horse"),
        page.keyboard.press("Enter"),
    )
    page.set_input_files(
        "[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": "青禾在合肥\n".encode()}
    )
    page.locator("main form button.primary").first.click()
    page.wait_for_url("**/preview/**")
    page.locator("main form button.primary").first.click()
    expect(page.locator(".badge.done")).to_be_visible(timeout=60_000)
    page.goto(f"{url}/projects/1/annotate/")
    page.locator(".editor").wait_for()
    mark(page, 0, 2, "1"), keys(page, "Enter")
    page.locator("#editor .empty").wait_for()
    exported = json.loads(page.request.get(f"{url}/api/v1/projects/1/export/").text())
    assert [entity["label"] for entity in exported["entities"]] == ["ORG"]

    seen, waiting = set(), ["/ner/"]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            reply = page.request.get(url.removesuffix("/ner") + path)
            assert (reply.status, reply.url.startswith(url)) == (200, True), path
            html = reply.text() if "html" in reply.headers["content-type"] else ""
            outside = re.findall(r'(?:href|src|action|hx-get|hx-post)="(?!/ner/|[?#"])([^"]*)', html)
            assert [link for link in outside if not re.match(r"https://(?!127\.0\.0\.1)", link)] == [], path
            waiting += re.findall(r'(?:href|src)="(/[^"#?]*)"', html)
    page.goto(f"{url}/api/docs/")
    page.locator(".opblock").first.wait_for()
    assert (
        len(seen) > 20,
        failed,
        [each for each in asked if not each.startswith((url, "data:", "blob:"))],
    ) == (True, [], [])
    assert {(cookie["path"], cookie["secure"]) for cookie in page.context.cookies()} == {("/ner/", True)}
