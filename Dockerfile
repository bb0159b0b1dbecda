# Any image with Python 3.11 or later and its `venv` module will do.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir "uv>=0.14,<0.15"
ENV PATH=/opt/uv/bin:$PATH UV_PROJECT_ENVIRONMENT=/opt/driftmon UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /src

# Dependencies come first, so that a change to the code does not install them again.
ARG EXTRAS="postgres mysql"
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project $(for extra in $EXTRAS; do echo --extra "$extra"; done) \
    && find /opt/driftmon -type d -name tests -prune -exec rm -r {} +
COPY README.md LICENSE ./
COPY driftmon driftmon
RUN uv pip install --python /opt/driftmon --no-deps . && rm /opt/driftmon/.lock

# The example is what runs until a volume is mounted over it.
COPY config/driftmon.yaml config/fruit.csv config/flights.parquet /example/
RUN printf '\nlisten: 0.0.0.0:11951\nexternal_url: http://127.0.0.1:11951\n' >> /example/driftmon.yaml

FROM ${BASE}
RUN useradd --uid 11951 --no-create-home --shell /usr/sbin/nologin driftmon && install -d -o driftmon -g driftmon /data
COPY --from=build /opt/driftmon /opt/driftmon
COPY --from=build --chown=11951:11951 /example/ /data/
ENV PATH=/opt/driftmon/bin:$PATH
WORKDIR /data
USER 11951:11951
EXPOSE 11951
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-c", "\
from http.client import HTTPConnection; probe = HTTPConnection('127.0.0.1', 11951); \
probe.request('GET', '/-/healthy'); raise SystemExit(probe.getresponse().status != 200)"]
ENTRYPOINT ["driftmon"]
CMD ["run"]
