# The model pod, for the CPU or for CUDA (--build-arg EXTRA=edge-cuda). Build it from the repository's root.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE
ARG PIP_CERT
ARG EXTRA=edge
COPY pyproject.toml scripts/install-in-image /src/
RUN sh /src/install-in-image libraries "$EXTRA"
COPY . /src
RUN sh /src/scripts/install-in-image gecko
ENV PATH=/venv/bin:$PATH OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=2
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_edge"]
