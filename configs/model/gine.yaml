conv: GINEConv
