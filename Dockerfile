FROM python:3.13-slim

WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY tick tick
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --uid 10001 --create-home tick \
    && install --directory --owner tick /data

USER 10001
WORKDIR /data
ENV TICK_STORE=/data/tick.db
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
CMD ["tick", "serve", "--host", "0.0.0.0"]
