# This stage has a compiler, because hdbscan and faust-streaming have no wheels for Linux on ARM.
FROM python:3.12.11-bookworm AS build

COPY pyproject.toml constraints.txt README.md /source/
COPY tingchao /source/tingchao
RUN python -m venv /opt/tingchao \
    && /opt/tingchao/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12.11-slim-bookworm

COPY --from=build /opt/tingchao /opt/tingchao
ENV PATH=/opt/tingchao/bin:$PATH
RUN useradd --uid 10001 --create-home tingchao \
    && install --directory --owner tingchao /cache

# The model and UMAP's compiled code are kept here, so only the first start waits for them.
ENV HF_HOME=/cache/huggingface NUMBA_CACHE_DIR=/cache/numba
USER 10001
WORKDIR /home/tingchao
ENTRYPOINT ["tingchao"]
