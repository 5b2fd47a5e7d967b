# The same pipeline as the jobs, into the schema replica.
type: sync
from: shop
schema: replica
tables:
  shop.customers: {mode: incremental, cursor: updated_at, overlap: 5m, deletedFlag: is_deleted, reconcile: 24h}
  shop.products: {mode: hash}
