FROM python:3.11-slim-bookworm

# For the private store, which `up` runs unless REDIS_URL is set.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --home-dir /data steersman \
    && install --directory --owner steersman --mode 700 /data

RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[channels]"

USER steersman
WORKDIR /data
ENV STEERSMAN_DATA_DIR=/data STEERSMAN_HOST=0.0.0.0
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-I", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.getenv(\"PORT\", 8080)}/readyz')"]

ENTRYPOINT ["steersman-server"]
CMD ["up"]
