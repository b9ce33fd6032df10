# Debian, not Alpine: google-re2 has no wheel for musl.
ARG PYTHON_IMAGE=python:3.13-slim

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
RUN python -m venv /opt/whyred
COPY requirements.lock ./
RUN /opt/whyred/bin/pip install --no-deps --require-hashes -r requirements.lock
COPY pyproject.toml README.md LICENSE app.yml ./
COPY bot bot
RUN /opt/whyred/bin/pip install --no-deps . && /opt/whyred/bin/pip check
# The parsed rules are cached beside the code on first use, where the server's user cannot write.
RUN echo 'error: warm' | /opt/whyred/bin/whyred diagnose -

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data whyred \
    && install -d -o whyred -g whyred -m 700 /data
COPY --from=build /opt/whyred /opt/whyred
# The default database, sqlite:///whyred.db, lands in the working directory: on the volume.
ENV PATH=/opt/whyred/bin:$PATH HOST=0.0.0.0 PORT=3000
WORKDIR /data
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=4); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["whyred"]
CMD ["serve"]
