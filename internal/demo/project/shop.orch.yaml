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
design:
  components:
    Start:
      position: {x: 0, y: 0}
    Sync the shop:
      position: {x: 176, y: 0}
    Build the star:
      position: {x: 352, y: 0}
  notes:
    "1":
      position: {x: 0, y: -128}
      size: {height: 88, width: 408}
      content: |
        **Press Run** to copy the shop and build a star schema from it.

        Double-click **Build the star** to open that job. Select a component there, and the Sample tab shows its rows.
