# Variables come from your environment or from .env. docs/deployment.md lists them.
services:
  newsbayes:
    build:
      context: .
      args:
        EXTRAS:  # thorough, for NEWSBAYES_THOROUGH
    ports:
      # Published on loopback by default. With another NEWSBAYES_HOST, also set NEWSBAYES_API_KEY.
      - "${NEWSBAYES_HOST:-127.0.0.1}:${NEWSBAYES_PORT:-8000}:8000"
    environment:
      NEWSBAYES_HOST: 0.0.0.0
      NEWSBAYES_PORT: "8000"
      # A name without a value is passed on if you set it.
      NEWSBAYES_ROOT_PATH:
      NEWSBAYES_WORKERS:
      NEWSBAYES_MODEL:
      NEWSBAYES_KEYWORDS_MODEL:
      NEWSBAYES_CHINESE_MODEL:
      NEWSBAYES_ENGLISH_MODEL:
      NEWSBAYES_USER_WORDS:
      NEWSBAYES_STOP_WORDS:
      NEWSBAYES_RULES:
      NEWSBAYES_ENCODING:
      NEWSBAYES_THOROUGH:
      NEWSBAYES_THOROUGH_MODEL:
      NEWSBAYES_FEEDBACK:  # /data/feedback.db turns it on
      NEWSBAYES_API_KEY:
      NEWSBAYES_CORS_ORIGINS:
      NEWSBAYES_REQUEST_LOG:
      NEWSBAYES_MAX_WAITING:
      NEWSBAYES_HEAVY_PROCESSES:
      NEWSBAYES_MAX_TEXT_CHARACTERS:
      NEWSBAYES_MAX_SPELLCHECK_CHARACTERS:
      NEWSBAYES_MAX_BATCH_ITEMS:
      NEWSBAYES_MAX_BODY_BYTES:
      NEWSBAYES_MAX_FEEDBACK:
      NEWSBAYES_BODY_TIMEOUT:
      NEWSBAYES_STOP_TIMEOUT:
      HF_ENDPOINT:  # a mirror to download BERT from
    volumes:
      # Your own models: MODELS_DIR=/srv/models NEWSBAYES_MODEL=/models/mine
      - type: bind
        source: ${MODELS_DIR:-./models}
        target: /models
        read_only: true
        bind:
          create_host_path: false  # report a mistyped path
      # A new volume takes its owner, user 10001, from the image's /data.
      - data:/data
    read_only: true
    tmpfs:
      - /tmp:size=64m,mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true  # reaps the pool processes of a worker that dies
    stop_grace_period: 25s  # longer than NEWSBAYES_STOP_TIMEOUT
    restart: unless-stopped
volumes:
  data:
