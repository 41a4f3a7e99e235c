# The select and retrain functions. Build it from the repository's root.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE
ARG PIP_CERT
ARG PIP_CONSTRAINT=/src/constraints.txt
COPY pyproject.toml constraints.txt scripts/install-in-image /src/
RUN sh /src/install-in-image libraries functions
COPY . /src
RUN sh /src/scripts/install-in-image gecko
# Only /tmp is writable. Keeping large buffers out of mmap saves an eighth of the golden model's time.
ENV PATH=/venv/bin:$PATH HOME=/tmp USER=gecko HF_HUB_DISABLE_TELEMETRY=1 \
    MALLOC_MMAP_THRESHOLD_=268435456 MALLOC_TRIM_THRESHOLD_=268435456
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_functions"]
