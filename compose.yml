# First time:  docker compose run --rm --service-ports steersman setup
# Then:        docker compose up --detach
services:
  steersman:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    ports:
      - 127.0.0.1:8080:8080 # put your HTTPS proxy or tunnel in front of this
    env_file:
      - path: .env
        required: false
    environment: # the container's own, whatever .env says for this machine
      PORT: "8080"
      STEERSMAN_HOST: 0.0.0.0
      STEERSMAN_DATA_DIR: /data
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
