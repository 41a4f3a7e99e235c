"""Ships made-up events to a site's console, as a pod that the operator has given every camera."""

from gecko_core.kube import Kube
from gecko_core.protocol.events import BATCH_PATH
from gecko_core.protocol.grants import grant
from gecko_core.security.tls import GRANT_KEY
from tests.harness.cluster.kubelet import idle_pod
from tests.harness.events import shipment


class Shipper:
    def __init__(self, site):
        self._pod, token = idle_pod(Kube(str(site.kubeconfig)))
        self._key = (site.keys / GRANT_KEY).read_bytes()
        self._client = site.client(site.console_url, token)

    def granted(self, batch):
        claim = batch.claim
        word = grant(self._key, self._pod, batch.camera, claim.binding_uid, claim.epoch)
        return batch.model_copy(update={"claim": claim.model_copy(update={"grant": word})})

    def pack(self, *batches):
        return shipment(*map(self.granted, batches))

    def post(self, body):
        return self._client.post(BATCH_PATH, content=body)
