# Pillion as an MCP server on stdio, for the project that is mounted at /workspace.
# BINARY=source builds a checkout. BINARY=archive, the default in dist/, installs the archive beside this file.
ARG BINARY=source

FROM rust:1.95-bookworm AS source
WORKDIR /source
COPY . .
RUN TSLP_OFFLINE=1 cargo install --locked --features grammars --path . --root /pillion

FROM debian:bookworm-slim AS archive
COPY install.sh SHA256SUMS pillion-*-linux-*.tar.gz /release/
RUN sh /release/install.sh --to /pillion/bin

FROM ${BINARY} AS binary

FROM debian:bookworm-slim
# The mounted project belongs to a user of the host, and the container may run as any.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory /workspace && install -d -m 1777 /state
COPY --from=binary /pillion/bin/pillion /usr/local/bin/pillion
ENV PILLION_ROOT=/workspace PILLION_STATE_DIR=/state
WORKDIR /workspace
USER 1000:1000
ENTRYPOINT ["pillion"]
CMD ["mcp"]
