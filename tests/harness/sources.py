"""Reads a camera or a file without a model."""

import itertools
import time

from gecko_core.api.camera import CameraSpec
from gecko_edge.counters import Counters
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.frames import Scaler
from gecko_edge.ingest.source import open_source
from tests.harness import media


class Reading:
    def __init__(self, url, credentials=None, limit=None, **spec):
        self.counters = Counters()
        with open_source(CameraSpec(url=str(url), **spec), credentials, time.time) as source:
            decoder = LazyDecoder(source, self.counters)
            packets = itertools.chain(itertools.islice(source.packets(), limit), [None])
            self.frames = [frame for packet in packets for frame in decoder.feed(packet)]
        self.live, self.warning = source.live, source.warning and source.warning.reason
        self.times = [frame.time_s for frame in self.frames]
        self.numbers = [media.number_of(Scaler().image(frame, 32)) for frame in self.frames]
