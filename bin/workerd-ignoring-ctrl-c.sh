#!/bin/sh
# A terminal signals every process in its group. `monban serve` ends workerd itself, once the writes in flight finish.
trap '' INT HUP
exec "$MONBAN_WORKERD" "$@"
