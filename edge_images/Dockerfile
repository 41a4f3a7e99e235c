# The model pod, for the CPU, or for a GPU with --build-arg EXTRA=edge-cuda or edge-tensorrt.
# Build it from the repository's root.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE
ARG PIP_CERT
ARG PIP_CONSTRAINT=/src/constraints.txt
ARG EXTRA=edge
COPY pyproject.toml constraints.txt scripts/install-in-image /src/
RUN sh /src/install-in-image libraries "$EXTRA"
COPY . /src
RUN case $EXTRA in \
        *tensorrt*) providers="cuda tensorrt" ;; \
        *cuda*) providers=cuda ;; \
        *) providers=cpu ;; \
    esac && sh /src/scripts/install-in-image gecko $providers
ENV PATH=/venv/bin:$PATH OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=2
# A pod has no home to write to.
ENV XDG_CACHE_HOME=/tmp/cache CUDA_CACHE_PATH=/tmp/cache/cuda
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_edge"]
