# The gateway that `wrangler dev` serves in this checkout. `npm start` runs the API behind it.
extends: [./examples/inventory/monban.yaml]
