# One machine: SQLite and files in a volume. See docs/deploying.md.
# Agents' commands are confined by Landlock, which needs no privilege and no security_opt.
services:
  gateway:
    build: &build
      context: ..
      dockerfile: deploy/Dockerfile
    volumes: [home:/data]
    restart: unless-stopped
    stop_grace_period: 90s
    healthcheck:
      test: [CMD, kanban, gateway, status]
      interval: 10s
      start_period: 30s

  dashboard:
    build: *build
    command: [dashboard, --host, 0.0.0.0, --port, "9119", --no-open]
    volumes: [home:/data]
    ports: ["127.0.0.1:9119:9119"]
    # Cancelling a card stops its worker, so the dashboard must see the gateway's processes.
    pid: service:gateway
    depends_on:
      gateway: {condition: service_healthy}
    restart: unless-stopped

volumes:
  home:
