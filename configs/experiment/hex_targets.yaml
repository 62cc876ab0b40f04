# @package _global_
# The Hex games' `auxiliary` targets spelled out, so that each head and weight can be changed.
model:
  heads:
    ownership: { _target_: hexzero.extend.NodeHead }
    winning_path: { _target_: hexzero.extend.NodeHead }
    reply: { _target_: hexzero.extend.NodeHead }
learner:
  losses:
    ownership: { _target_: hexzero.extend.SignLoss, head: ownership }
    winning_path: { _target_: hexzero.extend.SignLoss, head: winning_path }
    reply: { _target_: hexzero.extend.ChoiceLoss, head: reply, weight: 0.15 }
selfplay:
  finish: true
