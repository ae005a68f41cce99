# The environment of pixi.lock, with toruslab built. See docs/installing.md.
FROM ghcr.io/prefix-dev/pixi:0.69.0

# The copy includes .git, so that records name their commit, whichever user runs the container.
COPY . /toruslab
WORKDIR /toruslab
RUN pixi run --locked setup \
    && pixi run git config --system safe.directory /toruslab \
    && pixi shell-hook --shell bash >/entrypoint.sh \
    && echo 'exec "$@"' >>/entrypoint.sh

WORKDIR /out
ENTRYPOINT ["bash", "/entrypoint.sh"]
CMD ["toruslab", "reproduce"]
