# The select and retrain functions. Build it from the repository's root.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM $BASE AS wheel
ARG PIP_CERT
RUN python3 -m venv /build && /build/bin/pip install --no-cache-dir hatchling
COPY . /src
RUN cd /src && /build/bin/hatchling build --target wheel --directory /wheels

FROM $BASE
ARG PIP_CERT
# Dependencies come first, from the project file alone, so that a change to the code keeps this layer.
COPY pyproject.toml /tmp/project/
RUN touch /tmp/project/README.md && python3 -m venv /venv \
    && /venv/bin/pip install --no-cache-dir "/tmp/project[functions]"
COPY --from=wheel /wheels /wheels
RUN /venv/bin/pip install --no-cache-dir --no-deps --force-reinstall /wheels/*.whl
# Only /tmp is writable. Keeping large buffers out of mmap saves an eighth of the golden model's time.
ENV PATH=/venv/bin:$PATH HOME=/tmp USER=gecko HF_HUB_DISABLE_TELEMETRY=1 \
    MALLOC_MMAP_THRESHOLD_=268435456 MALLOC_TRIM_THRESHOLD_=268435456
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_functions"]
