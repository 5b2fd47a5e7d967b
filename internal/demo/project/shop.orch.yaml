# Brings the replica up to date, then rebuilds the star schema from it.
type: orchestration
version: "1.0"
pipeline:
  components:
    Start:
      type: start
      transitions: {unconditional: [Sync the shop]}
    Sync the shop:
      type: run-sync
      transitions: {success: [Build the star]}
      parameters: {sync: shop.sync.yaml}
    Build the star:
      type: run-transformation
      parameters: {transformationJob: star.tran.yaml}
