"""Does what a browser would with the link that `gecko console` prints. It runs where that link works."""

import sys

import httpx

url, token = sys.argv[1].split("/#token=")
with httpx.Client(base_url=url, timeout=30) as browser:
    assert "<title>Gecko</title>" in browser.get("/").text
    assert browser.get("/v1/events").status_code == 401
    browser.post("/v1/cookie", json={"token": token}).raise_for_status()
    (event,) = browser.get("/v1/events", params={"limit": 1}).json()
    assert browser.get(f"/v1/snapshots/{event['data']['snapshot']}").content.startswith(b"\xff\xd8")
    assert httpx.get(f"{url}/v1/events").status_code == 401
    assert browser.get("/v1/%2e%2e/%2e%2e/%2e%2e").status_code == 404
