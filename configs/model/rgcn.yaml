conv: RGCNConv
conv_args:
  aggr: add
