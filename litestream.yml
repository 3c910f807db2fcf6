# Replication settings in Litestream's format. The values are the defaults.
#
#   seed-agents --litestream-config litestream.yml
#   litestream restore -config litestream.yml -o copy.sqlite "$SEED_AGENTS_DB_PATH"
#
# Use Litestream 0.5.18 or later; 0.5.10 cannot read these files.
# Keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Do not run
# `litestream replicate` with this file: the server replicates by itself, and
# the stock program ignores its lease.

dbs:
  - path: ${SEED_AGENTS_DB_PATH}
    replica:
      # s3://BUCKET/PREFIX?endpoint=URL&region=NAME or file:///FOLDER
      url: ${SEED_AGENTS_REPLICA_URL}
      # How soon a commit is uploaded when nothing waits for it.
      sync-interval: 1s

# A full copy is taken every interval. A restore can go back by retention.
snapshot:
  interval: 24h
  retention: 24h

# Uploads are merged into one file per interval, level by level.
levels:
  - interval: 30s
  - interval: 5m
  - interval: 1h

# How long single uploads are kept once merged.
l0-retention: 5m
