# From the top of the clone: docker build -f deploy/Dockerfile -t crewboard .
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap fonts-noto-cjk git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 crew \
    && install -d -m 700 -o crew -g crew /data

ARG EXTRAS=discord,feishu,slack,telegram
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[${EXTRAS}]"

USER 1000:1000
ENV KANBAN_HOME=/data
WORKDIR /home/crew
VOLUME /data
# tini reaps the processes that workers orphan. With -s it does so even where it is not process 1.
ENTRYPOINT ["tini", "-s", "--", "kanban"]
CMD ["gateway", "run"]
