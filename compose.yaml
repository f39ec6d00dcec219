services:
  tick:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      TICK_STORE: redis://valkey:6379/0
      TICK_API_KEYS:
      TICK_MODEL:
      ANTHROPIC_API_KEY:
      HELIUS_API_KEY:
      BLOCKSCOUT_API_KEY:
      ZEROX_API_KEY:
      JUPITER_API_KEY:
    depends_on:
      valkey:
        condition: service_healthy
    # Long enough for open streams to finish.
    stop_grace_period: 70s
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9-alpine
    command: ["valkey-server", "--appendonly", "yes"]
    volumes:
      - valkey:/data
    healthcheck:
      test: ["CMD", "valkey-cli", "ping"]
      interval: 5s
    restart: unless-stopped

volumes:
  valkey:
