# From the repository's root: docker build -f deploy/Dockerfile -t inkloop:0.3.0 .

FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
# No target-cpu: the built-in models choose their vector instructions at run time.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --release --locked --package inkloop \
    && cp target/release/inkloop /usr/local/bin/

FROM build AS embedder
# A mirror of the hub, if you need one.
ARG HF_ENDPOINT
RUN HF_HOME=/models inkloop download embedder

FROM debian:trixie-slim
# curl is for health checks, and the font for covers and charts.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl fonts-noto-cjk \
    && rm /usr/share/fonts/opentype/noto/NotoSerifCJK-* \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 inkloop \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/inkloop --no-create-home inkloop \
    && install -d -o inkloop -g inkloop /var/lib/inkloop /models
COPY --from=embedder --chown=10001:10001 /models /models
COPY --from=build /usr/local/bin/inkloop /usr/local/bin/
COPY LICENSE /usr/share/doc/inkloop/
ENV INKLOOP_HOME=/var/lib/inkloop HF_HOME=/models HF_HUB_OFFLINE=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 7700
ENTRYPOINT ["inkloop"]
CMD ["--help"]
