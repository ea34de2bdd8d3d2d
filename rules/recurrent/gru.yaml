# One step of a GRU, however it is spelled, becomes a GRUCell.

pattern: blend(share, old, new, sign)
about: share·old + (1 - share)·new, with a sign of 1; or with old and new changing places, and -1.
either:
  - match: Add|AddV2(Mul(share, old), Mul(Sub(scalar(1), share), new))
    let: {sign: 1}
  - match: Add|AddV2(new, Mul(share, Sub(old, new)))
    let: {sign: 1}
  - match: Add|AddV2(Mul(Sub(scalar(1), share), old), Mul(share, new))
    let: {sign: -1}
---
pattern: gru_candidate(x, h, reset, w, b, rb, reset_after)
about: What a GRU's candidate activates. The reset gate acts on the state, or on its product.
either:
  - match: mixed(x, Mul(reset, h), w, b)
    let: {rb: none, reset_after: false}
  - match: Add|AddV2(dense(x, x_w, b), Mul(reset, dense(h, h_w, h_b)))
    let:
      w: ConcatV2(x_w, h_w, 0)
      rb: none if filled(h_b, 0) else h_b
      reset_after: true
---
rule: gru_cell
about: One step of a GRU, with the reset gate before or after the product.
priority: 20
match:
  h_new: blend(update, h, activated(gru_candidate(x, h, reset, w_c, b_c, rb, reset_after), act), sign)
  update: gate(x, h, w_u, b_u, gate_act)
  reset: gate(x, h, w_r, b_r, gate_act)
let:
  w: ConcatV2(w_r, w_u if sign == 1 else Mul(w_u, sign), w_c, 1)
  b: ConcatV2(b_r, Mul(b_u, sign), b_c, 0)
where:
  - dtype(h_new) == "float32"
  - shape(b_r) == shape(b_c) and shape(b_u) == shape(b_c)
  - sign == 1 or gate_act =~ "sigmoid"   # then 1 - gate(z) is gate(-z)
replace:
  h_new: gru_cell(x, h, w, b, rb=rb, reset_after=reset_after, activation=act, gate_activation=gate_act)
tests:
  - fires:
      x: feed([-1, 2])
      h: feed([-1, 3])
      gates: Split(1, Sigmoid(BiasAdd(MatMul(ConcatV2(x, h, 1), weights([5, 6])), weights([6]))), num_split=2)
      new: Tanh(BiasAdd(MatMul(ConcatV2(x, Mul(gates:0, h), 1), weights([5, 3])), weights([3])))
      h_new: Add(Mul(gates:1, h), Mul(Sub(1, gates:1), new))
  - fires:
      h: feed([-1, 3])
      a: Split(1, BiasAdd(MatMul(feed([-1, 2]), weights([2, 9])), weights([9])), num_split=3)
      g: Split(1, BiasAdd(MatMul(h, weights([3, 9])), weights([9])), num_split=3)
      update: Sigmoid(Add(a:0, g:0))
      h_new: Add(Mul(Sub(1, update), h), Mul(update, Tanh(Add(a:2, Mul(Sigmoid(Add(a:1, g:1)), g:2)))))
  - misses:   # the two shares come from different gates
      x: feed([-1, 2])
      h: feed([-1, 3])
      gates: Split(1, Sigmoid(MatMul(ConcatV2(x, h, 1), weights([5, 6]))), num_split=2)
      new: Tanh(MatMul(ConcatV2(x, Mul(gates:0, h), 1), weights([5, 3])))
      h_new: Add(Mul(gates:1, h), Mul(Sub(1, gates:0), new))
