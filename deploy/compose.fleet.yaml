# Laid over compose.yaml on each host of a fleet. The values come from deploy/.env or the shell.
services:
  gateway: &host
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        EXTRAS: discord,feishu,postgres,s3,slack,telegram
    environment:
      KANBAN_DATABASE_URL: ${KANBAN_DATABASE_URL:?write postgresql://USER:PASSWORD@HOST/DATABASE}
      KANBAN_FILES_URL: ${KANBAN_FILES_URL:?write s3://BUCKET/PREFIX}
      AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?give the key of the bucket}
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?give the secret of that key}
      # With no value, these two are passed on only if they are set.
      AWS_REGION:
      AWS_ENDPOINT_URL:

  dashboard: *host
