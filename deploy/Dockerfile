FROM python:3.12.11-slim-bookworm

COPY pyproject.toml constraints.txt README.md /source/
COPY tingchao /source/tingchao
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --uid 10001 --create-home tingchao \
    && install --directory --owner tingchao /cache

# The model and UMAP's compiled code are kept here, so only the first start waits for them.
ENV HF_HOME=/cache/huggingface NUMBA_CACHE_DIR=/cache/numba
USER 10001
WORKDIR /home/tingchao
ENTRYPOINT ["tingchao"]
