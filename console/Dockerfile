# The console. Build it from the repository's root.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE
ARG PIP_CERT
ARG PIP_CONSTRAINT=/src/constraints.txt
COPY pyproject.toml constraints.txt scripts/install-in-image /src/
RUN sh /src/install-in-image libraries console
COPY . /src
RUN sh /src/scripts/install-in-image gecko
ENV PATH=/venv/bin:$PATH
USER 65532:65532
ENTRYPOINT ["python", "-m", "gecko_console"]
