"""`hexzero train --multirun`: which jobs a sweep has left, and running them."""
