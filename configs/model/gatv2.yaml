conv: GATv2Conv
conv_args:
  heads: 2
  concat: false
