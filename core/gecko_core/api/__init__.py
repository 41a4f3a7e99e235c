"""The resources of `gecko.video/v1alpha1`. These models are the one source of the CRDs."""

from gecko_core.api.binding import StreamBinding
from gecko_core.api.camera import Camera
from gecko_core.api.model import EdgeModel
from gecko_core.api.query import VideoQuery

AnyResource = Camera | VideoQuery | EdgeModel | StreamBinding
KINDS: tuple[type[AnyResource], ...] = (Camera, VideoQuery, EdgeModel, StreamBinding)

__all__ = ["KINDS", "AnyResource", "Camera", "EdgeModel", "StreamBinding", "VideoQuery"]
