# The fast fixed-degree layer: RGCNConv with one relation for each direction.
conv: direction
