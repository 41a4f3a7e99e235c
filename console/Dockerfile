# The console. Build it from the repository's root.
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
    && /venv/bin/pip install --no-cache-dir "/tmp/project[console]"
COPY --from=wheel /wheels /wheels
RUN /venv/bin/pip install --no-cache-dir --no-deps --force-reinstall /wheels/*.whl
ENV PATH=/venv/bin:$PATH
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_console"]
