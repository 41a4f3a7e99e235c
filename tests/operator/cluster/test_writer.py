from tests.harness.builders import camera, query
from tests.harness.processes import free_port


def broken_webhook():
    """It judges new pods, and nothing listens on its port."""
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["pods"],
    }
    hook = {
        "name": "broken.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}"},
        "rules": [rule],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "broken"},
        "webhooks": [hook],
    }


def test_a_pod_that_a_broken_webhook_stops_shows_its_reason_and_holds_up_no_other_write(site):
    site.apply(broken_webhook())
    try:
        site.add_node("a")
        site.apply(camera("gate"), query("people"), query("typo", ["persn"]))
        assert "broken.example.com" in site.reaches("PodRefused", "people", 20)["message"]
        assert site.ready("vq", "typo")["reason"] == "UnknownLabel"
    finally:
        site.kubectl("delete", "validatingwebhookconfiguration", "broken")
